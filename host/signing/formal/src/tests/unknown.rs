//! Whatever is not a clean answer is unknown, and never a pass.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crun_core::FaultKind;
use serde_json::json;
use tempfile::TempDir;

use super::{attempt, claim, edited, ir, report};
use crate::Status;
use crate::terms::MODEL;

#[test]
fn a_missing_maude_is_a_harness_error_that_names_its_package() {
    let fault = attempt("crun-no-such-maude", MODEL, &ir("dkls23", json!({}))).unwrap_err();
    assert_eq!(fault.kind, FaultKind::Harness);
    assert!(fault.help.as_ref().unwrap().contains("the package `maude`"), "{fault:?}");
}

#[test]
fn a_program_that_misbehaves_leaves_every_claim_unknown() {
    let answer = r#"printf '%s\nBye.\n' 'result String: "{\"steps\":[],\"clauses\":[]}"'"#;
    let folder = TempDir::new().unwrap();
    let cases = [
        ("true".into(), "no answer: it is empty"),
        ("echo 'result [String]: executed(x)'".into(), "no answer: result [String]"),
        (format!("{answer}; {answer}"), "no answer"),
        (format!("{answer}; echo 'Warning: bad token' >&2"), "complained: Warning: bad token"),
        (format!("{answer}; exit 3"), "ended (exit status: 3)"),
    ];
    for (index, (body, said)) in cases.iter().enumerate() {
        let program = folder.path().join(index.to_string());
        // Written by another process: a script that is open in a forked thread cannot be run.
        let write = ["-c", "printf '#!/bin/sh\\n%s\\n' \"$0\" > \"$1\"", body];
        assert!(
            std::process::Command::new("sh").args(write).arg(&program).status().unwrap().success()
        );
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
        let report = attempt(program.to_str().unwrap(), MODEL, &ir("dkls23", json!({})));
        let report = report.unwrap();
        assert_eq!(report.claims.len(), 21);
        assert!(report.claims.iter().all(|claim| claim.status == Status::Unknown), "{report:?}");
        let fault = report.fault().unwrap();
        assert!(fault.kind == FaultKind::Harness && fault.message.contains(said), "{fault}");
    }
}

#[test]
#[ignore = "needs Maude"]
fn a_search_that_times_out_is_unknown() {
    let formal =
        json!({ "checks": ["security-semantics"], "parties": 4, "faults": 4, "seconds": 1 });
    let claim = claim(MODEL, &ir("cggmp24", formal), "security-semantics");
    assert_eq!(claim.status, Status::Unknown);
    assert_eq!(claim.message, "Maude did not finish within 1 s");
}

#[test]
#[ignore = "needs Maude"]
fn a_warning_or_a_stuck_model_is_unknown() {
    let ir = ir("frost-ed25519", json!({ "mode": "prove", "checks": ["commit-done-safety"] }));
    for (edit, said) in [
        (
            ("op peerName : Nat -> String .", "op peerName : Nat -> String . eq nonsense = 1 ."),
            "complained",
        ),
        (("if Xs :: Frame /\\", "if false /\\"), "no answer"),
    ] {
        let fault = report(&edited(&[edit]), &ir).fault().unwrap();
        assert!(fault.message.contains("is unknown") && fault.message.contains(said), "{fault}");
    }
}

#[test]
#[ignore = "needs Maude"]
fn a_claim_that_was_never_exercised_is_unknown() {
    let check = "publication-boundary";
    let never_publishes =
        edited(&[("R), S) = lifecycle(S) == 'AwaitingGate .", "R), S) = false .")]);
    let searched = ir("frost-ed25519", json!({ "mode": "prove", "checks": [check] }));
    let mut executed = ir("frost-ed25519", json!({ "mode": "execute", "checks": [check] }));
    executed["steps"] = json!(3);
    let negative = "commit-abort-with-public-status";
    let never_aborts =
        edited(&[("eq apply(commit('abort, reason(Why))", "eq apply(commit('other, reason(Why))")]);
    let probed = ir("frost-ed25519", json!({ "negatives": [negative] }));
    for (claim, said) in [
        (claim(&never_publishes, &searched, check), "never exercised `only-the-gate-publishes`"),
        (claim(MODEL, &executed, check), "no step of the scenario exercises it"),
        (claim(&never_aborts, &probed, negative), "a lawful term is stuck as well"),
    ] {
        assert!(claim.status == Status::Unknown && claim.message.contains(said), "{claim:?}");
    }
}
