//! Tests that need Maude are ignored by default.

mod comparison;
mod input;
mod models;
#[cfg(unix)]
mod unknown;

use crun_core::Result;
use serde_json::{Value, json};

use crate::backend::{Searches, run_on};
use crate::terms::MODEL;
use crate::{Claim, Report};

/// Two signers and an aggregator, with a `sign` session that has taken no step.
fn ir(engine: &str, formal: Value) -> Value {
    let peer = |alias, role| json!({ "alias": alias, "roles": [role], "outside": false });
    json!({
        "crun_ir": 1, "scenario": "a payment", "formal": formal,
        "world": {
            "engine": engine, "guard": true, "timeout": 30_000, "signers": ["s1", "s2"],
            "peers": [peer("agg", "aggregator"), peer("s1", "signer"), peer("s2", "signer")],
        },
        "scores": [{ "session": 1, "score": "sign" }],
        "directives": [{ "at": 0, "do": "score", "session": 1 }],
        "hooks": [], "verdicts": [], "steps": 0,
    })
}

/// With a native journal that has the right length and says nothing.
fn attempt(program: &str, model: &str, ir: &Value) -> Result<Report> {
    let steps = vec![Value::Null; ir["steps"].as_u64().unwrap() as usize];
    let journal = json!({ "crun_journal": 1, "steps": steps });
    run_on(program, model, &Searches::default(), ir, &journal)
}

fn report(model: &str, ir: &Value) -> Report {
    attempt("maude", model, ir).unwrap()
}

#[track_caller]
fn claim(model: &str, ir: &Value, name: &str) -> Claim {
    report(model, ir).claims.into_iter().find(|claim| claim.name == name).unwrap()
}

/// The model, with each text replaced at its only place.
#[track_caller]
fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(MODEL.into(), |model: String, (from, to)| {
        assert_eq!(model.matches(from).count(), 1, "{from}");
        model.replace(from, to)
    })
}
