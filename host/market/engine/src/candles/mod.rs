//! Reads a user's candles from a CSV file, as exchanges and spreadsheets save one.

mod column;
mod format;
mod header;
mod layout;
mod numbers;
mod table;
mod times;
mod zones;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crun_core::files::{decoded, unreadable};
use crun_core::limits::MIB;
use crun_core::{Fault, Place, Result};

use crate::scenario::{CASH, FILE_BYTES, ID_BYTES, historical, middling};
use crate::{Holdings, Manifest, Scenario, Slippage, Tick};
use column::{Column, Flaw};
pub use format::{DecimalMark, PriceFormat};
use layout::Layout;
use table::Table;

/// A file says nothing of depth, and a unit may be worth a cent or a fortune.
const SLIPPAGE: Slippage = Slippage { base_bps: 1.0, impact_coeff: 0.0 };

/// Splitting a line into cells can take many times its size.
const LINE_BYTES: usize = 64 * 1024;

pub fn read(path: &Path, format: &PriceFormat) -> Result<Scenario> {
    crun_core::reads::note(path);
    let whole = |fault: Fault| fault.in_file(path);
    let too_large = || {
        whole(Fault::input(format!(
            "the file is larger than the limit of {} MiB",
            FILE_BYTES / MIB
        )))
    };
    let size = path.metadata().map_or(0, |file| file.len());
    if size > FILE_BYTES as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    File::open(path)
        .and_then(|file| decoded(file).take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    // A pipe has no size.
    if bytes.len() > FILE_BYTES {
        return Err(too_large());
    }
    // Times and prices are ASCII, so a title or a currency sign may be in any encoding.
    let text = String::from_utf8_lossy_owned(bytes);
    let is_long = |line: &&str| line.len() > LINE_BYTES;
    if let Some(long) = text.lines().filter(is_long).flat_map(|line| line.split('\r')).find(is_long)
    {
        let message = format!("a line is longer than the limit of {} KiB", LINE_BYTES / 1024);
        let line = line_at(&text, long.as_ptr().addr() - text.as_ptr().addr());
        let place = Place::new(path.display(), line, 0);
        return Err(Fault::input(message).help("save the file as CSV").at(place));
    }
    let layout = Layout::find(&text, format).map_err(whole)?;
    let ticks = ticks(path, &text, &layout, format.decimal)?;
    Scenario::new(manifest(path), Holdings { cash: CASH, position: 0.0 }, ticks, Vec::new())
        .map_err(whole)
}

/// The CSV reader places a row before the empty lines that lead up to it.
fn line_at(text: &str, offset: usize) -> usize {
    let start = text.len() - text[offset..].trim_start_matches(['\r', '\n']).len();
    text[..start].replace("\r\n", "\n").matches(['\r', '\n']).count() + 1
}

/// A column with a flaw gives way to a sound twin. If it has none, that flaw is the error.
fn ticks(path: &Path, text: &str, layout: &Layout, mark: Option<DecimalMark>) -> Result<Vec<Tick>> {
    let placed = |table: &Table, (row, fault): Flaw| {
        fault.at(Place::new(path.display(), table.line(row), 0))
    };
    let filled = |time, prices| {
        let mut table = Table::new(text, layout, time, prices);
        table.fill().map_err(|flaw| placed(&table, flaw))?;
        Ok::<_, Fault>(table)
    };
    let timed = |time| {
        let table = filled(time, &layout.prices[0])?;
        let times = table.read_times().map_err(|flaw| placed(&table, flaw))?;
        Ok::<_, Fault>((time, table, times))
    };
    let (time, table, times) = timed(layout.times[0]).or_else(|fault| {
        layout.times[1..].iter().find_map(|twin| timed(*twin).ok()).ok_or(fault)
    })?;
    table.ticks(&times, mark).or_else(|flaw| {
        let others = layout.prices[1..].iter().filter_map(|prices| filled(time, prices).ok());
        let mut twins = others.filter(|other| other.closes_agree_with(&table));
        twins.find_map(|twin| twin.ticks(&times, mark).ok()).ok_or_else(|| placed(&table, flaw))
    })
}

/// The id keeps its ending, so that it is never a built-in scenario's.
fn manifest(path: &Path) -> Manifest {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let plain = stem.chars().map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' });
    Manifest {
        id: plain.take(ID_BYTES - ".csv".len()).chain(".csv".chars()).collect(),
        title: stem.as_ref().into(),
        asset: stem.into(),
        kind: historical(),
        difficulty: middling(),
        description: "Candles from a file.".into(),
        slippage: SLIPPAGE,
    }
}
