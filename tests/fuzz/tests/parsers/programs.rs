//! What a program of the user's answers.

use crun_exec::replies;
use crun_fuzz::Case;
use crun_service::reply;
use serde_json::Value;

pub const BACKEND_VALUES: [&str; 4] = [
    "417233",
    r#""170141183460469231731687303715884105727""#,
    r#"["alice","bob"]"#,
    r#"[{"kind":"transfer","token":"usd","actor":"alice","to":"bob"}]"#,
];

/// A reply counts only for its own request, and only with one verdict.
pub fn service_reply(case: &Case) -> bool {
    let Ok(read) = reply::parse(&case.bytes, 1) else { return false };
    let line: Value = serde_json::from_str(case.text().trim_start_matches('\u{feff}')).unwrap();
    assert_eq!(line["id"], 1);
    assert_eq!(line.get("ok"), read.as_ref().ok());
    assert_eq!(line.get("rejected").cloned(), read.err().map(Value::from));
    true
}

/// An amount that was read can be sent back.
pub fn backend_reply(case: &Case) -> bool {
    let Ok(value) = serde_json::from_slice(&case.bytes) else { return false };
    let amount = replies::amount("escrow", &value).ok();
    if let Some(amount) = amount {
        assert_eq!(replies::amount("escrow", &replies::amount_to_json(amount)), Ok(amount));
    }
    amount.is_some() | replies::events("events", &value).is_ok() | replies::observed(&value).is_ok()
}
