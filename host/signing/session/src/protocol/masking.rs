//! Takes a key share out of what an outside program says, however little of it is quoted.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

/// Unlike the marker of a private number, this leaves the rest of a reason open to checks.
const MARKER: &str = "<share>";

/// A shorter run of hex digits in an exported share is a count or a part of a field's name.
const LEAST_FIELD_DIGITS: usize = 32;

/// Fewer digits than this would match a large share by chance.
const HEX_DIGITS: usize = 8;
const DECIMAL_DIGITS: usize = 12;

/// 32 bytes take at least this many characters in base64, base58 or decimal.
const ENCODED_KEY_CHARS: usize = 43;

/// The key material that one program was given.
#[derive(Default)]
pub struct ShareMask {
    /// Each field of the share, in lower-case hex.
    fields: Vec<String>,
}

impl ShareMask {
    pub fn of(share: &Value) -> Self {
        let text = share.to_string().to_ascii_lowercase();
        let runs = text.split(|c: char| !c.is_ascii_hexdigit());
        Self {
            fields: runs.filter(|run| run.len() >= LEAST_FIELD_DIGITS).map(Into::into).collect(),
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(String::as_str)
    }

    /// `public` lists long words that crun itself sent, such as a session's id, which may stay.
    pub fn apply(&self, text: &str, public: &[String]) -> String {
        let mut is_hidden = vec![false; text.len()];
        for span in self.quotes(text).into_iter().chain(key_like_words(text, public)) {
            is_hidden[whole_words(text, span)].fill(true);
        }
        let mut masked = String::new();
        for (at, character) in text.char_indices() {
            if !is_hidden[at] {
                masked.push(character);
            } else if at == 0 || !is_hidden[at - 1] {
                masked.push_str(MARKER);
            }
        }
        masked
    }

    /// Where `text` has a part of the share: in hex of either byte order, or as a list of bytes.
    fn quotes(&self, text: &str) -> Vec<Range<usize>> {
        let (places, characters) = significant(text);
        let mut spans = Vec::new();
        let mut search = |width: usize, is_digit: fn(&u8) -> bool, spell: fn(&str) -> String| {
            let windows = characters.windows(width).enumerate();
            let windows = windows.filter(|(_, it)| it.iter().all(is_digit) && is_varied(it));
            let windows = Vec::from_iter(windows);
            if windows.is_empty() {
                return;
            }
            let mut unmatched = HashSet::<&[u8]>::from_iter(windows.iter().map(|(_, it)| *it));
            for field in &self.fields {
                for window in spell(field).as_bytes().windows(width) {
                    unmatched.remove(window);
                }
            }
            let matched = windows.iter().filter(|(_, window)| !unmatched.contains(window));
            spans.extend(matched.map(|(at, _)| places[*at]..places[at + width - 1] + 1));
        };
        search(HEX_DIGITS, u8::is_ascii_hexdigit, str::to_owned);
        search(HEX_DIGITS, u8::is_ascii_hexdigit, |field| {
            hex::encode(Vec::from_iter(bytes(field).into_iter().rev()))
        });
        search(DECIMAL_DIGITS, u8::is_ascii_digit, |field| {
            bytes(field).iter().map(u8::to_string).collect()
        });
        spans
    }
}

/// A big integer's hex has no leading zero, so it may have an odd length.
fn bytes(field: &str) -> Vec<u8> {
    hex::decode(&field[field.len() % 2..]).unwrap_or_default()
}

/// The letters and digits of `text` in lower case, and the place of each. Separators and the
/// prefixes `0x` and `\x` are left out, so that `0xAB, 0xCD` reads as `abcd`.
fn significant(text: &str) -> (Vec<usize>, Vec<u8>) {
    let text = text.to_ascii_lowercase().replace("0x", "  ").replace("\\x", "  ");
    text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_alphanumeric()).unzip()
}

/// A share's padding, such as `01000000`, also occurs in round numbers.
fn is_varied(window: &[u8]) -> bool {
    HashSet::<&u8>::from_iter(window).len() > 2
}

/// The words that are long enough to be a key in any encoding. That covers the program's own
/// nonces, which crun never sees.
fn key_like_words(text: &str, public: &[String]) -> Vec<Range<usize>> {
    let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte);
    let (mut spans, mut start) = (Vec::new(), 0);
    for word in text.as_bytes().split(is_separator) {
        if word.len() >= ENCODED_KEY_CHARS
            && word.iter().any(u8::is_ascii_digit)
            && !public.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word))
        {
            spans.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
    spans
}

fn whole_words(text: &str, span: Range<usize>) -> Range<usize> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric();
    let before = text[..span.start].bytes().rev().take_while(in_word).count();
    span.start - before..span.end + text[span.end..].bytes().take_while(in_word).count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ShareMask;

    const SECRET: &str = "7c1e9b04d5a2f3688e47b0c9165dfa32e80b4c7791d6a35f20c8be6401f9d7a3";

    fn masked(text: &str) -> String {
        let share = json!({ "key_package": format!("0100000000000000{SECRET}") });
        ShareMask::of(&share).apply(text, &["5d".repeat(32)])
    }

    #[test]
    fn a_quote_is_masked_in_any_case_order_or_spacing() {
        let quotes = [
            SECRET,
            "7C1E9B04",
            "0x9b04d5a2f368",
            "7c:1e:9b:04:d5",
            "0x7C, 0x1E, 0x9B, 0x04",
            "a3d7f90164be",
            "124, 30, 155, 4, 213, 162",
            "fB6bBNWi82iOR7DJFl36MugLTHeR1qNfIMi+ZAH516M",
        ];
        for quote in quotes {
            assert_eq!(masked(&format!("é wrong [{quote}] key")), "é wrong [<share>] key");
        }
    }

    #[test]
    fn other_text_stays() {
        let id = format!("unknown session {}", "5D".repeat(32));
        for text in ["key_package is missing", "over the limit of 100000000", "deadbeef12", &id] {
            assert_eq!(masked(text), text);
        }
    }
}
