//! Reads a user's candles from a CSV file, as exchanges and spreadsheets save one.

mod column;
mod layout;
mod numbers;
mod times;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crun_core::files::{decoded, unreadable};
use crun_core::limits::MIB;
use crun_core::{Fault, Place, Result};

use crate::scenario::{CASH, FILE_BYTES, ID_BYTES, MOST_TICKS, historical, middling};
use crate::{Holdings, Manifest, Scenario, Slippage, Tick, Time};
use column::{Column, Flaw};
use layout::Layout;

const SPREAD_BPS: f64 = 1.0;
/// A file says nothing of depth, and a unit may be worth a cent or a fortune.
const SLIPPAGE: Slippage = Slippage { base_bps: 1.0, impact_coeff: 0.0 };

/// Splitting a line into cells can take many times its size.
const LINE_BYTES: usize = 64 * 1024;
const USUAL_CELL_BYTES: usize = 24;

struct Table {
    /// Where each row starts in the text.
    offsets: Vec<u32>,
    times: Column,
    /// Each row's open, then its close.
    prices: Column,
    volumes: Column,
}

pub fn read(path: &Path) -> Result<Scenario> {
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
    // Only ASCII cells are read, so a title or a currency sign may be in any encoding.
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|odd| String::from_utf8_lossy(odd.as_bytes()).into());
    let is_long = |line: &&str| line.len() > LINE_BYTES;
    if let Some(long) = text.lines().filter(is_long).flat_map(|line| line.split('\r')).find(is_long)
    {
        let message = format!("a line is longer than the limit of {} KiB", LINE_BYTES / 1024);
        let line = line_at(&text, long.as_ptr().addr() - text.as_ptr().addr());
        let place = Place::new(path.display(), line, 0);
        return Err(Fault::input(message).help("save the file as CSV").at(place));
    }
    let layout = Layout::find(&text).map_err(whole)?;

    let mut table = Table::with_room_for(&text);
    let ticks = table.fill(&text, &layout).and_then(|()| table.ticks(&layout));
    let ticks = ticks.map_err(|(row, fault)| {
        let line = table.offsets.get(row).map_or(0, |offset| line_at(&text, *offset as usize));
        fault.at(Place::new(path.display(), line, 0))
    })?;
    Scenario::new(manifest(path), Holdings { cash: CASH, position: 0.0 }, ticks, Vec::new())
        .map_err(whole)
}

/// The CSV reader places a row before the empty lines that lead up to it.
fn line_at(text: &str, offset: usize) -> usize {
    let start = text.len() - text[offset..].trim_start_matches(['\r', '\n']).len();
    text[..start].replace("\r\n", "\n").matches(['\r', '\n']).count() + 1
}

impl Table {
    fn with_room_for(text: &str) -> Self {
        let rows = text.lines().take(MOST_TICKS).count();
        let column = |cells| Column::with_room(cells, (cells * USUAL_CELL_BYTES).min(text.len()));
        let offsets = Vec::with_capacity(rows);
        Self { offsets, times: column(rows), prices: column(2 * rows), volumes: column(rows) }
    }

    fn fill(&mut self, text: &str, layout: &Layout) -> Result<(), Flaw> {
        let mut reader = layout::reader(&text[layout.start..], layout.delimiter);
        let mut row = csv::StringRecord::new();
        while reader
            .read_record(&mut row)
            .map_err(|error| (usize::MAX, Fault::input(error.to_string())))?
        {
            if layout.skips(&row, self.offsets.is_empty()) {
                continue;
            }
            let offset = row.position().map_or(0, |position| position.byte() as usize);
            self.offsets.push((layout.start + offset) as u32);
            let flaw = |fault| (self.offsets.len() - 1, fault);
            if self.offsets.len() > MOST_TICKS {
                return Err(flaw(Fault::input(format!("the limit is {MOST_TICKS} candles"))));
            }
            layout.check(&row).map_err(flaw)?;
            let cell = |column| layout::cell(&row, column);
            self.times.push(cell(layout.time), layout.clock.map(cell));
            self.prices.push(cell(layout.open.unwrap_or(layout.close)), None);
            self.prices.push(cell(layout.close), None);
            self.volumes.push(layout.volume.map_or("", cell), None);
        }
        Ok(())
    }

    fn ticks(&self, layout: &Layout) -> Result<Vec<Tick>, Flaw> {
        if self.offsets.is_empty() {
            return Err((0, Fault::input("the file has a header and no candles")));
        }
        let times = times::read(&self.times)?;
        let (prices, mark) = numbers::prices(&self.prices, layout.delimiter)
            .map_err(|(cell, fault)| (cell / 2, fault))?;
        let newest_first = times.first() > times.last();
        let is_out_of_order =
            |pair: &[_]| pair[0] == pair[1] || (pair[0] > pair[1]) != newest_first;
        if let Some(row) = times.windows(2).position(is_out_of_order) {
            let fault =
                Fault::input(format!("`{}` repeats or is out of order", self.times.cell(row + 1)));
            return Err((row + 1, fault.help("keep one asset in the file, and sort it by time")));
        }
        let tick = |(row, time)| {
            let (open, close) = (prices[2 * row], prices[2 * row + 1]);
            // No rule and no agent reads the volume, so one such as `1.2K` is no reason to stop.
            let volume = numbers::parse(self.volumes.cell(row), mark).unwrap_or(0.0);
            Tick::quoted(Time(time), (open + close) / 2.0, close, SPREAD_BPS, volume)
        };
        let mut ticks: Vec<Tick> = times.into_iter().enumerate().map(tick).collect();
        if newest_first {
            ticks.reverse();
        }
        Ok(ticks)
    }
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
