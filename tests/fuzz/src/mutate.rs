//! Damages a sample. Most changes keep its syntax, so that they get past a parser's first layer.

use std::ops::Range;

use crun_core::seed::Rng;

use crate::spans::{self, Kind};

const NUMBERS: &str = "0 1 2 -1 -0 00 13 32 61 255 256 9999 65536 2147483648 4294967295 4294967296
    9007199254740993 9223372036854775807 9223372036854775808 -9223372036854775808
    18446744073709551615 18446744073709551616 170141183460469231731687303715884105727
    170141183460469231731687303715884105728 340282366920938463463374607431768211456
    0.5 1e18 1e-320 1e308 1e999 1_ 1,234 0x 0xffffffffffffffff 0x8000_0000_0000_0000 0o7 NaN ٣";

const VALUES: &str = r#"null true false 0 -1 "" "0" "é" "\u0000" "\ud800" "a\nb" "../x" [] {} [[]] [null] {"":{}} ()"#;

const FRAGMENTS: [&str; 28] = [
    "\"", "'", "`", "\\", ",", ";", ":", "=", "-", ".", "/", "#", "{", "}", "[", "/*", "${", " ",
    "\t", "\n", "\r", "\0", "\u{feff}", "\u{a0}", "“", "İ", "𝟘", "</think>",
];

pub fn mutant(sample: &str, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = Vec::from(sample);
    loop {
        let (range, replacement) = match rng.index(10) {
            0..6 => of_a_value(&bytes, rng),
            6 => Some(of_a_line(&bytes, rng)),
            _ => None,
        }
        .unwrap_or_else(|| of_bytes(&bytes, rng));
        bytes.splice(range, replacement);
        if !rng.one_in(3) {
            return bytes;
        }
    }
}

type Edit = (Range<usize>, Vec<u8>);

fn pick<T>(items: impl IntoIterator<Item = T>, rng: &mut Rng) -> Option<T> {
    let mut items = Vec::from_iter(items);
    (!items.is_empty()).then(|| items.swap_remove(rng.index(items.len())))
}

fn of_a_value(bytes: &[u8], rng: &mut Rng) -> Option<Edit> {
    let spans = spans::of(bytes);
    // The kind comes first, or the keys of a document would get nearly every change.
    let kind = pick([Kind::Number, Kind::Number, Kind::Word, Kind::Text, Kind::Group], rng)?;
    let alike = spans.iter().filter(|(found, _)| *found == kind).map(|(_, span)| span.clone());
    let span = pick(alike.clone(), rng)?;
    let own = &bytes[span.clone()];
    let replacement = match rng.index(12) {
        0..6 if kind == Kind::Number => pick(NUMBERS.split_whitespace(), rng)?.into(),
        0..3 | 6 => bytes[pick(alike, rng)?].into(),
        3..6 | 7 => pick(VALUES.split(' '), rng)?.into(),
        8 => return Some((with_key_and_comma(bytes, span), Vec::new())),
        9 => {
            let entry = with_key_and_comma(bytes, span);
            return Some((entry.clone(), bytes[entry].repeat(2)));
        }
        10 => {
            let depth = 1 << rng.index(10);
            [&b"[".repeat(depth), own, &b"]".repeat(depth)].concat()
        }
        _ => {
            let middle = span.start + own.len() / 2;
            let filler = pick(["9", "x", "é"], rng)?.repeat(1 << rng.index(12));
            return Some((middle..middle, filler.into()));
        }
    };
    Some((span, replacement))
}

/// The entry of a list or a map that ends with `value`.
fn with_key_and_comma(bytes: &[u8], value: Range<usize>) -> Range<usize> {
    let before = bytes[..value.start].iter().rposition(|byte| b",{[(\n".contains(byte));
    match before {
        Some(comma) if bytes[comma] == b',' => comma..value.end,
        _ => {
            let end = value.end + usize::from(bytes.get(value.end) == Some(&b','));
            before.map_or(0, |at| at + 1)..end
        }
    }
}

fn of_a_line(bytes: &[u8], rng: &mut Rng) -> Edit {
    let mut lines = Vec::from_iter(bytes.split_inclusive(|byte| *byte == b'\n'));
    if !lines.is_empty() {
        let (one, other) = (rng.index(lines.len()), rng.index(lines.len()));
        match rng.index(4) {
            0 => _ = lines.remove(one),
            1 => lines.insert(other, lines[one]),
            2 => lines.swap(one, other),
            _ => _ = lines.drain(one.min(other)..one.max(other)),
        }
    }
    (0..bytes.len(), lines.concat())
}

fn of_bytes(bytes: &[u8], rng: &mut Rng) -> Edit {
    let at = rng.index(bytes.len() + 1);
    let up_to = |length: usize| at..bytes.len().min(at + length);
    match rng.index(8) {
        0 => (at..bytes.len(), Vec::new()),
        1 => (up_to(1 << rng.index(5)), Vec::new()),
        2 => (up_to(1), vec![rng.index(256) as u8]),
        3 => (up_to(1), bytes[up_to(1)].iter().map(|byte| byte ^ 1 << rng.index(8)).collect()),
        _ => (up_to(rng.index(2)), FRAGMENTS[rng.index(FRAGMENTS.len())].into()),
    }
}
