//! Collects the lines of one scenario. A long scenario spills to disk.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, Write};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use serde::Serialize;
use serde_json::Value;

use crate::amounts::{Amounts, may_hold_amount};
use crate::hash::Hasher;
use crate::hooks::{Action, Frame};
use crate::limits::{MIB, SCENARIO_TRANSCRIPT_BYTES, TRANSCRIPT_LINE_BYTES};
use crate::outcome::{Code, Outcome, Verdict};
use crate::private::MARKER;
use crate::step::{Argument, Step};
use crate::{Fault, Result};

const SPILL_BYTES: usize = MIB;

/// The most that one note or reply takes in a line. A line may hold four, and masking can double each.
const DATA_BYTES: usize = TRANSCRIPT_LINE_BYTES / 16;

#[derive(Default)]
pub struct Recorder {
    /// False when nobody wants the transcript. Notes still meet their size limit.
    enabled: bool,
    buffer: Vec<u8>,
    /// Compressed: that costs less than the kernel's pages for a second copy.
    spill: Option<Box<FrameEncoder<File>>>,
    spilled: usize,
    /// Data with long numbers waits for the end, when all amounts are known, at its offset.
    held: Vec<(usize, Value)>,
}

impl Recorder {
    pub fn new(enabled: bool) -> Self {
        Self {
            enabled,
            buffer: Vec::with_capacity(if enabled { 1024 } else { 0 }),
            ..Self::default()
        }
    }

    pub fn operation(&mut self, step: &Step, outcome: &Outcome) -> Result<()> {
        self.line(|line| {
            line.raw(r#"{"op":"#).text(step.name).raw(r#","args":{"#);
            line.each(&step.arguments, |line, (key, argument)| {
                line.raw("\"").raw(key).raw("\":");
                match argument {
                    Argument::Text(text) => line.text(text),
                    Argument::Names(names) => line.texts(names),
                    Argument::Count(count) => line.raw(&count.to_string()),
                    Argument::Data(value) => line.data(value),
                };
            });
            line.raw("},").outcome(outcome).raw("}");
        })
    }

    pub fn hook(&mut self, action: &Action, frame: &Frame) -> Result<()> {
        self.line(|line| {
            line.raw(r#"{"hook":"#).text(action.name());
            for (key, value) in action.arguments() {
                line.raw(",").text(key).raw(":").data(&value);
            }
            line.raw(r#","call":{"#).each(frame, |line, (key, value)| {
                line.text(key).raw(":").text(value);
            });
            line.raw("}}");
        })
    }

    /// Operands are left out: any of them may be an amount.
    #[inline]
    pub fn check(&mut self, operator: &'static str, held: bool) -> Result<()> {
        self.line(|line| {
            line.raw(r#"{"check":""#).raw(operator).raw("\"").held(held);
        })
    }

    pub fn invariant(&mut self, name: &str, held: bool) -> Result<()> {
        self.line(|line| {
            line.raw(r#"{"invariant":"#).label(name).held(held);
        })
    }

    pub fn skip(&mut self, lacking: &[String]) -> Result<()> {
        self.line(|line| {
            line.raw(r#"{"skip":"#).texts(lacking).raw("}");
        })
    }

    pub fn note(&mut self, value: &Value) -> Result<()> {
        if value.to_string().len() > DATA_BYTES {
            let limit = DATA_BYTES / 1024;
            return Err(Fault::input(format!("the note is larger than the limit of {limit} KiB")));
        }
        self.line(|line| {
            line.raw(r#"{"note":"#).data(value).raw("}");
        })
    }

    /// A line that is shown as it is, whatever numbers it holds.
    pub(crate) fn serialized(&mut self, value: &impl Serialize) -> Result<()> {
        let text =
            serde_json::to_string(value).map_err(|error| Fault::harness(error.to_string()))?;
        self.line(|line| {
            line.raw(&text);
        })
    }

    pub fn finish(self, amounts: &Amounts) -> Record {
        // Copied to its exact size: a string that grew may hold twice that.
        let text = |data| masked(data, amounts).to_string().as_str().into();
        let held = self.held.into_iter().map(|(at, data)| (at, text(data)));
        Record { spill: self.spill, closed_spill: None, tail: self.buffer, held: held.collect() }
    }

    #[inline]
    fn line(&mut self, write: impl FnOnce(&mut Line)) -> Result<()> {
        if !self.enabled {
            return Ok(());
        }
        let start = self.buffer.len();
        write(&mut Line(self));
        self.buffer.push(b'\n');
        if self.buffer.len() < SPILL_BYTES { Ok(()) } else { self.spill(start) }
    }

    #[cold]
    fn spill(&mut self, last_line: usize) -> Result<()> {
        for (size, limit, what) in [
            (self.buffer.len() - last_line, TRANSCRIPT_LINE_BYTES, "a transcript line"),
            (self.spilled, SCENARIO_TRANSCRIPT_BYTES, "the scenario's transcript"),
        ] {
            if size > limit {
                self.buffer.truncate(last_line);
                self.held.retain(|(at, _)| *at < self.spilled + last_line);
                let limit = limit / MIB;
                return Err(Fault::input(format!(
                    "{what} is larger than the limit of {limit} MiB"
                )));
            }
        }
        let mut write = || -> io::Result<()> {
            let file = match &mut self.spill {
                Some(file) => file,
                empty => empty.insert(Box::new(FrameEncoder::with_frame_info(
                    FrameInfo::new().block_size(BlockSize::Max256KB),
                    tempfile::tempfile()?,
                ))),
            };
            file.write_all(&self.buffer)
        };
        write().map_err(|error| {
            Fault::harness(format!("cannot write the transcript to a temporary file: {error}"))
        })?;
        self.spilled += self.buffer.len();
        self.buffer.clear();
        Ok(())
    }
}

/// The lines of one finished scenario.
#[derive(Default)]
pub struct Record {
    spill: Option<Box<FrameEncoder<File>>>,
    /// Takes the place of `spill` at the first copy.
    closed_spill: Option<File>,
    tail: Vec<u8>,
    held: Vec<(usize, Box<str>)>,
}

impl Record {
    pub fn copy_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        if let Some(spill) = self.spill.take() {
            self.closed_spill = Some(spill.finish()?);
        }
        let mut lines: Box<dyn BufRead> = match &mut self.closed_spill {
            Some(file) => {
                file.rewind()?;
                Box::new(FrameDecoder::new(file).chain(&self.tail[..]))
            }
            None if self.held.is_empty() => return out.write_all(&self.tail),
            None => Box::new(&self.tail[..]),
        };
        let mut copied = 0;
        for (at, data) in &self.held {
            copy_buffered(&mut (&mut lines).take((at - copied) as u64), out)?;
            out.write_all(data.as_bytes())?;
            copied = *at;
        }
        copy_buffered(&mut lines, out)
    }
}

/// `io::copy` would pass the bytes through a small buffer of its own.
fn copy_buffered(from: &mut impl BufRead, to: &mut impl Write) -> io::Result<()> {
    while let bytes @ [_, ..] = from.fill_buf()? {
        let len = bytes.len();
        to.write_all(bytes)?;
        from.consume(len);
    }
    Ok(())
}

fn masked(value: Value, amounts: &Amounts) -> Value {
    match value {
        Value::String(text) => amounts.mask(&text).into(),
        Value::Number(ref number) if amounts.mask(&number.to_string()).contains(MARKER) => {
            MARKER.into()
        }
        Value::Array(items) => items.into_iter().map(|item| masked(item, amounts)).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, item)| (amounts.mask(&key), masked(item, amounts)))
            .collect(),
        other => other,
    }
}

/// One JSON line under construction. Written piece by piece: this runs for every operation.
struct Line<'a>(&'a mut Recorder);

impl Line<'_> {
    #[inline]
    fn raw(&mut self, json: &str) -> &mut Self {
        self.0.buffer.extend_from_slice(json.as_bytes());
        self
    }

    #[inline]
    fn text(&mut self, text: &str) -> &mut Self {
        if text.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
            return self.raw("\"").raw(text).raw("\"");
        }
        serde_json::to_writer(&mut self.0.buffer, text)
            .expect("writing text to memory cannot fail");
        self
    }

    #[inline]
    fn each<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) -> &mut Self {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.0.buffer.push(b',');
            }
            write(self, item);
        }
        self
    }

    /// Text that a script may have built from an amount.
    fn label(&mut self, text: &str) -> &mut Self {
        if may_hold_amount(text) { self.data(&text.into()) } else { self.text(text) }
    }

    fn data(&mut self, value: &Value) -> &mut Self {
        let text = value.to_string();
        if text.len() > DATA_BYTES {
            let digest = Hasher::new("crun/data").text(&text).finish();
            return self.raw(&format!(r#"{{"digest_of_large_value":"{digest}"}}"#));
        }
        if !may_hold_amount(&text) {
            return self.raw(&text);
        }
        self.0.held.push((self.0.spilled + self.0.buffer.len(), value.clone()));
        self
    }

    fn texts(&mut self, texts: &[impl AsRef<str>]) -> &mut Self {
        self.raw("[").each(texts, |line, text| {
            line.text(text.as_ref());
        });
        self.raw("]")
    }

    #[inline]
    fn held(&mut self, held: bool) {
        self.raw(if held { r#","ok":true}"# } else { r#","ok":false}"# });
    }

    fn outcome(&mut self, outcome: &Outcome) -> &mut Self {
        match &outcome.verdict {
            Verdict::Accepted => self.raw(r#""result":"accepted""#),
            Verdict::Lost => self.raw(r#""result":"lost""#),
            Verdict::Rejected(refusal) => {
                self.raw(r#""result":"rejected","reason":"#).label(&refusal.reason);
                match &refusal.code {
                    Code::Number(number) => self.raw(r#","code":"#).raw(&number.to_string()),
                    Code::Text(text) => self.raw(r#","code":"#).label(text),
                };
                self.raw(r#","stage":"#).text(refusal.stage.name())
            }
        };
        if let Some(value) = &outcome.value {
            self.raw(r#","value":"#).data(value);
        }
        if !outcome.events.is_empty() {
            self.raw(r#","events":["#).each(&outcome.events, |line, event| {
                line.text(event.kind);
            });
            self.raw("]");
        }
        if let Some(deliveries) = &outcome.deliveries {
            self.raw(r#","deliveries":["#).each(deliveries, |line, delivery| {
                line.raw("{").outcome(delivery).raw("}");
            });
            self.raw("]");
        }
        self
    }
}
