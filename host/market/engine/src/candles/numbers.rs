//! Prices, with either decimal mark.

use super::DecimalMark::{self, Comma, Point};
use super::column::first_difference;
use super::format::spelling;
use super::{Column, Flaw};

/// A currency sign in another encoding than UTF-8 has become the replacement character.
const ORNAMENTS: [char; 6] = ['$', '€', '£', '¥', '\u{fffd}', ' '];
const GROUPING: [char; 8] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’', '\u{fffd}'];

/// The prices, and the file's decimal mark if anything tells it. `likely` is asked if they do not.
pub fn prices(
    column: &Column,
    given: Option<DecimalMark>,
    likely: impl FnOnce() -> Option<DecimalMark>,
) -> Result<(Vec<f64>, Option<DecimalMark>), Flaw> {
    let read = |mark| {
        if given.is_some_and(|given| given != mark) {
            return Err(0);
        }
        column.read(|cell| parse(cell, mark).filter(|price| *price > 0.0))
    };
    match (read(Point), read(Comma)) {
        (Ok(prices), Err(_)) => Ok((prices, Some(Point))),
        (Err(_), Ok(prices)) => Ok((prices, Some(Comma))),
        (Ok(with_point), Ok(with_comma)) => {
            match (likely(), first_difference(&with_point, &with_comma)) {
                (Some(Comma), _) => Ok((with_comma, Some(Comma))),
                (None, Some(row)) => {
                    let mark = if column.cell(row).contains(',') { Comma } else { Point };
                    let fix = format!(
                        "say which is the decimal mark, as with {}",
                        spelling("decimal", mark.name())
                    );
                    Err(column.flaw(row, "may have a decimal mark or a thousands separator", &fix))
                }
                (mark, _) => Ok((with_point, mark)),
            }
        }
        (Err(one), Err(other)) => {
            let fix = match given {
                Some(mark) => format!("the decimal mark was given as `{}`", mark.name()),
                None => {
                    "write each price as a plain number, such as 1234.50, or delete its row".into()
                }
            };
            Err(column.flaw(one.max(other), "is not a price above zero", &fix))
        }
    }
}

/// The decimal mark of a number that can be read in one way only, such as `-2,06%` or `1.5M`.
pub fn shown_mark(cell: &str) -> Option<DecimalMark> {
    if !cell.contains(['.', ',']) {
        return None;
    }
    let number = cell.trim_start_matches(['+', '-']).trim_end_matches(['%', 'K', 'M', 'B']);
    match (parse(number, Point), parse(number, Comma)) {
        (Some(_), None) => Some(Point),
        (None, Some(_)) => Some(Comma),
        _ => None,
    }
}

/// With no mark, only a number that both give alike.
#[inline]
pub fn parse_either(cell: &str, mark: Option<DecimalMark>) -> Option<f64> {
    match mark {
        _ if cell.is_empty() => None,
        Some(mark) => parse(cell, mark),
        None => parse(cell, Point).filter(|number| parse(cell, Comma) == Some(*number)),
    }
}

#[inline]
fn parse(cell: &str, mark: DecimalMark) -> Option<f64> {
    let plain = (mark == Point || !cell.contains('.')).then(|| cell.parse().ok()).flatten();
    plain.or_else(|| ungrouped(cell, mark.character())).filter(|number: &f64| number.is_finite())
}

fn ungrouped(cell: &str, mark: char) -> Option<f64> {
    let cell = cell.trim_matches(|c: char| ORNAMENTS.contains(&c) || c.is_whitespace());
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    let groups: Vec<&str> = whole.split(GROUPING).collect();
    let is_sound = match &groups[..] {
        // India groups by two before the last three.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| matches!(group.len(), 2 | 3))
                && last.len() == 3
        }
        _ => true,
    };
    is_sound.then(|| format!("{}.{fraction}", groups.concat()).parse().ok()).flatten()
}
