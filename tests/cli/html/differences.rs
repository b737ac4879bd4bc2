//! Transcripts side by side.

use super::{ESCAPED, HTML, MARKUP, read};
use crate::project::Project;

/// Notes 1 to `last`, with `change` run before each.
fn counting(last: usize, change: &str) -> String {
    format!(r#"scenario("s", || {{ for i in 1..={last} {{ {change} log(i); }} assert(true); }});"#)
}

fn compared(expected: &str, actual: &str) -> Project {
    let project = Project::new();
    for (source, file) in [(expected, "a.jsonl"), (actual, "b.jsonl")] {
        project.write("p.rhai", source).crun(&format!("p.rhai --transcript {file}"));
    }
    project.crun(&format!("diff a.jsonl b.jsonl {HTML}")).exits(1);
    project
}

#[test]
fn check_replay_and_diff_align_the_steps() {
    let changed = counting(40, r#"if i == 10 { log("added"); } if i == 30 { continue; }"#);
    let project = compared(&counting(40, ""), &changed);
    let is_aligned = || {
        read(&project.entry("differs at step 10"))
            .says("6 equal steps 7 note 7 7 note 7")
            .says("9 note 9 10 note added 10 note 10 11 note 10")
            .says("13 note 12 14 equal steps 27 note 27")
            .says("30 note 29 30 note 30 31 note 31 31 note 31")
            .says("33 note 33 9 equal steps");
    };
    is_aligned();
    project.page().says("the transcripts differ: 1 difference").says("test double");

    project.crun(&format!("replay a.jsonl p.rhai {HTML}")).exits(1);
    is_aligned();
    project.write("p.rhai", counting(40, "")).crun("p.rhai --bless").exits(0);
    project.write("p.rhai", changed).crun(&format!("p.rhai --check {HTML}")).exits(1);
    is_aligned();
    project
        .page()
        .says("The run failed 0 passed 0 failed 1 changed")
        .says("run again with --bless");
}

#[test]
fn only_what_changed_is_marked_and_it_stays_text() {
    let register = |actor: &str, verdict| {
        format!(
            r#"scenario("s", || {{ simulator().register({actor}, "usd"); assert({verdict}); }});"#
        )
    };
    let entry = compared(&register("\"alice\"", true), &register(MARKUP, false)).entry("differs");
    let marks = entry.split("<mark>").skip(1).flat_map(|part| part.split_once("</mark>"));
    let marks = Vec::from_iter(marks.map(|(marked, _)| marked));
    assert_eq!(marks, ["alice", ESCAPED, "held", "failed", "pass", "fail"]);
}

#[test]
fn a_scenario_that_one_side_lacks_shows_its_steps() {
    let project = compared(&counting(2, ""), &counting(3, "").replace("\"s\"", "\"t\""));
    assert_eq!(project.entry(">t</code> is in").matches("<td class=\"added\">").count(), 5);
    assert_eq!(project.entry("orphan <code>s<").matches("<td class=\"removed\">").count(), 4);
}

#[test]
fn a_long_difference_is_cut_and_says_so() {
    let project = compared(&counting(9000, ""), &counting(9000, "if i == 5000 { log(0); }"));
    project.page().says("4996 equal steps").says("The later steps are left out");
    assert!(!project.html().contains("removed"), "the cut is no difference");
}

#[test]
fn diff_writes_a_page_for_a_match_and_refuses_other_kinds_and_its_own_inputs() {
    let project = Project::with_body("assert(true);");
    project.transcript("p.rhai");
    project.crun(&format!("diff out.jsonl out.jsonl {HTML}")).exits(0);
    project.page().says("the transcripts match in 1 scenario");
    project.crun("diff out.jsonl out.jsonl --report junit=r.xml").exits(2).says("no junit report");
    project.crun("diff out.jsonl out.jsonl --report html=out.jsonl").exits(2).says("an input");
}
