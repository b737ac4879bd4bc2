//! The line on standard error that says how far the runs are.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use crun_report::progress;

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

/// Hands each finished run to `sink`, until none is left.
pub fn follow<T>(meters: &[Meter], finished: &Receiver<T>, mut sink: impl FnMut(T)) {
    let mut done = 0;
    loop {
        let next = finished.recv_timeout(Duration::from_millis(200));
        progress::clear();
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
                progress::show(&format!("{done} of {runs} runs done; at tick {ticks}"));
            }
        }
    }
}
