//! What a user says of a price file.

use crun_core::{Fault, Result, named_enum};

named_enum! {
    pub enum DecimalMark as "decimal mark" {
        Point = ".",
        Comma = ",",
    }
}

impl DecimalMark {
    pub(super) fn character(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// Settles what a CSV file leaves open. A column is given by its heading, or by its number from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PriceFormat {
    /// `Date+Hour` joins two columns.
    pub time: Option<String>,
    /// May also be the ticker under one of several `Close` headings.
    pub close: Option<String>,
    pub decimal: Option<DecimalMark>,
}

impl PriceFormat {
    /// For where there is no CSV file, so that no option is ignored in silence.
    pub fn require_unset(&self) -> Result<()> {
        if *self == Self::default() {
            return Ok(());
        }
        Err(Fault::input(
            "`time`, `close` and `decimal` describe a CSV file, and none is read here",
        ))
    }
}

/// How an option is typed, for the help of an error that a pack and a command both may show.
pub(super) fn spelling(option: &str, value: &str) -> String {
    format!("`{option}: \"{value}\"` in a pack, or `--{option} '{value}'`")
}
