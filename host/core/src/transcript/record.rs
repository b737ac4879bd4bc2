//! The lines of one finished scenario, with its secrets masked.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, Write};

use lz4_flex::frame::{FrameDecoder, FrameEncoder};

use crate::amounts::may_hold_amount;
use crate::secrets::{Field, Secrets};

/// A JSON value among a scenario's lines that may hold a secret.
#[derive(Clone, Copy)]
pub(super) struct Data {
    pub start: usize,
    pub length: u32,
    pub field: Field,
}

/// What a scenario adds to a transcript.
#[derive(Default)]
pub struct Record {
    spill: Option<Box<FrameEncoder<File>>>,
    /// Takes the place of `spill` at the first reading.
    closed_spill: Option<File>,
    tail: Vec<u8>,
    /// The data that held a secret, and what stands in its place.
    masked: Vec<(Data, Box<str>)>,
    /// The lines could not be masked, so they must never be copied.
    error: Option<io::Error>,
}

impl Record {
    pub(super) fn new(
        spill: Option<Box<FrameEncoder<File>>>,
        tail: Vec<u8>,
        data: &[Data],
        secrets: &Secrets,
    ) -> Self {
        let mut record = Self { spill, tail, ..Self::default() };
        if !data.is_empty() && (secrets.has_amounts() || secrets.has_echoes()) {
            record.error = record.mask(data, secrets).err();
        }
        record
    }

    fn mask(&mut self, all: &[Data], secrets: &Secrets) -> io::Result<()> {
        let (mut lines, mut read) =
            (lines(&mut self.spill, &mut self.closed_spill, &self.tail)?, 0);
        let mut text = String::new();
        for data in all {
            copy(&mut lines, data.start - read, &mut io::sink())?;
            text.clear();
            read = data.start + (&mut lines).take(data.length.into()).read_to_string(&mut text)?;
            if secrets.has_echoes() || may_hold_amount(&text) {
                let mut value = serde_json::from_str(&text)?;
                secrets.mask_data(&mut value, data.field);
                let masked = value.to_string();
                self.masked.extend((masked != text).then(|| (*data, masked.as_str().into())));
            }
        }
        Ok(())
    }

    pub fn copy_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        if let Some(error) = &self.error {
            return Err(io::Error::new(error.kind(), error.to_string()));
        }
        if self.spill.is_none() && self.closed_spill.is_none() && self.masked.is_empty() {
            return out.write_all(&self.tail);
        }
        let (mut lines, mut read) =
            (lines(&mut self.spill, &mut self.closed_spill, &self.tail)?, 0);
        for (data, masked) in &self.masked {
            copy(&mut lines, data.start - read, out)?;
            copy(&mut lines, data.length as usize, &mut io::sink())?;
            out.write_all(masked.as_bytes())?;
            read = data.start + data.length as usize;
        }
        copy(&mut lines, usize::MAX, out)
    }
}

/// From the first line on, as they were recorded.
fn lines<'a>(
    spill: &mut Option<Box<FrameEncoder<File>>>,
    closed_spill: &'a mut Option<File>,
    tail: &'a [u8],
) -> io::Result<Box<dyn BufRead + 'a>> {
    if let Some(spill) = spill.take() {
        *closed_spill = Some(spill.finish()?);
    }
    let Some(file) = closed_spill else { return Ok(Box::new(tail)) };
    file.rewind()?;
    Ok(Box::new(FrameDecoder::new(file).chain(tail)))
}

/// `io::copy` would pass the bytes through a small buffer of its own.
fn copy(from: &mut impl BufRead, most: usize, to: &mut impl Write) -> io::Result<()> {
    let mut from = from.take(most as u64);
    while let bytes @ [_, ..] = from.fill_buf()? {
        let len = bytes.len();
        to.write_all(bytes)?;
        from.consume(len);
    }
    Ok(())
}
