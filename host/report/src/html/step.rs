//! One line of a transcript, as a reader would say it. Every field shows, known or not.

use std::fmt;

use maud::{Markup, html};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::clipped;
use crate::phrase::{nested_phrase, phrase};
use crate::text::printable;
use crate::window::{shared_chars, window};

const NAME_CHARS: usize = 80;
const VALUE_CHARS: usize = 400;
const MOST_FIELDS: usize = 32;

pub(super) struct Step {
    name: String,
    result: String,
    /// What the line is about has the empty key.
    fields: Vec<(String, Value)>,
    pub class: Option<&'static str>,
}

#[derive(Default, Deserialize)]
struct Line {
    #[serde(default, alias = "call")]
    args: Fields,
    #[serde(flatten)]
    rest: Fields,
}

impl Step {
    pub fn parse(line: &[u8]) -> Self {
        let Line { args, rest } = serde_json::from_slice(line).unwrap_or_else(|_| Line {
            rest: Fields(vec![("line".into(), String::from_utf8_lossy(line).into())]),
            ..Line::default()
        });
        let mut rest = rest.0.into_iter();
        let (kind, subject) = rest.next().unwrap_or_default();
        let (mut result, mut fields) = (String::new(), args.0);
        let mut own = Vec::new();
        for (key, value) in rest {
            match (key.as_str(), &value) {
                ("result", _) => result = phrase(&value),
                ("ok", Value::Bool(held)) => result = if *held { "held" } else { "failed" }.into(),
                ("code", _) if own.iter().any(|(key, said)| key == "reason" && *said == value) => {}
                _ => own.push((key, value)),
            }
        }
        // A hook's own arguments say more than the call that it met.
        fields.splice(if kind == "hook" { 0..0 } else { fields.len()..fields.len() }, own);
        let name = match kind.as_str() {
            "op" => phrase(&subject),
            "check" | "hook" => format!("{kind} {}", phrase(&subject)),
            _ => {
                fields.insert(0, (String::new(), subject));
                kind.clone()
            }
        };
        let class = match (kind.as_str(), result.as_str()) {
            (_, "failed") => Some("failed"),
            (_, "held") => Some("held"),
            (_, "rejected" | "lost") => Some("refused"),
            ("hook", _) => Some("hook"),
            ("note", _) => Some("note"),
            _ => None,
        };
        Self { name, result, fields, class }
    }

    /// What `other` does not have is marked.
    pub fn show(&self, other: Option<&Self>) -> Markup {
        let differs =
            |part: fn(&Self) -> &str| other.is_some_and(|other| part(other) != part(self));
        let word =
            |part: fn(&Self) -> &str| marked(differs(part), &clipped(part(self), NAME_CHARS));
        html! {
            b { (word(|step| &step.name)) } " " em { (word(|step| &step.result)) } " "
            span {
                @for field in self.fields.iter().take(MOST_FIELDS) {
                    @if !field.0.is_empty() { i { (clipped(&field.0, NAME_CHARS)) } "\u{a0}" }
                    (value(field, other.filter(|other| !other.fields.contains(field)))) "  "
                }
                @if self.fields.len() > MOST_FIELDS { "..." }
            }
        }
    }
}

/// A long value is cut around where it departs from its counterpart.
fn value((key, value): &(String, Value), unlike: Option<&Step>) -> Markup {
    let counterpart = unlike.and_then(|other| other.fields.iter().find(|(name, _)| name == key));
    let (mut text, mut focus) = (nested_phrase(value), 0);
    if let Some((_, theirs)) = counterpart {
        let mut their_text = nested_phrase(theirs);
        // Such as 1 and "1".
        if text == their_text {
            (text, their_text) = (value.to_string(), theirs.to_string());
        }
        focus = shared_chars(&text, &their_text);
    }
    marked(unlike.is_some(), &printable(&window(&text, focus, VALUE_CHARS)))
}

fn marked(is_marked: bool, text: &str) -> Markup {
    html! { @if is_marked && !text.is_empty() { mark { (text) } } @else { (text) } }
}

/// An object's fields in the order of the line, which a `Map` would sort.
#[derive(Default)]
struct Fields(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn beside(line: &str, other: &str) -> String {
        Step::parse(line.as_bytes()).show(Some(&Step::parse(other.as_bytes()))).0
    }

    #[test]
    fn a_difference_shows_however_deep_or_slight() {
        let note = |end: &str| format!(r#"{{"note":"{}{end}"}}"#, "x".repeat(5000));
        assert!(beside(&note("mine"), &note("theirs")).contains("xmine</mark>"));
        assert!(beside(r#"{"note":"1"}"#, r#"{"note":1}"#).contains("<mark>&quot;1&quot;</mark>"));
        assert!(!beside(&note("same"), &note("same")).contains("<mark>"));
    }

    #[test]
    fn a_line_of_an_unknown_shape_is_shown_as_it_is() {
        assert!(beside(r#"{"op":"x","args":7}"#, "{}").contains("&quot;args&quot;:7"));
    }
}
