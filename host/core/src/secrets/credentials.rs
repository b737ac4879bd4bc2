//! Recognises the usual credentials, which no script has to mark.

use std::ops::Range;

use serde_json::Value;

use super::fields::{Field, looks_generated, without_scheme};
use super::masked_spans;
use crate::private::MARKER;

/// The field of the value in a header that is written `[name, value]` or `{name, value}`.
fn of_header(value: &Value) -> Option<Field> {
    // `["password", "email"]` lists fields, and a header's name has a capital or a hyphen.
    let is_header = |name: &&str| {
        name.contains(|c: char| c.is_uppercase() || c == '-')
            || matches!(*name, "authorization" | "cookie")
    };
    let name = match value {
        Value::Array(pair) if pair.len() == 2 => pair[0].as_str().filter(is_header),
        Value::Object(entries) if entries.contains_key("value") => {
            entries.get("name").or(entries.get("key")).and_then(Value::as_str)
        }
        _ => None,
    };
    name.map(Field::of).filter(|field| !matches!(field, Field::Status | Field::Other))
}

/// Visits each credential in `value`, which stands in `field`.
pub(super) fn for_each(value: &Value, field: Field, visit: &mut impl FnMut(&str)) {
    match value {
        _ if let Some(header) = of_header(value) => {
            for_each(value.get(1).unwrap_or(&value["value"]), header, visit);
        }
        Value::Array(items) => items.iter().for_each(|item| for_each(item, field, visit)),
        Value::Object(entries) => {
            entries.iter().for_each(|(name, item)| for_each(item, field.inside(name), visit));
        }
        Value::Number(number) if field.hides(value) => visit(number.as_str()),
        Value::String(text) => {
            if field.hides(value) {
                visit(text);
                visit(without_scheme(text));
                // A cookie's value comes back without its name and its attributes.
                let values = text.split(';').filter_map(|pair| Some(pair.split_once('=')?.1));
                values.filter(|value| looks_generated(value)).for_each(&mut *visit);
            }
            in_text(text).into_iter().for_each(|span| visit(&text[span]));
        }
        _ => {}
    }
}

/// Masks each credential in `value`, which stands in `field`.
pub fn mask(value: &mut Value, field: Field) {
    if let Some(header) = of_header(value) {
        return mask(if value.is_array() { &mut value[1] } else { &mut value["value"] }, header);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, field)),
        Value::Object(entries) => {
            entries.iter_mut().for_each(|(name, item)| mask(item, field.inside(name)));
        }
        _ if field.hides(value) => *value = MARKER.into(),
        Value::String(text) => {
            let spans = in_text(text);
            if !spans.is_empty() {
                *text = masked_spans(text, spans);
            }
        }
        _ => {}
    }
}

/// The credentials in each word of a command, which has been split as a shell would.
pub fn in_command(words: &[String]) -> Vec<Vec<&str>> {
    let spans = words.iter().zip(spans_in_command(words));
    spans.map(|(word, spans)| spans.into_iter().map(|span| &word[span]).collect()).collect()
}

/// The words of a command with its credentials masked.
pub fn mask_command(words: &[String]) -> Vec<String> {
    words
        .iter()
        .zip(spans_in_command(words))
        .map(|(word, spans)| masked_spans(word, spans))
        .collect()
}

fn spans_in_command(words: &[String]) -> impl Iterator<Item = Vec<Range<usize>>> {
    let (mut after_option, mut after_user) = (Field::Other, false);
    words.iter().map(move |word| {
        // The padding of a key in base 64 makes no name of it.
        let start = word.trim_end_matches('=').find('=').map_or(0, |at| at + 1);
        let is_option = start == 0 && word.starts_with('-');
        let is_login = std::mem::replace(&mut after_user, matches!(word.as_str(), "-u" | "--user"));
        let announced = if is_option { of_option(word) } else { Field::Other };
        let announced = std::mem::replace(&mut after_option, announced);
        let field = if start > 0 && !is_credential(announced) {
            of_option(&word[..start])
        } else {
            announced
        };
        let start = if is_credential(announced) { 0 } else { start };
        let value = &word[start..];
        let is_name = value.contains(['/', '\\', '.', ':']) || std::path::Path::new(value).exists();
        let is_key = value.len() >= 16 && looks_generated(value) && !is_name;
        let mut spans = in_text(word);
        spans.extend(in_argument(word, is_login));
        spans.extend(
            (!is_option && (field.hides_text(value) || is_key)).then_some(start..word.len()),
        );
        spans
    })
}

/// In `user:password`, in the path of a URL, or in a command for `sh -c`.
fn in_argument(word: &str, is_login: bool) -> Vec<Range<usize>> {
    let parts = match word.split_once(':') {
        _ if word.contains(' ') => {
            let inner = Vec::from_iter(word.split(' ').map(String::from));
            let spans = word.split(' ').zip(Vec::from_iter(spans_in_command(&inner)));
            spans.flat_map(|(word, spans)| spans.into_iter().map(|span| &word[span])).collect()
        }
        Some((_, password)) if is_login => vec![password],
        Some((_, url)) if url.starts_with("//") => {
            let is_key =
                |part: &&str| part.len() >= 16 && !part.contains('.') && looks_generated(part);
            url.split(['/', '?', '&', '=']).filter(is_key).collect()
        }
        _ => Vec::new(),
    };
    parts
        .into_iter()
        .filter_map(|part| word.substr_range(part))
        .map(|span| span.start..span.end)
        .collect()
}

fn is_credential(field: Field) -> bool {
    matches!(field, Field::Credential | Field::Credentials)
}

/// On a command line, a key or a token is hardly ever anything else.
fn of_option(name: &str) -> Field {
    let name = name.trim_end_matches('=').to_ascii_lowercase();
    match Field::of(&name) {
        Field::MaybeCredential | Field::Session | Field::Code => Field::Credential,
        _ if name.ends_with("key") || name.ends_with("pass") => Field::Credential,
        field => field,
    }
}

/// Where free text holds a credential: after its name or `Bearer`, in a URL, or by its shape.
pub(super) fn in_text(text: &str) -> Vec<Range<usize>> {
    let named = memchr::memchr2_iter(b'=', b':', text.as_bytes());
    let mut spans =
        Vec::from_iter(named.filter_map(|at| after_name(text, at).or(in_url(text, at))));
    for (at, _) in text.match_indices(' ') {
        let scheme = |name: &str| {
            text.get(at.wrapping_sub(name.len())..at)
                .is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        if scheme("Bearer") || scheme("Basic") {
            let value = bare_value(text, at + 1);
            let word = &text[value.clone()];
            let is_prose =
                word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || byte == b'.');
            spans.extend((!is_prose).then_some(value));
        }
    }
    let mut searched = 0;
    for (at, _) in text.match_indices("eyJ") {
        if at >= searched {
            let value = bare_value(text, at);
            searched = value.end;
            spans.extend((text[value.clone()].split('.').count() >= 3).then_some(value));
        }
    }
    for prefix in KEY_PREFIXES {
        let keys = text.match_indices(prefix).map(|(at, _)| bare_value(text, at));
        spans.extend(keys.filter(|key| key.len() >= prefix.len() + 8));
    }
    if let Some((before, key)) = text.split_once(PEM_LABEL)
        && !before.ends_with("END ")
    {
        let start = text.len() - key.len();
        spans.push(start..start + key.rfind("-----END").unwrap_or(key.len()));
    }
    spans
}

/// Those of Stripe's and GitHub's keys, which many other services copy.
const KEY_PREFIXES: [&str; 5] = ["sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_"];
const PEM_LABEL: &str = "PRIVATE KEY-----";

/// No name or bare credential is longer, and the limit keeps a search linear.
const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 4096;

/// `password=x`, `"password": "x"` and the like, with `at` on the sign.
fn after_name(text: &str, at: usize) -> Option<Range<usize>> {
    let before = text[..at].trim_end_matches([' ', '"', '\'', '\\']);
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let length = before.bytes().rev().take(LONGEST_NAME).take_while(is_in_name).count();
    let field = Field::of(&before[before.len() - length..]);
    if matches!(field, Field::Status | Field::Other) {
        return None;
    }
    let rest = text[at + 1..].trim_start_matches([' ', '\\']);
    let start = text.len() - rest.len();
    let (field, value) = match rest.chars().next()? {
        quote @ ('"' | '\'') => {
            let inside = rest[1..].split(quote).next()?.trim_end_matches('\\');
            (field, start + 1..start + 1 + inside.len())
        }
        '[' if field == Field::Credential => (field, start + 1..start + rest.find(']')?),
        // `password: too short` is a sentence.
        _ if text[at..].starts_with(": ") || start > at + 1 => {
            let scheme =
                ["Token ", "token ", "ApiKey "].into_iter().find(|it| rest.starts_with(it));
            (Field::MaybeCredential, bare_value(text, start + scheme.map_or(0, str::len)))
        }
        _ => (field, bare_value(text, start)),
    };
    let word = &text[value.clone()];
    let is_no_text = matches!(word, "true" | "false" | "null") || word.starts_with(['[', '{', '=']);
    (field.hides_text(word) && !is_no_text).then_some(value)
}

/// The password of `scheme://user:password@host`, with `at` on the first colon.
fn in_url(text: &str, at: usize) -> Option<Range<usize>> {
    let start = at + "://".len();
    let rest = text[at..].strip_prefix("://")?;
    let (user, _) = rest.split(['/', ' ', '"']).next()?.rsplit_once('@')?;
    Some(start + user.find(':')? + 1..start + user.len())
}

fn bare_value(text: &str, start: usize) -> Range<usize> {
    let is_in_value = |c: &char| !c.is_whitespace() && !"\"'`&;,)]}<>\\".contains(*c);
    let value = text[start..].chars().take(LONGEST_VALUE).take_while(is_in_value);
    start..start + value.map(char::len_utf8).sum::<usize>()
}
