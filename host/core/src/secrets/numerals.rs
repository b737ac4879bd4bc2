//! Finds numbers in text, however a program has formatted them.

use std::ops::Range;

use crate::number::Number;

/// A 256-bit number has 26 groups of three digits.
const MOST_GROUPS: usize = 32;

/// With fewer, the same digits around another point are a coincidence.
const FEWEST_SCALED_DIGITS: usize = 3;

/// The forms under which a number is known: plain, and as a count of its smallest unit.
pub(super) fn forms(number: &Number) -> impl Iterator<Item = String> {
    let text = number.to_string();
    let text = text.trim_start_matches('-');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    forms_of(whole, fraction)
}

fn forms_of(whole: &str, fraction: &str) -> impl Iterator<Item = String> + use<> {
    let (whole, short) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let plain = match (whole, short) {
        ("", "") => "0".to_owned(),
        (_, "") => whole.to_owned(),
        _ => format!("{whole}.{short}"),
    };
    let scaled = (!fraction.is_empty()).then(|| format!("{whole}{fraction}"));
    let scaled = scaled.map(|digits| digits.trim_start_matches('0').to_owned());
    [plain].into_iter().chain(scaled.filter(|digits| digits.len() >= FEWEST_SCALED_DIGITS))
}

/// The spans of `text` for which `is_secret` holds. It is given each form of each numeral, and
/// whether that stands alone: not inside a name, a date or a longer number.
pub(super) fn find(text: &str, is_secret: impl Fn(&str, bool) -> bool) -> Vec<Range<usize>> {
    let runs = digit_runs(text);
    let mut found = Vec::new();
    let mut first = 0;
    while first < runs.len() {
        let groups = &runs[first..first + group_count(text, &runs[first..])];
        let secret = (1..=groups.len()).rev().find(|count| {
            let groups = &groups[..*count];
            let is_alone = stands_alone(text, span(groups));
            readings(text, groups).any(|form| is_secret(&form, is_alone))
        });
        found.extend(secret.map(|count| span(&groups[..count])));
        found.extend(hexadecimal(text, &runs[first]).filter(|span| {
            Number::parse(&text[span.clone()]).is_ok_and(|it| is_secret(&it.to_string(), true))
        }));
        first += secret.unwrap_or(1);
    }
    found
}

pub(crate) fn holds_number(text: &str, number: &Number) -> bool {
    let forms = Vec::from_iter(forms(number));
    !find(text, |form, _| forms.iter().any(|known| known == form)).is_empty()
}

fn digit_runs(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let chunks = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let runs = chunks.filter_map(|chunk| {
        start += chunk.len();
        chunk[0].is_ascii_digit().then(|| start - chunk.len()..start)
    });
    runs.collect()
}

fn span(groups: &[Range<usize>]) -> Range<usize> {
    groups[0].start..groups[groups.len() - 1].end
}

/// How many of these runs of digits could be one numeral.
fn group_count(text: &str, runs: &[Range<usize>]) -> usize {
    let pairs = runs.windows(2).take(MOST_GROUPS).enumerate();
    let joined = pairs.take_while(|(index, pair)| {
        // Indian grouping has pairs.
        let follows_a_group = *index == 0 || matches!(pair[0].len(), 2 | 3);
        match &text[pair[0].end..pair[1].start] {
            "_" => true,
            "." | "," => follows_a_group,
            " " | "'" | "\u{2019}" | "\u{a0}" | "\u{202f}" => follows_a_group && pair[1].len() == 3,
            _ => false,
        }
    });
    1 + joined.count()
}

/// As a whole number and, if its last mark can be a point, as a decimal.
fn readings(text: &str, groups: &[Range<usize>]) -> impl Iterator<Item = String> {
    let digits =
        |groups: &[Range<usize>]| String::from_iter(groups.iter().map(|it| &text[it.clone()]));
    let (last, whole) = groups.split_last().expect("a numeral has a group");
    let has_point = !whole.is_empty() && text[..last.start].ends_with(['.', ',']);
    let decimal = has_point.then(|| forms_of(&digits(whole), &text[last.clone()]));
    let integer = (!has_point).then(|| forms_of(&digits(groups), ""));
    decimal.into_iter().chain(integer).flatten()
}

fn stands_alone(text: &str, numeral: Range<usize>) -> bool {
    let (before, after) = (&text[..numeral.start], &text[numeral.end..]);
    let is_digit = |c: char| c.is_ascii_digit();
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let joins = ['.', ':', '/', '-'];
    let word_after = &after[..after.find(|c| !is_in_word(c)).unwrap_or(after.len())];
    let is_unit = word_after.len() >= 3 && word_after.chars().all(|c| c.is_ascii_uppercase());
    let is_padded = matches!(text.as_bytes()[numeral], [b'0', b'0'..=b'9', ..]);
    !(is_padded
        || before.ends_with(is_in_word)
        || before.strip_suffix('-').is_some_and(|rest| rest.ends_with(is_in_word))
        || before.strip_suffix(joins).is_some_and(|rest| rest.ends_with(is_digit))
        || after.strip_prefix(joins).is_some_and(|rest| rest.starts_with(is_digit))
        || !word_after.is_empty() && !is_unit)
}

fn hexadecimal(text: &str, run: &Range<usize>) -> Option<Range<usize>> {
    let digits = text[run.start..].strip_prefix("0x")?;
    let length = digits.bytes().take_while(u8::is_ascii_hexdigit).count();
    Some(run.start..run.start + "0x".len() + length)
}
