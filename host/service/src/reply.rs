//! Reads one line of a program's output.

use crun_core::files::{BYTE_ORDER_MARK, json_cause};
use crun_core::limits::NAME_BYTES;
use crun_core::number::json;
use serde_json::{Map, Value};

/// The value of an accepted request, or the code of its rejection.
pub type Reply = Result<Value, String>;

#[derive(Debug)]
pub enum Flaw {
    /// A number passes the limits of exact ones.
    Inexact(String),
    Garbage(String),
}

/// `id` is that of the request.
pub fn parse(line: &[u8], id: u64) -> Result<Reply, Flaw> {
    let garbage = |why: &str| Flaw::Garbage(why.into());
    // .NET and PowerShell begin their output with one.
    let line = line.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(line);
    if line.trim_ascii().is_empty() {
        return Err(garbage("it is empty"));
    }
    let mut reply: Map<String, Value> =
        serde_json::from_slice(line).map_err(|error| garbage(&json_cause(&error)))?;
    if reply.get("id") != Some(&id.into()) {
        return Err(garbage("its `id` is not the request's"));
    }
    match (reply.remove("ok"), reply.remove("rejected")) {
        (Some(value), None) if let Err(fault) = json::check(&value) => {
            Err(Flaw::Inexact(fault.message.clone()))
        }
        (Some(value), None) => Ok(Ok(value)),
        (None, Some(Value::String(code))) if (1..=NAME_BYTES).contains(&code.len()) => {
            Ok(Err(code))
        }
        (None, Some(_)) => Err(garbage("`rejected` must be a short string")),
        _ => Err(garbage("it must have either `ok` or `rejected`")),
    }
}
