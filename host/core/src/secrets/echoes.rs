//! The secrets that a program may repeat.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::{Bound, Range};

use serde_json::Value;

use super::fields::Field;
use super::{credentials, masked_spans, numerals};
use crate::leak::SMALLEST_JUDGED;
use crate::number::Number;
use crate::private::{MARKER, Piece, PrivateText};

/// So much of a secret is recognised where a long message has cut it off.
const SHORTEST_CUT: usize = 6;

const SHORTEST_CREDENTIAL: usize = 6;

/// Secrets of any size, to be recognised where they come back as plain data.
#[derive(Clone, Default)]
pub struct Echoes {
    /// In each of [`numerals::forms`].
    numbers: BTreeSet<String>,
    /// In lower case.
    texts: BTreeSet<String>,
    /// The names that private values were sent under.
    names: BTreeSet<String>,
}

/// Which secrets to look for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    All,
    /// Only those that nothing else equals by chance.
    Distinctive,
}

impl Echoes {
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty() && self.texts.is_empty()
    }

    pub fn len(&self) -> usize {
        self.numbers.len() + self.texts.len()
    }

    pub fn extend(&mut self, other: &Self) {
        self.numbers.extend(other.numbers.iter().cloned());
        self.texts.extend(other.texts.iter().cloned());
        self.names.extend(other.names.iter().cloned());
    }

    pub fn add_number(&mut self, number: &Number) {
        self.numbers.extend(numerals::forms(number));
    }

    /// Also as JSON, a string literal or a URL escapes it, and line by line, as a log shows it.
    pub fn add_text(&mut self, text: &str) {
        let text = text.trim();
        if text.is_empty() || text.contains(MARKER) {
            return;
        }
        if text.bytes().all(|byte| byte.is_ascii_digit()) && !text.starts_with('0') {
            self.numbers.insert(text.into());
            return;
        }
        let json = Value::from(text).to_string();
        let escaped = &json[1..json.len() - 1];
        let lines = text.lines().map(str::trim).filter(|line| is_distinctive(line));
        for form in [text, escaped, &in_ascii(escaped)].into_iter().chain(lines) {
            self.texts.insert(form.to_ascii_lowercase());
        }
        if text.bytes().any(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(&byte)) {
            let literal = text.replace('\\', "\\\\").replace('\'', "\\'");
            // Encoders differ in what they leave alone.
            let in_urls = ["~", "~/", "~!*'()", "*"].map(|kept| percent_encoded(text, kept));
            let in_forms = in_urls.clone().map(|form| form.replace("%20", "+"));
            let forms = [literal].into_iter().chain(in_urls).chain(in_forms);
            self.texts.extend(forms.map(|form| form.to_ascii_lowercase()));
        }
    }

    pub fn add_private_text(&mut self, text: &PrivateText) {
        for piece in text.pieces() {
            match piece {
                Piece::Plain(_) => {}
                Piece::Text(text) => self.add_text(text),
                Piece::Number(number) => self.add_number(number),
            }
        }
    }

    /// A private value was sent under this name, so a field of that name is no mere status.
    pub fn add_name(&mut self, name: &str) {
        self.names.insert(name.into());
    }

    /// Adds the usual credentials in `value`, which stands in `field`.
    pub fn add_credentials(&mut self, value: &Value, field: Field) {
        // A shorter one would hide a role or a balance that equals it, and any change in that.
        let may_be_echoed = |text: &str| match text.parse::<u64>() {
            Ok(number) => number > 999 && !number.is_multiple_of(100),
            Err(_) => text.len() >= SHORTEST_CREDENTIAL,
        };
        credentials::for_each(value, field, &mut |text| {
            if may_be_echoed(text) {
                self.add_text(text);
            }
        });
    }

    /// Masks these secrets, and the usual credentials, in what a program has printed.
    pub fn mask(&self, text: &str) -> String {
        let mut spans = credentials::in_text(text);
        spans.extend(self.find_texts(text, Scope::All));
        spans.extend(numerals::find(text, |form, is_alone| self.has_number(form, is_alone)));
        masked_spans(text, spans)
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// A small number counts only if `takes_small`.
    pub(super) fn has_number(&self, form: &str, takes_small: bool) -> bool {
        (takes_small || is_large(form)) && self.numbers.contains(form)
    }

    pub(super) fn find_texts(&self, text: &str, scope: Scope) -> Vec<Range<usize>> {
        if self.texts.is_empty() {
            return Vec::new();
        }
        let text = text.to_ascii_lowercase();
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut spans = Vec::new();
        for (start, _) in text.char_indices() {
            let is_whole_word = |secret: &str| {
                !text[..start].ends_with(is_in_word)
                    && !text[start + secret.len()..].starts_with(is_in_word)
            };
            let found = self.longest_start_of(&text[start..], |secret| {
                is_distinctive(secret) || scope == Scope::All && is_whole_word(secret)
            });
            let length = found.map(str::len).or_else(|| self.cut_secret(&text[start..]));
            spans.extend(length.map(|length| start..start + length));
        }
        spans
    }

    /// The longest secret that `text` begins with and that `counts`.
    fn longest_start_of(&self, mut text: &str, counts: impl Fn(&str) -> bool) -> Option<&str> {
        // Any such secret sorts before the text, and begins whatever sorts between the two.
        while !text.is_empty() {
            let up_to = (Bound::Unbounded, Bound::Included(text));
            let nearest = self.texts.range::<str, _>(up_to).next_back()?;
            let common = nearest.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
            if common == nearest.len() && counts(nearest) {
                return Some(nearest);
            }
            text = &text[..text.floor_char_boundary(common.min(nearest.len() - 1))];
        }
        None
    }

    /// The length of `text` before its closing dots, if that much begins a secret.
    fn cut_secret(&self, text: &str) -> Option<usize> {
        let start = text.strip_suffix(" ...").filter(|start| start.len() >= SHORTEST_CUT)?;
        let from = (Bound::Included(start), Bound::Unbounded);
        self.texts.range::<str, _>(from).next()?.starts_with(start).then_some(start.len())
    }
}

pub(super) fn is_large(form: &str) -> bool {
    let digits = form.trim_start_matches(['0', '.']).bytes().filter(u8::is_ascii_digit);
    digits.count() > SMALLEST_JUDGED.ilog10() as usize
}

/// Unlike a short word, which may be a status or a part of another word.
fn is_distinctive(secret: &str) -> bool {
    let is_word = secret.chars().all(|c| c.is_alphabetic() || c == '_');
    secret.len() >= if is_word { 12 } else { 6 }
}

fn percent_encoded(text: &str, kept: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c) || kept.contains(c);
    let encoded = |byte: u8| {
        if is_kept(byte.into()) { char::from(byte).into() } else { format!("%{byte:02x}") }
    };
    text.bytes().map(encoded).collect()
}

/// As Python's JSON writer spells it.
fn in_ascii(text: &str) -> String {
    let mut ascii = String::new();
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => _ = write!(ascii, "\\u{unit:04x}"),
        }
    }
    ascii
}
