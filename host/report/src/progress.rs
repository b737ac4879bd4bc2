//! The line that a long campaign shows on a terminal while it runs.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::terminal;
use crate::text::printable;

static IS_SHOWN: AtomicBool = AtomicBool::new(false);

pub fn show_progress(
    name: &str,
    runs: u64,
    planned_runs: Option<u64>,
    steps: u64,
    elapsed: Duration,
) {
    if !terminal::shows_progress() {
        return;
    }
    let of = planned_runs.map_or_else(String::new, |planned| format!(" of {planned}"));
    let (seconds, rate) = (elapsed.as_secs(), steps as f64 / elapsed.as_secs_f64());
    let name: String = printable(name).chars().take(30).collect();
    let line = format!("  {name}: {seconds} s, {runs}{of} runs, {rate:.0} steps/s");
    IS_SHOWN.store(true, Ordering::Relaxed);
    let _ = write!(io::stderr(), "\r\x1b[K{line}");
}

pub(crate) fn clear() {
    if IS_SHOWN.swap(false, Ordering::Relaxed) {
        let _ = write!(io::stderr(), "\r\x1b[K");
    }
}
