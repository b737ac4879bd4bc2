//! Checks that never met their session, and failed sessions that nobody read. Each faulty scenario
//! stands beside its corrected twin.

use super::{SIGN, WORLD};
use crate::project::{Project, judge};

const NO_BLAME: &str = r#"expect(w.evidence(#{ class: "Blame" })).absent();"#;
const PUBLISHED: &str = r#"expect(w.lifecycle.state).eq("Published");"#;

#[test]
fn no_subject_of_a_session_that_never_ran_passes_a_check() {
    let checks = [
        NO_BLAME,
        r#"assert(w.evidence(#{ kind: "invalid-ingress" }).is_empty());"#,
        r#"expect(w.lifecycle.state).ne("Aborted");"#,
        r#"assert(w.publication.state != "Denied");"#,
        r#"expect(w.lifecycle.attempt).eq(1);"#,
        r#"expect(w.terminal.kind).ne("Timeout");"#,
        r#"expect(w.terminal.reason).absent();"#,
        r#"expect(w.site("NonceCommit").pending_frontier).absent();"#,
        r#"expect(w.receipt.mobile_binding).ne("00");"#,
        r#"invariant("never aborts", || w.lifecycle.state != "Aborted");"#,
        r#"expect(w.peer("phone").has_keyshare).eq(true);"#,
    ];
    let twins = checks.map(|check| format!("w.run(); {check}"));
    let faulty = checks.map(|check| (check, "fail", "session 1 (`sign`) never ran"));
    let corrected = twins.iter().map(|twin| (twin.as_str(), "pass", ""));
    judge(&format!("{WORLD} {SIGN}"), &Vec::from_iter(faulty.into_iter().chain(corrected)));
}

#[test]
fn a_check_before_its_subject_counts_only_beside_a_later_one() {
    let unsigned = r#"expect(w.artifact("SignaturePublic")).absent();"#;
    let refresh = r#"w.run(); let key = w.public_key; w.score("refresh");"#;
    let invariant = r#"invariant("clean", || w.evidence(#{ class: "Blame" }).is_empty());"#;
    judge(
        &format!("{WORLD} {SIGN}"),
        &[
            (&format!("{unsigned} w.run();"), "fail", "read it after `run`"),
            (&format!("{unsigned} w.run(); {PUBLISHED}"), "pass", ""),
            (&format!("{NO_BLAME} w.run(); {PUBLISHED}"), "fail", "was read only before"),
            (&format!("{NO_BLAME} w.run(); {NO_BLAME}"), "pass", ""),
            (&format!("w.step(3); {NO_BLAME}"), "fail", "was read only before"),
            (&format!(r#"w.run_until(on_site("PublishGate")); {NO_BLAME} {unsigned}"#), "pass", ""),
            (&format!("{invariant} w.step(3); {SIGN} w.run();"), "pass", ""),
            (r#"w.step(9); expect(w.terminal.kind).ne("Abort");"#, "fail", "had not ended"),
            ("w.step(9); expect(w.terminal.kind).absent();", "pass", ""),
            ("w.standard_invariants(); w.step(3);", "fail", "invariants checked nothing"),
            (
                &format!("{refresh} expect(w.public_key).eq(key);"),
                "fail",
                "2 (`refresh`) never ran",
            ),
            (&format!("{refresh} w.run(); expect(w.public_key).eq(key);"), "pass", ""),
            (&format!(r#"expect(w.lifecycle.state).eq("Created"); {unsigned}"#), "pass", ""),
        ],
    );
}

#[test]
fn a_subject_that_the_session_cannot_have_passes_no_check() {
    let no_receipt = "expect(w.receipt.mobile_binding).absent();";
    let phase = r#"evidence(#{ phase: "frost/sign/combine_recv" })).absent();"#;
    let unsigned = r#"expect(w.artifact("SignaturePublic")).absent();"#;
    judge(
        &format!(r#"{WORLD} let first = {SIGN} w.score("refresh"); w.run();"#),
        &[
            (unsigned, "fail", "can publish only `KeyPublic`"),
            (&format!(r#"{unsigned} expect(w.artifact("KeyPublic")).present();"#), "pass", ""),
            (&format!("expect(w.{phase}"), "error", "(`refresh`) has no phase"),
            (&format!("expect(first.{phase}"), "pass", ""),
            (
                &format!(r#"w = signing::servers("frost-ed25519"); {SIGN} w.run(); {no_receipt}"#),
                "error",
                "no peer of this world is `mobile`",
            ),
        ],
    );
}

#[test]
fn the_latest_session_does_not_hide_the_evidence_of_one_that_ran_with_it() {
    let invalid = r#"evidence(#{ class: "InvalidIngress" })"#;
    let clean = format!("expect(w.{invalid}).absent();");
    let stale = format!("let seen = w.{invalid}; w.run(); expect(seen).absent();");
    judge(
        &format!("{WORLD} on_ingress(#{{ nth: 1 }}).duplicate(); let first = {SIGN}"),
        &[
            (&format!("{SIGN} w.run(); {clean}"), "fail", "but not in session 1"),
            (&format!("{SIGN} w.run(); {clean} expect(first.{invalid}).present();"), "pass", ""),
            (&format!("w.run(); {SIGN} w.run(); {clean}"), "pass", ""),
            (&format!("{stale} signing::published(w);"), "fail", "was read only before"),
        ],
    );
}

#[test]
fn a_session_that_failed_must_be_read() {
    for (score, options) in [("refresh", ""), ("keygen", ""), ("sign", r#", #{ message: "m" }"#)] {
        let rest = format!(
            r#"let first = w.score("{score}"{options}); w.step(4);
            let early = first.lifecycle.state; signing::published(signing::sign(w, "next"));"#
        );
        let denied = format!(r#"on_site("PublishGate", #{{ nth: 1 }}).deny("HOLD"); {rest}"#);
        let dropped = format!(r#"on_site("PublishGate", #{{ nth: 1 }}).drop(); {rest}"#);
        let unread = format!("session 1 (`{score}`) aborted (HOLD), and the script never read");
        judge(
            &format!("{WORLD} w.standard_invariants();"),
            &[
                (&denied, "fail", &unread),
                (&format!("{denied} expect(first.lifecycle.attempt).eq(1);"), "fail", &unread),
                (&format!(r#"{denied} expect(first.terminal.kind).eq("Abort");"#), "pass", ""),
                (&format!("{denied} first.lifecycle.state; 1"), "fail", "nothing acts on it"),
                (
                    &format!(r#"{denied} invariant("i", || first.lifecycle.state != "TimedOut");"#),
                    "fail",
                    &unread,
                ),
                (&dropped, "fail", "timed out (agg waited"),
                (&format!(r#"{dropped} signing::withheld(first, "Timeout");"#), "pass", ""),
            ],
        );
    }
}

#[test]
fn evidence_of_the_failure_or_the_scripts_own_abort_counts_as_reading() {
    let lie = r#"on_egress(#{ from: "s1", macro_kind: "sign" }).equivocate("flip-bit"); w.run();"#;
    let lost_share = r#"w.restart("phone", []); w.reconnect("phone"); w.run();"#;
    judge(
        &format!("{WORLD} {SIGN}"),
        &[
            (&format!(r#"{lie} expect(w.evidence(#{{ class: "Blame" }})).present();"#), "pass", ""),
            (&format!("{lost_share} {NO_BLAME}"), "fail", "aborted (keyshare-lost)"),
            (&format!(r#"w.step(9); w.abort("STOP"); w.run(); {NO_BLAME}"#), "pass", ""),
            (&format!(r#"{lost_share} w.abort("STOP"); {NO_BLAME}"#), "fail", "never read"),
        ],
    );
}

#[test]
fn a_campaign_in_which_one_score_never_publishes_unseen_is_vacuous() {
    let deny = r#"on_call(#{ op: "refresh", kind: "publish-gate" }).deny("HOLD");"#;
    let cases = [
        (deny, "w.run();", 1),
        ("", "", 1),
        ("", "w.run();", 0),
        (deny, r#"w.run(); expect(w.publication.state).eq("Denied");"#, 0),
    ];
    for (hook, after_score, code) in cases {
        let project = Project::of(&format!(
            r#"fuzz("c", #{{ runs: 4, depth: 4 }}, || {{
                {WORLD} {hook} signing::sign(w, "m"); let key = w.public_key;
                action("refresh", || {{ w.score("refresh"); {after_score} }});
                invariant("the key stays", || w.public_key == key);
            }});"#
        ));
        let run = project.crun("p.rhai");
        let is_named = run.exits(code).text.contains("no session of the score `refresh` published");
        assert_eq!(is_named, code == 1, "{}", run.text);
    }
}

#[test]
fn the_mobile_binding_stands_for_every_phone() {
    let set_up = format!(
        r#"let phone = ["signer", "mobile"];
        let w = world(#{{ engine: "frost-ed25519", threshold: 2, peers: #{{ a: phone, b: phone }} }}); {SIGN}"#
    );
    let restart = |peer: &str, kept: &str| {
        format!(r#"w.restart("{peer}", [{kept}]); w.reconnect("{peer}"); w.run();"#)
    };
    let (wiped, intact) = (r#""keyshare""#, r#""keyshare", "vault""#);
    let stable = "expect(w.receipt.mobile_binding).stable();";
    let late = r#"on_call(#{ kind: "bind-decision", peer: "a", nth: 1 }).delay(50); w.step(4);"#;
    let tracked = "let binding = track(|| w.receipt.mobile_binding); w.step(6);";
    let declines = r#"on_call(#{ kind: "bind-decision", peer: "b" }).deny("NO"); w.run();
        expect(w.terminal.reason).eq("NO");"#;
    judge(
        &set_up,
        &[
            (&format!("w.step(6); {} {stable}", restart("a", wiped)), "fail", "of `a` changed"),
            (&format!("w.step(6); {} {stable}", restart("b", wiped)), "fail", "of `b` changed"),
            (&format!("{late} {} {stable}", restart("b", wiped)), "fail", "of `b` changed"),
            (&format!("w.step(6); {} {stable}", restart("b", intact)), "pass", ""),
            (
                &format!("{tracked} {} expect(binding).stable();", restart("b", wiped)),
                "fail",
                "changed",
            ),
            (
                &format!("{declines} expect(w.receipt.mobile_binding).present();"),
                "fail",
                "`b` is not",
            ),
            (
                &format!("{declines} expect(w.receipt.mobile_binding).absent();"),
                "fail",
                "`a` is bound",
            ),
            ("w.run(); expect(w.receipt.mobile_binding).present();", "pass", ""),
        ],
    );
}
