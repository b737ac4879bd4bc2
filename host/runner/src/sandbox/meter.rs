//! Counts a scenario's operations, memory and time against its budget.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use crun_core::limits::{Budget, MIB};
use crun_core::{Fault, Result, interrupt};

use super::{last_resort, memory};

const TICKS_PER_SECOND: u64 = 10;

/// One operation can ask for any amount of memory. Past this many budgets the process gives up.
const HARD_MEMORY_FACTOR: isize = 4;

/// Reading this at every operation is far cheaper than reading the clock.
static TICKS: AtomicU64 = AtomicU64::new(0);

fn start_ticking() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // Without the thread, the limits on operations and calls still end a loop.
        let _ = thread::Builder::new().stack_size(1 << 16).spawn(|| {
            loop {
                thread::sleep(Duration::from_secs(1) / TICKS_PER_SECOND as u32);
                TICKS.fetch_add(1, Ordering::Relaxed);
            }
        });
    });
}

pub(crate) struct Meter {
    budget: Budget,
    operations_left: Cell<u64>,
    memory_ceiling: Cell<isize>,
    last_tick: Cell<u64>,
    ticks_spent: Cell<u64>,
    calls: Cell<u64>,
    was_overrun: Cell<bool>,
}

impl Meter {
    pub fn new(budget: Budget) -> Self {
        start_ticking();
        Self {
            budget,
            operations_left: Cell::new(0),
            memory_ceiling: Cell::new(0),
            last_tick: Cell::new(0),
            ticks_spent: Cell::new(0),
            calls: Cell::new(0),
            was_overrun: Cell::new(false),
        }
    }

    /// Runs script under a fresh budget. `file` and `what` name it if the process must give up.
    pub fn run<T>(&self, file: &str, what: &str, run: impl FnOnce() -> T) -> T {
        self.refill();
        let room = self.memory_room().saturating_mul(HARD_MEMORY_FACTOR);
        memory::set_hard_ceiling(memory::in_use().saturating_add(room.max(256 * MIB as isize)));
        let result = last_resort::while_running(file, what, run);
        memory::set_hard_ceiling(isize::MAX);
        result
    }

    pub fn refill(&self) {
        self.memory_ceiling.set(memory::in_use().saturating_add(self.memory_room()));
        self.next_step();
    }

    /// Runs `run`, which may take any time and refill the meter, at no cost to the script.
    pub fn aside<T>(&self, run: impl FnOnce() -> T) -> T {
        let counters = [&self.operations_left, &self.ticks_spent, &self.calls];
        let (counts, room) =
            (counters.map(Cell::get), self.memory_ceiling.get().saturating_sub(memory::in_use()));
        let result = run();
        self.next_step();
        counters.into_iter().zip(counts).for_each(|(counter, count)| counter.set(count));
        self.memory_ceiling.set(memory::in_use().saturating_add(room));
        result
    }

    /// A campaign's step has its own operations and time, and shares its run's memory.
    #[inline]
    pub fn next_step(&self) {
        self.operations_left.set(self.budget.operations);
        self.calls.set(0);
        self.ticks_spent.set(0);
        self.was_overrun.set(false);
        self.excuse_time();
    }

    #[inline]
    pub fn spend_call(&self) -> Result<()> {
        // A real engine's time is excused, so a loop of its calls may never see the clock tick.
        if interrupt::is_requested() {
            return Err(interrupt::fault());
        }
        self.calls.update(|calls| calls + 1);
        if self.calls.get() <= self.budget.calls {
            return Ok(());
        }
        self.was_overrun.set(true);
        Err(Budget::exceeded("calls", self.budget.calls, "backend calls"))
    }

    /// Whether the fault in hand is a limit's, which would be as slow to meet again.
    pub fn was_overrun(&self) -> bool {
        self.was_overrun.get()
    }

    /// What `keep` leaves allocated does not count toward the memory limit.
    pub fn exempt<T>(&self, keep: impl FnOnce() -> T) -> T {
        let before = memory::in_use();
        let kept = keep();
        self.memory_ceiling.update(|ceiling| ceiling.saturating_add(memory::in_use() - before));
        kept
    }

    fn memory_room(&self) -> isize {
        isize::try_from(self.budget.memory_mib.saturating_mul(MIB as u64)).unwrap_or(isize::MAX)
    }

    /// Counts one operation. False when [`Self::overrun`] must take a closer look.
    #[inline]
    pub fn spend(&self) -> bool {
        let left = self.operations_left.get().saturating_sub(1);
        self.operations_left.set(left);
        left > 0
            && memory::in_use() <= self.memory_ceiling.get()
            && TICKS.load(Ordering::Relaxed) == self.last_tick.get()
    }

    #[cold]
    pub fn overrun(&self) -> Option<Fault> {
        let now = TICKS.load(Ordering::Relaxed);
        // A gap of many ticks is mostly a suspended machine, so it counts for a second at most.
        let passed = (now - self.last_tick.replace(now)).min(TICKS_PER_SECOND);
        self.ticks_spent.update(|spent| spent + passed);
        let Budget { operations, memory_mib, seconds, .. } = self.budget;
        let fault = if interrupt::is_requested() {
            interrupt::fault()
        } else if self.operations_left.get() == 0 {
            Budget::exceeded("operations", operations, "operations")
        } else if memory::in_use() > self.memory_ceiling.get() {
            Budget::exceeded("memory", memory_mib, "MiB of memory")
        } else if self.ticks_spent.get() > seconds.saturating_mul(TICKS_PER_SECOND) {
            Budget::exceeded("seconds", seconds, "seconds")
        } else {
            return None;
        };
        self.was_overrun.set(true);
        Some(fault)
    }

    #[inline]
    pub fn excuse_time(&self) {
        self.last_tick.set(TICKS.load(Ordering::Relaxed));
    }

    /// Ends the script at its next operation.
    pub fn stop(&self) {
        self.operations_left.set(0);
    }
}
