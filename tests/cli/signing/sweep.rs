//! What a sweep checks of the script's own claims.

use super::{SIGN, WORLD};
use crate::project::{Project, judge};

const NEVER_ABORTS: &str = r#"invariant("never aborts", || w.lifecycle.state != "Aborted");"#;
const MILD: &str = r#"w.sweep(#{ faults: ["duplicate", "delay", "drop"] });"#;

#[test]
fn the_scripts_invariants_hold_at_each_step_of_each_case() {
    let connected = r#"invariant("online", || w.peer("s1").reachable);"#;
    let one_receipt = r#"invariant("one receipt", || {
        if session.lifecycle.state == "Published" { expect(session.receipt.mobile_binding).stable(); }
    });"#;
    let restarts = r#"w.sweep(#{ faults: ["restart"] });"#;
    judge(
        &format!("{WORLD} let session = {SIGN}"),
        &[
            (&format!("{NEVER_ABORTS} w.sweep();"), "fail", "`deny`: the invariant `never aborts`"),
            (&format!("{NEVER_ABORTS} {MILD}"), "pass", ""),
            (&format!("w.standard_invariants(); {NEVER_ABORTS} {MILD}"), "pass", ""),
            // The peer is back by the end of each case.
            (&format!("{connected} {restarts}"), "fail", "fatal `restart`"),
            (&format!("{one_receipt} {restarts}"), "fail", "the subject changed"),
            (&format!("{one_receipt} {MILD}"), "pass", ""),
            (r#"invariant("quick", || w.now < 20); w.sweep();"#, "fail", "fails with no fault"),
            (
                &format!(
                    r#"invariant("meddles", || {{ if w.now > 0 {{ {SIGN} }} true }}); {MILD}"#
                ),
                "error",
                "cannot change the world",
            ),
        ],
    );
}

#[test]
fn a_tracked_subject_has_its_own_history_in_each_case() {
    let (restarts, stable) = (r#"w.sweep(#{ faults: ["restart"] });"#, "expect(binding).stable();");
    let wiped = r#"w.step(6); w.restart("phone", ["keyshare"]); w.reconnect("phone"); w.run();"#;
    judge(
        &format!("{WORLD} {SIGN} let binding = track(|| w.receipt.mobile_binding);"),
        &[
            (&format!("{restarts} w.run(); {stable}"), "fail", "changed in the sweep's case `on_"),
            (&format!("{MILD} w.run(); {stable}"), "pass", ""),
            (&format!("{MILD} {stable}"), "pass", ""),
            (&format!("{MILD} {wiped} {stable}"), "fail", "the subject changed"),
        ],
    );
}

#[test]
fn a_sweep_in_a_campaign_checks_the_scripts_invariants() {
    for (fault, code) in [("deny", 1), ("duplicate", 0)] {
        let project = Project::of(&format!(
            r#"fuzz("c", #{{ runs: 2, depth: 2 }}, || {{
                {WORLD} {SIGN} {NEVER_ABORTS}
                action("sweep", || {{ w.sweep(#{{ faults: ["{fault}"] }}); }});
            }});"#
        ));
        let run = project.crun("p.rhai");
        assert_eq!(run.exits(code).text.contains("fatal `deny`"), code == 1);
    }
}

#[test]
fn a_sweep_stands_in_for_no_run() {
    let lost_share = r#"w.restart("phone", []); w.reconnect("phone");"#;
    let state = r#"expect(w.lifecycle.state).ne("TimedOut");"#;
    let denied = r#"on_site("PublishGate").deny("HOLD");"#;
    let reads_the_end = r#"let seen = [];
        invariant("until the run", || seen.len() > 0 || w.lifecycle.state != "Aborted");"#;
    judge(
        &format!("{WORLD} {SIGN}"),
        &[
            (&format!("{MILD} {state}"), "fail", "a sweep runs copies of the world"),
            (&format!("{NEVER_ABORTS} {MILD} {state}"), "fail", "a sweep runs copies"),
            (&format!("{MILD} w.run(); {state}"), "pass", ""),
            (
                &format!("{reads_the_end} {MILD} seen.push(1); {denied} w.run();"),
                "fail",
                "never read",
            ),
            (&format!("{lost_share} {MILD}"), "fail", "aborts with no fault (keyshare-lost)"),
            (
                &format!(r#"{lost_share} {MILD} w.run(); signing::withheld(w, "Abort");"#),
                "pass",
                "",
            ),
        ],
    );
}

#[test]
fn a_case_shows_the_first_of_its_sessions_that_failed() {
    let body = r#"let cases = w.sweep(#{ faults: ["deny"] }).filter(|c| c.kind == "publish-gate");
        expect(cases.map(|c| [c.state, c.reason])).eq([["Aborted", "FAULT"], ["Aborted", "FAULT"]]);
        expect(cases.map(|c| c.states)).eq([["Aborted", "Published"], ["Published", "Aborted"]]);"#;
    let misspelt = r#"w.sweep(#{ faults: ["deny"] }).filter(|c| c.states[1] == "Abort");"#;
    judge(
        &format!(r#"{WORLD} w.score("refresh"); {SIGN}"#),
        &[(body, "pass", ""), (misspelt, "error", "unknown lifecycle state `Abort`")],
    );
}

#[test]
fn the_hook_that_a_sweep_names_shows_the_same_case() {
    let set_up = format!(r#"{WORLD} w.score("refresh"); {SIGN} {NEVER_ABORTS}"#);
    let project = Project::with_body(&format!(r#"{set_up} w.sweep(#{{ faults: ["deny"] }});"#));
    project.crun("p.rhai --report json=r.json").exits(1);
    let help = project.json("r.json")["scenarios"][0]["failure"]["help"].take();
    let (_, hook) = help.as_str().unwrap().split_once("in place of the sweep: ").unwrap();
    judge(&set_up, &[(&format!("{hook}; w.run();"), "fail", "`never aborts` is broken")]);
}

#[test]
fn the_cases_add_nothing_to_the_transcript() {
    let project = Project::with_body(&format!("{WORLD} {SIGN} {NEVER_ABORTS} {MILD}"));
    // It is recorded before the sweep and at the end.
    assert_eq!(project.transcript("p.rhai").matches("never aborts").count(), 2);
}
