//! The token contract's values as JSON, in both directions.

use crun_core::amounts::parse_digits;
use crun_core::outcome::Event;
use crun_core::{Fault, Name, Result};
use crun_token::{Amount, Kind, Observed};
use serde_json::Value;

/// The reply is not quoted: it may hold an amount.
pub fn malformed(op: &str, wanted: &str) -> Fault {
    Fault::harness(format!("the backend's reply to `{op}` must be {wanted}"))
}

/// An integer, or a string of digits when it is large.
pub fn amount_to_json(amount: Amount) -> Value {
    i64::try_from(amount).map_or_else(|_| amount.to_string().into(), Value::from)
}

pub fn amount(op: &str, value: &Value) -> Result<Amount> {
    let digits = value.as_number().map(|number| number.as_str()).or(value.as_str());
    let amount = digits.and_then(|digits| parse_digits(digits).ok());
    amount.ok_or_else(|| malformed(op, "an integer of 0 or more, or a string of digits"))
}

pub fn events(op: &str, value: &Value) -> Result<Vec<Event>> {
    let event = |item: &Value| {
        let name = |key: &str| item.get(key)?.as_str().map(Name::from);
        let known = item
            .as_object()?
            .keys()
            .all(|key| ["kind", "token", "actor", "to"].contains(&key.as_str()));
        let kind = Kind::parse(&name("kind")?).ok().filter(|_| known)?;
        Some(kind.event(&name("token")?, &name("actor")?, name("to").as_ref()))
    };
    let events = value.as_array().and_then(|items| items.iter().map(event).collect());
    events.ok_or_else(|| {
        malformed(op, "a list of events with just `kind`, `token`, `actor` and perhaps `to`")
    })
}

pub fn observed(value: &Value) -> Result<Observed> {
    let names = |items: &[Value]| {
        items.iter().map(|item| item.as_str().map(Name::from)).collect::<Option<_>>()
    };
    let observed = match value {
        Value::Null => Some(Observed::Nothing),
        Value::String(text) => Some(Observed::Text(text.into())),
        Value::Array(items) => names(items).map(Observed::List),
        _ => value.as_i64().and_then(|count| count.try_into().ok()).map(Observed::Count),
    };
    observed.ok_or_else(|| malformed("observe", "null, a count, a string or a list of strings"))
}
