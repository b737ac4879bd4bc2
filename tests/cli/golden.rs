//! `--check` and `--bless`.

use crate::project::{BACKENDS, Project};

const GOLDEN: &str = "transcripts/p.double.fixture.jsonl";

fn blessed() -> Project {
    let project = Project::of(
        r#"scenario("one", || { log("a\nb"); assert(true); });
        scenario("two", #{ needs: [] }, || { log("uno"); assert(true); });"#,
    );
    project.crun("p.rhai --check").exits(1).says("has no golden transcript");
    assert!(!project.path("transcripts").exists());
    project.crun("p.rhai --bless").exits(0).says("blessed 1 golden transcript");
    project.crun("p.rhai --check").exits(0).says("the golden transcripts match");
    project
}

#[test]
fn a_change_fails_the_check_until_it_is_blessed() {
    let project = blessed();
    assert_eq!(project.read(GOLDEN), project.transcript("p.rhai"));
    project.crun(&format!("replay {GOLDEN}")).exits(0);
    project.crun("p.rhai --check --seed 1").exits(1).says("different set-ups");

    project
        .edit("p.rhai", "uno", "dos")
        .crun("p.rhai --check")
        .exits(1)
        .says("`two` differs at step 1");
    project.crun("p.rhai --check -k one").exits(0);
    project.crun("p.rhai --bless").exits(0);
    project.crun("p.rhai --check").exits(0);
}

#[test]
fn line_ends_of_the_file_do_not_matter_and_those_of_a_note_do() {
    let project = blessed();
    project.write(GOLDEN, format!("\u{feff}{}\r\n", project.read(GOLDEN).replace('\n', "\r\n")));
    project.crun("p.rhai --check").exits(0);
    project.edit("p.rhai", r"a\nb", r"a\r\nb").crun("p.rhai --check").exits(1);
}

#[test]
fn a_full_check_reports_an_orphan_and_a_filtered_bless_keeps_all_else() {
    let project = blessed();
    project.edit("p.rhai", "\"two\"", "\"deux\"").edit("p.rhai", r"a\nb", "changed");
    project
        .crun("p.rhai --check")
        .exits(1)
        .says("the orphan `two`")
        .says("`deux` is in this run and not in the golden");

    project.crun("p.rhai --check --shard 1/2").exits(1).says("the orphan `two`");
    project.crun("p.rhai --check -k ''").exits(1).says("the orphan `two`");

    project.crun("p.rhai --bless -k deux").exits(0);
    let golden = project.read(GOLDEN);
    assert!(golden.contains("deux") && golden.contains("\"two\"") && golden.contains(r"a\nb"));
    project.crun("p.rhai --bless -k one --seed 1").exits(2).says("cannot mix");
    assert_eq!(project.read(GOLDEN), golden);

    project.crun("p.rhai --bless").exits(0);
    assert!(!project.read(GOLDEN).contains("\"two\""));
}

#[test]
fn a_pack_that_is_gone_or_emptied_fails_the_check() {
    let project = blessed();
    project.write("q.rhai", "scenario(\"q\", || assert(true));").crun(". --bless").exits(0);
    project.write("p.rhai", "").crun(". --check").exits(1).says("the orphan `one`");
    std::fs::remove_file(project.path("p.rhai")).unwrap();
    for paths in [".", "q.rhai", ". q.rhai"] {
        let run = project.crun(&format!("{paths} --check"));
        run.exits(1).says("its pack is gone").says(GOLDEN).says("the 1 problem");
    }
}

#[test]
fn shards_that_bless_drop_the_orphans_as_one_run_would() {
    let project = blessed();
    project.write("q.rhai", "scenario(\"q\", || assert(true));").crun(". --bless").exits(0);
    project.edit("p.rhai", "\"two\"", "\"deux\"").write("q.rhai", "");
    for number in [1, 2] {
        project.crun(&format!(". --bless --shard {number}/2")).exits(0);
    }
    project.crun(". --check").exits(0).says("2 passed");
}

#[test]
fn a_blessed_scenario_that_now_skips_fails_the_check() {
    let project = blessed();
    project.edit("p.rhai", "needs: []", "needs: [\"real\"]");
    project.crun("p.rhai --check").exits(1).says("went from pass to skip");
    project.crun("p.rhai --check -k two").exits(1);
}

#[test]
fn a_run_that_does_not_pass_touches_no_golden_file() {
    for (other, code) in [
        ("scenario(\"q\", || assert(false));", 1),
        ("scenario(\"q\", || simulator(#{ fixture: \"none.json\" }));", 2),
        ("scenario(", 2),
    ] {
        let project = blessed();
        let golden = project.read(GOLDEN);
        project.edit("p.rhai", "uno", "dos").write("q.rhai", other).crun(". --bless").exits(code);
        project.crun("p.rhai --bless -k nothing").exits(4);
        assert_eq!(project.read(GOLDEN), golden);
        assert_eq!(std::fs::read_dir(project.path("transcripts")).unwrap().count(), 1);
    }
}

#[test]
fn a_damaged_golden_file_is_bad_input_and_only_a_full_bless_replaces_it() {
    let project = blessed();
    let golden = project.read(GOLDEN);
    project.write(GOLDEN, &golden[..golden.len() / 2]);
    project.crun("p.rhai --check").exits(2).says(GOLDEN);
    project.crun("p.rhai --bless -k one").exits(2);
    project.crun("p.rhai --bless").exits(0);
    assert_eq!(project.read(GOLDEN), golden);

    project
        .edit(GOLDEN, "\"crun_transcript\":1", "\"crun_transcript\":9")
        .crun("p.rhai --bless")
        .exits(2)
        .says("version 9");
}

#[test]
fn two_packs_with_one_file_name_are_kept_apart() {
    let project = Project::new();
    for folder in ["a", "b"] {
        project.write(
            &format!("packs/{folder}/p.rhai"),
            format!("scenario(\"s\", || {{ log({folder:?}); assert(true); }});"),
        );
    }
    project.crun("--bless").exits(0).says("blessed 2");
    project.crun("--check").exits(0);
    project.crun("packs/b --check").exits(0);
    assert!(project.read(&format!("packs/b/{GOLDEN}")).contains("{\"note\":\"b\"}"));
    assert_eq!(project.transcript("packs/b packs/a"), project.transcript("packs"));
    project.crun("replay out.jsonl").exits(0).says("2 passed");
    project.transcript("packs/b");
    project.crun("replay out.jsonl").exits(2).says("could be packs/a/p.rhai or packs/b/p.rhai");
}

#[test]
#[cfg(target_os = "linux")]
fn two_packs_with_one_golden_file_are_refused_before_they_run() {
    for (set_up, both) in [
        ("cp a/p.rhai a/p.RHAI", "a/p.RHAI and packs/a/p.rhai"),
        (
            "mkdir b a/transcripts; cp a/p.rhai b; ln -s ../a/transcripts b",
            "a/p.rhai and packs/b/p.rhai",
        ),
    ] {
        let project = Project::new();
        project.write("packs/a/p.rhai", "scenario(\"s\", || assert(true));");
        project.bash(&format!("cd packs; {set_up}")).exits(0);
        project.crun("").exits(0);
        for option in ["--bless", "--check"] {
            let said = format!("{both} have the same golden transcript");
            project.crun(option).exits(2).says(&said).omits("passed");
        }
    }
}

#[test]
fn a_pack_may_be_called_what_a_transcript_calls_a_namesake() {
    let project = Project::new();
    for pack in ["a/p", "b/p", "c/p#2"] {
        project.write(&format!("packs/{pack}.rhai"), "scenario(\"s\", || assert(true));");
    }
    project.crun("--bless").exits(0).says("blessed 3");
}

/// Has a transcript's header name an earlier version of its last engine.
fn backdate(project: &Project, file: &str) {
    project.edit(file, r#"","prover":"#, r#" (earlier)","prover":"#);
}

#[test]
fn a_new_version_of_an_engine_is_noted_and_only_the_steps_are_judged() {
    const NOTE: &str = "the engine's version changed from";
    let lockstep = BACKENDS.join(",");
    for backend in ["double", &lockstep] {
        let (project, golden) = (blessed(), format!("transcripts/p.{backend}.fixture.jsonl"));
        let crun = |options: &str| project.crun(&format!("p.rhai --backend {backend} {options}"));
        crun("--bless --transcript now.jsonl").exits(0);
        backdate(&project, &golden);

        let reports = "--report json=r.json --report markdown=r.md --report html=r.html";
        crun(&format!("--check {reports}")).exits(0).says(NOTE).says("(earlier)");
        for report in ["r.json", "r.md", "r.html"] {
            assert!(project.read(report).contains(NOTE), "{report}");
        }
        project.crun(&format!("replay {golden}")).exits(0).says(NOTE);
        project.crun(&format!("diff {golden} now.jsonl")).exits(0).says(NOTE);
        crun("--check --seed 1").exits(1).says("different set-ups").omits(NOTE);

        project.edit("p.rhai", "uno", "dos");
        crun("--check").exits(1).says("`two` differs at step 1").says(NOTE);
        project.crun(&format!("replay {golden}")).exits(1).omits("nondeterministic");
        crun("--bless -k two").exits(0);
        crun("--check").exits(0).omits(NOTE);
    }
}

#[test]
fn a_golden_file_of_another_backend_or_prover_fails_the_check() {
    for (from, to) in [(r#":"double""#, r#":"solana""#), (r#":"fixture""#, r#":"real""#)] {
        blessed().edit(GOLDEN, from, to).crun("p.rhai --check").exits(1).says("different set-ups");
    }
}
