//! `crun init`. `walk` runs the project of each domain.

mod released;

use crate::project::Project;

const GOLDEN: &str = "packs/transcripts/tokens.double.fixture.jsonl";
const WORKFLOW: &str = ".github/workflows/crun.yml";

#[test]
fn the_project_passes_and_its_golden_transcript_is_that_of_a_real_run() {
    let project = Project::new();
    project
        .crun("init")
        .exits(0)
        .says(GOLDEN)
        .says("crun --check")
        .says("CRUN_GIT_URL")
        .omits("cd ");
    project.crun("--check --forbid-skips").exits(0).says("3 passed");
    assert_eq!(project.transcript(""), project.read(GOLDEN));
    assert!(project.read("packs/std/crun.d.rhai").contains("fn scenario("));
    assert!(project.read("packs/.gitattributes").contains("eol=lf"));
    project
        .edit("packs/tokens.rhai", "bob", "carol")
        .crun("--check")
        .exits(1)
        .says("differs at step");
}

#[test]
fn it_keeps_what_a_repository_has() {
    let project = Project::new();
    let theirs = ["crun.toml", WORKFLOW, ".gitattributes", "packs/.gitattributes"];
    theirs.iter().for_each(|name| _ = project.write(name, "# theirs\n"));
    project.write("packs/broken.rhai", "(").crun("init").exits(0).says("kept  crun.toml");
    theirs.iter().for_each(|name| assert_eq!(project.read(name), "# theirs\n"));
    project.crun("packs/tokens.rhai --check").exits(0);
}

#[test]
fn it_writes_nothing_if_its_pack_or_its_golden_transcript_exists() {
    for name in ["packs/tokens.rhai", GOLDEN] {
        let project = Project::new();
        project.write(name, "theirs").crun("init").exits(2).says(&format!("{name} exists"));
        assert_eq!(project.read(name), "theirs");
        assert!(!project.path("crun.toml").exists());
    }
    Project::of("").crun("init p.rhai").exits(2).says("cannot write");
}

#[test]
fn below_a_repositorys_root_the_workflow_runs_in_that_folder() {
    let project = Project::new();
    project
        .write(".git/HEAD", "")
        .crun("init 'qa/my tests'")
        .exits(0)
        .says("cd 'qa/my tests'")
        .says("Move");
    let workflow = project.read(&format!("qa/my tests/{WORKFLOW}"));
    assert!(workflow.contains("working-directory: \"qa/my tests\""), "{workflow}");
}

#[test]
fn a_pack_that_cannot_run_gets_no_golden_transcript() {
    let mut project = Project::new();
    let empty = project.path("");
    project
        .set("PATH", empty)
        .crun("init --domain service")
        .exits(3)
        .says("python3")
        .says("--bless");
    assert!(project.path("vault.py").exists() && !project.path("packs/transcripts").exists());
}

#[cfg(not(feature = "signing"))]
#[test]
fn a_domain_that_the_build_lacks_is_refused() {
    let project = Project::new();
    project.crun("init --domain signing").exits(2).says("without the `signing` feature");
    assert!(!project.path("packs").exists());
}

#[cfg(unix)]
#[test]
fn the_workflows_commands_pass_and_it_asks_for_its_source() {
    let mut project = Project::new();
    project.crun("init").exits(0);
    let temporary = project.path("temporary");
    project.set("RUNNER_TEMP", temporary).set("GITHUB_STEP_SUMMARY", "summary");
    let workflow = project.read(WORKFLOW);
    let steps = workflow.split("\n      - ").filter_map(|step| step.split_once("run: "));
    let mut scripts = steps.map(|(_, script)| script.trim_start_matches('|'));
    let install = scripts.next().unwrap().split("rustup").next().unwrap();
    project.bash(install).exits(1).says("Set CRUN_GIT_URL");
    scripts.for_each(|script| _ = project.bash(script).exits(0));
    assert!(project.read("summary").contains("3 passed"));
    assert!(project.read("temporary/crun/junit.xml").contains("<testsuites"));
}
