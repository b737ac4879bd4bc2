//! The line on standard error that says how far the runs are.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

/// How far one run is.
#[derive(Default)]
pub struct Meter {
    tick: AtomicUsize,
    ticks: AtomicUsize,
}

impl Meter {
    pub fn set(&self, tick: usize, ticks: usize) {
        self.tick.store(tick, Relaxed);
        self.ticks.store(ticks, Relaxed);
    }
}

/// Hands each finished run to `sink`, until none is left. Only a terminal gets the line.
pub fn follow<T>(meters: &[Meter], finished: &Receiver<T>, mut sink: impl FnMut(T)) {
    if !crun_report::terminal::shows_progress() {
        return finished.iter().for_each(sink);
    }
    let mut done = 0;
    loop {
        let next = finished.recv_timeout(Duration::from_millis(200));
        let _ = write!(io::stderr(), "\r\x1b[K");
        match next {
            Ok(run) => {
                done += 1;
                sink(run);
            }
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                let counts = meters.iter().map(|m| (m.tick.load(Relaxed), m.ticks.load(Relaxed)));
                let going = counts.filter(|(_, ticks)| *ticks > 0).take(5);
                let ticks: Vec<_> = going.map(|(tick, ticks)| format!("{tick}/{ticks}")).collect();
                let (runs, ticks) = (meters.len(), ticks.join(", "));
                let _ = write!(io::stderr(), "  {done} of {runs} runs done; at tick {ticks}");
            }
        }
    }
}
