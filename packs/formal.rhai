// The native session against its model. These scenarios need Maude.

import "std/signing" as signing;

const FORMAL = #{ tags: ["formal"] };
const PAYMENT = "pay 5 to carol";
const FROST = "frost-ed25519";

const AXES = ["public-observation", "publication-frontier", "pending-frontier", "evidence-class", "accepted-ingress"];
const CHECKS = [
    "publication-boundary", "operational-envelope", "projection-boundary", "commit-done-safety",
    "invalid-ingress-no-accept", "current-production-blockers", "security-semantics", "composition-premises",
];
const DKLS23_CHECKS = ["aff3-projection", "share-mul-current-profile"];
const NEGATIVES = [
    "publish-without-gate", "commit-done-missing-cid", "commit-abort-with-public-status",
    "commit-pending-non-egress", "local-private-sigma-rejected",
];
const FAMILIES = #{ dkls23: "dkls23_aff3", "frost-secp256k1": "frost", "frost-ed25519": "frost", cggmp24: "cggmp24" };

fn compared(w) {
    w.formal(#{ mode: "execute", compare: global::AXES });
}

for engine in FAMILIES.keys() {
    scenario(`${engine}: signing agrees with the model, and every claim holds`, FORMAL, || {
        let w = signing::mobile_quorum(engine);
        signing::sign(w, PAYMENT);

        expect(w.lifecycle.state).on("cross").eq("Published");
        let checks = if engine == "dkls23" { CHECKS + DKLS23_CHECKS } else { CHECKS };
        w.formal(#{ family: FAMILIES[engine], mode: "both", checks: checks, negatives: NEGATIVES, compare: AXES });
    });
}

scenario("a key is generated, refreshed and used", FORMAL, || {
    let w = signing::two_party(FROST);
    w.score("keygen");
    w.score("refresh");
    signing::published(signing::sign(w, PAYMENT));

    w.formal(#{ mode: "both", checks: ["publication-boundary", "composition-premises"], compare: AXES });
});

scenario("the gate is proved without running a session", FORMAL, || {
    signing::two_party(FROST).formal(#{ mode: "kprove", checks: ["publication-boundary"], negatives: ["publish-without-gate"] });
});

// Each action: the hook that arms it, and how the session ends.
const ACTIONS = [
    ["drop", || on_ingress(#{ from: "phone", nth: 1 }).drop(), "TimedOut"],
    ["deny", || on_call(#{ kind: "publish-gate" }).deny("POLICY_HOLD"), "Aborted"],
    ["duplicate", || on_ingress(#{ to: "s1" }).duplicate(), "Published"],
    ["replay", || on_egress(#{ from: "s1", nth: 2 }).replay(), "Published"],
    ["delay", || on_ingress(#{ to: "agg", nth: 1 }).delay(500), "Published"],
    ["drop_reply", || on_call(#{ kind: "advance-step", peer: "s1", nth: 1 }).drop_reply(), "TimedOut"],
    ["equivocate", || on_egress(#{ from: "s1", macro_kind: "sign" }).equivocate("flip-bit"), "Aborted"],
    ["disconnect", || on_site("SignCombine").disconnect("agg"), "TimedOut"],
    ["restart", || on_ingress(#{ to: "phone", nth: 2 }).restart("phone", ["vault", "keyshare"]), "Published"],
];

for row in ACTIONS {
    scenario(`the model agrees on ${row[0]}`, FORMAL, || {
        let w = signing::mobile_quorum(FROST);
        row[1].call();
        signing::sign(w, PAYMENT);

        expect(w.lifecycle.state).on("cross").eq(row[2]);
        compared(w);
    });
}

scenario("the model agrees on reconnect", FORMAL, || {
    let w = signing::mobile_quorum(FROST);
    w.disconnect("phone");
    on_ingress(#{ to: "phone", nth: 1 }).reconnect("phone");
    signing::sign(w, PAYMENT);

    expect(w.lifecycle.state).on("cross").eq("Published");
    compared(w);
});

scenario("the model agrees on what a closure does", FORMAL, || {
    let w = signing::mobile_quorum(FROST);
    on_call(#{ kind: "publish-gate" }).then(|frame| w.abort("USER_CANCELLED"));
    signing::sign(w, PAYMENT);

    expect(w.publication.state).on("formal").eq("Withheld");
    compared(w);
});

scenario("the gate refuses a result that was altered", FORMAL, || {
    let w = signing::servers(FROST);
    on_egress(#{ kind: "result", from: "s1" }).equivocate("flip-bit");
    signing::sign(w, PAYMENT);

    expect(w.publication.state).on("cross").eq("Denied");
    w.formal(#{ mode: "execute", checks: ["publication-boundary"], compare: AXES });
});

scenario("a replay from an earlier session is rejected, by the model too", FORMAL, || {
    let w = signing::servers("dkls23");
    on_ingress(#{ from: "s2", phase: "dkls23/share_mul_ot/ssot_round1_recv", nth: 2 }).replay();
    signing::sign(w, PAYMENT);
    signing::published(signing::sign(w, "pay 6 to dave"));

    w.formal(#{ mode: "krun", checks: ["invalid-ingress-no-accept", "composition-premises"], compare: AXES });
});

scenario("without the guard that replay taints the session, and the library refuses", FORMAL, || {
    let w = signing::servers("dkls23", #{ guard: false });
    on_ingress(#{ from: "s2", phase: "dkls23/share_mul_ot/ssot_round1_recv", nth: 2 }).replay();
    signing::sign(w, PAYMENT);
    signing::withheld(signing::sign(w, "pay 6 to dave"), "Abort");

    w.formal(#{ mode: "execute", checks: ["security-semantics", "current-production-blockers"], compare: AXES });
});
