//! `--prover real` and `crun setup`. The ignored tests need Node, and a copy of the reference
//! string in CRUN_CRS_DIR.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::project::{BACKENDS, FUNDED, Project, paths};

const REAL: &str = "--backend stellar --prover real";
const REGISTERS: &str = r#"expect(simulator().register("alice", "usd")).accepted();"#;
const ANY_REFUSAL: &str = r#"expect(simulator().register("alice", "usd")).rejected();"#;

fn with_empty_cache(body: &str) -> Project {
    let mut project = Project::with_body(body);
    fs::create_dir(project.path("cache")).unwrap();
    let cache = project.path("cache");
    project.set("CRUN_CACHE_DIR", cache);
    project
}

fn only_entry(folder: &Path) -> PathBuf {
    let entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap()).collect();
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries[0].path()
}

/// The prover's folder, from the one `crun setup` that all tests share.
fn installation() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let given = std::env::var_os("CRUN_CRS_DIR").is_some_and(|folder| !folder.is_empty());
        assert!(given, "set CRUN_CRS_DIR: no test may download the reference string");
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("prover-cache");
        let _ = fs::remove_dir_all(&cache);
        Project::new()
            .set("CRUN_CACHE_DIR", &cache)
            .crun("setup")
            .exits(0)
            .says("the contract ships");
        only_entry(&cache)
    })
}

/// With the prover installed and no proof cached. Each file is a link that a test may replace.
fn installed(body: &str) -> (Project, PathBuf) {
    let project = with_empty_cache(body);
    let home = project.path("cache").join(installation().file_name().unwrap());
    fs::create_dir(&home).unwrap();
    for entry in fs::read_dir(installation()).unwrap().map(Result::unwrap) {
        symlink(entry.path(), home.join(entry.file_name())).unwrap();
    }
    (project, home)
}

/// Has a shell script answer as a `node` of that version.
fn fake_node(project: &mut Project, version: &str, script: &str) {
    let answer = format!(r#"if [ "$1" = --version ]; then echo '{version}'; exit; fi"#);
    project.write("bin/node", format!("#!/bin/sh\n{answer}\n{script}\n"));
    fs::set_permissions(project.path("bin/node"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    project.set("PATH", path);
}

#[test]
fn without_the_prover_a_run_stops_at_once_and_names_the_command() {
    let project = with_empty_cache(REGISTERS);
    for backend in ["stellar", "double,stellar"] {
        let run = project.crun(&format!("p.rhai --backend {backend} --prover real"));
        run.exits(3).says("is not installed").says("crun setup").omits("p.rhai");
    }
    project.crun("p.rhai --prover real").exits(2).says("`double` has no real prover");
    project.crun("p.rhai --prover rael").exits(2).says("did you mean `real`?");
}

#[test]
fn setup_refuses_a_wrong_reference_string_before_it_installs_anything() {
    let mut project = with_empty_cache("");
    let folder = project.path("crs");
    project.set("CRUN_CRS_DIR", folder).crun("setup").exits(3).says("bn254_g1.dat");
    project.write("crs/bn254_g1.dat", vec![1; 32_769 * 64]).write("crs/bn254_g2.dat", [1; 128]);
    project.crun("setup").exits(3).says("is not the reference string").says("CRUN_CRS_DIR");
    assert_eq!(fs::read_dir(project.path("cache")).unwrap().count(), 0);
}

#[test]
fn setup_refuses_an_old_or_missing_node_before_it_installs_anything() {
    let mut project = with_empty_cache("");
    project.set("CRUN_CRS_DIR", "");
    let only_fakes = project.path("bin");
    let set_up = |project: &mut Project| project.set("PATH", &only_fakes).crun("setup");
    set_up(&mut project).exits(3).says("needs Node 26 or later, but `node` cannot start");
    for (version, cause) in [("v25.9.0", "is 25.9.0"), ("v8.17.0", "is 8.17.0"), ("", "no version")]
    {
        fake_node(&mut project, version, "exit 1");
        set_up(&mut project).exits(3).says("needs Node 26 or later").says(cause);
        assert_eq!(fs::read_dir(project.path("cache")).unwrap().count(), 0);
    }
    for version in ["v26.0.0", "v100.1.0"] {
        fake_node(&mut project, version, "exit 1");
        set_up(&mut project).exits(3).says("cannot start `npm`");
    }
}

#[test]
#[ignore = "needs Node"]
fn an_old_node_is_a_harness_error_when_a_proof_is_needed() {
    let (mut project, _) = installed(ANY_REFUSAL);
    fake_node(&mut project, "v24.1.0", "exit 1");
    project.crun(&format!("p.rhai {REAL}")).exits(3).says("needs Node 26").says("is 24.1.0");
}

#[test]
#[ignore = "needs Node"]
fn the_privacy_and_proof_scenarios_give_the_same_transcript_under_either_prover() {
    let (project, _) = installed("");
    let proof_packs = paths(&["adversarial", "conformance", "negative"]);
    for backend in &BACKENDS[1..] {
        for selection in [paths(&["privacy"]), format!("{proof_packs} --tag proofs")] {
            let [fixture, real] = ["fixture", "real"].map(|prover| {
                let options = format!("--backend {backend} --prover {prover} --forbid-skips");
                project.transcript(&format!("{selection} {options}"))
            });
            let (header, steps) = real.split_once('\n').unwrap();
            assert!(header.contains(r#""prover":"real""#) && !header.contains("double"));
            assert_eq!(steps, fixture.split_once('\n').unwrap().1);
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn the_contract_refuses_each_bad_proof_with_its_own_code_and_checks_cached_ones_too() {
    let (mut project, _) = installed(&format!(
        r#"{FUNDED}
        assert(supports("real_proofs"));
        let sent = sim.transfer("alice", "bob", "usd", 400);
        let attempts = [sim.resubmit(sent)];
        for proof in ["missing", "invalid", "wrong_operation"] {{
            attempts.push(sim.transfer("alice", "bob", "usd", 400, #{{ proof: proof }}));
        }}
        for proof in ["forged", "mismatched"] {{
            attempts.push(sim.transfer("alice", "bob", "usd", 900_000, #{{ proof: proof }}));
        }}
        for attempt in attempts {{
            expect(attempt).rejected("invalid_proof", #{{ stage: "engine" }});
            expect(attempt.code).eq(3506);
        }}
        expect(sim.withdraw("alice", "usd", 900_000)).rejected("insufficient_balance", #{{ stage: "prover" }});
        expect(sim.transfer("alice", "bob", "usd", 400)).accepted();"#
    ));
    let first = project.transcript(&format!("p.rhai {REAL}"));
    fake_node(&mut project, "", "exit 1");
    assert_eq!(project.transcript(&format!("p.rhai {REAL}")), first);
    project.crun("replay out.jsonl p.rhai").exits(0).says("prover real");
}

#[test]
#[ignore = "needs Node"]
fn a_damaged_cache_entry_is_computed_again() {
    let (project, _) = installed(REGISTERS);
    project.crun(&format!("p.rhai {REAL}")).exits(0);
    let entry = only_entry(&project.path("cache/stellar-proofs"));
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[1000] ^= 1;
    for damaged in [&flipped[..], &whole[..32]] {
        fs::write(&entry, damaged).unwrap();
        project.crun(&format!("p.rhai {REAL}")).exits(0);
        assert!(fs::read(&entry).unwrap() == whole);
    }
}

#[test]
#[ignore = "needs Node"]
fn a_broken_sidecar_is_a_harness_error_and_never_a_refusal() {
    let answering = |reply: &str| {
        format!(r#"read -r _; echo '{{"id":1,"ok":null}}'; read -r _; {reply}; read -r _; exit 0"#)
    };
    for (script, cause) in [
        ("echo out of memory >&2; exit 7".into(), "out of memory"),
        (answering("exit 9"), "before it answered `prove`"),
        (answering("sleep 600"), "--limit proof=N"),
        (answering(r#"echo '{"id":2,"ok":"00ff"}'"#), "no valid proof"),
        (answering(r#"echo '{"id":2,"ok":""}'"#), "no valid proof"),
        (answering(r#"echo '{"id":2,"rejected":"unsatisfied"}'"#), "no valid proof"),
    ] {
        let (mut project, _) = installed(ANY_REFUSAL);
        fake_node(&mut project, "v26.0.0", &script);
        project.crun(&format!("p.rhai {REAL} --limit proof=3")).exits(3).says(cause);
        assert!(!project.path("cache/stellar-proofs").exists());
    }
}

#[test]
#[ignore = "needs Node"]
fn a_damaged_installation_stops_the_run() {
    for (file, cause) in [
        ("bn254_g1.dat", "is not the reference string"),
        ("register.vk", "is damaged"),
        ("register.json", "is damaged"),
    ] {
        let (project, home) = installed(ANY_REFUSAL);
        let mut bytes = fs::read(home.join(file)).unwrap();
        bytes[100] ^= 1;
        fs::remove_file(home.join(file)).unwrap();
        fs::write(home.join(file), bytes).unwrap();
        project.crun(&format!("p.rhai {REAL}")).exits(3).says(cause).says("crun setup");
    }
}
