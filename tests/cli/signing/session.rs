//! The session's rules, where the packs do not show them.

use super::{SIGN, WORLD};
use crate::project::{FUNDED, judge};

fn pass(set_up: &str, bodies: &[&str]) {
    judge(set_up, &Vec::from_iter(bodies.iter().map(|body| (*body, "pass", ""))));
}

#[test]
fn a_script_steps_through_a_session() {
    pass(
        &format!("{WORLD} let first = {SIGN}"),
        &[
            r#"expect(w.lifecycle.state).eq("Created"); expect(w.step(3)).eq(3);
            expect([w.lifecycle.state, w.publication.state, w.terminal.kind]).eq(["Running", "Pending", ()]);
            w.run_until(on_call(#{ kind: "publish-gate" }));
            expect(w.lifecycle.state).eq("AwaitingGate"); expect(w.artifact("SignaturePublic")).absent();
            expect([w.step(), w.step()]).eq([1, 0]); expect(w.terminal.kind).eq("Done");"#,
            // Asked again, `run_until` goes on to the next such frame.
            r#"for site in ["NonceCommit", "SignCombine"] {
                w.run_until(on_call(#{ kind: "advance-step", peer: "phone" }));
                expect(w.site(site).pending_frontier).present();
            }
            expect(w.site("NonceCommit").pending_frontier).absent();"#,
            r#"w.run(); let phone = w.peer("phone");
            expect([phone.signer_index, w.peer("s2").signer_index, w.peer("agg").signer_index]).eq([1, 3, ()]);
            expect(phone.roles).eq(["signer", "mobile"]);
            expect(phone.id).eq(signing::two_party("dkls23").peer("phone").id).ne(w.peer("s1").id);"#,
            // The subjects on the world are the latest session's.
            r#"w.step(4); w.score("sign", #{ message: blob(3, 7) }); w.abort("NO"); w.run();
            expect([first.lifecycle.state, w.lifecycle.state]).eq(["Published", "Aborted"]);"#,
            r#"on_call(#{ kind: "advance-step", nth: 1 }).then(|frame| {
                w.restart(frame.peer, ["vault", "keyshare"]); w.reconnect(frame.peer);
            });
            w.run(); signing::published(w); expect(w.lifecycle.attempt).eq(2);"#,
            r#"on_ingress(#{ nth: 1 }).then(|frame| expect(frame.phase).contains("nonce")); w.run();"#,
            // A share of the next key does not stand in for a lost one.
            r#"on_call(#{ op: "sign", kind: "bind-decision" }).delay(500); w.step();
            w.restart("s1", []); w.reconnect("s1"); w.score("keygen"); w.run();
            expect([first.terminal.reason, w.lifecycle.state]).eq(["keyshare-lost", "Published"]);"#,
            // An abort that was on its way outlives the start of the session.
            r#"on_call(#{ kind: "abort-session" }).delay(25); w.abort("LATE"); w.run();
            expect(w.terminal.reason).eq("LATE");"#,
            r#"on_call(#{ kind: "advance-step" }).duplicate(); w.run(); signing::published(w);"#,
            r#"on_call(#{ kind: "publish-gate" }).drop(); w.run(); signing::withheld(w, "Timeout");
            expect(w.terminal.reason).eq("agg waited for its own publish-gate");"#,
            r#"on_egress(#{ kind: "result" }).equivocate("flip-bit"); w.run();
            expect([w.publication.state, w.terminal.reason]).eq(["Denied", "invalid-signature"]);"#,
        ],
    );
}

#[test]
fn keys_come_from_their_name_and_their_set_up() {
    pass(
        WORLD,
        &[
            r#"let same = signing::mobile_quorum("frost-ed25519", #{ lane: "cold" });
            expect(same.public_key).eq(w.public_key);
            expect(signing::mobile_quorum("frost-ed25519", #{ key: "other" }).public_key).ne(w.public_key);
            let nonce = |w| signing::sign(w, "m").artifact("SignaturePublic").signature.sub_string(0, 64);
            expect(nonce.call(same)).ne(nonce.call(w));"#,
            r#"let made = signing::mobile_quorum("frost-ed25519", #{ setup: "dkg" });
            expect(made.public_key).ne(w.public_key); signing::published(signing::sign(made, "m"));"#,
            r#"let dealt = w.public_key; let keygen = w.score("keygen"); w.run();
            expect(keygen.artifact("KeyPublic").public_key).eq(w.public_key).ne(dealt);"#,
            r#"let all = signing::servers("frost-secp256k1", #{ signers: ["s3", "s1", "s2"] });
            for session in signing::batch(all, ["a", "b"]) { signing::published(session); }"#,
            r#"let late = signing::custody("dkls23", #{ signers: ["c2", "c4", "c5"] });
            signing::published(signing::sign(late, ""));"#,
        ],
    );
}

#[test]
fn without_the_guard_each_library_gives_its_own_verdict() {
    let set_up = r#"import "std/signing" as signing;
        let twice = |engine| {
            let w = signing::servers(engine, #{ guard: false });
            on_ingress(#{ from: "s2", nth: 1 }).duplicate();
            signing::sign(w, "m").terminal.reason
        };"#;
    pass(
        set_up,
        &[
            r#"expect(twice.call("dkls23")).eq("WrongMessageCount");"#,
            r#"expect(twice.call("frost-ed25519")).absent();"#,
        ],
    );
    let sweep = r#"let w = signing::servers("frost-ed25519", #{ guard: false }); w.score("sign", #{ message: "m" }); w.sweep();"#;
    // FROST also assumes that all signers were sent the same commitments.
    let three = r#"let w = signing::custody("frost-ed25519"); w.score("sign", #{ message: "m" }); w.sweep();"#;
    judge(set_up, &[(sweep, "fail", "fatal `replay`"), (three, "fail", "fatal `equivocate`")]);
}

#[test]
fn a_hook_can_fork_a_frame_that_a_campaign_replays() {
    let pack = r#"import "std/signing" as signing;
        fuzz("f", #{ runs: 32, depth: 10 }, || {
            let w = signing::servers("frost-ed25519");
            on_ingress().equivocate("fork");
            w.standard_actions(); w.standard_invariants();
        });"#;
    // Every frame is forged, so the runs all finish and none publishes.
    let run = crate::project::Project::of(pack).crun("p.rhai");
    run.exits(1).says("32 runs, 320 steps").says("vacuous: no session");
}

#[test]
fn cggmp24_names_the_peer_whose_proof_is_wrong() {
    let body = r#"let w = signing::servers("cggmp24", #{ signers: ["s1", "s3"] });
        on_egress(#{ from: "s3", phase: "cggmp24/presign/round1_recv" }).equivocate("fork");
        signing::withheld(signing::sign(w, "m"), "Abort");
        expect(w.evidence(#{ class: "Blame", by: "s1" }).map(|e| [e.peer, e.reason])).eq([["s3", "Round1aNotReliable"]]);"#;
    pass(WORLD, &[body]);
}

#[test]
fn a_sweep_ends_each_case_as_its_hook_would() {
    let body = r#"let cases = w.sweep(#{ faults: ["drop", "deny", "drop_reply", "restart"] });
        expect(w.lifecycle.state).eq("Created");
        expect(cases.len()).eq(7 * 21);
        for c in cases {
            let filters = #{ kind: c.kind, nth: 1 };
            for key in ["peer", "from", "to", "phase"] { if c[key] != () { filters[key] = c[key]; } }
            let on = switch c["type"] { "ingress" => on_ingress(filters), "egress" => on_egress(filters), _ => on_call(filters) };
            switch c.fault.name {
                "drop" => on.drop(), "drop_reply" => on.drop_reply(), "deny" => on.deny(c.fault.code),
                _ => on.restart(c.fault.peer, c.fault.preserve),
            };
            let again = signing::sign(signing::mobile_quorum("frost-ed25519"), "m");
            expect([again.lifecycle.state, again.terminal.reason]).eq([c.state, c.reason]);
        }"#;
    pass(&format!("{WORLD} {SIGN}"), &[body]);
}

#[test]
fn delays_and_schedules_work_on_a_token_too() {
    let body = r#"on_call(#{ kind: "merge" }).delay(500);
        on_call(#{ kind: "deposit", after: 500, before: 1000 }).deny("WINDOW");
        let codes = [];
        for round in 0..3 { codes.push(sim.deposit("bob", "usd", 1).code); log(sim.merge("bob", "usd").accepted); }
        expect(codes).eq([(), "WINDOW", ()]);"#;
    let restart = r#"on_call().restart("bob", []); sim.deposit("bob", "usd", 1);"#;
    judge(FUNDED, &[(body, "pass", ""), (restart, "error", "selected a call that has none")]);
}
