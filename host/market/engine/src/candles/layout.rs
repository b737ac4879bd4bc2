//! Finds a file's delimiter, its first row of data, and the columns that matter.

use crun_core::{Fault, Result};
use csv::{Reader, ReaderBuilder, StringRecord};

use super::header::{CLOSE, Header, OPEN, TIME, VOLUME, numbered};
use super::{PriceFormat, times};

const DELIMITERS: [u8; 4] = *b",;\t|";
const MOST_TITLE_LINES: usize = 50;

pub struct Layout {
    pub delimiter: u8,
    /// Where the header is in the text, or the first row if there is no header.
    pub start: usize,
    pub header: Option<Header>,
    /// How many cells the first row has.
    pub width: usize,
    /// Where the time may be read, best first. Never empty.
    pub times: Vec<TimeColumns>,
    /// Likewise for the prices.
    pub prices: Vec<PriceColumns>,
}

#[derive(Clone, Copy)]
pub struct TimeColumns {
    pub date: usize,
    /// The time of day, if it has a column of its own.
    pub clock: Option<usize>,
}

#[derive(Default)]
pub struct PriceColumns {
    pub close: usize,
    pub open: Option<usize>,
    pub volume: Option<usize>,
    /// Other columns of the same name. Unless they are copies, the user must choose.
    pub namesakes: Vec<usize>,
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

/// One of a file's first lines, split at one delimiter.
struct Candidate {
    delimiter: u8,
    start: usize,
    header: Header,
    is_as_wide_as_next: bool,
}

fn candidates(text: &str) -> impl Iterator<Item = Candidate> {
    let lines = text
        .split_inclusive(['\r', '\n'])
        .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)));
    let lines: Vec<_> =
        lines.filter(|(_, line)| !line.trim().is_empty()).take(MOST_TITLE_LINES + 1).collect();
    let count = lines.len().min(MOST_TITLE_LINES);
    let splits = (0..count).flat_map(|index| DELIMITERS.map(|delimiter| (index, delimiter)));
    splits.filter_map(move |(index, delimiter)| {
        let row = |index: usize| reader(lines.get(index)?.1, delimiter).records().next()?.ok();
        let (cells, below) = (row(index)?, row(index + 1));
        // Tickers may stand above the headings, and `C` or `T` would pass for one.
        let next = below.clone().map(|below| Header::new(below, [None, Some(cells.clone())]));
        if next.is_some_and(|next| next.tickers.is_some() && !next.named(&["close"]).is_empty()) {
            return None;
        }
        let is_as_wide_as_next = below.as_ref().is_some_and(|row| row.len() == cells.len());
        let header = Header::new(cells, [below, index.checked_sub(1).and_then(row)]);
        Some(Candidate { delimiter, start: lines[index].0, header, is_as_wide_as_next })
    })
}

impl Layout {
    pub fn find(text: &str, format: &PriceFormat) -> Result<Self> {
        // Without a header nothing marks the first candle, so no line before it may be passed over.
        let first_line = || candidates(text).take(DELIMITERS.len());
        let headed = candidates(text).find_map(|line| Self::headed(line, format));
        let found =
            headed.or_else(|| first_line().filter_map(|line| Self::bare(&line, format)).last());
        found.ok_or_else(|| no_header(text, format))
    }

    fn headed(line: Candidate, format: &PriceFormat) -> Option<Self> {
        let Candidate { delimiter, start, header, is_as_wide_as_next } = line;
        let usual = header.named(CLOSE);
        let closes =
            format.close.as_ref().map_or_else(|| usual.clone(), |it| vec![header.chosen(it)]);
        let close = *closes.first()?.first()?;
        let times = time_columns(&header, format, close);
        let time = times.first()?.date;
        // A number fits any line, so the line must also look like a header.
        let is_like_header = || {
            is_as_wide_as_next
                && cell(&header.cells, close).contains(char::is_alphabetic)
                && times::of(cell(&header.cells, time)).is_none()
        };
        if format.time.as_deref().and_then(numbered).is_some() && !is_like_header() {
            return None;
        }
        let columns = |mut namesakes: Vec<usize>| {
            let close = namesakes.remove(0);
            // The open does not go with another kind of close, such as an adjusted one.
            let is_usual = usual.first().is_some_and(|columns| columns.contains(&close));
            let open = header.beside(close, OPEN).filter(|_| is_usual);
            PriceColumns { close, open, volume: header.beside(close, VOLUME), namesakes }
        };
        let prices = closes.into_iter().map(columns).collect();
        let width = header.cells.len();
        Some(Self { delimiter, start, header: Some(header), width, times, prices })
    }

    /// A time and a price, or the usual order of time, open, high, low, close and volume.
    fn bare(line: &Candidate, format: &PriceFormat) -> Option<Self> {
        let (row, width) = (&line.header.cells, line.header.cells.len());
        let date = format.time.as_deref().map_or(Some(0), numbered)?;
        times::of(cell(row, date))?;
        let clock = cell(row, date + 1).contains(':').then_some(date + 1);
        let first = clock.unwrap_or(date) + 1;
        let alone = |close| PriceColumns { close, ..PriceColumns::default() };
        let prices = match (&format.close, width - first) {
            (Some(choice), _) => alone(numbered(choice).filter(|close| *close < width)?),
            (None, 1) => alone(first),
            (None, 4..) => {
                PriceColumns { open: Some(first), volume: Some(first + 4), ..alone(first + 3) }
            }
            _ => return None,
        };
        let Candidate { delimiter, start, .. } = *line;
        let times = vec![TimeColumns { date, clock }];
        Some(Self { delimiter, start, header: None, width, times, prices: vec![prices] })
    }

    /// For a message, as in "the column `Close`".
    pub fn describe(&self, column: usize) -> String {
        match self.header.as_ref().map(|header| header.label(column)) {
            Some(label) if !label.is_empty() => format!("the column `{label:.40}`"),
            _ => format!("column {}", column + 1),
        }
    }
}

fn time_columns(header: &Header, format: &PriceFormat, close: usize) -> Vec<TimeColumns> {
    let first = |choice: &str| header.chosen(choice).first().copied();
    let dates: Vec<usize> = match &format.time {
        Some(choice) => {
            if first(choice).is_none()
                && let Some((date, clock)) = choice.split_once('+')
                && let (Some(date), clock @ Some(_)) = (first(date), first(clock))
            {
                return vec![TimeColumns { date, clock }];
            }
            Vec::from_iter(first(choice))
        }
        None => {
            // pandas leaves its index unnamed, and yfinance heads it `Price`.
            let is_index = close > 0
                && matches!(&*header.names[0], "" | "price")
                && times::of(cell(&header.cells, 0)).is_none();
            let named: Vec<_> = header.named(TIME).iter().map(|columns| columns[0]).collect();
            if named.is_empty() && is_index { vec![0] } else { named }
        }
    };
    let clock = header.named(&["time"]).first().map(|columns| columns[0]);
    let readings = |date: usize| {
        let joined = TimeColumns { date, clock };
        let has_clock = clock.is_some() && header.names[date] == "date";
        has_clock.then_some(joined).into_iter().chain([TimeColumns { date, clock: None }])
    };
    dates.into_iter().flat_map(readings).collect()
}

/// Lists the line that looks most like a header.
fn no_header(text: &str, format: &PriceFormat) -> Fault {
    let message = "found no header with a column for the time and one for the closing price";
    let is_word =
        |cell: &&str| cell.contains(char::is_alphabetic) && !cell.contains(char::is_numeric);
    let words = |header: &Header| header.cells.iter().filter(is_word).count();
    let headers = candidates(text).map(|line| line.header).filter(|header| words(header) > 1);
    let Some(header) = headers.min_by_key(|header| std::cmp::Reverse(words(header))) else {
        return Fault::input(message)
            .help("save the file as CSV, with a first line such as `time,open,high,low,close`");
    };
    let times = format.time.iter().flat_map(|choice| choice.split('+'));
    let missing =
        times.chain(format.close.as_deref()).find(|choice| header.chosen(choice).is_empty());
    let message = missing.map_or(message.into(), |choice| format!("found no column `{choice}`"));
    Fault::input(format!("{message}; the headings are {}", header.list())).help(
        "name the columns, or give their numbers: `#{ time: \"...\", close: \"...\" }` in a pack, \
         or `--time` and `--close`",
    )
}
