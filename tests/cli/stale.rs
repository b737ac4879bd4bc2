//! No report of an earlier run is left where CI looks for this one's.

use crate::project::Project;

const OUTPUTS: &str = "--transcript t --report json=j --report=junit=x --report markdown=m --report html=h --bundle b";
const FILES: [&str; 5] = ["j", "x", "m", "h", "b/index.json"];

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
fn a_run_that_starts_no_scenario_leaves_its_own_report_and_the_old_transcript() {
    for (source, options, code) in [("(", "", 2), ("scenario(\"s\", || 1);", "-k absent", 4)] {
        let project = after_a_pass();
        let earlier = project.read("t");
        project.write("p.rhai", source).crun(&format!("p.rhai {options} {OUTPUTS}")).exits(code);
        assert_eq!(project.json("j")["status"], "error");
        assert_eq!(project.read("t"), earlier);
    }
}

#[test]
fn a_subcommand_that_fails_early_leaves_none() {
    for line in ["replay absent --report json=j", "merge absent --report json=j"] {
        let project = after_a_pass();
        project.crun(line).exits(2);
        assert!(!project.path("j").exists(), "{line}");
    }
}

#[test]
fn an_input_or_another_kind_of_file_is_never_removed() {
    let project = after_a_pass();
    project.write("notes", "{ \"mine\": 1 }").crun("p.rhai --shard 1/2 --report json=1").exits(0);
    for (line, file) in [
        ("--bogus --report json=notes", "notes"),
        ("repaly --transcript t", "t"),
        ("merge j --report json=./j", "j"),
        ("merge --report json=1 2", "1"),
        ("--help --report json=j", "j"),
    ] {
        project.crun(line);
        assert!(project.path(file).exists(), "{line}");
    }
}
