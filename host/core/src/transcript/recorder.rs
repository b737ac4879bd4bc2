//! Collects the lines of one scenario. A long scenario spills to disk.

use std::fs::File;
use std::io::{self, Write};
use std::rc::Rc;

use lz4_flex::frame::{BlockSize, FrameEncoder, FrameInfo};
use serde::Serialize;
use serde_json::Value;

use super::record::{Data, Record};
use crate::amounts::may_hold_amount;
use crate::hash::Hasher;
use crate::hooks::{Action, Frame};
use crate::limits::{MIB, SCENARIO_TRANSCRIPT_BYTES, TRANSCRIPT_LINE_BYTES};
use crate::number::json;
use crate::outcome::{Code, Outcome, Verdict};
use crate::secrets::{Field, Secrets, credentials};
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
    /// Where data stands. It is masked at the end, when all secrets are known.
    data: Vec<Data>,
    secrets: Rc<Secrets>,
}

impl Recorder {
    pub fn new(enabled: bool) -> Self {
        Self {
            enabled,
            buffer: Vec::with_capacity(if enabled { 1024 } else { 0 }),
            ..Self::default()
        }
    }

    /// Its lines will hold none of these, whenever the scenario meets them.
    pub fn masking(self, secrets: Rc<Secrets>) -> Self {
        Self { secrets, ..self }
    }

    pub fn operation(&mut self, step: &Step, outcome: &Outcome) -> Result<()> {
        self.line(|line| {
            line.raw(r#"{"op":"#).name(step.name).raw(r#","args":{"#);
            line.each(&step.arguments, |line, (key, argument)| {
                line.raw("\"").raw(key).raw("\":");
                match argument {
                    Argument::Text(text) => line.text(text),
                    Argument::Names(names) => line.texts(names),
                    Argument::Count(count) => line.raw(&count.to_string()),
                    Argument::Data(value) => line.data(value, Field::Other),
                };
            });
            line.raw("},").outcome(step.name, outcome).raw("}");
        })
    }

    pub fn hook(&mut self, action: &Action, frame: &Frame) -> Result<()> {
        self.line(|line| {
            line.raw(r#"{"hook":"#).text(action.name());
            for (key, value) in action.arguments() {
                line.raw(",").text(key).raw(":").data(&value, Field::Status);
            }
            line.raw(r#","call":{"#).each(frame, |line, (key, value)| {
                line.text(key).raw(":").name(value);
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
            line.raw(r#"{"note":"#).data(value, Field::Other).raw("}");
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

    pub fn finish(self) -> Record {
        Record::new(self.spill, self.buffer, &self.data, &self.secrets)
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
                self.data.retain(|data| data.start < self.spilled + last_line);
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

    /// An op may be a path with a credential in it.
    #[inline]
    fn name(&mut self, text: &str) -> &mut Self {
        if self.0.secrets.has_echoes() {
            self.data(&text.into(), Field::Status)
        } else {
            self.text(text)
        }
    }

    /// A name or a reason, which may have been built from a secret.
    fn label(&mut self, text: &str) -> &mut Self {
        if self.0.secrets.has_echoes() || may_hold_amount(text) {
            self.data(&text.into(), Field::Status)
        } else {
            self.text(text)
        }
    }

    fn data(&mut self, value: &Value, field: Field) -> &mut Self {
        let mut value = value.clone();
        json::normalize(&mut value);
        credentials::mask(&mut value, field);
        let text = value.to_string();
        if text.len() > DATA_BYTES {
            // A guess at a secret could be tested against its digest.
            self.0.secrets.mask_data(&mut value, field);
            let digest = Hasher::new("crun/data").text(&value.to_string()).finish();
            return self.raw(&format!(r#"{{"digest_of_large_value":"{digest}"}}"#));
        }
        let start = self.0.spilled + self.0.buffer.len();
        self.0.data.push(Data { start, length: text.len() as u32, field });
        self.raw(&text)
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

    fn outcome(&mut self, op: &str, outcome: &Outcome) -> &mut Self {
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
            self.raw(r#","value":"#).data(value, Field::of_op(op));
        }
        if !outcome.events.is_empty() {
            self.raw(r#","events":["#).each(&outcome.events, |line, event| {
                line.text(event.kind);
            });
            self.raw("]");
        }
        if let Some(deliveries) = &outcome.deliveries {
            self.raw(r#","deliveries":["#).each(deliveries, |line, delivery| {
                line.raw("{").outcome(op, delivery).raw("}");
            });
            self.raw("]");
        }
        self
    }
}
