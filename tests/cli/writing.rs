//! No output destroys an input, and nothing leaves half a file.

use std::fs;
use std::process::{Command, Stdio};

use crate::project::Project;

const FIXTURE: &str = r#"{ "version": 1, "accounts": [] }"#;

/// Packs whose golden transcripts differ with `seed`, and of which the last is the largest.
fn packs(count: usize, notes: usize) -> Project {
    let project = Project::new();
    for pack in 1..=count {
        let notes = if pack == count { notes } else { 1 };
        let source = format!(
            "for n in 0..4 {{ scenario(`s${{n}}`, || {{ for _n in 0..{notes} {{ log(random(0..999)) }} assert(true) }}); }}"
        );
        project.write(&format!("packs/p{pack:03}.rhai"), source);
    }
    project
}

/// Every file in the folder, hidden ones too.
fn contents(project: &Project, folder: &str) -> Vec<(String, String)> {
    let names = fs::read_dir(project.path(folder)).unwrap();
    let mut names =
        Vec::from_iter(names.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
        .into_iter()
        .map(|name| (name.clone(), project.read(&format!("{folder}/{name}"))))
        .collect()
}

#[test]
fn no_output_replaces_what_a_run_may_read() {
    let project = Project::with_body("assert(true);");
    for (file, content, what) in [
        ("unused.json", FIXTURE, "a fixture"),
        ("crun.toml", "", "a settings file"),
        ("saved.json", include_str!("../stored/regressions-v1.json"), "a regression file"),
        ("trace.jsonl", include_str!("../stored/trace-v1.jsonl"), "a signed trace"),
    ] {
        project.write(file, content);
        for option in ["--transcript ", "--report json="] {
            let run = project.crun(&format!("p.rhai {option}{file}"));
            run.exits(2).says(&format!("this output would replace {what}"));
            assert_eq!(project.read(file), content);
        }
    }
}

#[test]
fn a_file_that_a_scenario_names_is_spared_whatever_it_holds() {
    let project = Project::with_body(r#"simulator(#{ fixture: "dra" + "ft.json" });"#);
    project.write("draft.json", "{ half written");
    for option in ["--transcript ./", "--report junit="] {
        let run = project.crun(&format!("p.rhai {option}draft.json --report json=r.json"));
        run.exits(2).says("would replace a file that p.rhai reads");
        assert_eq!(project.read("draft.json"), "{ half written");
        assert!(project.read("r.json").contains("would replace"));
    }
}

#[test]
fn a_bless_leaves_an_unchanged_file_alone() {
    let (project, golden) = (packs(1, 1), "packs/transcripts/p001.double.fixture.jsonl");
    project.crun("--bless").exits(0);
    let checked_out = project.read(golden).replace('\n', "\r\n");
    project.write(golden, &checked_out).crun("--bless").exits(0).says("blessed 1");
    assert_eq!(project.read(golden), checked_out);
}

#[test]
fn a_full_disk_changes_no_file_and_leaves_none() {
    let project = packs(3, 40);
    project.write("campaign/p.rhai", r#"fuzz("c", || { action("a", || assert(false)); });"#);
    project.write("campaign/regressions/p.json", r#"{"crun_regressions":1,"campaigns":{}}"#);
    project.write("out/kept", "").crun("--bless").exits(0);
    let all =
        || ["packs/transcripts", "campaign/regressions", "out"].map(|at| contents(&project, at));
    let before = all();
    for (blocks, line) in [
        (0, "--bless --seed 1"),
        (0, "--report json=out/r.json"),
        (1, "--transcript out/t.jsonl"),
        (0, "campaign"),
    ] {
        let run = project.shell(&format!("ulimit -f {blocks}; crun {line}"));
        run.exits(3).says("cannot write the file");
        assert_eq!(all(), before, "{line}");
    }
}

#[test]
fn no_golden_file_is_replaced_unless_all_can_be() {
    let project = packs(2, 40);
    project
        .edit("packs/p002.rhai", "0..40", "0..(if n == 0 { 1 } else { 40 })")
        .crun("--bless")
        .exits(0);
    let before = contents(&project, "packs/transcripts");
    for pack in ["packs/p001.rhai", "packs/p002.rhai"] {
        project.edit(pack, "log(", "log(1 + ");
    }
    // That is room for the run's own transcript and for the first golden file, but not the second.
    let run = project.shell("ulimit -f 2; crun --bless -k s0");
    run.exits(3).says("p002.double.fixture.jsonl");
    assert_eq!(contents(&project, "packs/transcripts"), before);
}

#[test]
fn a_kill_leaves_each_golden_file_whole_and_the_next_bless_tidies_up() {
    let mut project = packs(30, 2000);
    let scratch = project.write("scratch/kept", "").path("scratch");
    project.set("TMPDIR", &scratch);
    let [new, old] = [1, 0].map(|seed| {
        project.crun(&format!("--bless --seed {seed}")).exits(0);
        contents(&project, "packs/transcripts")
    });
    let mut litter = 0;
    for drafts in [1, 10, 20, 30] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crun"));
        command.args(["--bless", "--seed", "1"]).env("TMPDIR", &scratch).stdout(Stdio::null());
        let mut crun = command.current_dir(project.path("")).spawn().unwrap();
        let files = || fs::read_dir(project.path("packs/transcripts")).unwrap().count();
        while files() < old.len() + drafts && crun.try_wait().unwrap().is_none() {}
        crun.kill().unwrap();
        crun.wait().unwrap();
        litter += files() - old.len();
        for ((name, old), (_, new)) in old.iter().zip(&new) {
            assert!([old, new].contains(&&project.read(&format!("packs/transcripts/{name}"))));
        }
        project.crun("--bless").exits(0);
        assert_eq!(contents(&project, "packs/transcripts"), old);
        assert_eq!(contents(&project, "scratch").len(), 1);
    }
    assert!(litter > 0, "no kill came in time");
}

#[test]
fn shards_that_bless_at_once_lose_no_scenario() {
    let project = packs(3, 200);
    project.shell("for i in 1 2 3 4; do crun --bless --shard $i/4 & done; wait").omits("×");
    project.crun("--check").exits(0).says("12 passed");
}

#[test]
fn a_bless_may_write_more_files_than_a_shell_lets_it_open() {
    packs(40, 1).shell("ulimit -S -n 24; crun --bless").exits(0).says("blessed 40");
}
