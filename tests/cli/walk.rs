//! A new user's first steps in each domain, as docs/tutorial.md has them.

use std::fs;

use crate::project::{Project, REPOSITORY, Run};

/// The text of the tutorial's block whose fence ends with `label`.
fn block(label: &str) -> String {
    let tutorial = fs::read_to_string(format!("{REPOSITORY}/docs/tutorial.md")).unwrap();
    let mut blocks =
        tutorial.split("```").skip(1).step_by(2).filter_map(|each| each.split_once('\n'));
    let found =
        blocks.find(|(fence, _)| fence.split_once(' ').is_some_and(|(_, name)| name == label));
    found.unwrap_or_else(|| panic!("the tutorial has no block `{label}`")).1.into()
}

/// Types the session's commands, and requires all that it shows.
fn converse(project: &Project, command: &str, session: &str) -> Run {
    let typed = session.lines().filter_map(|line| line.strip_prefix("(crun) "));
    let run =
        project.feed(command.trim().trim_start_matches("crun "), &Vec::from_iter(typed).join("\n"));
    session.lines().filter(|line| *line != "...").for_each(|line| _ = run.says(line));
    run
}

/// Runs the block that starts a project, and then what `crun init` suggests.
fn start(label: &str) -> Project {
    let project = Project::new();
    project.bash(&block(label)).exits(0).says(" 0 failed, 0 skipped");
    project.bash("crun lint; crun --check --forbid-skips").exits(0);
    project
}

#[test]
fn tokens() {
    let project = start("tokens");
    let readme = fs::read_to_string(format!("{REPOSITORY}/README.md")).unwrap();
    let example = readme.split("```rhai").nth(1).unwrap().split_once('\n').unwrap().1;
    project.write("packs/readme.rhai", example.split("```").next().unwrap());
    project.crun("--check").exits(1).says("no golden transcript");
    project.bash("crun --bless; crun --check").exits(0);
    #[cfg(all(feature = "solana", feature = "stellar"))]
    project.bash(&block("engines")).exits(0);
}

#[cfg(feature = "signing")]
#[test]
fn signing() {
    let project = start("signing");
    converse(&project, &block("debug signing"), &block("signing session")).exits(0);
}

#[cfg(feature = "market")]
#[test]
fn market() {
    let mut project = start("market");
    let home = project.path("home");
    project.set("HOME", home.clone()).set("CRUN_DATA", home);
    project.bash(&block("bench")).exits(0).says("total return");
}

#[test]
#[ignore = "needs Python"]
fn service() {
    let project = start("service");
    project.bash(&block("protocol")).exits(0).says(r#""ok": 0"#);
    project.write("packs/money.rhai", block("packs/money.rhai"));
    project.crun("").exits(1).says(&block("output")).says("2 steps, shrunk");
    assert!(project.path("packs/regressions/money.json").exists());
    converse(&project, &block("debug service"), &block("service session")).exits(1);

    let source = project.read("vault.py");
    let body = &source[source.find("        debited, credited").unwrap()
        ..source.find("\n    def store").unwrap()];
    project.edit("vault.py", body, &block("fix")).crun("").exits(0);
    project.bash(&block("bless")).exits(0).says("the golden transcripts match");
}
