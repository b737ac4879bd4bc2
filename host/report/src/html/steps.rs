//! The list of one scenario's steps.

use std::io::{self, BufRead, Write};

use crun_core::excerpt::Excerpt;
use crun_core::transcript::{Block, Record, Transcript};
use crun_core::{Fault, Result};
use maud::{Markup, html};

use super::step::Step;
use crate::text::count;

/// Past this many different ones, an invariant that held is listed as any other step.
const MOST_FOLDED: usize = 32;

#[derive(Default)]
pub(super) struct Steps {
    /// With their numbers, from 1.
    lines: Excerpt<(usize, Vec<u8>)>,
    /// An invariant holds between every two operations, so it is counted and not listed.
    held: Vec<(Vec<u8>, usize)>,
    unfinished: Vec<u8>,
    number: usize,
}

/// The lines of a block between its opening and its closing one.
pub(super) fn inner_lines(
    transcript: &Transcript,
    block: &Block,
) -> Result<impl Iterator<Item = Result<String>>> {
    let mut lines = transcript.lines(block)?.skip(1).peekable();
    Ok(std::iter::from_fn(move || {
        let line = lines.next()?.map(|(_, text)| text);
        (line.is_err() || lines.peek().is_some()).then_some(line)
    }))
}

impl Steps {
    pub fn of_record(record: &mut Record) -> Result<Self> {
        let mut steps = Self::default();
        record.copy_to(&mut steps).map_err(|error| {
            Fault::harness(format!("cannot read the steps back from a temporary file: {error}"))
        })?;
        Ok(steps)
    }

    pub fn of_block((transcript, block): (&Transcript, &Block)) -> Result<Self> {
        let mut steps = Self::default();
        for line in inner_lines(transcript, block)? {
            steps.unfinished = line?.into_bytes();
            steps.finish_line();
        }
        Ok(steps)
    }

    fn finish_line(&mut self) {
        self.number += 1;
        let line = std::mem::take(&mut self.unfinished);
        let has_held = line.starts_with(br#"{"invariant":"#) && line.ends_with(br#""ok":true}"#);
        let is_foldable = has_held && self.held.len() < MOST_FOLDED;
        // A line that is not kept lends its room to the next.
        self.unfinished = match self.held.iter_mut().find(|(known, _)| has_held && *known == line) {
            Some((_, times)) => {
                *times += 1;
                line
            }
            None if is_foldable => return self.held.push((line, 1)),
            None => self.lines.push((self.number, line)).unwrap_or_default().1,
        };
        self.unfinished.clear();
    }

    pub fn show(&self) -> Markup {
        html! { @if self.number > 0 { ol.steps {
            @for line in self.lines.with_gap() {
                @if let Some((number, line)) = line {
                    @let step = Step::parse(line);
                    li value=(number) class=[step.class] { (step.show(None)) }
                } @else {
                    li.gap { (count(self.lines.left_out, "step")) " left out; a transcript has all" }
                }
            }
            @for (line, times) in &self.held {
                li.held data-times=(times) { (Step::parse(line).show(None)) }
            }
        } } }
    }
}

impl Write for Steps {
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<usize> {
        let given = bytes.len();
        while bytes.read_until(b'\n', &mut self.unfinished)? > 0 {
            if self.unfinished.pop_if(|last| *last == b'\n').is_some() {
                self.finish_line();
            }
        }
        Ok(given)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
