//! What the formal backend reads: a scenario's IR, and Maude's answer on it.

use crun_formal::{run_on, terms};
use crun_fuzz::Case;
use serde_json::{Value, from_slice, from_str};

use crate::sample;

pub const IR: &str = sample!("samples/ir.json");
pub const ANSWER: &str = sample!("samples/maude-answer.json");

const MAUDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/maude.sh");

pub fn signing_ir(case: &Case) -> bool {
    from_slice(&case.bytes).is_ok_and(|ir| terms(&ir).is_ok())
}

/// The claims hold only if the model took the session's steps, with their results.
pub fn maude_output(case: &Case) -> bool {
    let output = format!("result String: {}\nBye.\n", Value::from(case.text()));
    let output = case.beside("output", output).display().to_string();
    let [ir, journal] = [IR, sample!("samples/journal.json")].map(|text| from_str(text).unwrap());
    let report = run_on(MAUDE, &output, &<_>::default(), &ir, &journal).unwrap();
    let held = report.fault().is_none();
    if held {
        let results = |journal: &Value| {
            Vec::from_iter(
                journal["steps"].as_array().unwrap().iter().map(|step| step["result"].clone()),
            )
        };
        assert_eq!(results(&report.journal), results(&journal));
    }
    held
}
