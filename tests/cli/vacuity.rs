//! A check is vacuous if it never met its subject.

use crate::campaigns::campaign;
use crate::project::{BACKENDS, FUNDED, Project, Run, judge, judge_on};

fn fuzz(set_up: &str) -> Project {
    campaign("runs: 16, depth: 10", &format!("{FUNDED}\n{set_up}"))
}

/// The single run, after showing that a merge of two shards has the same exit code and transcript.
#[track_caller]
fn whole_and_merged(project: &Project) -> Run {
    let whole = project.crun("p.rhai --transcript whole.jsonl");
    for shard in [1, 2] {
        project.crun(&format!("p.rhai --shard {shard}/2 --transcript {shard}.jsonl")).exits(0);
    }
    project.crun("merge 1.jsonl 2.jsonl --transcript merged.jsonl").exits(whole.code);
    assert_eq!(project.read("merged.jsonl"), project.read("whole.jsonl"));
    whole
}

#[test]
fn a_campaign_must_name_each_actor_whose_balance_it_reads() {
    let reading = |read: &str| {
        fuzz(&format!(
            r#"action("open", #{{ who: ["carol", "user 1"] }}, |a| sim.register(a.who, "usd"));
            invariant("i", || sim.{read} >= 0);"#
        ))
    };
    for read in [r#"inspect_private_pending("craol", "usd")"#, r#"public_balance("alcie", "usd")"#]
    {
        whole_and_merged(&reading(read)).exits(1).says("no operation or fixture names that actor");
    }
    for read in [
        r#"inspect_private_pending("carol", "usd")"#,
        r#"inspect_private_balance("user 77", "usd")"#,
        r#"public_balance("a bystander", "usd")"#,
    ] {
        let project = reading(read);
        whole_and_merged(&project).exits(0);
        assert!(!project.read("whole.jsonl").contains("names that actor"));
    }
}

#[test]
fn a_scenario_must_name_the_actor_whose_public_balance_it_nearly_spells() {
    judge(
        &format!("{FUNDED} assert(true);"),
        &[
            (r#"log(sim.public_balance("alcie", "usd"))"#, "error", "did you mean `alice`"),
            (
                r#"log(sim.public_balance("alica", "usd")); sim.register("alica", "usd");"#,
                "pass",
                "",
            ),
            (r#"log(sim.public_balance("carol", "usd"))"#, "pass", ""),
        ],
    );
}

#[test]
fn an_accepted_operation_does_not_hide_one_that_is_always_refused() {
    let acting = |body: &str| {
        fuzz(&format!(
            r#"let pay = |to| sim.transfer("alice", to, "usd", 1);
            action("pay", || {{ sim.deposit("alice", "usd", 1); {body} }});
            invariant("i", || true);"#
        ))
    };
    for body in [r#"pay.call("bbo");"#, r#"if pay.call("bbo").accepted { log(1); } assert(true);"#]
    {
        whole_and_merged(&acting(body)).exits(1).says("`transfer` in `pay` was always refused");
    }
    for body in [
        r#"pay.call(random(["bbo", "bob"]));"#,
        r#"expect(pay.call("bbo")).rejected();"#,
        r#"let sent = pay.call("bbo"); assert(!sent.accepted);"#,
        r#"let paid = pay.call("bbo").accepted; expect(paid).eq(false);"#,
        r#"if pay.call("bbo").accepted { throw "paid a stranger"; }"#,
        r#"if pay.call("bbo").accepted { assert(false); }"#,
        r#"expect(pay.call("bbo").reason).eq("not_registered");"#,
        r#"on_call(#{ kind: "transfer", nth: 1 }).equivocate("flip-bit"); pay.call("bob");"#,
    ] {
        let project = acting(body);
        whole_and_merged(&project).exits(0);
        assert!(!project.read("whole.jsonl").contains("always refused"));
    }
}

#[test]
fn the_standard_invariants_must_see_a_call() {
    judge(
        &format!("{FUNDED} sim.standard_invariants();"),
        &[
            ("", "fail", "none reached simulator 1"),
            (r#"simulator().register("a", "usd");"#, "fail", "none reached simulator 1"),
            (r#"sim.withdraw("alice", "usd", 1);"#, "pass", ""),
        ],
    );
    let project = fuzz("simulator().standard_actions(); sim.standard_invariants();");
    project.crun("p.rhai --runs 200").exits(1).says("none reached simulator 1");
}

#[test]
fn a_saved_failure_that_an_assume_now_discards_is_not_taken_for_fixed() {
    let project = campaign(
        "",
        r#"let bug = 70; action("pay", #{ n: 0..100 }, |a| { assert(a.n != bug); });"#,
    );
    project.crun("p.rhai").exits(1).says("pay(#{ n: 70 })");
    project.edit("p.rhai", "assert(", "assume(a.n < 60); assert(");
    project.crun("p.rhai").exits(2).says("can no longer be replayed").says("regressions/p.json");
    project.edit("p.rhai", "a.n < 60", "a.n < 90").edit("p.rhai", "bug = 70", "bug = 700");
    project.crun("p.rhai").exits(0);

    // A step that was discarded from the start may be so still.
    let project = campaign(
        "",
        r#"let dirty = false; let bug = true;
        action("soil", || { dirty = bug; assume(false); }).optional(); action("use", || assert(!dirty));"#,
    );
    project.crun("p.rhai").exits(1).says("soil();");
    project.edit("p.rhai", "bug = true", "bug = false").crun("p.rhai").exits(0);
}

#[test]
fn bytes_that_match_by_chance_prove_neither_a_leak_nor_its_absence() {
    for backend in BACKENDS.iter().filter(|backend| **backend != "double") {
        let sent = |amount: u64, check: &str| {
            format!(
                r#"sim.transfer("alice", "bob", "usd", {amount}); expect(sim).{check}({amount});"#
            )
        };
        judge_on(
            backend,
            FUNDED,
            &[
                (&sent(65_536, "exposes"), "fail", "too plain to judge"),
                (&sent(65_536, "hides"), "fail", "too plain to judge"),
                (&sent(417_233, "exposes"), "fail", "nowhere in the public record"),
                (&sent(417_233, "hides"), "pass", ""),
                (r#"sim.deposit("bob", "usd", 20_000); expect(sim).exposes(20_000);"#, "pass", ""),
            ],
        );
    }
}

#[test]
fn a_refusal_for_a_misspelt_name_satisfies_only_a_check_that_expects_it() {
    judge(
        FUNDED,
        &[
            (
                r#"expect(sim.withdraw("alcie", "usd", 10_000_000)).rejected()"#,
                "fail",
                "did you mean `alice`",
            ),
            (
                r#"expect(sim.transfer("alice", "bbo", "usd", 1)).rejected()"#,
                "fail",
                "did you mean `bob`",
            ),
            (r#"expect(sim.deposit("alice", "uds", 1)).rejected()"#, "fail", "did you mean `usd`"),
            (r#"expect(sim.merge("alcie", "usd")).rejected("not_registered")"#, "pass", ""),
            (
                r#"expect(sim.merge("ghost", "usd")).rejected(); expect(sim.merge("bob2", "usd")).rejected()"#,
                "pass",
                "",
            ),
            (
                r#"expect(sim.events().filter(|it| it.kind == "depsit")).absent()"#,
                "error",
                "did you mean `deposit`",
            ),
            (r#"expect(sim.events().filter(|it| it.kind == "transfer")).absent()"#, "pass", ""),
            (
                r#"track(|| sim.escrow("usd")); expect(sim.withdraw("alice", "usd", 1)).accepted()"#,
                "fail",
                "never checked",
            ),
        ],
    );
}

#[test]
#[cfg(unix)]
fn a_service_that_lacks_the_op_has_not_refused_it() {
    let project = Project::with_body(r#"expect(service("api").request("refnud")).rejected();"#);
    let project = crate::replier::with_replies(project, &[]);
    project
        .write("refnud.reply", r#""rejected":"unknown_op""#)
        .crun("p.rhai")
        .exits(1)
        .says("has no op `refnud`");
    project.edit("p.rhai", "rejected()", r#"rejected("unknown_op")"#).crun("p.rhai").exits(0);
}
