//! Prices, with either decimal mark.

use super::{Column, Flaw};

/// A currency sign in another encoding than UTF-8 has become the replacement character.
const ORNAMENTS: [char; 6] = ['$', '€', '£', '¥', '\u{fffd}', ' '];
const GROUPING: [char; 8] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’', '\u{fffd}'];

/// The prices, and the decimal mark that they use.
pub fn prices(column: &Column, delimiter: u8) -> Result<(Vec<f64>, char), Flaw> {
    let read = |mark| column.read(|cell| parse(cell, mark).filter(|price| *price > 0.0));
    // Those who write a decimal comma do not also part their cells with commas.
    let is_plain = delimiter == b',' && !column.text.contains(',');
    let readings = [read('.'), if is_plain { Err(0) } else { read(',') }];
    let mark = if readings[0].is_ok() { '.' } else { ',' };
    let words = [
        "a price above zero",
        "may have a decimal mark or a thousands separator",
        "write each price as a plain number with two decimals or four, such as 1234.50",
    ];
    Ok((column.settle(readings, words)?, mark))
}

#[inline]
pub fn parse(cell: &str, mark: char) -> Option<f64> {
    let plain = (mark == '.').then(|| cell.parse().ok()).flatten();
    plain.or_else(|| ungrouped(cell, mark)).filter(|number: &f64| number.is_finite())
}

fn ungrouped(cell: &str, mark: char) -> Option<f64> {
    let cell = cell.trim_matches(|c: char| ORNAMENTS.contains(&c) || c.is_whitespace());
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    let groups: Vec<&str> = whole.split(GROUPING).collect();
    let is_sound = match &groups[..] {
        [first, rest @ ..] if !rest.is_empty() => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        _ => true,
    };
    is_sound.then(|| format!("{}.{fraction}", groups.concat()).parse().ok()).flatten()
}
