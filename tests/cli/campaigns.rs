//! `fuzz`: what it finds, what it shrinks it to, and when it refuses to pass.

use serde_json::{Value, json};

use crate::project::{BACKENDS, FUNDED, Project, REPOSITORY};

/// A project whose `p.rhai` has one campaign, `c`.
pub fn campaign(options: &str, set_up: &str) -> Project {
    Project::of(&format!("fuzz(\"c\", #{{ {options} }}, || {{\n{set_up}\n}});"))
}

/// The campaign's entry in the JSON report, from a run with nothing saved.
pub fn outcome(project: &Project, options: &str) -> Value {
    let _ = std::fs::remove_dir_all(project.path("regressions"));
    project.crun(&format!("p.rhai --report json=r.json {options}"));
    let mut entry = project.json("r.json")["scenarios"][0].take();
    entry["seconds"].take();
    entry
}

#[test]
fn a_one_step_bug_shrinks_to_its_threshold_under_twenty_seeds() {
    let project = campaign(
        "",
        r#"action("noise", #{ n: -5..5 }, |a| a.n);
        action("pay", #{ amount: 0..=1_000_000, to: ["a", "b"] }, |a| assert(a.amount * 3 < 300));"#,
    );
    for seed in 0..20 {
        let found = &outcome(&project, &format!("--seed {seed}"))["counterexample"];
        assert_eq!(found, &json!([{ "action": "pay", "args": { "amount": 100, "to": "a" } }]));
    }
    project.crun("p.rhai").exits(1).says(r#"pay(#{ amount: 100, to: "a" });"#);
}

#[test]
fn shrinking_one_bug_does_not_slip_into_another() {
    // Bug A needs open, load and fire. Without the first, the last sets off bug B.
    let project = campaign(
        "",
        r#"let state = 0;
        action("open", || if state == 0 { state = 1 });
        action("load", || if state == 1 { state = 2 });
        action("fire", || { assert(state != 2, "bug A"); assert(state != 0, "bug B"); });"#,
    );
    let shapes: Vec<_> = (0..20)
        .map(|seed| outcome(&project, &format!("--seed {seed}")))
        .map(|entry| {
            (
                entry["failure"]["message"].as_str().unwrap().ends_with("bug A"),
                entry["counterexample"].as_array().unwrap().len(),
            )
        })
        .collect();
    assert!(
        shapes.contains(&(true, 3))
            && shapes.iter().all(|shape| [(true, 3), (false, 1)].contains(shape)),
        "{shapes:?}"
    );
}

#[test]
fn equal_amounts_sums_and_negative_ranges_are_found_and_shrunk() {
    for (set_up, expected) in [
        (
            r#"let last = (); action("a", #{ n: 1_000..=1_000_000_000_000 }, |a| last = a.n);
            action("b", #{ n: 1_000..=1_000_000_000_000 }, |a| assert(a.n != last));"#,
            json!([1000, 1000]),
        ),
        (
            r#"let sum = 0; action("a", #{ n: 0..=1000 }, |a| sum += a.n); invariant("i", || sum < 1999);"#,
            json!([999, 1000]),
        ),
        (
            r#"action("a", #{ n: -9_223_372_036_854_775_807..=9_223_372_036_854_775_807 }, |a| assert(a.n > -77));"#,
            json!([-77]),
        ),
        (
            r#"action("a", #{ n: 0..=1_000_000_000_000 }, |a| { expect(a.n).ne(123_456_789); });"#,
            json!([123_456_789]),
        ),
    ] {
        let entry = outcome(&campaign("", set_up), "");
        let mut numbers: Vec<i64> = entry["counterexample"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["args"]["n"].as_i64().unwrap())
            .collect();
        numbers.sort_unstable();
        assert_eq!(json!(numbers), expected);
    }
}

#[test]
fn swarm_testing_finds_what_another_action_keeps_undoing() {
    let project = campaign(
        "",
        r#"let height = 0; action("push", || height += 1); action("clear", || height = 0); invariant("low", || height < 45);"#,
    );
    assert_eq!(outcome(&project, "")["counterexample"].as_array().unwrap().len(), 45);
}

#[test]
fn weights_and_assume_show_in_the_counts() {
    let project = campaign(
        "runs: 1, depth: 4000",
        r#"action("often", || assert(true)).weight(9);
        action("rarely", #{ keep: [true, false] }, |a| { try { assume(a.keep) } catch {} assert(a.keep) });"#,
    );
    let entry = outcome(&project, "");
    let count = |action: usize, kind: &str| entry["actions"][action][kind].as_u64().unwrap();
    assert_eq!(
        json!([entry["status"], entry["steps"], entry["counterexample"]]),
        json!(["pass", 4000, null])
    );
    assert!(
        (3500..3700).contains(&count(0, "accepted")) && (150..250).contains(&count(1, "discarded")),
        "{entry:#}"
    );
    assert_eq!(count(0, "accepted") + count(1, "accepted") + count(1, "discarded"), 4000);
    assert_eq!(outcome(&project, "--runs 3")["steps"], 12_000);
}

#[test]
fn a_campaign_that_proves_nothing_fails_as_vacuous() {
    let withdraw = r#"action("withdraw", #{ n: 1..=9 }, |a| sim.withdraw("bob", "usd", a.n))"#;
    let holds = r#"invariant("i", || true);"#;
    for (set_up, gap) in [
        (
            format!("{withdraw}; {holds}"),
            "`withdraw` was never accepted (0 accepted, 200 rejected, 0 discarded)",
        ),
        (
            format!(
                r#"action("a", #{{ n: 0..2 }}, |a| if a.n == 0 {{ sim.merge("ghost", "usd") }}); {holds}"#
            ),
            "never accepted",
        ),
        (format!(r#"action("a", || assume(false)); {holds}"#), "`a` was always discarded"),
        (r#"action("a", || 1);"#.into(), "it checked nothing"),
        (r#"action("a", || assert(true)); invariant("i", || ());"#.into(), "`i` checked nothing"),
        (
            format!(r#"action("a", || on_call().drop()); {holds}"#),
            "hook 1 of `a`, a `drop`, never fired",
        ),
        (holds.into(), "declares no action"),
    ] {
        campaign("runs: 10, depth: 20", &format!("{FUNDED} {set_up}"))
            .crun("p.rhai")
            .exits(1)
            .says(gap);
    }
    campaign("", &format!("{FUNDED} {withdraw}.optional(); {holds}")).crun("p.rhai").exits(0);
}

#[test]
fn a_failed_check_in_an_action_is_never_a_rejection() {
    for body in ["assert(false)", "try { assert(false) } catch {}", "throw 1", "expect(1);"] {
        let project = campaign(
            "",
            &format!(
                r#"{FUNDED} action("a", || {{ sim.merge("ghost", "usd"); {body} }}).optional(); assert(true);"#
            ),
        );
        assert_eq!(
            outcome(&project, "")["counterexample"],
            json!([{ "action": "a", "args": {} }]),
            "{body}"
        );
    }
    campaign("", r#"simulator().merge("ghost", "usd"); action("a", || assert(true));"#)
        .crun("p.rhai")
        .exits(1)
        .says("never read");
}

#[test]
fn a_mistake_in_a_campaign_is_an_error_with_its_cause() {
    for (set_up, cause) in [
        (r#"action("a", #{ n: 5 }, |a| 1);"#, "must be a range or an array"),
        (r#"action("a", #{ n: 5..5 }, |a| 1);"#, "`n` is empty"),
        (r#"action("a", #{ n: [|| 1] }, |a| 1);"#, "cannot save"),
        (r#"action("a", #{ n: 0..5 }, || 1);"#, "wrong number of arguments"),
        (r#"action("a", #{ amount: 0..5 }, |a| a.amonut);"#, "did you mean `amount`?"),
        (r#"action("a", || 1); action("a", || 2);"#, "two actions are named"),
        (r#"action("a", || 1).weight(0);"#, "a weight is from 1"),
        (r#"action("a", || action("b", || 1));"#, "only in the set-up"),
        (r#"assume(true);"#, "only inside a campaign's action"),
        (r#"action("a", || { loop {} });"#, "passed its limit"),
    ] {
        campaign("", set_up)
            .crun("p.rhai --limit operations=100000")
            .exits(2)
            .says(cause)
            .says("p.rhai:");
    }
    Project::with_body(r#"action("a", || 1);"#)
        .crun("p.rhai")
        .exits(2)
        .says("only in the set-up of a campaign");
    campaign("rnus: 1", "").crun("p.rhai").exits(2).says("did you mean `runs`?");
    campaign("", "").crun("p.rhai --check --runs 5").exits(2).says("cannot be used with");
    campaign("", "").crun("p.rhai --bless --time 1s").exits(2).says("cannot be used with");
}

#[test]
fn every_run_starts_from_the_same_set_up_whether_it_is_copied_or_run_again() {
    let set_up = format!(
        r#"{FUNDED} let steps = []; let count = || steps.len(); let pick = random(0..1000000);
        let hook = on_call(#{{ kind: "deposit", nth: 2 }}).deny("NO");
        action("pay", #{{ n: 1..=9 }}, |a| {{
            expect(sim.deposit("bob", "usd", a.n).accepted).eq(count.call() != 1);
            steps.push(a.n);
            expect([sim.observe("state.version"), hook.fired]).eq([4 + steps.len() - hook.fired, if steps.len() > 1 {{ 1 }} else {{ 0 }}]);
        }});
        invariant("short", || steps.len() <= 5);"#
    );
    for backend in BACKENDS {
        let options = format!("--backend {backend}");
        let copied = outcome(&campaign("runs: 6, depth: 5", &set_up), &options);
        // A tracked subject cannot be copied.
        let run_again =
            outcome(&campaign("runs: 6, depth: 5", &format!("{set_up} track(|| 1);")), &options);
        assert_eq!(copied["status"], "pass", "{copied:#}");
        assert_eq!(copied, run_again);
    }
}

#[test]
fn the_result_does_not_depend_on_the_threads() {
    let rare = r#"let streak = 0; action("a", #{ n: 0..=9 }, |a| streak = if a.n == random(0..=9) { streak + 1 } else { 0 });"#;
    for (bound, status) in [(4, "fail"), (40, "pass")] {
        let project =
            campaign("runs: 2000", &format!("{rare} invariant(\"i\", || streak < {bound});"));
        let run = |threads| {
            (outcome(&project, &format!("-j {threads} --transcript t")), project.read("t"))
        };
        let one = run(1);
        assert_eq!(one.0["status"], status);
        assert!(one.0["runs"].as_u64().unwrap() > 8);
        assert_eq!((run(2), run(8)), (one.clone(), one));
    }
}

#[test]
fn a_hook_among_the_steps_is_part_of_the_counterexample() {
    let project = campaign(
        "",
        &format!(
            r#"{FUNDED} let paid = 0;
            action("lose a reply", || on_call(#{{ kind: "transfer", nth: 1 }}).drop_reply());
            action("pay", #{{ n: 1..=50 }}, |a| if sim.transfer("alice", "bob", "usd", a.n).accepted {{ paid += a.n }});
            invariant("paid", || {{ expect(sim.inspect_private_pending("bob", "usd")).eq(paid) }});"#
        ),
    );
    let expected =
        json!([{ "action": "lose a reply", "args": {} }, { "action": "pay", "args": { "n": 1 } }]);
    assert_eq!(outcome(&project, "")["counterexample"], expected);
}

#[test]
fn a_timed_campaign_shows_a_pipe_no_progress_and_replays() {
    let project = campaign("runs: 1", r#"action("a", #{ n: 0..99 }, |a| assert(a.n < 99));"#);
    project
        .crun("p.rhai --time 1300ms -j 1 --transcript t")
        .exits(0)
        .omits("steps/s")
        .omits("(1 run,");
    project.crun("replay t p.rhai").exits(0);
}

#[test]
#[cfg(unix)]
fn ctrl_c_keeps_what_was_found() {
    use std::process::{Command, Stdio};
    use std::time::Duration;
    use std::{fs, thread};

    let project = Project::of(
        r#"fuzz("found", || { action("a", #{ n: 0..99 }, |a| assert(a.n < 7)); });
        fuzz("endless", #{ depth: 1 }, || { let s = service("s"); action("a", || expect(s.request("a")).accepted()); });
        scenario("never reached", || assert(true));"#,
    );
    // The service tells when the campaign has some runs behind it.
    project.write(
        "s.sh",
        r#"n=0; while read -r _; do n=$((n + 1)); [ $n != 40 ] || : > begun; echo "{\"id\":$n,\"ok\":1}"; done"#,
    );
    for (filter, code, statuses) in
        [("", 1, json!(["fail", "error"])), ("endless", 130, json!(["error"]))]
    {
        let line = format!(
            "p.rhai -j 1 --time 1m --report json=r.json --service 's=sh s.sh' -k '{filter}'"
        );
        let mut child =
            project.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while fs::remove_file(project.path("begun")).is_err() {
            assert_eq!(child.try_wait().unwrap(), None, "the campaign never began");
            thread::sleep(Duration::from_millis(10));
        }
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -INT {}", child.id())])
                .status()
                .unwrap()
                .success()
        );

        assert_eq!(child.wait().unwrap().code(), Some(code));
        let report = project.json("r.json");
        let scenarios = report["scenarios"].as_array().unwrap();
        assert_eq!(
            json!(scenarios.iter().map(|each| &each["status"]).collect::<Vec<_>>()),
            statuses
        );
        assert!(scenarios.last().unwrap()["steps"].as_u64().unwrap() > 0);
        assert_eq!(
            project.json("regressions/p.json")["campaigns"]["found"][0]["steps"][0]["args"]["n"],
            7
        );
    }
}

#[test]
fn shrinking_tells_two_bugs_of_one_assert_apart() {
    let project = campaign(
        "",
        r#"let done = 0;
        action("step", #{ who: ["alice", "bob"], n: 0..=1_000_000_000 }, |a| {
            done += 1;
            let bug = if done >= 3 && a.n > 500 { "late" } else if a.n == 0 { "zero" } else { "" };
            assert(bug == "", `${bug} for ${a.who} with ${a.n}`);
        });"#,
    );
    let lengths = (0..8).map(|seed| outcome(&project, &format!("--seed {seed}")));
    let late =
        lengths.filter(|entry| entry["failure"]["message"].as_str().unwrap().contains("late"));
    let last_steps: Vec<Value> =
        late.map(|entry| entry["counterexample"][2]["args"].clone()).collect();
    assert!(last_steps.len() >= 4, "{last_steps:?}");
    assert!(
        last_steps.iter().all(|args| *args == json!({ "who": "alice", "n": 501 })),
        "{last_steps:?}"
    );
}

#[test]
fn a_check_in_the_set_up_is_not_enough() {
    campaign("", r#"assert(true); action("a", || 1);"#)
        .crun("p.rhai")
        .exits(1)
        .says("checked nothing after its set-up");
    campaign("", r#"action("a", || assume(false)).optional(); invariant("i", || assert(true));"#)
        .crun("p.rhai --runs 3")
        .exits(1)
        .says("every step was discarded")
        .says("--runs 3");
}

#[test]
fn a_step_goes_when_several_others_can_share_its_work() {
    let project = campaign(
        "",
        r#"let total = 0;
        action("add", #{ n: 0..=1000 }, |a| { total += a.n; assert(total < 4990) });"#,
    );
    for seed in 0..10 {
        let steps = outcome(&project, &format!("--seed {seed}"))["counterexample"].take();
        assert_eq!(steps.as_array().unwrap().len(), 5, "{steps}");
    }
}

#[test]
fn a_ring_of_payments_shrinks_to_one_deposit() {
    let bugs = std::fs::read_to_string(format!("{REPOSITORY}/scripts/bench/peers/bugs.rhai"));
    let project = Project::of(&bugs.unwrap());
    for seed in 0..8 {
        let steps = outcome(&project, &format!("-k ring --seed {seed}"))["counterexample"].take();
        assert_eq!(steps.as_array().unwrap().len(), 7, "{steps}");
    }
}
