//! The formal backend, from a script. Tests that need Maude are ignored by default.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;

use crate::documents::{NEEDS_MAUDE, examples};
use crate::project::{Project, REPOSITORY, crun_in, judge};

const ACTIONS: &str =
    "drop deny duplicate replay delay drop_reply equivocate disconnect reconnect restart then";

fn signed(options: &str, rest: &str) -> String {
    format!(
        r#"let w = world(#{{ engine: "frost-ed25519", threshold: 2, peers: #{{ a: ["signer"], b: ["signer"] }}, {options} }});
        w.score("sign", #{{ message: "m" }}); w.run(); {rest}"#
    )
}

/// The file called `name` of each scenario in the project's bundle.
fn bundled(project: &Project, name: &str) -> Vec<String> {
    let paths = fs::read_dir(project.path("bundle")).unwrap().map(|entry| entry.unwrap().path());
    let folders = paths.filter(|path| path.is_dir());
    folders.map(|folder| fs::read_to_string(folder.join(name)).unwrap()).collect()
}

/// Expects each of `words` as a result, hook or reason of some step in the project's bundle.
#[track_caller]
fn journals_show(project: &Project, words: &str) {
    let mut shown = BTreeSet::new();
    for journal in bundled(project, "journal.json") {
        let journal: Value = serde_json::from_str(&journal).unwrap();
        for step in journal["steps"].as_array().unwrap() {
            let fields = ["result", "hook", "reason"].map(|field| step[field].as_str());
            shown.extend(fields.into_iter().flatten().map(String::from));
        }
    }
    assert_eq!(words.split_whitespace().find(|word| !shown.contains(*word)), None);
}

#[test]
fn a_wrong_block_is_an_error_that_names_the_cause() {
    judge(
        &signed("", ""),
        &[
            (r#"w.formal(#{ family: "cggmp24" });"#, "error", "does not model the engine"),
            (r#"w.formal(#{ checks: ["aff3-projection"] });"#, "error", "has no meaning"),
            (r#"w.formal(#{ compare: ["evidence"] });"#, "error", "unknown compare axis"),
        ],
    );
}

#[test]
fn without_maude_a_formal_check_is_an_error_that_names_the_package() {
    let without_maude = |rest: &str| {
        let mut project = Project::with_body(&signed("", rest));
        let nowhere = project.path("");
        project.set("PATH", nowhere);
        project
    };
    for check in ["w.formal(#{});", r#"expect(w.lifecycle.state).on("cross").eq("Published");"#] {
        let project = without_maude(check);
        project.crun("p.rhai").exits(3).says("the package `maude`").omits("skip  s");
        project.crun("p.rhai --bless").exits(3);
        assert!(!project.path("transcripts/p.double.fixture.jsonl").exists());

        // A golden file of the native steps alone does not make it pass.
        project.edit("p.rhai", check, "assert(true);").crun("p.rhai --bless").exits(0);
        assert!(project.path("transcripts/p.double.fixture.jsonl").exists());
        project.edit("p.rhai", "assert(true);", check).crun("p.rhai --check").exits(3);
    }
    let wrong = r#"w.formal(#{}); expect(w.lifecycle.state).eq("Aborted");"#;
    without_maude(wrong).crun("p.rhai").exits(1);
}

#[test]
#[ignore = "needs Maude"]
fn in_the_mode_both_a_check_that_the_run_never_exercised_is_an_error() {
    let set_up = r#"import "std/signing" as signing; let w = signing::two_party("frost-ed25519");
        w.score("sign", #{ message: "m" });"#;
    let block =
        |mode| format!(r#"w.formal(#{{ mode: "{mode}", checks: ["commit-done-safety"] }});"#);
    let (both, prove) = (block("both"), block("prove"));
    let stalled = "on_ingress().drop(); w.run();";
    let read = r#"signing::withheld(w, "Timeout");"#;
    let compared = r#"w.formal(#{ mode: "execute", compare: ["public-observation"] });"#;
    judge(
        set_up,
        &[
            (
                &format!("{stalled} {read} {both}"),
                "error",
                "`commit-done-safety` is unknown: no step",
            ),
            (&format!("{stalled} {read} {prove}"), "pass", ""),
            (&format!("w.run(); {both}"), "pass", ""),
            (&both, "fail", "never ran"),
            (&prove, "pass", ""),
            // A comparison excuses a failed session only if the scenario claims nothing else.
            (&format!("{stalled} {compared}"), "pass", ""),
            (
                &format!("{stalled} expect(w.lifecycle.attempt).eq(1); {compared}"),
                "fail",
                "never read",
            ),
        ],
    );
}

#[test]
#[ignore = "needs Maude"]
fn the_pack_matches_its_golden_transcript_and_uses_every_action() {
    let project = Project::new();
    let bundle = project.path("bundle");
    let arguments = ["--check", "--forbid-skips", "--bundle", bundle.to_str().unwrap()];
    crun_in(Path::new(REPOSITORY), &[&["packs/formal.rhai"], &arguments[..]].concat()).exits(0);
    journals_show(&project, ACTIONS);
    journals_show(&project, "refused");
}

#[test]
#[ignore = "needs Maude"]
fn the_session_and_the_model_agree_on_random_fault_schedules() {
    let project = Project::of(include_str!("../../host/signing/formal/tests/schedules.rhai"));
    project.crun("p.rhai --forbid-skips --bundle bundle --seed 1").exits(0).says("120 passed");
    journals_show(&project, ACTIONS);
    journals_show(
        &project,
        "published aborted timed-out abort ignored parked forged closed misrouted replayed stale duplicate",
    );
}

#[test]
#[ignore = "needs Maude"]
fn claims_and_expectations_on_the_model_can_fail() {
    let proof = r#"w.formal(#{ mode: "prove", checks: ["invalid-ingress-no-accept"] });"#;
    let project = Project::with_body(&signed("guard: false", proof));
    project
        .crun("p.rhai")
        .exits(1)
        .says("the check `invalid-ingress-no-accept` fails")
        .says("start; ");

    let slow =
        r#"w.formal(#{ checks: ["security-semantics"], parties: 4, faults: 4, seconds: 1 });"#;
    judge(
        &signed("", ""),
        &[
            (r#"expect(w.lifecycle.state).on("formal").eq("Published");"#, "pass", ""),
            (r#"expect(w.lifecycle.state).on("formal").eq("Aborted");"#, "fail", ""),
            (slow, "error", "is unknown: Maude did not finish"),
        ],
    );
}

#[test]
#[ignore = "needs Maude"]
fn the_manuals_example_passes_and_maude_runs_its_bundled_terms() {
    let examples = examples().into_iter().filter(|example| example.label == NEEDS_MAUDE);
    let projects = Vec::from_iter(examples.map(|it| (it.place, Project::of(&it.script))));
    for (_, project) in &projects {
        project.crun("p.rhai --forbid-skips --bundle bundle").exits(0);
    }
    let (_, project) =
        projects.into_iter().find(|(place, _)| place.contains("formal.md:")).unwrap();

    let terms = bundled(&project, "terms.maude").remove(0);
    let maude = Command::new("maude").write_stdin(terms).assert().success().stderr("");
    let answers =
        String::from_utf8_lossy(&maude.get_output().stdout).matches("result String:").count();
    assert_eq!(answers, 3);
}
