//! Times, as counts since an epoch or as dates. One without a zone is taken as UTC.

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::column::first_difference;
use super::{Column, Flaw, zones};

/// Day 25,569 of a spreadsheet is 1970-01-01.
const SPREADSHEET_EPOCH: f64 = 25_569.0;
const DATES: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y",
    "%B %d %Y", "%Y%m%d", "%d/%b/%Y", "%d%b%Y", "%b-%d-%Y", "%Y-%b-%d",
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
    "T%H:%M:%S%.f",
    "T%H:%M",
    "-%H:%M:%S%.f",
];
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

pub fn read(column: &Column) -> Result<Vec<Timestamp>, Flaw> {
    if let Ok(times) = column.read(packed).or_else(|_| column.read(standard)) {
        return Ok(times);
    }
    let read = |order| {
        let mut formats = formats(order);
        column.read(|cell| standard(cell).or_else(|| spelt(cell, &mut formats)))
    };
    let fix = "write each time as 2026-01-31 14:30:00";
    match [MONTH_FIRST, DAY_FIRST].map(read) {
        [Ok(one), Ok(other)] => match first_difference(&one, &other) {
            Some(row) => Err(column.flaw(row, "may have its day or its month first", fix)),
            None => Ok(one),
        },
        [Ok(times), Err(_)] | [Err(_), Ok(times)] => Ok(times),
        [Err(one), Err(other)] => {
            Err(column.flaw(one.max(other), "is not a time", &format!("{fix}, or delete the row")))
        }
    }
}

/// Some reading of one cell.
pub fn of(cell: &str) -> Option<Timestamp> {
    let spelt = |order| spelt(cell, &mut formats(order));
    packed(cell)
        .or_else(|| standard(cell))
        .or_else(|| [MONTH_FIRST, DAY_FIRST].into_iter().find_map(spelt))
}

/// Such as `202601311430`. One may also be a count, so they are dates only if a whole column is.
fn packed(cell: &str) -> Option<Timestamp> {
    let is_packed = matches!(cell.len(), 12 | 14)
        && (cell.starts_with("19") || cell.starts_with("20"))
        && cell.bytes().all(|byte| byte.is_ascii_digit());
    is_packed.then(|| standard(&format!("{}T{}", &cell[..8], &cell[8..]))).flatten()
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
    cell.bytes()
        .skip("2026-01-31".len())
        .any(|byte| matches!(byte, b'Z' | b'z' | b'+' | b'-' | b'['))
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
    let cell = cell.replace([',', ';', '\u{a0}', '\u{202f}'], " ");
    let (local, zone) = zones::split(cell.trim());
    let local = tidied(local);
    let parse = |format: &String| {
        let time = BrokenDownTime::parse(format, &local).ok()?.to_datetime().ok()?;
        zone.to_ambiguous_timestamp(time).compatible().ok().filter(|_| time.year() >= 1900)
    };
    let (index, time) =
        formats.iter().enumerate().find_map(|(i, format)| Some((i, parse(format)?)))?;
    formats.swap(0, index);
    Some(time)
}

/// Without a weekday, and with colons in a clock such as `093000`.
fn tidied(time: &str) -> String {
    let is_weekday = |word: &&str| WEEKDAYS.iter().any(|day| word.starts_with(day));
    let is_digits = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let words: Vec<&str> = time.split_whitespace().skip_while(is_weekday).collect();
    match words[..] {
        [date, clock] if matches!(clock.len(), 4 | 6) && is_digits(clock) => {
            let seconds = if clock.len() == 6 { &clock[4..] } else { "00" };
            format!("{date} {}:{}:{seconds}", &clock[..2], &clock[2..4])
        }
        _ => words.join(" "),
    }
}
