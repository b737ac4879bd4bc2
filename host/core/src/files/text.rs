//! Reads users' text files, however they were saved.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memmem};

use super::unreadable;
use crate::limits::MIB;
use crate::{Fault, Place, Result};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Turns UTF-16 with a byte-order mark into UTF-8, and drops the mark. Other bytes pass as they are.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn not_utf8(path: &Path, line: usize) -> Fault {
    let place = Place::new(path.display(), line, 0);
    Fault::input("the file is not UTF-8 text").help("save it as UTF-8").at(place)
}

/// The text without a byte-order mark and with LF line ends.
pub fn read_text(path: &Path, most_bytes: usize) -> Result<String> {
    crate::reads::note(path);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            bytes.reserve(most_bytes.min(file.metadata()?.len() as usize) + 1);
            decoded(file).take(most_bytes as u64 + 1).read_to_end(&mut bytes)
        })
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() > most_bytes {
        let message = format!("the file is larger than the limit of {} MiB", most_bytes / MIB);
        return Err(Fault::input(message).in_file(path));
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        not_utf8(path, line_at(error.as_bytes(), error.utf8_error().valid_up_to()))
    })?;
    // A tool that took the mark for text may have added another.
    text.drain(..text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len());
    if memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    match conflict_in(&text) {
        Some(offset) => Err(Fault::input("the file holds an unresolved merge conflict")
            .help("keep what you need of both sides, and delete the markers")
            .at(Place::new(path.display(), line_at(text.as_bytes(), offset), 0))),
        None => Ok(text),
    }
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    memchr_iter(b'\n', &bytes[..offset]).count() + 1
}

/// A parser would not notice one inside a comment or a string of several lines.
fn conflict_in(text: &str) -> Option<usize> {
    let marker = |marker: &'static str, from: usize| {
        let mut found = memmem::find_iter(&text.as_bytes()[from..], marker).map(|at| from + at);
        found.find(|at| *at == 0 || text[..*at].ends_with('\n'))
    };
    let start = marker("<<<<<<< ", 0)?;
    marker(">>>>>>> ", marker("=======\n", start)?).map(|_| start)
}

/// Advice on the first character in `text` that a word processor or a web page put for a plain one.
pub fn typography(text: &str) -> Option<String> {
    text.chars().find_map(|found| {
        let (what, fix) = match found {
            '“' | '”' | '„' | '«' | '»' => {
                ("a typographic quote", "type `\"` in its place")
            }
            '‘' | '’' | '‚' => ("a typographic quote", "type a straight one in its place"),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "type `-` in its place"),
            '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "type a plain space"),
            '\u{2000}'..='\u{200a}' | '\u{3000}' => ("a typographic space", "type a plain space"),
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
                ("an invisible character", "delete it")
            }
            '\0' => ("a zero byte", "if the file is UTF-16, save it as UTF-8"),
            _ => return None,
        };
        Some(format!("there is {what} (U+{:04X}); {fix}", u32::from(found)))
    })
}

/// Gives a parser's `fault` that advice, for the line of `text` that it points to.
pub fn blame_typography(mut fault: Fault, text: &str) -> Fault {
    let line = fault.stack.first().and_then(|place| text.lines().nth(place.line.checked_sub(1)?));
    if let Some(advice) = line.and_then(typography) {
        fault.help.get_or_insert(advice);
    }
    fault
}
