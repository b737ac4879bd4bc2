//! The zone at the end of a time.

use jiff::tz::{Offset, TimeZone};

/// Hours east of UTC. Of the names that several zones share, `CST` is Chicago's and `IST` India's.
const ABBREVIATIONS: [(f32, &[&str]); 14] = [
    (-8.0, &["PST"]),
    (-7.0, &["PDT", "MST"]),
    (-6.0, &["MDT", "CST"]),
    (-5.0, &["CDT", "EST"]),
    (-4.0, &["EDT"]),
    (-3.0, &["BRT"]),
    (1.0, &["BST", "CET", "WEST"]),
    (2.0, &["CEST", "EET", "SAST"]),
    (3.0, &["EEST", "MSK"]),
    (5.5, &["IST"]),
    (8.0, &["HKT", "SGT"]),
    (9.0, &["JST", "KST"]),
    (10.0, &["AEST"]),
    (11.0, &["AEDT"]),
];
const UTC: [&str; 4] = ["UTC", "GMT", "WET", "Z"];
/// These follow daylight saving time.
const REGIONS: [(&str, &str); 4] = [
    ("ET", "America/New_York"),
    ("CT", "America/Chicago"),
    ("MT", "America/Denver"),
    ("PT", "America/Los_Angeles"),
];

/// The rest of the cell, and its zone, which is UTC unless it names another.
pub fn split(cell: &str) -> (&str, TimeZone) {
    let named = split_name(cell);
    // An offset is more exact than a name after it, as in `-0500 EST` or `GMT+0100 (Paris time)`.
    let before_name = match &named {
        Some((rest, _)) => rest,
        None => cell.split(" (").next().unwrap_or(cell),
    };
    match split_offset(before_name) {
        Some((rest, offset)) => (without_utc(rest), TimeZone::fixed(offset)),
        None => named.unwrap_or_else(|| (without_utc(cell), TimeZone::UTC)),
    }
}

fn without_utc(text: &str) -> &str {
    UTC.iter().find_map(|name| text.strip_suffix(name)).unwrap_or(text).trim_end()
}

fn split_name(cell: &str) -> Option<(&str, TimeZone)> {
    let (rest, name) = cell.trim_end_matches([']', ')']).rsplit_once([' ', '[', '('])?;
    let zone = if UTC.contains(&name) {
        TimeZone::UTC
    } else if let Some((hours, _)) = ABBREVIATIONS.iter().find(|(_, names)| names.contains(&name)) {
        TimeZone::fixed(Offset::from_seconds((hours * 3600.0) as i32).ok()?)
    } else if let Some((_, region)) = REGIONS.iter().find(|(short, _)| *short == name) {
        TimeZone::get(region).ok()?
    } else if name.contains('/') && name.starts_with(char::is_alphabetic) {
        TimeZone::get(name).ok()?
    } else {
        return None;
    };
    Some((rest.trim_end(), zone))
}

/// Such as `+8`, `-0500` or `+05:30`. It follows a clock, unlike the end of `31-01-2026`.
fn split_offset(text: &str) -> Option<(&str, Offset)> {
    let (rest, signed) = text.split_at(text.rfind(['+', '-'])?);
    let (rest, digits) = (rest.trim_end(), signed[1..].replace(':', ""));
    let follows_clock = rest.contains(':') || without_utc(rest) != rest;
    if !follows_clock || digits.len() > 4 {
        return None;
    }
    let number = i32::from(digits.parse::<u16>().ok()?);
    let (hours, minutes) =
        if digits.len() > 2 { (number / 100, number % 100) } else { (number, 0) };
    let sign = if signed.starts_with('-') { -1 } else { 1 };
    let offset = Offset::from_seconds(sign * (hours * 3600 + minutes * 60)).ok()?;
    (minutes < 60).then_some((rest, offset))
}
