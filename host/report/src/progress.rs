//! The one line on standard error that says how far a long job is. Only a terminal gets it.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::terminal;
use crate::text::printable;

/// Goes to the start of the line and erases it.
const ERASE: &str = "\r\x1b[K";

static IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// Replaces the line.
pub fn show(line: &str) {
    if terminal::shows_progress() {
        IS_SHOWN.store(true, Ordering::Relaxed);
        let _ = write!(io::stderr(), "{ERASE}  {line}");
    }
}

/// Call it before any other output.
pub fn clear() {
    if IS_SHOWN.swap(false, Ordering::Relaxed) {
        let _ = write!(io::stderr(), "{ERASE}");
    }
}

pub fn show_campaign(
    name: &str,
    runs: u64,
    planned_runs: Option<u64>,
    steps: u64,
    elapsed: Duration,
) {
    let of = planned_runs.map_or_else(String::new, |planned| format!(" of {planned}"));
    let (seconds, rate) = (elapsed.as_secs(), steps as f64 / elapsed.as_secs_f64());
    let name: String = printable(name).chars().take(30).collect();
    show(&format!("{name}: {seconds} s, {runs}{of} runs, {rate:.0} steps/s"));
}
