//! Each file gives the same result however it was saved, or a message that names the cause.

use crate::project::Project;

const GOLDEN: &str = "transcripts/p.double.fixture.jsonl";
const REGRESSIONS: &str = "regressions/p.json";

const PACK: &str = r#"import "./helpers" as helpers;
// A comment ends with its line.
scenario("zoë", || { log(helpers::lines()); assert(true); });
fuzz("c", #{ runs: 2, depth: 2 }, || { action("a", #{ n: 0..9 }, |a| assert(a.n < 77)); });
"#;

fn project() -> Project {
    let project = Project::of(PACK);
    project.write("helpers.rhai", "fn lines() {\n    `one\ntwo`\n}\n");
    project.write("crun.toml", "# Programs\n[services]\nvault = \"python3 vault.py\"\n");
    project.crun("p.rhai --bless").exits(0);
    project
}

fn saved_steps() -> &'static str {
    r#"{ "crun_regressions": 1, "campaigns": {
        "c": [{ "seed": 0, "run": 0, "steps": [{ "action": "a", "args": { "n": 77 } }] }]
    } }
"#
}

fn forms(text: &str) -> [Vec<u8>; 8] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("\u{feff}{windows}").into(),
        windows.into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.trim_end().into(),
        format!("\n \n{text}\t\n\n").into(),
    ]
}

#[test]
fn encodings_line_ends_and_blank_lines_change_nothing() {
    let project = project();
    project.crun("p.rhai --shard 1/1 --transcript 1.jsonl --report json=1.json").exits(0);
    let golden = project.read(GOLDEN);
    let files = ["p.rhai", "helpers.rhai", "crun.toml", GOLDEN, "1.jsonl", "1.json"];
    let files = files.map(|file| (file, forms(&project.read(file))));
    for (form, steps) in forms(saved_steps()).iter().enumerate() {
        files.iter().for_each(|(file, forms)| _ = project.write(file, &forms[form]));
        project.crun("p.rhai --check").exits(0).says("2 passed");
        project.crun("merge 1.json 1.jsonl --transcript all.jsonl").exits(0);
        assert_eq!(project.read("all.jsonl"), golden);
        project.write(REGRESSIONS, steps).crun("p.rhai").exits(1).says("n: 77");
        std::fs::remove_file(project.path(REGRESSIONS)).unwrap();
    }
}

#[test]
fn a_merge_conflict_is_named_even_where_it_would_parse() {
    let conflict = "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n";
    for file in ["p.rhai", "helpers.rhai", "crun.toml", GOLDEN, REGRESSIONS] {
        let project = project();
        let text = project.write(REGRESSIONS, saved_steps()).read(file);
        let inside = if file.ends_with(".rhai") {
            format!("/*\n{conflict}*/")
        } else {
            format!("\n{conflict}")
        };
        project.write(file, text.replacen('\n', &format!("\n{inside}"), 1));
        let run = project.crun("p.rhai --check");
        run.exits(2).says("unresolved merge conflict").says(&format!("{file}:3"));
    }
}

#[test]
fn a_pasted_character_is_named() {
    for (file, from, to, cause) in [
        ("p.rhai", "\"zoë\"", "“zoë”", "a typographic quote (U+201C)"),
        ("p.rhai", "a.n <", "a.n\u{a0}<", "a no-break space (U+00A0)"),
        ("helpers.rhai", "lines", "lines\u{200b}", "an invisible character (U+200B)"),
        ("helpers.rhai", "fn", "f\0n\0", "if the file is UTF-16"),
        ("crun.toml", "\"python3 vault.py\"", "“python3 vault.py”", "a typographic quote"),
        (REGRESSIONS, "77", "−77", "a typographic dash"),
        (GOLDEN, "\"pack\"", "“pack”", "a typographic quote"),
    ] {
        let project = project();
        project.write(REGRESSIONS, saved_steps()).edit(file, from, to);
        project.crun("p.rhai --check").exits(2).says(cause).says(file);
    }
    let project = Project::with_body("service(\"vault\");");
    project.crun("p.rhai --service 'vault=sh\u{a0}vault.sh'").exits(3).says("a no-break space");
}

#[test]
fn a_comment_that_never_ends_hides_no_scenario() {
    let passing = "scenario(\"a\", || assert(true));";
    let project = Project::of(&format!("{passing}\n/* /* */\nscenario(\"b\", || assert(false));"));
    project.crun("p.rhai").exits(2).says("comment is never closed").says("p.rhai:2");
    Project::of(&format!("{passing} /* /* */ */ const GLOB = \"a/*\"; // /*"))
        .crun("p.rhai")
        .exits(0);
}

#[test]
fn a_golden_file_that_a_tool_rewrote_is_refused_until_it_is_blessed() {
    let project = project();
    let golden = project.read(GOLDEN);
    for (rewritten, cause) in [
        (golden.replace("\":", "\": "), "a formatter"),
        (golden.replace('{', "{\n"), "a formatter"),
        ("version https://git-lfs.github.com/spec/v1\n".into(), "Git LFS"),
        (golden.replace("two", "tw\"o"), "not a transcript line"),
    ] {
        project.write(GOLDEN, rewritten).crun("p.rhai --check").exits(2).says(cause);
        project.crun("p.rhai --bless").exits(0);
        assert_eq!(project.read(GOLDEN), golden);
    }
}

#[test]
#[cfg(unix)]
fn a_transcript_may_come_from_a_pipe() {
    let project = project();
    project.shell(&format!("cat {GOLDEN} | crun diff /dev/stdin {GOLDEN}")).exits(0);
    let changed = format!("sed s/two/deux/ {GOLDEN} | crun diff /dev/stdin {GOLDEN}");
    project.shell(&changed).exits(1).says("differs at step 1");
}
