//! The order of two texts. A number is never ordered by its letters.

use std::cmp::Ordering;

use crun_core::number::Number;
use crun_core::{Fault, Result};
use rhai::ImmutableString;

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

/// Refuses two texts that are one number spelt in two ways, so that `ne("0")` cannot pass on `0.00`.
pub(super) fn require_one_spelling(a: &str, b: &str) -> Result<()> {
    let is_amount = |text: &str| Number::is_spelt_by(text) && !text.contains(['x', 'X', 'e', 'E']);
    if is_amount(a)
        && is_amount(b)
        && (a.contains('.') || b.contains('.'))
        && Number::parse(a).ok().is_some_and(|a| Some(a) == Number::parse(b).ok())
    {
        return Err(Fault::failed("these texts differ, and are the same number")
            .help("compare numbers: `dec(text)`"));
    }
    Ok(())
}

/// Texts go by their letters, so that any names can be put in one order. Those that are numbers go
/// by value among themselves.
pub(crate) fn sort(texts: &mut [ImmutableString]) -> Result<()> {
    texts.sort();
    let (mut numbers, others): (Vec<_>, Vec<_>) =
        texts.iter().cloned().partition(|text| Number::is_spelt_by(text));
    others.windows(2).try_for_each(|pair| order(&pair[0], &pair[1]).map(drop))?;
    numbers.sort_by_cached_key(|text| Number::parse(text).ok());
    for (place, number) in texts.iter_mut().filter(|text| Number::is_spelt_by(text)).zip(numbers) {
        *place = number;
    }
    Ok(())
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
    // `user10` is a name. Only a currency's sign or code stands before an amount.
    let is_amount = |before: &str| {
        !before.contains(|c: char| c.is_lowercase() || c == '_')
            && !before.trim_end_matches('-').ends_with(char::is_alphabetic)
    };
    let differs = shape(a_numeral) != shape(b_numeral);
    is_amount(a_before)
        && is_amount(b_before)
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
