//! The exit code, the console, every report and a merge give one verdict.

use crate::project::{Project, Run};

const REPORTS: &str =
    "--report json=r.json --report junit=r.xml --report markdown=r.md --report html=r.html";
const TWO: &str = r#"for n in 0..2 { scenario(`s${n}`, || assert(true)); }"#;

/// Answers every request, and exits with 7 when its input ends.
const SOUR_END: &str =
    r#"while read -r line; do id=${line#*:}; echo "{\"id\":${id%%,*},\"ok\":1}"; done; exit 7"#;

#[track_caller]
fn all_agree(project: &Project, run: &Run, code: i32, cause: &str) {
    run.exits(code).says(cause).says("the run did not pass");
    let report = project.json("r.json");
    assert!(report["status"] == "error" && report["exit_code"] == code, "{report:#}");
    for (file, verdict) in
        [("r.xml", "errors=\"1\""), ("r.md", "# crun: error"), ("r.html", "· error: ")]
    {
        let text = project.read(file);
        assert!(text.contains(verdict) && text.contains(cause), "{text}");
    }
}

fn run_shards(project: &Project, options: &str) -> [i32; 2] {
    [1, 2].map(|number| {
        let files = format!("--transcript {number}.jsonl --report json={number}.json");
        project.crun(&format!("p.rhai --shard {number}/2 {files} {options}")).code
    })
}

#[track_caller]
fn each_merge_gives(project: &Project, code: i32, said: &str) {
    for files in ["1.jsonl 2.jsonl", "1.json 2.json", "1.jsonl 2.jsonl 1.json 2.json"] {
        project.crun(&format!("merge {files}")).exits(code).says(said);
    }
}

#[test]
fn an_output_that_cannot_be_written_is_in_every_other() {
    let project = Project::of(TWO);
    project.transcript("p.rhai");
    run_shards(&project, "");
    let merge = "merge 1.json 2.json 1.jsonl 2.jsonl";
    project.shell("mkdir full; ln -s /dev/full full/index.json").exits(0);
    for line in [
        format!("p.rhai {REPORTS} --bundle full"),
        format!("p.rhai {REPORTS} --report junit=/dev/full"),
        format!("p.rhai --report junit=/dev/full {REPORTS}"),
        format!("p.rhai {REPORTS} --transcript /dev/full"),
        format!("p.rhai {REPORTS} --shard 1/2 --transcript /dev/full"),
        format!("replay out.jsonl p.rhai {REPORTS} --report json=/dev/full"),
        format!("{merge} {REPORTS} --report json=/dev/full"),
        format!("{merge} {REPORTS} --transcript /dev/full"),
    ] {
        all_agree(&project, &project.crun(&line), 3, "No space left");
    }

    let run = project.crun("diff out.jsonl out.jsonl --report html=r.html --report html=/dev/full");
    run.exits(3).says("the command met 1 problem");
    let page = project.read("r.html");
    assert!(page.contains("<h1 class=\"fail\">") && page.contains("No space left"));
}

#[test]
fn a_failed_bless_is_in_every_report() {
    let project = Project::of(TWO);
    project.write("transcripts", "a file where the folder should be");
    let run = project.crun(&format!("p.rhai --bless {REPORTS}"));
    all_agree(&project, run.omits("blessed"), 2, "cannot write the file");
}

#[test]
fn a_report_on_standard_output_is_written_once_and_last_and_keeps_the_log() {
    let project = Project::of(TWO);
    project.write("log", "an earlier step\n");
    let reports = "--report markdown=/dev/stdout --report json=/dev/full";
    project.shell(&format!("crun p.rhai {reports} >> log")).exits(3);
    let log = project.read("log");
    assert!(log.starts_with("an earlier step\n") && log.ends_with("problem above\n"), "{log}");
    assert!(log.matches("# crun: ").count() == 1 && log.contains("# crun: error"), "{log}");
}

#[test]
fn a_service_that_fails_at_shutdown_fails_the_merge() {
    let project = Project::of(&TWO.replace("assert(true)", "{ service(\"v\"); assert(true) }"));
    let service = "--service 'v=sh v.sh'";
    project
        .write("v.sh", SOUR_END)
        .crun(&format!("p.rhai {service} --transcript one.jsonl"))
        .exits(3);
    assert_eq!(run_shards(&project, service), [3, 3]);
    each_merge_gives(&project, 3, "see the 1 problem above");
    project.crun("merge 1.jsonl 2.jsonl --transcript all.jsonl").says("the service `v`");
    assert_eq!(project.read("all.jsonl"), project.read("one.jsonl"));

    // A scenario that breaks is no bad input, though a transcript calls both an error.
    project.write("v.sh", "exit 7");
    assert_eq!(run_shards(&project, service), [3, 3]);
    each_merge_gives(&project, 3, "2 failed");
}

#[test]
fn any_other_problem_of_a_shard_fails_the_merge() {
    let project = Project::of(TWO);
    assert_eq!(run_shards(&project, "--report junit=/dev/full"), [3, 3]);
    each_merge_gives(&project, 3, "No space left");

    project.write("transcripts/p.double.fixture.jsonl", "damaged");
    assert_eq!(run_shards(&project, "--bless"), [2, 2]);
    each_merge_gives(&project, 2, "not a transcript line");

    project.write("regressions/p.json", include_str!("../stored/regressions-v1.json"));
    assert_eq!(run_shards(&project, ""), [1, 1]);
    each_merge_gives(&project, 1, "can no longer be replayed");
}

#[test]
fn a_report_that_passed_does_not_outvote_its_shards_later_transcript() {
    let project = Project::of(TWO);
    run_shards(&project, "");
    project.crun("p.rhai --shard 2/2 --transcript 2.jsonl --report junit=/dev/full").exits(3);
    project.crun("merge 1.json 2.json 1.jsonl 2.jsonl").exits(3);
}

#[test]
fn a_report_whose_problems_were_taken_out_is_refused() {
    let project = Project::of(TWO);
    run_shards(&project, "");
    project.edit("2.json", "\"exit_code\": 0", "\"exit_code\": 3");
    project.crun("merge 1.json 2.json").exits(2).says("exit code does not fit");
}
