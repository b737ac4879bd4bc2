//! Each parser of crun's own, with its samples and its properties. tests/cli/fuzzed.rs has those
//! that only the binary reaches.

mod markets;
mod numbers;
mod programs;
mod signing;
mod stored;

use crun_core::Result;
use crun_fuzz::Target;

macro_rules! sample {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path))
    };
}
pub(crate) use sample;

macro_rules! targets {
    ($($module:ident::$check:ident, $file:literal, $cases:literal, $samples:expr;)*) => {$(
        #[test]
        fn $check() {
            Target { file: $file, samples: &$samples, cases: $cases, check: $module::$check }.run();
        }
    )*};
}

// The check, the name of its file, the cases of a quick run, and the samples.
targets! {
    stored::changed_transcript, "run.jsonl", 1500, [stored::TRANSCRIPT, sample!("../stored/transcript-v1.jsonl")];
    stored::merged_transcript, "shard.jsonl", 800, [stored::TRANSCRIPT];
    stored::merged_report, "shard.json", 1000, [sample!("samples/shard-1.json")];
    stored::regressions, "regressions.json", 1000, [sample!("../stored/regressions-v1.json")];
    stored::fixture, "fixture.json", 1500, stored::FIXTURES;
    numbers::amount, "amount", 1500, ["1_000", "170141183460469231731687303715884105727"];
    numbers::masking, "note", 1500, ["paid 417233, 417_233_ and -417233é of 900000"];
    numbers::integer_literal, "literal", 300, ["0x7fff_ffff_ffff_ffff", "-9223372036854775807", "0b101", "0o17"];
    programs::service_reply, "reply", 1500, [r#"{"id":1,"ok":{"n":[5,2.5]}}"#, r#"{"id":1,"rejected":"full"}"#];
    programs::backend_reply, "value", 1500, programs::BACKEND_VALUES;
    signing::signing_ir, "ir.json", 1000, [signing::IR];
    signing::maude_output, "answer.json", 100, [signing::ANSWER];
    markets::prices, "prices.csv", 2000, markets::PRICES;
    markets::scenario_folder, "part", 800, markets::FOLDER;
    markets::settings, "crucible.env", 1000, ["# Keys\nexport LLM_MODEL=a # b\nLLM_API_KEY=\"hunter2\"\n"];
    markets::model_reply, "said", 1500, markets::MODEL_REPLIES;
    markets::recording, "replies.jsonl", 1000, [markets::RECORDING];
    markets::changed_trace, "trace.jsonl", 200, [sample!("../stored/trace-v1.jsonl")];
    markets::tool_arguments, "arguments", 1500, markets::ARGUMENTS;
}

/// What was read. A refusal must name a file, and be no crash in disguise.
#[track_caller]
fn placed<T>(read: Result<T>) -> Option<T> {
    let fault = match read {
        Ok(value) => return Some(value),
        Err(fault) => fault,
    };
    assert!(fault.stack.first().is_some_and(|place| !place.file.is_empty()), "no place: {fault}");
    assert_ne!(fault.kind, crun_core::FaultKind::Harness, "{fault}");
    None
}
