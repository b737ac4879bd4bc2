//! The shipped examples that need another program. `.ci/run` installs those and runs these.

use std::fs;
use std::process::Command;

use crate::project::{Project, REPOSITORY, token_packs};

fn read(path: &str) -> String {
    fs::read_to_string(format!("{REPOSITORY}/{path}")).unwrap()
}

#[test]
#[ignore = "needs Python"]
fn the_example_token_passes_the_neutral_packs_and_a_bug_in_it_is_found() {
    let project = Project::new();
    project.write("plain_token.py", read("scripts/examples/token/plain_token.py"));
    for name in [
        "lifecycle.rhai",
        "privacy.rhai",
        "negative.rhai",
        "conformance.rhai",
        "fuzz.rhai",
        "fixtures/postures.json",
    ] {
        project.write(&format!("packs/{name}"), read(&format!("packs/{name}")));
    }
    let backend = "--backend 'exec:python3 plain_token.py'";
    project
        .crun(&format!("{backend} -q"))
        .exits(1)
        .says("FAIL  an overdraft gets no proof")
        .says(" 1 failed");

    project.edit("plain_token.py", "not in self.state.accepted", "> 0");
    project
        .crun(&format!("{backend} -k 'standard actions'"))
        .exits(1)
        .says("for the second time")
        .says("2 steps, shrunk");
}

#[test]
#[ignore = "needs GNU parallel"]
fn the_parallel_recipe_gives_the_transcript_of_one_run() {
    let project = Project::new();
    let packs = token_packs() + "--runs 200";
    let mut recipe = Command::new(format!("{REPOSITORY}/scripts/shards.sh"));
    recipe
        .args(["3", "merged"])
        .args(shlex::split(&packs).unwrap())
        .env("CRUN", env!("CARGO_BIN_EXE_crun"));
    let output = recipe.current_dir(project.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(project.read("merged/transcript.jsonl"), project.transcript(&packs));
}

#[test]
#[ignore = "needs Python"]
fn an_event_that_the_program_never_emitted_is_not_assumed() {
    let project = Project::with_body(
        r#"let sim = simulator(); expect(sim.register("alice", "usd").events[0].kind).eq("register");"#,
    );
    project.write("plain_token.py", read("scripts/examples/token/plain_token.py"));
    let line = "p.rhai --backend 'exec:python3 plain_token.py'";
    project.crun(line).exits(0);
    project.edit("plain_token.py", "self.state.events.append(", "dict(");
    project.crun(line).exits(1).says("`events` lack this `register`");
}
