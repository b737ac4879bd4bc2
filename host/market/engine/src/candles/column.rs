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

    /// The one meaning that two ways to read the column leave.
    pub fn settle<T: PartialEq>(
        &self,
        readings: [Result<Vec<T>, usize>; 2],
        [wanted, ambiguity, fix]: [&str; 3],
    ) -> Result<Vec<T>, Flaw> {
        let flaw = |row, why: &str| {
            let cell: String = self.cell(row).chars().take(40).collect();
            let cell = if cell.is_empty() { "an empty cell".into() } else { format!("`{cell}`") };
            (row, Fault::input(format!("{cell} {why}")).help(fix))
        };
        match readings {
            [Ok(one), Ok(other)] => match one.iter().zip(&other).position(|(a, b)| a != b) {
                Some(row) => Err(flaw(row, ambiguity)),
                None => Ok(one),
            },
            [Ok(values), Err(_)] | [Err(_), Ok(values)] => Ok(values),
            [Err(one), Err(other)] => Err(flaw(one.max(other), &format!("is not {wanted}"))),
        }
    }
}
