//! Reads a trace a line at a time, and takes only the text that an arena writes.

use std::io::{BufRead, Read};
use std::path::Path;

use crun_core::files::{json_cause, unreadable};
use crun_core::limits::MIB;
use crun_core::{Fault, Result};
use crun_market::json;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::TraceHasher;

/// Holds the longest prompt even if JSON escapes each of its bytes.
pub const HEADER_BYTES: usize = MIB;
/// Holds the longest scenario.
const LINE_BYTES: usize = 1024 * MIB;

pub struct Reader<'a> {
    name: &'a Path,
    source: &'a mut dyn BufRead,
    /// The latest line, without its end.
    line: String,
    pub number: usize,
    /// Of the lines before the latest.
    pub above: TraceHasher,
}

impl<'a> Reader<'a> {
    pub fn new(name: &'a Path, source: &'a mut dyn BufRead) -> Self {
        Self { name, source, line: String::new(), number: 0, above: TraceHasher::default() }
    }

    /// Reads the bytes as they are: a changed line end is an edit like any other.
    pub fn advance(&mut self, what: &str, most_bytes: usize) -> Result<&str> {
        if self.number > 0 {
            self.above.add(&self.line);
        }
        self.number += 1;
        let mut bytes = std::mem::take(&mut self.line).into_bytes();
        bytes.clear();
        let read = (&mut self.source).take(most_bytes as u64 + 1).read_until(b'\n', &mut bytes);
        if read.map_err(|error| unreadable(self.name, &error))? > most_bytes {
            let limit = most_bytes / MIB;
            return Err(Fault::input(format!("the line is longer than the limit of {limit} MiB")));
        }
        if bytes.pop_if(|last| *last == b'\n').is_none() {
            let fault = Fault::failed(format!("the trace is cut off before {what} ends"));
            return Err(match bytes.is_empty() {
                true => fault,
                false => fault.help("every line must end in LF, the last one too"),
            });
        }
        self.line = String::from_utf8(bytes)
            .map_err(|_| Fault::failed("the trace is not UTF-8 text").help(SAVED_AGAIN))?;
        Ok(&self.line)
    }

    /// The latest line. It must be in its one form, so no two readers can see different things.
    pub fn parse<T: Serialize + DeserializeOwned>(&self, what: &str) -> Result<T> {
        let value = serde_json::from_str(&self.line)
            .map_err(|error| Fault::failed(format!("expected {what}: {}", json_cause(&error))))?;
        if json::is_text_of(&self.line, &value) {
            return Ok(value);
        }
        let help = if self.line.ends_with('\r') { CRLF } else { SAVED_AGAIN };
        Err(Fault::failed("the line is not as an arena writes it").help(help))
    }

    pub fn read<T: Serialize + DeserializeOwned>(&mut self, what: &str) -> Result<T> {
        self.advance(what, LINE_BYTES)?;
        self.parse(what)
    }

    pub fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.source.fill_buf().map_err(|error| unreadable(self.name, &error))?.is_empty())
    }
}

const CRLF: &str = "its line ends were changed to CRLF";
pub const SAVED_AGAIN: &str = "if an editor saved the file, get it from the arena again";
