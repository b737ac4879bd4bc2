//! Steps that arrive while the disk is busy share the next commit, so many agents wait for it once.

use std::sync::mpsc::{self, Sender};
use std::thread;

use crun_core::{Fault, Result};

use super::{NewStep, Registry};

pub struct Queue(Sender<(NewStep, Sender<Result<bool>>)>);

impl Queue {
    /// Its thread ends when it is dropped.
    pub fn start(registry: Registry) -> Result<Self> {
        let (sender, waiting) = mpsc::channel();
        let queue = Self(sender);
        let commit_all = move || {
            while let Ok(first) = waiting.recv() {
                let batch: Vec<_> = std::iter::once(first).chain(waiting.try_iter()).collect();
                let stored: Result<Vec<bool>> = registry
                    .write(|change| batch.iter().map(|(step, _)| step.insert(change)).collect());
                for (index, (_, caller)) in batch.iter().enumerate() {
                    let _ =
                        caller.send(stored.as_ref().map(|won| won[index]).map_err(Fault::clone));
                }
            }
        };
        let started = thread::Builder::new().spawn(commit_all);
        started.map_err(|error| Fault::harness(format!("cannot start a thread: {error}")))?;
        Ok(queue)
    }

    /// Returns once the step is on the disk, or has lost its race.
    pub fn add(&self, step: NewStep) -> Result<bool> {
        let (caller, answer) = mpsc::channel();
        let answer = self.0.send((step, caller)).ok().and_then(|()| answer.recv().ok());
        answer.unwrap_or_else(|| Err(Fault::harness("the arena's registry has stopped")))
    }
}
