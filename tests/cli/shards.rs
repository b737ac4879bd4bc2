//! `--shard` and `crun merge`.

use serde_json::Value;

use crate::project::{Project, token_packs};

const MIXED: &str = r#"
for n in 0..5 { scenario(`before ${n}`, || { log(random(0..99)); assert(true) }); }
fuzz("passes", #{ runs: 30, depth: 5 }, || { action("a", #{ n: 0..99 }, |a| { assume(a.n > 9); assert(true) }); });
scenario("skips", #{ needs: ["real"] }, || 1);
fuzz("skips too", #{ needs: ["real"] }, || 1);
fuzz("has fewer runs than shards", #{ runs: 2 }, || { action("a", || assert(true)); });
scenario("after", || assert(true));
"#;

/// Runs the shards, and returns their files' names, last first.
fn shard(project: &Project, line: &str, count: usize) -> String {
    let run = |number| {
        project.crun(&format!("{line} --shard {number}/{count} --transcript {number}.jsonl --report json={number}.json"));
        format!("{number}.json {number}.jsonl ")
    };
    (1..=count).rev().map(run).collect()
}

fn verdicts(report: &Value) -> Vec<Value> {
    let of = |each: &Value| {
        serde_json::json!([
            each["name"],
            each["status"],
            each["counterexample"],
            each["failure"]["message"]
        ])
    };
    report["scenarios"].as_array().unwrap().iter().map(of).collect()
}

#[track_caller]
fn merges_into_one_run(project: &Project, line: &str, counts: &[usize], code: i32) {
    project.crun(&format!("{line} --transcript one.jsonl --report json=one.json")).exits(code);
    let _ = std::fs::remove_dir_all(project.path("regressions"));
    for count in counts {
        let files = shard(project, line, *count);
        project
            .crun(&format!(
                "merge {files} --transcript all.jsonl --report json=all.json --report junit=all.xml"
            ))
            .exits(code);
        assert_eq!(project.read("all.jsonl"), project.read("one.jsonl"), "{count} shards");
        assert_eq!(verdicts(&project.json("all.json")), verdicts(&project.json("one.json")));
        let transcripts: String = (1..=*count).map(|number| format!("{number}.jsonl ")).collect();
        project.crun(&format!("merge {transcripts}")).exits(code);
    }
}

#[test]
fn merged_shards_are_one_run() {
    let project = Project::of(MIXED);
    merges_into_one_run(&project, "p.rhai", &[1, 2, 3, 11], 0);
    assert_eq!(project.json("all.json")["scenarios"][5]["steps"], 150);
    merges_into_one_run(&project, "p.rhai -k before", &[7], 0);
    project.crun("replay 2.jsonl p.rhai").exits(0);
    merges_into_one_run(&project, &(token_packs() + "--runs 60"), &[3], 0);
    project.crun(&format!("replay 2.jsonl {}", token_packs())).exits(0);
}

#[test]
fn the_merge_takes_the_lowest_failing_run() {
    let failing = r#"fuzz("fails", #{ depth: 2 }, || { action("a", || assert(random(0..30) > 0)); });
        scenario("fails too", || assert(false));
        fuzz("has no set-up", || assert(false));"#;
    for seed in 0..4 {
        merges_into_one_run(
            &Project::of(&format!("{MIXED}{failing}")),
            &format!("p.rhai --seed {seed}"),
            &[2, 5],
            1,
        );
    }
}

#[test]
fn only_the_merge_judges_whether_a_campaign_was_vacuous() {
    let project = Project::of(
        r#"fuzz("c", #{ runs: 4 }, || { action("a", || assume(false)); assert(true); });"#,
    );
    project.crun("p.rhai --shard 1/2").exits(0).says("`crun merge` judges");
    merges_into_one_run(&project, "p.rhai", &[2], 1);
}

#[test]
fn a_missing_repeated_or_foreign_shard_is_refused() {
    let project = Project::of(MIXED);
    project.crun("p.rhai --shard 3/3 --seed 1 --transcript seed.jsonl");
    project.crun("p.rhai --shard 3/3 --runs 9 --report json=runs.json");
    project.crun("none.rhai --shard 3/3 --report json=broken.json");
    project.crun("p.rhai --transcript whole.jsonl");
    shard(&project, "p.rhai", 3);
    project
        .write("edited.jsonl", project.read("3.jsonl").replace("\"accepted\":", "\"accepted\":1"));
    for (files, cause) in [
        ("1.jsonl 3.jsonl", "shard 2/3 is missing"),
        ("1.jsonl 2.jsonl 3.jsonl 1.json 2.json", "shard 3/3 is missing"),
        ("1.jsonl 2.jsonl 2.jsonl 3.jsonl", "shard 2/3 is repeated"),
        ("1.jsonl 2.jsonl seed.jsonl", "from another run"),
        ("1.jsonl 2.jsonl 3.jsonl 1.json 2.json runs.json", "from another run"),
        ("1.jsonl 2.jsonl 3.jsonl 1.json 2.json broken.json", "shard 3/3 did not run"),
        ("1.jsonl 2.jsonl edited.jsonl", "do not match their digest"),
        ("whole.jsonl", "not from a run with `--shard`"),
        ("1.jsonl p.rhai", "neither a transcript nor a JSON report"),
        ("1.json 2.json 3.json", "needs the shards' transcripts"),
    ] {
        project.crun(&format!("merge {files} --transcript all.jsonl")).exits(2).says(cause);
        assert!(!project.path("all.jsonl").exists());
    }
}

#[test]
fn each_shard_can_check_its_part_against_the_golden_transcript() {
    let project = Project::of(MIXED);
    project.crun("p.rhai --bless").exits(0);
    let codes = |project: &Project| {
        [1, 2].map(|number| project.crun(&format!("p.rhai --check --shard {number}/2")).code)
    };
    assert_eq!(codes(&project), [0, 0]);
    assert_eq!(codes(project.edit("p.rhai", "a.n > 9", "a.n > 50")), [0, 1]);
}

#[test]
fn a_verdict_that_no_transcript_holds_needs_the_reports() {
    let project = Project::of(MIXED);
    project.crun("p.rhai --bless").exits(0);
    project.edit("p.rhai", "a.n > 9", "a.n > 50");
    let files = shard(&project, "p.rhai --check", 2);
    project.crun("merge 1.jsonl 2.jsonl").exits(2).says("--report json=");
    project.crun(&format!("merge {files}")).exits(1);
    merges_into_one_run(&project, "p.rhai --forbid-skips", &[2], 1);
}

#[test]
fn a_shard_that_had_its_campaigns_whole_replays() {
    let project = Project::of(MIXED);
    shard(&project, "p.rhai --bless", 2);
    project.crun("replay 2.jsonl p.rhai").exits(0).says("30 runs");
}

#[test]
fn a_shard_blesses_its_skips_unless_the_whole_run_skips() {
    let project = Project::of(MIXED);
    shard(&project, "p.rhai --bless -k skips", 2);
    assert!(!project.path("transcripts").exists());
    shard(&project, "p.rhai --bless", 11);
    project.crun("p.rhai --check").exits(0).says("2 skipped");
}

#[test]
fn shards_of_two_versions_of_a_pack_do_not_merge() {
    let project = Project::of(MIXED);
    project.crun("p.rhai --shard 1/2 --transcript 1.jsonl");
    let merge = |project: &Project| {
        project.crun("p.rhai --shard 2/2 --transcript 2.jsonl");
        project.crun("merge 1.jsonl 2.jsonl")
    };
    merge(project.write("p.rhai", MIXED.replace('\n', "\r\n"))).exits(0);
    merge(project.edit("p.rhai", "a.n > 9", "a.n > 8")).exits(2).says("from another run");
}

#[test]
#[cfg(unix)]
fn shards_with_other_fixtures_or_another_program_do_not_merge() {
    let body = r#"simulator(#{ fixture: "f" + ".json" }); service("echo"); assert(true);"#;
    let project = Project::of(&format!("for n in 0..2 {{ scenario(`${{n}}`, || {{ {body} }}); }}"));
    let fixture = "{ \"version\": 1,\n\"description\": \"one\", \"accounts\": [] }";
    project.write("f.json", fixture).write("echo.sh", r#"read -r one; echo '{"id":1,"ok":1}'"#);
    let run = |number: usize| {
        let outputs = format!("--transcript {number}.jsonl --report json={number}.json");
        let service = format!("--service 'echo=sh echo.sh --port {number}'");
        project.crun(&format!("p.rhai --shard {number}/2 {service} {outputs}")).exits(0);
    };
    run(1);
    for (file, from, to, code, said) in [
        ("f.json", "\n", "\r\n", 0, "2 passed"),
        ("echo.sh", "one", "two", 2, "the service `echo` differs"),
        ("f.json", "one", "two", 2, "`f.json` of the pack `p` differs"),
    ] {
        project.edit(file, from, to);
        run(2);
        for files in ["1.jsonl 2.jsonl", "1.json 2.json"] {
            project.crun(&format!("merge {files}")).exits(code).says(said);
        }
    }
}

#[test]
fn a_vacuous_campaign_does_not_pass_because_its_shards_spell_its_path_differently() {
    let project = Project::of(r#"fuzz("c", || { action("a", || assume(false)); assert(true); });"#);
    project.crun("p.rhai --shard 1/2 --report json=1.json").exits(0);
    project.crun("./p.rhai --shard 2/2 --report json=2.json").exits(0);
    project.crun("merge 1.json 2.json").exits(2).says("the same relative paths");
}
