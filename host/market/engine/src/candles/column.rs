//! One column of a file, kept whole until it is known how to read it.

use crun_core::Fault;

/// What is wrong, and on which row of the data.
pub type Flaw = (usize, Fault);

/// The cells of one column, which is read as a whole: one cell can tell how to read the others.
pub struct Column {
    pub text: String,
    /// Where each cell starts in the text, and then where the last one ends.
    bounds: Vec<u32>,
}

impl Column {
    /// Growing by steps would cost a long file more than parsing it does.
    pub fn with_room(cells: usize, bytes: usize) -> Self {
        let mut bounds = Vec::with_capacity(cells + 1);
        bounds.push(0);
        Self { text: String::with_capacity(bytes), bounds }
    }

    pub fn push(&mut self, cell: &str, rest: Option<&str>) {
        self.text.push_str(cell);
        self.text.extend(rest.into_iter().flat_map(|rest| [" ", rest]));
        self.bounds.push(self.text.len() as u32);
    }

    pub fn cell(&self, row: usize) -> &str {
        &self.text[self.bounds[row] as usize..self.bounds[row + 1] as usize]
    }

    /// Every cell's value, or the first row that has none.
    pub fn read<T>(&self, mut parse: impl FnMut(&str) -> Option<T>) -> Result<Vec<T>, usize> {
        let rows = self.bounds.len() - 1;
        let mut values = Vec::with_capacity(rows);
        for row in 0..rows {
            values.push(parse(self.cell(row)).ok_or(row)?);
        }
        Ok(values)
    }

    pub fn flaw(&self, row: usize, why: &str, fix: &str) -> Flaw {
        let cell = self.cell(row);
        let cell = if cell.is_empty() { "an empty cell".into() } else { format!("`{cell:.40}`") };
        (row, Fault::input(format!("{cell} {why}")).help(fix))
    }
}

/// The first row that two readings of a column differ on.
pub fn first_difference<T: PartialEq>(one: &[T], other: &[T]) -> Option<usize> {
    one.iter().zip(other).position(|(a, b)| a != b)
}
