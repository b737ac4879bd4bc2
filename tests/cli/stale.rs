//! No report or transcript of an earlier run is left where CI looks for this one's.

use crate::project::{Project, Run};

const OUTPUTS: &str = "--transcript t --report json=j --report=junit=x --report markdown=m --report html=h --bundle b";
const FILES: [&str; 6] = ["t", "j", "x", "m", "h", "b/index.json"];

fn after_a_pass() -> Project {
    let project = Project::with_body("assert(true)");
    project.crun(&format!("p.rhai {OUTPUTS}")).exits(0);
    project
}

#[test]
fn a_usage_error_leaves_none() {
    for mistake in ["--bogus", "--seed no", "--backend nothing", "--check --bless"] {
        let project = after_a_pass();
        project.crun(&format!("p.rhai {mistake} {OUTPUTS}")).exits(2);
        FILES
            .iter()
            .for_each(|file| assert!(!project.path(file).exists(), "{file} after {mistake}"));
    }
}

#[test]
fn a_run_that_starts_no_scenario_leaves_its_own_report_and_no_transcript() {
    for (source, options, code) in [("(", "", 2), ("scenario(\"s\", || 1);", "-k absent", 4)] {
        let project = after_a_pass();
        project.write("p.rhai", source).crun(&format!("p.rhai {options} {OUTPUTS}")).exits(code);
        assert_eq!(project.json("j")["status"], "error");
        assert!(!project.path("t").exists());
    }
}

#[test]
fn a_subcommand_that_fails_early_leaves_none() {
    for (line, file) in [
        ("replay absent --report json=j", "j"),
        ("merge absent --report json=j", "j"),
        ("merge absent --transcript t", "t"),
    ] {
        let project = after_a_pass();
        project.crun(line).exits(2);
        assert!(!project.path(file).exists(), "{line}");
    }
}

#[test]
fn an_input_or_another_kind_of_file_is_never_removed() {
    let (project, golden) = (after_a_pass(), "transcripts/p.double.fixture.jsonl");
    project.crun("p.rhai --bless").exits(0);
    project
        .write("notes", "{ \"mine\": 1 }")
        .crun("p.rhai --shard 1/2 --report json=1 --transcript 1t")
        .exits(0);
    for (line, file) in [
        ("--bogus --report json=notes", "notes"),
        ("repaly --transcript t", "t"),
        ("--transcript t replay", "t"),
        (&format!("p.rhai --transcript {golden}"), golden),
        ("merge j --report json=./j", "j"),
        ("merge --report json=1 2", "1"),
        ("merge --transcript 1t 2t", "1t"),
        ("repaly --transcript 1t", "1t"),
        ("--help --report json=j", "j"),
    ] {
        project.crun(line);
        assert!(project.path(file).exists(), "{line}");
    }
}

/// Runs two shards into out/, and merges whatever is there.
fn shards_and_merge(project: &Project, options: &str) -> Run {
    for number in ["1", "2"] {
        project.crun(&format!("p.rhai {}", options.replace('#', number)));
    }
    let files = std::fs::read_dir(project.path("out")).unwrap();
    let files = files.map(|file| format!(" out/{}", file.unwrap().file_name().display()));
    project.crun(&format!("merge{}", String::from_iter(files)))
}

const SHARD: &str = "--shard #/2 --transcript out/#.jsonl --report json=out/#.json";

#[test]
fn no_old_shard_passes_for_one_that_stopped_on_a_usage_error() {
    for (from, to) in [
        ("--shard", "--bogus --shard"),
        ("--shard", "--backend nothing --shard"),
        ("--shard", "--shrad"),
        ("#/2", "#/"),
        ("#/2", ""),
        ("--transcript", "--transcripts"),
        ("--transcript", "--transcript out/#.jsonl --transcript"),
        ("--report", "--reprot"),
        ("json=", ""),
    ] {
        let project = Project::with_body("assert(true)");
        shards_and_merge(&project, SHARD).exits(0);
        shards_and_merge(&project, &SHARD.replace(from, to)).exits(2);
        for file in std::fs::read_dir(project.path("out")).unwrap() {
            assert_eq!(file.unwrap().metadata().unwrap().len(), 0, "{to}");
        }
    }
}

#[test]
fn nor_does_one_whose_files_had_other_names() {
    for files in ["--transcript out/#.jsonl", "--transcript out/new-#", "--report json=out/new-#"] {
        let project = Project::with_body("assert(true)");
        shards_and_merge(&project, SHARD).exits(0);
        let merge = shards_and_merge(&project, &format!("--bogus --shard #/2 {files}"));
        merge.exits(2).says("its shard stopped before it could write it");
    }
}

#[test]
fn a_shard_whose_pack_does_not_load_tells_the_merge_why() {
    for options in
        [SHARD, "--shard #/2 --transcript out/#.jsonl", "--shard #/2 --transcript out/new-#"]
    {
        let project = Project::with_body("assert(true)");
        shards_and_merge(&project, SHARD).exits(0);
        let merge = shards_and_merge(project.write("p.rhai", "("), options);
        merge.exits(2).says("/2 did not run").says("syntax");
    }
    let project = Project::with_body("assert(true)");
    shards_and_merge(&project, SHARD).exits(0);
    shards_and_merge(&project, &format!("{SHARD} -k absent")).exits(4).says("no shard chose");
}

#[test]
#[cfg(unix)]
fn an_old_report_behind_a_link_is_emptied() {
    let project = after_a_pass();
    project.shell("ln -s j link && crun --bogus --report json=link").exits(2);
    assert_eq!(project.read("j"), "");
    project.crun("p.rhai --report json=link").exits(0);
    assert_eq!(project.json("j")["status"], "pass");
}
