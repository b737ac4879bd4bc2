//! The parsers that only the binary reaches. tests/fuzz has the others, and says how to run for longer.

use crun_fuzz::{Case, Target};

use crate::project::crun_in;

const PASSING: &str = "scenario(\"s\", #{ tags: [\"t\"] }, || assert(true));";

/// Whether crun took its input. It may refuse it, but must not break.
fn accepts(case: &Case, arguments: &[&str], blamed: &str) -> bool {
    let run = crun_in(case.folder(), arguments);
    assert!(
        matches!(run.code, 0 | 1 | 2 | 4) && run.text.contains(blamed) | (run.code != 2),
        "{}",
        run.text
    );
    run.code != 2
}

#[test]
fn packs() {
    let check = |case: &Case| {
        let _ = std::fs::remove_dir_all(case.folder().join("regressions"));
        // No limit bounds a campaign's size, so a damaged one would be played to its end.
        let options = "p.rhai -j 1 --runs 4 --limit operations=100000 --transcript t.jsonl";
        case.text().matches("depth: 3 }").count() == 2
            && accepts(case, &Vec::from_iter(options.split(' ')), "p.rhai")
    };
    let samples = &[include_str!("../fuzz/samples/pack.rhai")];
    Target { file: "p.rhai", samples, cases: 60, check }.run();
}

#[test]
fn settings() {
    let check = |case: &Case| {
        case.beside("p.rhai", PASSING);
        accepts(case, &["p.rhai"], "crun.toml")
    };
    let samples = &["# Programs\n[services]\nvault = \"python3 'my vault.py' --port 80\"\n"];
    Target { file: "crun.toml", samples, cases: 40, check }.run();
}

/// No option here names an output or starts a program.
#[test]
fn options() {
    let check = |case: &Case| {
        case.beside("p.rhai", PASSING);
        let text = case.text().replace('\0', "");
        let (option, _) = case.sample.split_once(' ').unwrap();
        let value = text.split_once(' ').map_or(&*text, |(_, value)| value);
        accepts(case, &["p.rhai", &format!("{option}={value}")], "")
    };
    let samples = &[
        "--shard 1/2",
        "--limit memory=64",
        "--limit seconds=5",
        "--time 1h 30m",
        "--runs 100",
        "--seed 7",
        "--jobs 2",
        "--backend double",
        "--tag t",
        "--service vault=python3 'vault.py'",
    ];
    Target { file: "option", samples, cases: 100, check }.run();
}
