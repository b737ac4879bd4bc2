//! JSON without its quotes and its null fields.

use serde_json::Value;

pub(crate) fn phrase(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(nested_phrase)).join(", "))
        }
        Value::Object(fields) => {
            let given = fields.iter().filter(|(_, value)| !value.is_null());
            let given = given.map(|(key, value)| format!("{key}: {}", nested_phrase(value)));
            Vec::from_iter(given).join(", ")
        }
        other => other.to_string(),
    }
}

/// An object is put in brackets.
pub(crate) fn nested_phrase(value: &Value) -> String {
    if value.is_object() { format!("({})", phrase(value)) } else { phrase(value) }
}
