//! Impossible worlds, and scripts that would pass for the wrong reason.

use super::{SIGN, WORLD};
use crate::project::{Project, judge};

fn errors(set_up: &str, cases: &[(&str, &str)]) {
    judge(set_up, &Vec::from_iter(cases.iter().map(|(body, said)| (*body, "error", *said))));
}

#[test]
fn an_impossible_world_names_its_cause() {
    let cases = [
        ("threshold: 4", "threshold of 4 is above the 3 peers"),
        ("threshold: 3", "threshold of 3 is above the 2 in `signers`"),
        ("threshold: 1", "2 or more"),
        (r#"engine: "dkls32""#, "did you mean `dkls23`"),
        (r#"signers: ["s1", "phnoe"]"#, "did you mean `phone`"),
        (r#"signers: ["s1", "agg"]"#, "lacks the role `signer`"),
        (r#"signers: ["s1", "s1"]"#, "twice"),
        (r#"signers: ["s1", "s2", "phone"]"#, "exactly the threshold"),
        (r#"peers: #{ a: ["singer"] }"#, "did you mean `signer`"),
        (r#"peers: #{ a: ["mobile"] }"#, "must be a `signer` too"),
        (r#"peers: #{ a: ["aggregator"], b: ["aggregator"] }"#, "second `aggregator`"),
        (r#"peers: #{ a: [] }"#, "has no role"),
        (r#"setup: "trusted""#, "dealer, dkg"),
        (r#"outside: #{ phone: "x" }"#, "must be a `service(name)`"),
        ("treshold: 2", "did you mean `threshold`"),
    ];
    let bodies =
        cases.map(|(options, _)| format!(r#"signing::mobile_quorum("dkls23", #{{ {options} }});"#));
    errors(
        WORLD,
        &Vec::from_iter(bodies.iter().zip(cases).map(|(body, (_, said))| (&**body, said))),
    );
    errors(
        WORLD,
        &[
            ("world(#{ threshold: 2 });", "needs the option `engine`"),
            ("w.lifecycle;", "no session yet"),
            ("w.sweep();", "nothing to sweep"),
            (r#"w.score("sign");"#, "needs a `message` or a `digest`"),
            (r#"w.score("sign", #{ digest: "abcd" });"#, "32 bytes"),
            (r#"w.score("keygen", #{ message: "m" });"#, "signs no message"),
            (r#"signing::servers("cggmp24").score("refresh");"#, "has no `refresh`"),
            (r#"loop { w.score("keygen"); }"#, "more than 256 sessions"),
        ],
    );
}

#[test]
fn a_name_outside_its_vocabulary_is_an_error() {
    errors(
        &format!("{WORLD} {SIGN}"),
        &[
            (r#"expect(w.lifecycle.state).ne("Publishd");"#, "did you mean `Published`"),
            (r#"assert(w.publication.state != "Denid");"#, "did you mean `Denied`"),
            (r#"assert(w.terminal.kind != "Aborted");"#, "did you mean `Abort`"),
            (r#"expect(w.lifecycle.state).is_in(["Created", "Runing"]);"#, "`Running`"),
            (r#"try { w.lifecycle.stat; } catch {} assert(true);"#, "did you mean `state`"),
            ("w.lifecylce;", "did you mean `lifecycle`"),
            (r#"expect(w.artifact("Signature")).absent();"#, "unknown artifact"),
            (r#"expect(w.evidence(#{ class: "Blam" })).absent();"#, "did you mean `Blame`"),
            (r#"expect(w.evidence(#{ kind: "invalid_ingress" })).absent();"#, "`invalid-ingress`"),
            (r#"w.site("ShareMulBackendOt");"#, "unknown site"),
            (
                r#"expect(w.site("NonceCommit").pending_frontier).ne(["nonceComit"]);"#,
                "`nonceCommit`",
            ),
            (r#"assert(!("mobil" in w.peer("phone").roles));"#, "did you mean `mobile`"),
            (r#"w.run(); w.evidence().filter(|e| e.class == "Blam");"#, "did you mean `Blame`"),
            (r#"w.sweep(#{ faults: ["drop"] }).filter(|c| c.state == "Timeout");"#, "`TimedOut`"),
            (r#"w.run(); w.evidence().filter(|e| e.by == "phon");"#, "did you mean `phone`"),
            (r#"w.evidence(#{ class: "Blame", kind: "equivocation" });"#, "no evidence of the"),
            (r#"w.sweep(#{ faults: ["drop"] }).filter(|c| c.to == "s9");"#, "unknown peer"),
            (r#"w.sweep(#{ faults: ["drop"] }).filter(|c| c.phase == "x");"#, "unknown phase"),
            (r#"w.sweep(#{ faults: ["drop"] }).filter(|c| c.kind == "reslt");"#, "`result`"),
            (
                r#"w.sweep(#{ faults: ["restart"] }).filter(|c| "valt" in c.fault.preserve);"#,
                "`vault`",
            ),
            (r#"on_ingress().then(|f| assert(f.from != "s9")); w.run();"#, "unknown peer"),
            (r#"on_ingress().then(|f| assert(f.site != "NonceComit")); w.run();"#, "`NonceCommit`"),
            (
                r#"on_ingress().duplicate(); w.run(); w.evidence().filter(|e| e.reason == "duplicated");"#,
                "did you mean `duplicate`",
            ),
            (
                r#"w.sweep(#{ faults: ["restart"] }).filter(|c| c.reason == "keyshare_lost");"#,
                "did you mean `keyshare-lost`",
            ),
            (r#"w.peer("s9");"#, "unknown peer"),
            (r#"w.restart("phone", ["keyshares"]);"#, "did you mean `keyshare`"),
            (r#"on_site("SignCombin");"#, "did you mean `SignCombine`"),
            (r#"on_ingress(#{ to: "fone" }).drop().optional(); w.run();"#, "unknown peer"),
            (r#"on_egress().disconnect("fone").optional(); assert(true);"#, "unknown peer"),
            (
                r#"on_egress(#{ phase: "dkls23/sign/combine_recv" }).drop().optional(); w.run();"#,
                "this world's engine",
            ),
            (r#"w.run_until(on_call(#{ peer: "fone" }));"#, "unknown peer"),
            (r#"on_egress().equivocate("frok");"#, "did you mean `fork`"),
            (r#"w.sweep(#{ faults: ["dorp"] });"#, "did you mean `drop`"),
            (r#"expect(w.lifecycle.state).on("maude");"#, "cross, formal, native"),
        ],
    );
}

#[test]
fn a_check_that_means_nothing_does_not_pass() {
    let lost_vault =
        r#"w.step(6); w.restart("phone", ["keyshare"]); w.reconnect("phone"); w.run();"#;
    judge(
        &format!("{WORLD} {SIGN}"),
        &[
            (
                &format!("{lost_vault} expect(w.receipt.mobile_binding).stable();"),
                "fail",
                "changed",
            ),
            ("expect(w.receipt.mobile_binding).stable();", "fail", "never present"),
            ("w.step(2); expect(w.receipt.mobile_binding).stable();", "fail", "no history"),
            ("w.run(); expect(w.lifecycle.state).stable();", "fail", "changed"),
            ("expect(w.receipt).present();", "error", "add `.mobile_binding`"),
            (
                r#"w.run_until(on_call(#{ kind: "abort-session" })); assert(true);"#,
                "fail",
                "never reached",
            ),
            (r#"on_ingress(#{ to: "s2" }).drop(); w.run(); assert(true);"#, "fail", "never fired"),
            ("on_ingress(); w.run(); assert(true);", "fail", "no action"),
            ("w.run();", "fail", "checked nothing"),
            ("w.sweep(#{ faults: [] });", "fail", "no case"),
            (r#"w.disconnect("s1"); w.sweep();"#, "fail", "times out with no fault"),
            ("w.standard_invariants();", "fail", "invariants checked nothing"),
            (
                r#"let n = w.lifecycle.attempt; n += 1; expect(n).on("formal").eq(1);"#,
                "error",
                "no model can evaluate",
            ),
            (r#"w.run(); expect(w.lifecycle.state).on("formal");"#, "fail", "no operator"),
            (r#"expect(w.lifecycle.state).on("cross").eq("Running");"#, "fail", "does not hold"),
            (r#"expect(1).on("formal").eq(2);"#, "error", "no model can evaluate"),
            (r#"expect(w.terminal.reason).on("formal").eq("x");"#, "error", "has no such field"),
            (r#"expect(w.lifecycle.state).on("formal").stable();"#, "error", "only comparisons"),
            ("on_ingress(#{ after: 5, before: 5 });", "error", "schedule is empty"),
            ("on_ingress().delay(-1);", "error", "from 0 to"),
            (r#"on_call().equivocate("flip-bit"); w.run();"#, "error", "has no bytes"),
            ("on_call().then(|frame| w.run()); w.run();", "error", "cannot run the world"),
            (
                r#"on_call(#{ kind: "prepare-step" }).restart("agg", []); w.run();"#,
                "error",
                "limit of 1000 attempts",
            ),
        ],
    );
}

#[test]
fn a_campaign_that_never_publishes_is_vacuous() {
    for (timeout, code) in [(1, 1), (30_000, 0)] {
        let project = Project::of(&format!(
            r#"import "std/signing" as signing;
            fuzz("c", #{{ runs: 8, depth: 4 }}, || {{
                let w = signing::servers("frost-ed25519", #{{ timeout: {timeout} }});
                action("sign", || signing::sign(w, "pay"));
                w.standard_invariants();
            }});"#
        ));
        let run = project.crun("p.rhai");
        assert_eq!(run.exits(code).text.contains("was ever published"), code == 1);
    }
}
