//! A file's headings, and the columns that they name.

use csv::StringRecord;

use super::layout::cell;

// Each list begins with the name that is preferred.
pub const TIME: &[&str] = &[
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
    "timeclose",
];
pub const CLOSE: &[&str] = &[
    "close",
    "closeprice",
    "priceclose",
    "closingprice",
    "closelast",
    "last",
    "lastprice",
    "price",
    "adjclose",
    "c",
];
pub const OPEN: &[&str] = &["open", "openprice", "priceopen", "openingprice", "o"];
pub const VOLUME: &[&str] = &["volume", "vol", "v"];
pub const SYMBOL: &[&str] = &["symbol", "ticker", "pair", "instrument", "asset"];

const MOST_LISTED: usize = 20;

pub struct Header {
    pub cells: StringRecord,
    /// As [`plain`] gives them.
    pub names: Vec<String>,
    /// A second row of headings, with which pandas tells the assets of one table apart.
    pub tickers: Option<StringRecord>,
}

/// `Close (USD)` and `<CLOSE>` are both `close`.
fn plain(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or(name).to_ascii_lowercase();
    let name: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    name.trim_end_matches("utc").into()
}

/// The index of a column that the user gave by its number.
pub fn numbered(choice: &str) -> Option<usize> {
    choice.trim().parse::<usize>().ok()?.checked_sub(1)
}

impl Header {
    /// `neighbours` are the rows below and above.
    pub fn new(cells: StringRecord, neighbours: [Option<StringRecord>; 2]) -> Self {
        let has_tickers = |row: &StringRecord| {
            let is_label = match cell(row, 0) {
                "Ticker" | "Symbols" => true,
                "" => cell(&cells, 0).is_empty(),
                _ => false,
            };
            is_label
                && row.len() == cells.len()
                && row.iter().skip(1).all(|ticker| ticker.contains(char::is_alphabetic))
        };
        let tickers = neighbours.into_iter().flatten().find(has_tickers);
        Self { names: cells.iter().map(plain).collect(), cells, tickers }
    }

    fn columns(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.cells.len()).filter(|column| is_wanted(*column)).collect()
    }

    /// The columns of each of these names that the file has.
    pub fn named(&self, names: &[&str]) -> Vec<Vec<usize>> {
        let groups = names.iter().map(|name| self.columns(|column| self.names[column] == *name));
        groups.filter(|columns| !columns.is_empty()).collect()
    }

    /// The columns that the user means: by heading, by the ticker of a close, or by number.
    pub fn chosen(&self, choice: &str) -> Vec<usize> {
        let is_choice = |text: &str| text.to_lowercase() == choice.trim().to_lowercase();
        let by_heading = self.columns(|column| {
            is_choice(cell(&self.cells, column)) || is_choice(&self.label(column))
        });
        let mut by_ticker = self.named(CLOSE).into_iter().next().unwrap_or_default();
        by_ticker.retain(|column| self.ticker(*column).is_some_and(is_choice));
        let by_number = self.columns(|column| numbered(choice) == Some(column));
        [by_heading, by_ticker, by_number].into_iter().find(|it| !it.is_empty()).unwrap_or_default()
    }

    fn ticker(&self, column: usize) -> Option<&str> {
        self.tickers.as_ref().filter(|_| column > 0).map(|row| cell(row, column))
    }

    pub fn label(&self, column: usize) -> String {
        let heading = cell(&self.cells, column);
        self.ticker(column).map_or_else(|| heading.into(), |ticker| format!("{heading} {ticker}"))
    }

    /// The shortest way to choose this column alone.
    pub fn choice_of(&self, column: usize) -> String {
        let names = self.ticker(column).map(String::from).into_iter().chain([self.label(column)]);
        let mut unique = names.filter(|name| self.chosen(name) == [column]);
        unique.next().unwrap_or_else(|| (column + 1).to_string())
    }

    /// The column of one of `names` that is of the same asset as `close`.
    pub fn beside(&self, close: usize, names: &[&str]) -> Option<usize> {
        let closes = self.columns(|column| self.names[column] == self.names[close]);
        let others = self.named(names).into_iter().next()?;
        let rank = closes.iter().position(|column| *column == close)?;
        (closes.len() == 1 || closes.len() == others.len()).then(|| others[rank])
    }

    pub fn list(&self) -> String {
        let labels = (0..self.cells.len()).map(|column| format!("`{:.40}`", self.label(column)));
        let more = (self.cells.len() > MOST_LISTED).then(|| "...".into());
        labels.take(MOST_LISTED).chain(more).collect::<Vec<_>>().join(", ")
    }
}
