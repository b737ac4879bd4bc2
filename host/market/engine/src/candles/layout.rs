//! Finds a file's delimiter, its first row of data, and the columns that matter.

use crun_core::{Fault, Result};
use csv::{Reader, ReaderBuilder, StringRecord};

use super::times;

const DELIMITERS: [u8; 4] = *b",;\t|";
const MOST_TITLE_LINES: usize = 50;

// Each list begins with the name that is preferred.
const TIME: &[&str] = &[
    "opentime",
    "timeopen",
    "timestamp",
    "datetime",
    "unix",
    "unixtimestamp",
    "date",
    "time",
    "ts",
    "starttime",
    "gmttime",
    "localtime",
    "snappedat",
    "day",
    "t",
    "closetime",
];
const CLOSE: &[&str] = &[
    "close",
    "closeprice",
    "closingprice",
    "closelast",
    "last",
    "lastprice",
    "price",
    "adjclose",
    "c",
];
const OPEN: &[&str] = &["open", "openprice", "openingprice", "o"];
const MISSING: [&str; 6] = ["n/a", "na", "nan", "null", "none", "error"];
const VOLUME: &[&str] = &["volume", "vol", "v"];

pub struct Layout {
    pub delimiter: u8,
    /// Where the header is in the text, or the first row if there is no header.
    pub start: usize,
    header: Option<StringRecord>,
    pub time: usize,
    /// The time of day, if it has a column beside the date's.
    pub clock: Option<usize>,
    pub open: Option<usize>,
    pub close: usize,
    pub volume: Option<usize>,
}

pub fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

#[inline]
pub fn cell(row: &StringRecord, column: usize) -> &str {
    let cell = row.get(column).unwrap_or_default();
    match cell.as_bytes() {
        [b'0'..=b'9', .., b'0'..=b'9' | b'Z'] => cell,
        _ => cell.trim_matches(|c: char| c == '"' || c.is_whitespace()),
    }
}

/// `Close (USD)` and `<CLOSE>` are both `close`.
fn plain(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or(name).to_ascii_lowercase();
    let name: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    name.trim_end_matches("utc").into()
}

impl Layout {
    pub fn find(text: &str) -> Result<Self> {
        let rows = || {
            let lines = text
                .split_inclusive(['\r', '\n'])
                .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)));
            let lines = lines.filter(|(_, line)| !line.trim().is_empty()).take(MOST_TITLE_LINES);
            lines.flat_map(|(at, line)| {
                let row = move |mark| Some((mark, at, reader(line, mark).records().next()?.ok()?));
                DELIMITERS.into_iter().filter_map(row)
            })
        };
        let found = rows().find_map(|(mark, at, row)| Self::headed(mark, at, &row));
        // Without a header nothing marks the first candle, so no line before it may be passed over.
        let first = rows().take(DELIMITERS.len());
        let found =
            found.or_else(|| first.filter_map(|(mark, at, row)| Self::bare(mark, at, &row)).last());
        found.ok_or_else(|| {
            Fault::input("found no header with a column for the time and one for the closing price")
                .help("save the file as CSV, with a first line such as `time,open,high,low,close`")
        })
    }

    fn headed(delimiter: u8, start: usize, row: &StringRecord) -> Option<Self> {
        let names: Vec<String> = row.iter().map(plain).collect();
        let find =
            |wanted: &[&str]| wanted.iter().find_map(|name| names.iter().position(|n| n == name));
        let close = find(CLOSE)?;
        // pandas leaves its index unnamed, and yfinance heads it `Price`.
        let index = (close > 0 && matches!(&*names[0], "" | "price")).then_some(0);
        let time = find(TIME).or(index.filter(|_| times::of(cell(row, 0)).is_none()))?;
        Some(Self {
            delimiter,
            start,
            header: Some(row.clone()),
            time,
            clock: find(&["time"]).filter(|_| names[time] == "date"),
            open: find(OPEN),
            close,
            volume: find(VOLUME),
        })
    }

    /// A time and a price, or the usual order of time, open, high, low, close and volume.
    fn bare(delimiter: u8, start: usize, row: &StringRecord) -> Option<Self> {
        times::of(cell(row, 0))?;
        let clock = cell(row, 1).contains(':').then_some(1);
        let first = 1 + usize::from(clock.is_some());
        let (open, close, volume) = match row.len() - first {
            1 => (None, first, None),
            4.. => (Some(first), first + 3, Some(first + 4)),
            _ => return None,
        };
        Some(Self { delimiter, start, header: None, time: 0, clock, open, close, volume })
    }

    /// Empty rows, comments, code fences, and the header, which comes again where files were
    /// joined. Before the first candle, also a row without a digit, such as one of units.
    #[inline]
    pub fn skips(&self, row: &StringRecord, is_before_candles: bool) -> bool {
        let time = cell(row, self.time);
        if time.starts_with(|c: char| c.is_ascii_digit()) {
            return cell(row, 0).starts_with('#');
        }
        let is_header = |header| {
            cell(header, self.time) == time && cell(header, self.close) == cell(row, self.close)
        };
        let is_missing =
            |column| MISSING.iter().any(|word| cell(row, column).eq_ignore_ascii_case(word));
        let is_units = !row.as_slice().contains(char::is_numeric) && !is_missing(self.close);
        is_before_candles && is_units
            || row.iter().all(|cell| cell.trim().is_empty())
            || ["#", "```"].iter().any(|mark| cell(row, 0).starts_with(mark))
            || self.header.as_ref().is_some_and(is_header)
            || matches!(time, "Ticker" | "Date" | "Datetime")
    }

    /// Refuses a row whose cells may not be in the columns that they are taken from.
    #[inline]
    pub fn check(&self, row: &StringRecord) -> Result<()> {
        match (&self.header, self.open) {
            (Some(header), _)
                if row.len() > header.len()
                    && row.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) =>
            {
                Err(Fault::input("this row has more cells than the header")
                    .help("put a number that has a comma in quotes"))
            }
            (None, Some(open)) => {
                let price =
                    |offset| cell(row, open + offset).replace(',', ".").parse().unwrap_or(f64::NAN);
                let range = price(2)..=price(1);
                (range.contains(&price(0)) && range.contains(&price(3))).then_some(()).ok_or_else(
                    || {
                        Fault::input(
                            "the file has no header, and this row is not open, high, low, close",
                        )
                        .help("add a first line that names the columns")
                    },
                )
            }
            (None, None) if row.len() > self.close + 1 => {
                Err(Fault::input("this row has more cells than the first"))
            }
            _ => Ok(()),
        }
    }
}
