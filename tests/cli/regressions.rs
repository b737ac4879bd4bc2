//! Saved counterexamples replay first, and survive edits to the pack.

use crate::campaigns::campaign;
use crate::project::Project;

const FILE: &str = "regressions/p.json";

fn failed_once() -> Project {
    let project = campaign(
        "",
        r#"let open = false;
        action("open", || open = true);
        action("pay", #{ amount: 0..=1000, to: ["a", "b"] }, |a| assert(!open || a.amount < 100 || a.to == "a"));"#,
    );
    project.crun("p.rhai --transcript first").exits(1).says("saved in regressions/p.json");
    project
}

#[test]
fn format_version_1_is_pinned() {
    let stored = include_str!("../stored/regressions-v1.json");
    let project = failed_once();
    assert_eq!(project.read(FILE), stored);
    project
        .write(FILE, format!("\u{feff}{}", stored.replace('\n', "\r\n")))
        .crun("p.rhai")
        .exits(1)
        .says("saved earlier");
}

#[test]
fn the_same_failure_gives_the_same_transcript_when_it_is_replayed() {
    let project = failed_once();
    let saved = project.read(FILE);
    project.crun("p.rhai --transcript second").exits(1).says("saved earlier");
    assert_eq!((project.read("second"), project.read(FILE)), (project.read("first"), saved));
}

#[test]
fn the_steps_outlive_edits_that_would_lose_a_seed() {
    let project = failed_once();
    project.edit(
        "p.rhai",
        "action(\"open\"",
        "action(\"noise\", || 1).weight(1000); action(\"open\"",
    );
    project.edit("p.rhai", "0..=1000, to: [\"a\", \"b\"]", "0..=5, to: [\"a\"], memo: [\"new\"]");
    project
        .crun("p.rhai --seed 9")
        .exits(1)
        .says(r#"pay(#{ amount: 100, memo: "new", to: "b" });"#);

    project.edit("p.rhai", "action(\"open\"", "action(\"opem\"");
    project
        .crun("p.rhai")
        .exits(2)
        .says("the action `open`, which is gone")
        .says("change it to `opem`")
        .says(FILE);
}

#[test]
fn once_fixed_they_stay_saved_and_change_no_transcript() {
    let project = failed_once();
    project.edit("p.rhai", "a.amount < 100", "true");
    let with_them = project.transcript("p.rhai --bless");
    assert!(project.read(FILE).contains("\"pay\""));

    std::fs::remove_file(project.path(FILE)).unwrap();
    assert_eq!(project.transcript("p.rhai"), with_them);
}

#[test]
fn a_step_that_draws_keeps_its_draw() {
    let project = campaign("", r#"action("roll", || assert(random(1..=500) != 250));"#);
    project.crun("p.rhai --seed 4").exits(1).says("1 step, shrunk");
    project.crun("p.rhai --seed 5 --runs 1").exits(1).says("seed 4, 1 step, saved earlier");
}

#[test]
fn a_bad_file_is_refused_and_left_alone() {
    for (from, to, cause) in [
        ("\": 1", "\": 2", "format version 2"),
        ("\"args\"", "\"arguments\"", "regressions/p.json:"),
        ("]", "", "bad regression file"),
    ] {
        let project = failed_once();
        let damaged = project.edit(FILE, from, to).read(FILE);
        project.crun("p.rhai").exits(2).says(cause);
        assert_eq!(project.read(FILE), damaged);
    }
}

#[test]
fn no_edit_retires_saved_steps_in_silence() {
    let project = failed_once();
    let (pack, saved) = (project.read("p.rhai"), project.read(FILE));
    project.write("p.rhai", pack.replace("amount", "sum"));
    project.crun("p.rhai").exits(2).says("`amount`, which is gone, and not `sum`");

    let twice = saved.replacen("\n    ]\n", "\n    ], \"c\": []\n", 1);
    assert_ne!(twice, saved);
    project.write("p.rhai", pack).write(FILE, twice);
    project.crun("p.rhai").exits(1).says("saved earlier");
}

#[test]
fn the_saved_steps_of_a_campaign_that_is_gone_fail_every_run_until_they_are_mended() {
    const GONE: &str = "the saved counterexamples of `c` can no longer be replayed";
    let project = failed_once();
    let fixed = project.edit("p.rhai", "a.amount < 100", "true").read("p.rhai");
    project.write("p.rhai", r#"scenario("c", || assert(true));"#).crun(".").exits(1).says(GONE);
    project.write("p.rhai", "").crun(".").exits(1).says(GONE);

    project.write("p.rhai", fixed.replace("fuzz(\"c\"", "fuzz(\"c2\""));
    for line in ["p.rhai", ".", "p.rhai -k c2", "p.rhai --bless", "p.rhai --shard 1/2"] {
        project.crun(line).exits(1).says(GONE).says("change the name to `c2`").says(FILE);
    }
    assert!(!project.path("transcripts").exists());
    project.edit(FILE, "\"c\"", "\"c2\"").crun("p.rhai").exits(0);
    project.edit(FILE, "\"c2\"", "\"emptied\": [], \"c2\"").crun("p.rhai").exits(0);
}

#[test]
fn so_do_those_of_a_pack_that_is_gone() {
    let project = failed_once();
    project.write("q.rhai", r#"scenario("s", || assert(true));"#);
    project.write("regressions/q.json", "{ \"mine\": 1 }").write("regressions/r.json", "[]");
    std::fs::remove_file(project.path("p.rhai")).unwrap();
    for line in [".", "q.rhai", ". q.rhai"] {
        project.crun(line).exits(1).says("the pack is gone").says(FILE).says("the 1 problem");
    }
    std::fs::remove_file(project.path(FILE)).unwrap();
    project.crun(".").exits(0);
}

#[test]
fn damage_does_not_hide_saved_steps_whose_campaign_is_gone() {
    let project = failed_once();
    project.edit(FILE, "]", "").write("p.rhai", r#"scenario("s", || assert(true));"#);
    project.crun(".").exits(2).says("bad regression file");
    std::fs::rename(project.path("p.rhai"), project.path("q.rhai")).unwrap();
    project.crun(".").exits(2).says("bad regression file");
}
