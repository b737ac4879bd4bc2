//! Amounts in text.

use crate::leak::SMALLEST_JUDGED;
use crate::private::MARKER;

/// The largest amount: it must also fit a private number, which is signed.
pub const LARGEST: u128 = i128::MAX as u128;

/// Reads an amount that is too large for an integer literal. The error never quotes it.
pub fn parse_digits(text: &str) -> Result<u128, &'static str> {
    let is_part = |byte: u8| byte.is_ascii_digit() || byte == b'_';
    if !text.starts_with(|c: char| c.is_ascii_digit()) || !text.bytes().all(is_part) {
        return Err("an amount in a string must be digits alone, with no sign, point or comma");
    }
    let amount = text.replace('_', "").parse().ok().filter(|amount| *amount <= LARGEST);
    amount.ok_or("the amount is larger than the limit of 2^127 - 1")
}

/// For text in which any large number may be an amount.
pub fn mask_large_numbers(text: &str) -> String {
    mask_numbers(text, MARKER, |number| number.is_none_or(|number| number >= SMALLEST_JUDGED))
}

/// Whether `text` has enough digits to be masked for an amount that no program was sent.
pub fn may_hold_amount(text: &str) -> bool {
    text.bytes().filter(u8::is_ascii_digit).count() > SMALLEST_JUDGED.ilog10() as usize
}

/// Replaces each run of digits for which `hide` holds. `hide` gets `None` past 128 bits.
pub fn mask_numbers(text: &str, mask: &str, hide: impl Fn(Option<u128>) -> bool) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, from_digit) = rest.split_at(start);
        let run = from_digit.split(|c: char| !c.is_ascii_digit() && c != '_').next();
        let digits = run.unwrap_or(from_digit).trim_end_matches('_');
        masked.push_str(before);
        masked.push_str(if hide(digits.replace('_', "").parse().ok()) { mask } else { digits });
        rest = &from_digit[digits.len()..];
    }
    masked + rest
}
