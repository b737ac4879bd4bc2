//! A scenario that differs from its transcript is listed once, as changed, in every output.

use serde_json::json;

use crate::project::{Project, Run};

const REPORTS: &str =
    "--report json=r.json --report junit=r.xml --report markdown=r.md --report html=r.html";
const GOLDEN: &str = "transcripts/p.double.fixture.jsonl";
const DIFFERENCE: &str = "differs at step 2";

/// `drifts` has changed since the bless, and `stays` has not.
fn drifted() -> Project {
    let mut project = Project::of(
        r#"scenario("stays", || assert(true));
        scenario("drifts", || { log("first"); log("before"); assert(true); });"#,
    );
    project.crun("p.rhai --bless").exits(0);
    project.edit("p.rhai", "before", "since");
    project.set("GITHUB_ACTIONS", "true");
    project
}

#[track_caller]
fn shows_one_change(project: &Project, run: &Run) {
    run.exits(1).says("1 passed, 0 failed, 1 changed, 0 skipped").says("  CHANGED drifts");
    run.says("after:    {\"note\":\"first\"}").says("actual:   {\"note\":\"since\"}");
    run.omits("pass  drifts").omits("problem").omits("match");
    let annotations = Vec::from_iter(run.text.lines().filter(|line| line.starts_with("::error")));
    assert!(matches!(annotations[..], [one] if one.contains("title=drifts (changed)::")));

    let report = project.json("r.json");
    let (drifts, totals) = (&report["scenarios"][1], &report["totals"]);
    assert_eq!(json!([drifts["status"], drifts["changed"]]), json!(["fail", true]));
    assert_eq!(drifts["failure"]["actual"], r#"{"note":"since"}"#);
    assert_eq!(*totals, json!({ "pass": 1, "fail": 1, "skip": 0, "error": 0 }));
    assert_eq!(report["problems"], json!([]));

    let xml = project.read("r.xml");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(xml.root_element().attribute("tests"), Some("2"));
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.attribute("type"), Some("changed"));
    assert_eq!(failure.parent().unwrap().attribute("name"), Some("drifts"));

    let (markdown, html) = (project.read("r.md"), project.read("r.html"));
    assert!(
        markdown.contains("| drifts | **changed** |") && markdown.contains("## Changed: drifts")
    );
    for status in ["pass", "changed"] {
        assert_eq!(html.matches(&format!("data-status=\"{status}\"")).count(), 1, "{status}");
    }
    for text in [markdown, html] {
        assert!(text.matches(DIFFERENCE).count() == 1 && text.contains("since"), "{text}");
    }
}

#[test]
fn under_check_and_in_a_replay() {
    let project = drifted();
    let run = project.crun(&format!("p.rhai --check {REPORTS}"));
    shows_one_change(&project, run.says("rerun: crun p.rhai -k drifts --exact --check"));
    shows_one_change(&project, &project.crun(&format!("replay {GOLDEN} {REPORTS}")));
    project.crun("p.rhai --check --quiet").says("  CHANGED drifts").omits("stays");
}

#[test]
fn after_a_merge() {
    let project = drifted();
    for (number, code) in [(1, 0), (2, 1)] {
        let files = format!("--transcript {number}.jsonl --report json={number}.json");
        project.crun(&format!("p.rhai --check --shard {number}/2 {files}")).exits(code);
    }
    for files in ["1.json 2.json", "1.json 2.json 1.jsonl 2.jsonl --transcript all.jsonl"] {
        shows_one_change(&project, &project.crun(&format!("merge {files} {REPORTS}")));
    }
    assert_eq!(project.read("all.jsonl"), project.transcript("p.rhai"));
}

#[test]
fn a_scenario_that_also_fails_is_listed_once_as_failed_with_its_difference() {
    let project = drifted();
    project.edit("p.rhai", "assert(true); }", "assert(false, \"its own fault\"); }");
    let run = project.crun("p.rhai --check --shard 1/1 --report json=1.json");
    let merged = project.crun(&format!("merge 1.json {REPORTS}"));
    for run in [run, merged] {
        run.exits(1).says("1 passed, 1 failed, 0 skipped").omits("problem");
        run.says("its own fault").says(DIFFERENCE).omits("--bless");
    }
    for report in ["r.json", "r.xml", "r.md", "r.html"] {
        let text = project.read(report);
        assert!(text.contains("its own fault") && text.matches(DIFFERENCE).count() == 1, "{text}");
    }
}

#[test]
fn a_new_scenario_and_one_that_now_skips_are_changes() {
    let project = drifted();
    project.edit("p.rhai", "\"stays\",", "\"stays\", #{ needs: [\"real\"] },");
    project.write("p.rhai", project.read("p.rhai") + "scenario(\"new\", || assert(true));");
    project.crun("p.rhai --check").exits(1).says("0 passed, 0 failed, 3 changed, 0 skipped");
}

#[test]
fn the_reports_of_version_0_2_still_merge() {
    let project = Project::new();
    project.write("1.json", include_str!("../fuzz/samples/shard-1.json"));
    project.write("2.json", include_str!("../fuzz/samples/shard-2.json"));
    project.crun("merge 1.json 2.json").exits(1).says("2 passed, 2 failed, 1 skipped");
}

#[test]
fn a_long_number_keeps_every_digit() {
    const LONG: [&str; 2] = [
        "115792089237316195423570985008687907853269984665640564039457584007913129639935",
        "0.1000000000000000000000000000000000000010",
    ];
    let project = Project::of(r#"fuzz("c", || { action("a", #{ n: [7] }, |a| assert(false)); });"#);
    project.crun("p.rhai --shard 1/1 --transcript 1.jsonl --report json=1.json").exits(1);
    for long in LONG {
        project.write(
            "long.json",
            project.read("1.json").replace("\"n\": 7", &format!("\"n\": {long}")),
        );
        project.crun(&format!("merge long.json {REPORTS}")).exits(1).says(long);
        for report in ["r.json", "r.xml", "r.md", "r.html"] {
            assert!(project.read(report).contains(long), "{report}");
        }

        let near = format!("{}1", &long[..long.len() - 1]);
        for (file, number) in [("a.jsonl", long), ("b.jsonl", &near)] {
            project.write(
                file,
                project.read("1.jsonl").replace("\"n\":7", &format!("\"n\":{number}")),
            );
        }
        project.crun("diff a.jsonl b.jsonl --report html=r.html").exits(1).says(long).says(&near);
        let html = project.read("r.html");
        assert!(html.contains(&format!("n: {long})")) && html.contains(&format!("n: {near})")));
    }
}
