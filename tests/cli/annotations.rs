//! What crun prints under GitHub Actions.

use crate::project::{FUNDED, Project, Run};

fn in_actions(source: &str) -> Project {
    let mut project = Project::of(source);
    let workspace = project.path("");
    project.set("GITHUB_ACTIONS", "true").set("GITHUB_WORKSPACE", workspace);
    project
}

/// The lines that the runner would obey.
fn commands(run: &Run) -> Vec<&str> {
    let is_command = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
    run.text.lines().filter(is_command).collect()
}

#[test]
fn a_failure_is_annotated_at_its_place_with_its_text_escaped() {
    let source = "scenario(\"a: b, 5%\", || {\n    expect(\"1%\").eq(\"2\");\n});";
    let project = in_actions(source);
    let run = project.crun(&format!("'{}'", project.path("p.rhai").display()));
    let [line] = commands(run.exits(1))[..] else { panic!("{}", run.text) };
    assert!(line.starts_with("::error file=p.rhai,line=2,col=18,title=a%3A b%2C 5%25::"), "{line}");
    assert!(line.contains("%0Aactual:   \"1%25\""), "{line}");
    assert!(commands(&Project::of(source).crun("p.rhai")).is_empty());
}

#[test]
fn a_path_is_relative_to_the_workspace_and_left_out_if_outside_it() {
    let mut project = in_actions("(");
    let folder = project.path("");
    let name = folder.file_name().unwrap().to_str().unwrap();
    let run = project.set("GITHUB_WORKSPACE", folder.parent().unwrap()).crun("p.rhai");
    run.exits(2).says(&format!("::error file={name}/p.rhai,line=1,"));
    project
        .set("GITHUB_WORKSPACE", folder.join("other"))
        .crun("p.rhai")
        .says("::error title=crun::syntax");
}

#[test]
fn a_failure_in_the_stdlib_is_annotated_at_the_packs_line() {
    let source = "import \"std/token\" as token;\nscenario(\"s\", || token::pay(simulator(), \"a\", \"b\", \"usd\", 1));";
    in_actions(source).crun("p.rhai").exits(1).says("::error file=p.rhai,line=2,");
}

#[test]
fn golden_differences_and_lint_findings_are_annotated() {
    let project = in_actions("scenario(\"s\", || { log(1); assert(true) });");
    assert!(commands(project.crun("p.rhai --bless").exits(0)).is_empty());
    let run = project.edit("p.rhai", "log(1)", "log(2)").crun("p.rhai --check");
    run.exits(1).says("::error file=transcripts/p.double.fixture.jsonl,line=4,title=");
    project
        .edit("p.rhai", "log(2)", "lgo(2)")
        .crun("lint p.rhai")
        .says("::error file=p.rhai,line=1,col=20,");
}

#[test]
fn an_annotation_holds_nothing_private_even_with_reveal() {
    let check = r#"expect(sim.inspect_private_balance("alice", "usd")).eq(417_233)"#;
    let run =
        in_actions(&format!("scenario(\"s\", || {{ {FUNDED} {check} }});")).crun("p.rhai --reveal");
    let [line] = commands(run.says("900000"))[..] else { panic!("{}", run.text) };
    assert!(!line.contains("900") && !line.contains("417"), "{line}");
}

#[test]
fn a_users_text_is_never_a_command() {
    let source = r###"for text in ["::error::x", " ::stop-commands::x", "a ##[error]x", "a\n::error::x"] {
        print(text);
        scenario(text, || { log(text); assert(true) });
    }"###;
    let project = in_actions("");
    project.write("::warning::.rhai", source);
    for line in [". -v", "list .", "ir .", "debug . -k '##['", "'--a\n::error::x'"] {
        let run = project.feed(line, "\"##[error]x\"");
        assert_eq!(commands(run.says("error")), [""; 0], "{line}");
    }
}
