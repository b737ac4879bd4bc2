//! The running copies of one program. Each user has a copy to itself, and the next user gets it back.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crun_core::secrets::Echoes;
use crun_core::seed::Seed;
use crun_core::{Fault, Result};
use serde_json::{Map, Value};

use crate::process::Process;
use crate::program::Program;
use crate::reply::Reply;

/// More simulators than this at once is a script's mistake, not a test.
const MOST_COPIES: usize = 512;

#[derive(Default)]
struct Instance {
    process: Mutex<Option<Process>>,
    /// The next reset starts a new process.
    is_suspect: AtomicBool,
}

type Slot = Arc<Instance>;

pub struct Pool {
    program: Arc<Program>,
    /// A slot is free when nothing else refers to it.
    slots: Mutex<Vec<Slot>>,
}

pub struct Lease {
    program: Arc<Program>,
    slot: Slot,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    pub fn new(program: Program) -> Self {
        Self { program: Arc::new(program), slots: Mutex::default() }
    }

    /// Starts nothing yet: [`Lease::reset`] does.
    pub fn lease(&self) -> Result<Lease> {
        let mut slots = lock(&self.slots);
        let slot = match slots.iter().find(|slot| Arc::strong_count(slot) == 1) {
            Some(free) => free.clone(),
            None if slots.len() < MOST_COPIES => slots.push_mut(Slot::default()).clone(),
            None => {
                return Err(Fault::input(format!(
                    "more than {MOST_COPIES} copies of {} are in use",
                    self.program.label
                )));
            }
        };
        Ok(Lease { program: self.program.clone(), slot })
    }

    /// Has each copy replaced at its next reset.
    pub fn start_afresh(&self) {
        lock(&self.slots).iter().for_each(|slot| slot.is_suspect.store(true, Relaxed));
    }

    /// Stops every copy, and reports the first that ended badly.
    pub fn shut_down(&self) -> Result<()> {
        let slots = lock(&self.slots);
        let ends =
            slots.iter().filter_map(|slot| Some(lock(&slot.process).take()?.finish(&self.program)));
        crun_runner::shut_down_all(ends)
    }
}

impl Lease {
    /// Begins a scenario or a run, on a new process if the last one broke.
    pub fn reset(&self, seed: Seed, mut args: Map<String, Value>) -> Result<()> {
        let mut slot = lock(&self.slot.process);
        if self.slot.is_suspect.swap(false, Relaxed)
            || !slot.as_ref().is_some_and(Process::is_running)
        {
            // The old one goes first: it may hold a port.
            *slot = None;
            *slot = Some(Process::start(&self.program)?);
        }
        drop(slot);
        args.insert("seed".into(), seed.as_number().into());
        self.demand("reset", &args.into()).map(drop)
    }

    pub fn request(&self, op: &str, args: &Value) -> Result<Reply> {
        match lock(&self.slot.process).as_mut() {
            Some(process) => process.request(&self.program, op, args),
            None => Err(Fault::harness(format!("{} is not running", self.program.label))),
        }
    }

    /// Keeps these out of the program's log from now on, in whichever scenario that is shown.
    pub fn mask_in_log(&self, secrets: &Echoes) {
        self.program.log_mask.add(secrets);
    }

    /// For an op that the program has no reason to reject.
    pub fn demand(&self, op: &str, args: &Value) -> Result<Value> {
        self.request(op, args)?.map_err(|code| {
            Fault::harness(format!("{} rejected `{op}` with `{code}`", self.program.label))
        })
    }
}
