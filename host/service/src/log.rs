//! What a program prints, as the console may show it.

use std::io::Read;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crun_core::Fault;
use crun_core::amounts::mask_large_numbers;
use crun_core::private::MARKER;
use crun_core::secrets::Echoes;

const SHOWN_BYTES: usize = 4096;
/// More is kept than is shown, so that no secret is cut before it is masked.
pub(crate) const KEPT_BYTES: usize = 16 * SHOWN_BYTES;
const QUOTED_CHARS: usize = 200;

/// A long campaign can send secrets without end.
const MOST_SECRETS: usize = 100_000;

/// The secrets that any copy of a program has had. Its log outlives the scenario that sent them.
#[derive(Default)]
pub(crate) struct LogMask {
    secrets: Mutex<Echoes>,
    /// Any large number in the log may be a confidential amount.
    pub has_amounts: bool,
}

impl LogMask {
    fn secrets(&self) -> MutexGuard<'_, Echoes> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, echoes: &Echoes) {
        if !echoes.is_empty()
            && let mut secrets = self.secrets()
            && secrets.len() < MOST_SECRETS
        {
            secrets.extend(echoes);
        }
    }

    fn mask(&self, text: &str) -> String {
        let secrets = self.secrets();
        let masked = secrets.mask(text);
        if secrets.len() >= MOST_SECRETS {
            return without_words_with_digits(&masked);
        }
        if self.has_amounts { mask_large_numbers(&masked) } else { masked }
    }

    /// Adds a line of the program's standard output, and the end of its standard error.
    pub fn show(&self, fault: Fault, line: Option<&str>, stderr: &[u8]) -> Fault {
        let stderr = String::from_utf8_lossy(stderr);
        let view = |mask: &dyn Fn(&str) -> String| {
            let mut fault = fault.clone();
            let line = line.map(|line| String::from_iter(mask(line).chars().take(QUOTED_CHARS)));
            fault.output.extend(line.map(|line| format!("stdout:   {line}")));
            let stderr = mask(&stderr).into_bytes();
            fault.with_stderr(&stderr[stderr.len().saturating_sub(SHOWN_BYTES)..])
        };
        let mut masked = view(&|text| self.mask(text));
        masked.revealed_output = Some(view(&str::to_owned).output.clone());
        masked
    }
}

/// For when some secrets are no longer on record.
fn without_words_with_digits(text: &str) -> String {
    let words = text.split_inclusive(char::is_whitespace).map(|piece| {
        let word = piece.trim_end();
        let shown = if word.contains(|c: char| c.is_ascii_digit()) { MARKER } else { word };
        [shown, &piece[word.len()..]].concat()
    });
    words.collect()
}

/// Reads to the end, and returns at least the last [`KEPT_BYTES`].
pub(crate) fn read_tail(mut stream: impl Read) -> Vec<u8> {
    let (mut tail, mut chunk) = (Vec::new(), [0; SHOWN_BYTES]);
    while let Ok(length @ 1..) = stream.read(&mut chunk) {
        tail.extend_from_slice(&chunk[..length]);
        if tail.len() > 2 * KEPT_BYTES {
            tail.drain(..KEPT_BYTES);
        }
    }
    tail
}
