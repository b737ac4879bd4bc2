//! The rows of a file, and the ticks that they make.

use std::collections::HashSet;

use crun_core::{Fault, Result};
use csv::StringRecord;
use jiff::Timestamp;

use super::column::{Column, Flaw};
use super::format::spelling;
use super::header::SYMBOL;
use super::layout::{self, Layout, PriceColumns, TimeColumns, cell};
use super::{DecimalMark, line_at, numbers, times};
use crate::scenario::{LARGEST, MOST_TICKS};
use crate::{Tick, Time};

const SPREAD_BPS: f64 = 1.0;
const USUAL_CELL_BYTES: usize = 24;
const MISSING: [&str; 6] = ["n/a", "na", "nan", "null", "none", "error"];

/// The cells of one choice of columns.
pub struct Table<'a> {
    text: &'a str,
    layout: &'a Layout,
    time: TimeColumns,
    price: &'a PriceColumns,
    /// Where each row starts in the text.
    offsets: Vec<u32>,
    times: Column,
    opens: Column,
    closes: Column,
    volumes: Column,
}

/// An asset may change its symbol, as a rolled future does. Symbols that take turns are two assets.
#[derive(Default)]
struct Symbols {
    current: String,
    seen: HashSet<String>,
}

impl Symbols {
    #[inline]
    fn see(&mut self, symbol: &str) -> Result<()> {
        if symbol.is_empty() || symbol == self.current {
            return Ok(());
        }
        if !self.seen.insert(symbol.into()) {
            let message =
                format!("the file mixes the prices of `{symbol:.40}` and `{:.40}`", self.current);
            return Err(Fault::input(message).help("keep each asset in a file of its own"));
        }
        self.current = symbol.into();
        Ok(())
    }
}

impl<'a> Table<'a> {
    pub fn new(
        text: &'a str,
        layout: &'a Layout,
        time: TimeColumns,
        price: &'a PriceColumns,
    ) -> Self {
        let rows = text.lines().take(MOST_TICKS).count();
        let [times, opens, closes, volumes] =
            [(); 4].map(|()| Column::with_room(rows, (rows * USUAL_CELL_BYTES).min(text.len())));
        let offsets = Vec::with_capacity(rows);
        Self { text, layout, time, price, offsets, times, opens, closes, volumes }
    }

    /// The line of a row, or 0 if there is no such row.
    pub fn line(&self, row: usize) -> usize {
        self.offsets.get(row).map_or(0, |offset| line_at(self.text, *offset as usize))
    }

    pub fn fill(&mut self) -> Result<(), Flaw> {
        let mut reader = layout::reader(&self.text[self.layout.start..], self.layout.delimiter);
        let (mut row, mut widths) = (StringRecord::new(), [0; 2]);
        let symbol_column =
            self.layout.header.as_ref().and_then(|it| Some(it.named(SYMBOL).first()?[0]));
        let mut symbols = Symbols::default();
        while reader
            .read_record(&mut row)
            .map_err(|error| (usize::MAX, Fault::input(error.to_string())))?
        {
            if self.skips(&row) {
                continue;
            }
            let offset = row.position().map_or(0, |position| position.byte() as usize);
            self.offsets.push((self.layout.start + offset) as u32);
            let cell = |column| cell(&row, column);
            let checked =
                self.check(&row).and_then(|()| symbols.see(symbol_column.map_or("", cell)));
            checked.map_err(|fault| (self.offsets.len() - 1, fault))?;
            self.times.push(cell(self.time.date), self.time.clock.map(cell));
            self.opens.push(self.price.open.map_or("", cell), None);
            self.closes.push(cell(self.price.close), None);
            self.volumes.push(self.price.volume.map_or("", cell), None);
            widths = [widths[1], row.len()];
        }
        let Some(last) = self.offsets.len().checked_sub(1) else {
            return Err((0, Fault::input("the file has a header and no candles")));
        };
        // A download that broke off inside a price leaves a smaller price.
        if widths[1] < widths[0]
            && widths[1] == self.price.close + 1
            && !self.text.ends_with(['\r', '\n'])
        {
            let fault = Fault::input("the file ends in the middle of this row");
            return Err((last, fault.help("fetch it again, or delete the row")));
        }
        Ok(())
    }

    /// Empty rows, comments, code fences, and the header, which comes again where files were
    /// joined. Before the first candle, also a row without a digit, such as one of units.
    #[inline]
    fn skips(&self, row: &StringRecord) -> bool {
        let (time, close) = (cell(row, self.time.date), cell(row, self.price.close));
        if time.starts_with(|c: char| c.is_ascii_digit()) {
            return cell(row, 0).starts_with('#');
        }
        let is_header = self.layout.header.as_ref().is_some_and(|header| {
            cell(&header.cells, self.time.date) == time
                && cell(&header.cells, self.price.close) == close
                || header.tickers.as_ref() == Some(row)
        });
        let is_missing = MISSING.iter().any(|word| close.eq_ignore_ascii_case(word));
        let is_units = !row.as_slice().contains(char::is_numeric) && !is_missing;
        self.offsets.is_empty() && is_units
            || row.iter().all(|cell| cell.trim().is_empty())
            || ["#", "```"].iter().any(|mark| cell(row, 0).starts_with(mark))
            || is_header
            || matches!(time, "Ticker" | "Date" | "Datetime")
    }

    /// Refuses a row whose cells may not be those that the user means.
    #[inline]
    fn check(&self, row: &StringRecord) -> Result<()> {
        if self.offsets.len() > MOST_TICKS {
            return Err(Fault::input(format!("the limit is {MOST_TICKS} candles")));
        }
        let (PriceColumns { close, open, namesakes, .. }, width) = (self.price, self.layout.width);
        let is_too_wide =
            row.len() > width && row.iter().skip(width).any(|cell| !cell.trim().is_empty());
        match (&self.layout.header, open) {
            (Some(_), _) if is_too_wide => {
                Err(Fault::input("this row has more cells than the header")
                    .help("put a number that has a comma in quotes"))
            }
            (Some(header), _) => {
                let differs = |other: &&usize| cell(row, **other) != cell(row, *close);
                let Some(&other) = namesakes.iter().find(differs) else { return Ok(()) };
                let name =
                    |column| format!("`{:.40}` (column {})", header.label(column), column + 1);
                let message =
                    format!("{} and {} are both closing prices", name(*close), name(other));
                let choice = spelling("close", &header.choice_of(other));
                Err(Fault::input(message).help(format!("choose one, as with {choice}")))
            }
            (None, Some(open)) => {
                let price =
                    |offset| cell(row, open + offset).replace(',', ".").parse().unwrap_or(f64::NAN);
                let (range, has_open) = (price(2)..=price(1), price(0) > 0.0);
                if range.contains(&price(3)) && (!has_open || range.contains(&price(0))) {
                    return Ok(());
                }
                Err(Fault::input(
                    "the file has no header, and this row is not open, high, low, close",
                )
                .help("add a first line that names the columns"))
            }
            (None, None) if is_too_wide => {
                Err(Fault::input("this row has more cells than the first"))
            }
            (None, None) => Ok(()),
        }
    }

    fn in_column(&self, column: usize, (row, mut fault): Flaw) -> Flaw {
        fault.message += &format!(", in {}", self.layout.describe(column));
        (row, fault)
    }

    /// In the file's order, which is oldest first or newest first.
    pub fn read_times(&self) -> Result<Vec<Timestamp>, Flaw> {
        let times =
            times::read(&self.times).map_err(|flaw| self.in_column(self.time.date, flaw))?;
        let newest_first = times.first() > times.last();
        let is_out_of_order =
            |pair: &[_]| pair[0] == pair[1] || (pair[0] > pair[1]) != newest_first;
        let Some(before) = times.windows(2).position(is_out_of_order) else { return Ok(times) };
        // A later repeat of the first time can make the rows before it look out of order.
        let is_repeat = |row: &usize| times[..*row].contains(&times[*row]);
        let row = [before + 1, times.len() - 1].into_iter().find(is_repeat).unwrap_or(before + 1);
        let (time, cell) = (times[row], self.times.cell(row));
        let fault = match times[..row].iter().position(|earlier| *earlier == time) {
            Some(earlier) => {
                let [first, second] = [earlier, row].map(|row| self.line(row));
                Fault::input(format!("`{cell}` repeats the time of line {first}")).help(format!(
                    "lines {first} and {second} are both at {time}; delete the repeat, \
                     or keep each asset in a file of its own"
                ))
            }
            None => Fault::input(format!("`{cell}` is out of order"))
                .help("keep one asset in the file, and sort it by time"),
        };
        Err((row, fault))
    }

    /// Whether these closes equal those of `other` wherever that has one.
    pub fn closes_agree_with(&self, other: &Self) -> bool {
        let agrees = |row| {
            let theirs = other.closes.cell(row);
            theirs == self.closes.cell(row) || !theirs.contains(|c| matches!(c, '1'..='9'))
        };
        self.offsets == other.offsets && (0..self.offsets.len()).all(agrees)
    }

    /// Oldest first.
    pub fn ticks(
        &self,
        times: &[Timestamp],
        given: Option<DecimalMark>,
    ) -> Result<Vec<Tick>, Flaw> {
        let (closes, mark) = numbers::prices(&self.closes, given, || self.likely_mark())
            .map_err(|flaw| self.in_column(self.price.close, flaw))?;
        let tick = |(row, (time, close)): (usize, (&Timestamp, f64))| {
            // No agent sees the open or the volume, so neither is a reason to refuse a file.
            let open = numbers::parse_either(self.opens.cell(row), mark);
            let open =
                open.filter(|open| (1.0 / LARGEST..=LARGEST).contains(open)).unwrap_or(close);
            let volume = numbers::parse_either(self.volumes.cell(row), mark).unwrap_or(0.0);
            Tick::quoted(Time(*time), (open + close) / 2.0, close, SPREAD_BPS, volume)
        };
        let mut ticks: Vec<Tick> = times.iter().zip(closes).enumerate().map(tick).collect();
        if times.first() > times.last() {
            ticks.reverse();
        }
        Ok(ticks)
    }

    /// The decimal mark that the rest of the file shows, for closes that do not.
    fn likely_mark(&self) -> Option<DecimalMark> {
        const SAMPLE_ROWS: usize = 1000;
        let rows = 0..self.offsets.len();
        if let Some(mark) = rows.clone().find_map(|row| numbers::shown_mark(self.opens.cell(row))) {
            return Some(mark);
        }
        let Layout { delimiter, header, .. } = self.layout;
        let sample = layout::reader(&self.text[self.offsets[0] as usize..], *delimiter);
        let mut shown = Vec::new();
        for row in sample.into_records().take(SAMPLE_ROWS).flatten() {
            let others =
                (0..row.len()).filter(|at| *at != self.time.date && Some(*at) != self.time.clock);
            shown.extend(others.filter_map(|column| numbers::shown_mark(cell(&row, column))));
        }
        shown.dedup();
        if let [mark] = shown[..] {
            return Some(mark);
        }
        // Those who write a decimal comma do not part their cells with commas, and MetaTrader,
        // whose headings are such as `<DATE>`, writes a point in every country.
        let is_metatrader = header.as_ref().is_some_and(|it| cell(&it.cells, 0).starts_with('<'));
        let is_ungrouped =
            |cell: &str| cell.len() > 3 && cell.bytes().all(|it| it.is_ascii_digit());
        let groups_no_thousands = || rows.clone().any(|row| is_ungrouped(self.volumes.cell(row)));
        let is_point =
            *delimiter == b',' || is_metatrader || *delimiter != b';' && groups_no_thousands();
        (is_point && !self.closes.text.contains(',')).then_some(DecimalMark::Point)
    }
}
