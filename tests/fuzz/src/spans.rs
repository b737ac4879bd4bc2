//! Finds the values in a text, knowing only what JSON, TOML, CSV and Rhai have in common.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Word,
    /// With its quotes.
    Text,
    /// With its brackets.
    Group,
}

pub fn of(bytes: &[u8]) -> Vec<(Kind, Range<usize>)> {
    let (mut spans, mut open, mut at) = (Vec::new(), Vec::new(), 0);
    let run = |from: usize, goes_on: fn(&u8) -> bool| {
        from + bytes[from..].iter().take_while(|byte| goes_on(byte)).count()
    };
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'{' | b'[' | b'(' => open.push(start),
            b'}' | b']' | b')' => spans.extend(open.pop().map(|start| (Kind::Group, start..at))),
            b'"' => {
                while at < bytes.len() && !matches!(bytes[at], b'"' | b'\n') {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at = bytes.len().min(at + 1);
                spans.push((Kind::Text, start..at));
                // Amounts and times travel in strings.
                let digits = run(start + 1, u8::is_ascii_digit);
                spans.extend((digits > start + 1).then_some((Kind::Number, start + 1..digits)));
            }
            _ if is_word(&byte) => {
                at = run(at, is_word);
                spans.push((
                    if byte.is_ascii_digit() { Kind::Number } else { Kind::Word },
                    start..at,
                ));
            }
            _ => {}
        }
    }
    spans
}
