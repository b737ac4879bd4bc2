//! Times, as counts since an epoch or as dates. One without a zone is taken as UTC.

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::{Column, Flaw};

/// Day 25,569 of a spreadsheet is 1970-01-01.
const SPREADSHEET_EPOCH: f64 = 25_569.0;
const DATES: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y",
    "%B %d %Y", "%Y%m%d",
];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y"];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y"];
const CLOCKS: &[&str] = &[
    "",
    " %H:%M:%S%.f",
    " %H:%M",
    " %I:%M:%S %p",
    " %I:%M %p",
    " %I-%p",
    " %H:%M:%S%.f %z",
    " %H:%M:%S%.f %:z",
];

pub fn read(column: &Column) -> Result<Vec<Timestamp>, Flaw> {
    if let Ok(times) = column.read(standard) {
        return Ok(times);
    }
    let read = |order| {
        let mut formats = formats(order);
        column.read(|cell| standard(cell).or_else(|| spelt(cell, &mut formats)))
    };
    let words =
        ["a time", "may have its day or its month first", "write each time as 2026-01-31 14:30:00"];
    column.settle([MONTH_FIRST, DAY_FIRST].map(read), words)
}

/// Some reading of one cell.
pub fn of(cell: &str) -> Option<Timestamp> {
    let spelt = |order| spelt(cell, &mut formats(order));
    standard(cell).or_else(|| [MONTH_FIRST, DAY_FIRST].into_iter().find_map(spelt))
}

#[inline]
fn standard(cell: &str) -> Option<Timestamp> {
    let count = cell.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    match count.then(|| cell.parse().ok()).flatten() {
        Some(count) => counted(cell, count),
        None if has_zone(cell) => cell.parse().ok(),
        None => Offset::UTC.to_timestamp(cell.parse::<DateTime>().ok()?).ok(),
    }
}

fn has_zone(cell: &str) -> bool {
    cell.bytes().skip("2026-01-31".len()).any(|byte| matches!(byte, b'Z' | b'z' | b'+' | b'-'))
}

/// The size of a count tells its unit, for any time from 1973 to 2200.
fn counted(cell: &str, count: f64) -> Option<Timestamp> {
    let milliseconds = match count {
        1e4..1e5 => ((count - SPREADSHEET_EPOCH) * 86_400.0).round() * 1e3,
        1e7..1e8 => return Offset::UTC.to_timestamp(cell.parse::<Date>().ok()?.into()).ok(),
        1e8..1e10 => count * 1e3,
        1e11..1e13 => count,
        1e14..1e16 => count / 1e3,
        1e17..1e19 => count / 1e6,
        _ => return None,
    };
    Timestamp::UNIX_EPOCH.checked_add(SignedDuration::from_millis(milliseconds.round() as i64)).ok()
}

fn formats(order: &[&str]) -> Vec<String> {
    let dates = DATES.iter().chain(order).flat_map(|date| {
        let short = date.strip_suffix("%Y").map(|rest| format!("{rest}%y"));
        [date.to_string()].into_iter().chain(short)
    });
    dates.flat_map(|date| CLOCKS.iter().map(move |clock| format!("{date}{clock}"))).collect()
}

/// Moves the format that fits to the front, since the next cell is likely to have it too.
fn spelt(cell: &str, formats: &mut [String]) -> Option<Timestamp> {
    let cell = cell.trim_end_matches("UTC").trim_end_matches("GMT").replace([',', '\u{202f}'], " ");
    let parse = |format: &String| {
        let parsed = BrokenDownTime::parse(format, cell.trim()).ok()?;
        let time = parsed.to_datetime().ok().filter(|time| time.year() >= 1900)?;
        parsed.offset().unwrap_or(Offset::UTC).to_timestamp(time).ok()
    };
    let (index, time) =
        formats.iter().enumerate().find_map(|(i, format)| Some((i, parse(format)?)))?;
    formats.swap(0, index);
    Some(time)
}
