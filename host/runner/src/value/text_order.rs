//! The order of two texts. A number is never ordered by its letters.

use std::cmp::Ordering;

use crun_core::number::Number;
use crun_core::{Fault, Result};

const SHORTEST_ID: usize = 6;

pub(super) fn order(a: &str, b: &str) -> Result<Ordering> {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    match (Number::is_spelt_by(a), Number::is_spelt_by(b)) {
        // Ids and digests have one length, and one may hold only digits by chance.
        _ if a.len() == b.len() && a.len() >= SHORTEST_ID && is_hex(a) && is_hex(b) => Ok(a.cmp(b)),
        (true, true) => Ok(Number::parse(a)?.cmp(&Number::parse(b)?)),
        (true, false) | (false, true) => {
            Err(Fault::failed("cannot order a number's text against text that is no number")
                .help(HELP))
        }
        _ if letters_may_mislead(a, b) => {
            Err(Fault::failed("these texts hold numbers, which their letters would order wrongly")
                .help(HELP))
        }
        _ => Ok(a.cmp(b)),
    }
}

const HELP: &str = "take out any unit or separator, and compare numbers: `dec(text)`";

/// As for `$100` and `$20`. A date has several numbers, and keeps the order of its letters.
fn letters_may_mislead(a: &str, b: &str) -> bool {
    let (Some((a_before, a_numeral)), Some((b_before, b_numeral))) = (numeral(a), numeral(b))
    else {
        return false;
    };
    let shape =
        |numeral: &str| Vec::from_iter(numeral.chars().map(|c| (!c.is_ascii_digit()).then_some(c)));
    let is_negative = |before: &str| {
        let signs = before.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '-' && c != '(');
        signs.strip_suffix(['-', '(']).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
    };
    let words = |before: &str| String::from_iter(before.chars().filter(|c| c.is_alphabetic()));
    let differs = shape(a_numeral) != shape(b_numeral);
    words(a_before) == words(b_before)
        && (differs || is_negative(a_before) || is_negative(b_before))
}

/// What precedes the text's one number, and that number with its separators.
fn numeral(text: &str) -> Option<(&str, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (start, last) = (text.find(is_digit)?, text.rfind(is_digit)?);
    let numeral = &text[start..=last];
    let is_one = numeral.chars().all(|c| is_digit(c) || c.is_whitespace() || ",.'_".contains(c));
    is_one.then(|| (&text[..start], numeral))
}
