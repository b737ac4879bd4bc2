//! The lines of a transcript, however the file was saved.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::files::{self, BYTE_ORDER_MARK, json_cause, not_utf8, unreadable};
use crate::limits::{MIB, REPORT_BYTES, TRANSCRIPT_LINE_BYTES};
use crate::{Fault, Place, Result};

const BUFFER_BYTES: u64 = 1 << 16;

/// Where a scenario's lines can be read again.
pub(super) enum Source {
    /// A file as crun or Git leaves it, which may be of any size.
    InPlace,
    /// A pipe, or a file that needs decoding.
    Text(String),
}

impl Source {
    pub fn of(path: &Path) -> Result<Self> {
        let head = files::head(path);
        // The second is a JSON report, which must not be read whole to learn that it is one.
        if head.starts_with(b"{\"") && head.contains(&b'\n') || head.starts_with(b"{\n") {
            return Ok(Self::InPlace);
        }
        files::read_text(path, REPORT_BYTES).map(Self::Text)
    }
}

/// Whole lines of a source.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u64,
    pub end: u64,
    pub lines_before: usize,
}

impl Span {
    pub const WHOLE: Self = Self { start: 0, end: u64::MAX, lines_before: 0 };
}

/// Yields lines without surrounding blanks or line ends, and skips empty ones.
pub(super) struct Lines<'a> {
    pub text: String,
    pub number: usize,
    path: &'a Path,
    reader: BufReader<Box<dyn Read + 'a>>,
    /// Where the line in hand starts and ends.
    start: u64,
    end: u64,
}

impl<'a> Lines<'a> {
    pub fn open(path: &'a Path, source: &'a Source, span: Span) -> Result<Self> {
        let Span { start, end, lines_before } = span;
        let open = || -> io::Result<Box<dyn Read + 'a>> {
            let Source::Text(text) = source else {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start(start))?;
                return Ok(Box::new(file));
            };
            Ok(Box::new(&text.as_bytes()[start as usize..]))
        };
        let reader = open().map_err(|error| unreadable(path, &error))?;
        let reader = BufReader::with_capacity(BUFFER_BYTES.min(end - start) as usize, reader);
        Ok(Self { text: String::new(), number: lines_before, path, reader, start, end: start })
    }

    /// Of the line in hand.
    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.end, lines_before: self.number - 1 }
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::input(message).at(Place::new(self.path.display(), self.number, 0))
    }

    /// False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        let most = TRANSCRIPT_LINE_BYTES + "\r".len();
        loop {
            let mut bytes = std::mem::take(&mut self.text).into_bytes();
            bytes.clear();
            let read = (&mut self.reader).take(most as u64 + 1).read_until(b'\n', &mut bytes);
            let read = read.map_err(|error| unreadable(self.path, &error))?;
            if read == 0 {
                return Ok(false);
            }
            self.number += 1;
            (self.start, self.end) = (self.end, self.end + read as u64);
            if read > most {
                let limit = TRANSCRIPT_LINE_BYTES / MIB;
                return Err(self.fault(format!("the line is longer than the limit of {limit} MiB")));
            }
            bytes.truncate(bytes.trim_ascii_end().len());
            self.text = String::from_utf8(bytes).map_err(|_| not_utf8(self.path, self.number))?;
            if !self.text.starts_with('{') {
                self.text = self.text.trim_start_matches(BYTE_ORDER_MARK).trim_ascii().into();
            }
            if !self.text.is_empty() {
                return Ok(true);
            }
        }
    }

    pub fn require(&mut self) -> Result<()> {
        match self.advance()? {
            true => Ok(()),
            false if self.number == 0 => Err(self.fault("the transcript is empty")),
            false => Err(self.fault("the transcript is cut short after this line")),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        if !self.text.starts_with('{') {
            return Err(self.stray_line());
        }
        serde_json::from_str(&self.text).map_err(|error| {
            let cause = json_cause(&error);
            let mut fault = Fault::input(format!("this is not a transcript line: {cause}"));
            fault.help = files::typography(&self.text);
            fault.at(Place::new(self.path.display(), self.number, error.column()))
        })
    }

    fn stray_line(&self) -> Fault {
        if self.text.starts_with("<<<<<<<") {
            self.fault("the transcript holds an unresolved merge conflict")
                .help("merge the pack, then write the transcript again with `--bless`")
        } else if self.text.starts_with("version https://git-lfs") {
            self.fault("the file is a Git LFS pointer").help("fetch it with `git lfs pull`")
        } else {
            self.fault("this is not a transcript line: expected a JSON object")
        }
    }
}
