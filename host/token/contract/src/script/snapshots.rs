//! `snapshot` and `rollback`.

use crun_core::hash::Digest;
use crun_core::outcome::Outcome;
use crun_core::step::Argument;
use crun_core::{Fault, Result};
use crun_runner::rhai::Engine;
use crun_runner::{Call, Host, OutcomeHandle, script_fn, script_type};

use super::Sim;
use crate::Opaque;

#[derive(Clone)]
pub(crate) struct Snapshot {
    simulator: u64,
    number: u64,
    state: Opaque,
    /// Known if the standard invariants were on.
    root: Option<Digest>,
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_type!(engine, host, "Snapshot", _: Snapshot);
    script_fn! { engine, host;
        /// Saves the state.
        scenario "snapshot"(call, sim: &mut Sim) => sim.snapshot(call),
        /// Restores a snapshot, at any time and more than once.
        scenario "rollback"(call, sim: &mut Sim, snapshot: Snapshot) => {
            sim.rollback(call, &snapshot)
        },
    }
}

impl Sim {
    pub fn snapshot(&self, call: &Call) -> Result<Snapshot> {
        self.memory().snapshots += 1;
        let (simulator, number) = (&self.0.simulator, self.memory().snapshots);
        let mut state = None;
        self.control(call, "snapshot", number, || {
            state = Some(simulator.ledger().snapshot()?);
            Ok(())
        })?;
        let state = state.ok_or_else(|| Fault::harness("the snapshot was not taken"))?;
        let is_watched = simulator.watcher.borrow().is_some();
        let root = is_watched.then(|| simulator.ledger().root()).transpose()?;
        Ok(Snapshot { simulator: simulator.id, number, state, root })
    }

    pub fn rollback(&self, call: &Call, snapshot: &Snapshot) -> Result<OutcomeHandle> {
        if snapshot.simulator != self.0.simulator.id {
            return Err(Fault::input("the snapshot is of another simulator"));
        }
        self.control(call, "rollback", snapshot.number, || {
            let (ledger, mut watcher) =
                (&mut **self.0.simulator.ledger(), self.0.simulator.watcher.borrow_mut());
            ledger.rollback(&snapshot.state)?;
            self.memory().rollbacks += 1;
            // What was accepted since may be accepted again.
            self.memory().recent.forget_accepted();
            watcher.as_mut().map_or(Ok(()), |watcher| watcher.rolled_back(ledger, snapshot.root))
        })
    }

    /// A step of the harness itself, which no hook sees.
    fn control(
        &self,
        call: &Call,
        name: &'static str,
        snapshot: u64,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<OutcomeHandle> {
        let mut step = self.step(name);
        step.add("snapshot", Argument::Count(snapshot));
        let handle = call.operate(&step, |_| act().map(|()| (Outcome::accepted(Vec::new()), None)));
        self.used(call);
        handle
    }
}
