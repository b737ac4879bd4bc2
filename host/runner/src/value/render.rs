//! Script values as text and as JSON: bounded in depth, and the same in every run.

use std::fmt::Write;

use crun_core::Result;
use crun_core::number::{json, not_finite};
use crun_core::private::{MARKER, PrivateText};
use rhai::{Array, Blob, Dynamic, FnPtr, ImmutableString, Map};
use serde_json::Value;

use super::{Exact, bounds, deeper, from_number};
use crate::OutcomeHandle;

const ABRIDGED_CHARS: usize = 600;

#[derive(Clone, Copy, PartialEq)]
pub enum Reveal {
    No,
    Yes,
}

/// As `log` shows it: a string stands bare.
pub(crate) fn to_text(value: &Dynamic, reveal: Reveal) -> Result<String> {
    match value.read_lock::<ImmutableString>() {
        Some(text) => Ok(text.to_string()),
        None if let Some(private) = value.read_lock::<PrivateText>() => Ok(shown(&private, reveal)),
        None => to_literal(value, reveal),
    }
}

fn shown(text: &PrivateText, reveal: Reveal) -> String {
    if reveal == Reveal::Yes { text.revealed() } else { text.to_string() }
}

/// As a script would write it.
pub(crate) fn to_literal(value: &Dynamic, reveal: Reveal) -> Result<String> {
    let mut text = String::new();
    write_literal(&mut text, value, reveal, 0).map(|()| text)
}

fn write_literal(out: &mut String, value: &Dynamic, reveal: Reveal, depth: usize) -> Result<()> {
    if let Some(array) = value.read_lock::<Array>() {
        let depth = deeper(depth)?;
        out.push('[');
        for (index, item) in array.iter().enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            write_literal(out, item, reveal, depth)?;
        }
        out.push(']');
    } else if let Some(map) = value.read_lock::<Map>() {
        let depth = deeper(depth)?;
        out.push_str("#{");
        for (index, (key, item)) in map.iter().enumerate() {
            let _ = write!(out, "{}{key:?}: ", if index > 0 { ", " } else { "" });
            write_literal(out, item, reveal, depth)?;
        }
        out.push('}');
    } else {
        out.push_str(&leaf(value, reveal));
    }
    Ok(())
}

fn leaf(value: &Dynamic, reveal: Reveal) -> String {
    if let Some(Exact { number, is_private }) = Exact::held_by(value) {
        if is_private && reveal == Reveal::No { MARKER.to_owned() } else { number.to_string() }
    } else if let Some(private) = value.read_lock::<PrivateText>() {
        Value::from(shown(&private, reveal)).to_string()
    } else if let Some(outcome) = value.read_lock::<OutcomeHandle>() {
        outcome.peek().verdict.to_string()
    } else if let Some((low, high, inclusive)) = bounds(value) {
        format!("{low}..{}{high}", if inclusive { "=" } else { "" })
    } else if value.is::<FnPtr>() {
        // A closure's own name holds a hash that differs from run to run.
        "<closure>".to_owned()
    } else if let Some(blob) = value.read_lock::<Blob>() {
        format!("{:02x?}", *blob)
    } else if value.is_variant() {
        format!("<{}>", value.type_name().rsplit("::").next().unwrap_or_default())
    } else {
        format!("{:?}", value.flatten_clone())
    }
}

/// An integer past 63 bits becomes a string of digits. With [`Reveal::Yes`] the data is for a
/// program, which must not be sent a word in place of NaN.
pub fn to_json(value: &Dynamic, reveal: Reveal) -> Result<Value> {
    json_at(value, reveal, 0)
}

/// An integer past 63 bits becomes a `big`, and a fraction a `dec`.
pub fn from_json(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.as_str().into(),
        Value::Number(number) if let Some(integer) = number.as_i64() => integer.into(),
        // One past the limits keeps its digits as text, which no comparison then takes.
        Value::Number(number) => {
            json::read(number).map_or_else(|_| number.as_str().into(), from_number)
        }
        Value::Array(items) => items.iter().map(from_json).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| (key.into(), from_json(item))).collect::<Map>().into()
        }
    }
}

fn json_at(value: &Dynamic, reveal: Reveal, depth: usize) -> Result<Value> {
    Ok(if let Some(array) = value.read_lock::<Array>() {
        let depth = deeper(depth)?;
        array.iter().map(|item| json_at(item, reveal, depth)).collect::<Result<_>>()?
    } else if let Some(map) = value.read_lock::<Map>() {
        let depth = deeper(depth)?;
        map.iter()
            .map(|(key, item)| Ok((key.as_str(), json_at(item, reveal, depth)?)))
            .collect::<Result<_>>()?
    } else if let Ok(integer) = value.as_int() {
        integer.into()
    } else if let Some(float) = value.as_float().ok().filter(|float| float.is_finite()) {
        float.into()
    } else if let Ok(flag) = value.as_bool() {
        flag.into()
    } else if let Ok(character) = value.as_char() {
        character.to_string().into()
    } else if let Some(exact) = Exact::held_by(value) {
        if exact.is_private && reveal == Reveal::No {
            MARKER.into()
        } else {
            json::write(&exact.number)
        }
    } else if let Some(float) = value.as_float().ok().filter(|_| reveal == Reveal::Yes) {
        return Err(not_finite(float));
    } else if value.is_unit() {
        Value::Null
    } else {
        to_text(value, reveal)?.into()
    })
}

/// Shortens text for a message. It never cuts inside a number, whose rest could not be masked.
pub(crate) fn abridge(mut text: String) -> String {
    if let Some((cut, _)) = text.char_indices().nth(ABRIDGED_CHARS) {
        text.truncate(text[..cut].trim_end_matches(|c: char| c.is_ascii_digit() || c == ',').len());
        text.push_str(" ...");
    }
    text
}
