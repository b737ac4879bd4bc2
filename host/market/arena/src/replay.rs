//! A run's state, rebuilt from its stored steps.

use std::sync::Arc;

use crun_core::Result;
use crun_market::{Execution, Run};
use crun_protocol::{Address, Filled, TickArgs};
use crun_trace::{Header, Step};

use crate::Arena;
use crate::registry::Entry;

#[derive(Clone)]
pub struct Replay {
    pub header: Arc<Header>,
    pub run: Run,
    /// The key that signed last.
    pub signer: Address,
}

impl Replay {
    /// The run before its first tick.
    pub fn begin(arena: &Arena, entry: &Entry) -> Result<Self> {
        let header = Arc::new(arena.0.registry.header(entry)?);
        let run = Run::new(arena.scenario_of(entry)?, header.rules);
        Ok(Self { signer: header.signer, header, run })
    }

    pub fn apply(&mut self, tick: &TickArgs) -> Result<Execution> {
        self.signer = tick.signer;
        self.run.apply(tick.order()?)
    }

    /// Applies the steps that `entry` has and this has not.
    pub fn catch_up(
        &mut self,
        arena: &Arena,
        entry: &Entry,
        mut each: impl FnMut(Step, Execution, &Run),
    ) -> Result<()> {
        while self.is_behind(entry) {
            self.read_on(arena, entry, &mut each)?;
        }
        Ok(())
    }

    /// Applies the next page of those steps.
    pub fn read_on(
        &mut self,
        arena: &Arena,
        entry: &Entry,
        mut each: impl FnMut(Step, Execution, &Run),
    ) -> Result<()> {
        for step in arena.0.registry.steps(entry, self.next_tick())? {
            let execution = self.apply(&step.arguments())?;
            each(step, execution, &self.run);
        }
        Ok(())
    }

    pub fn next_tick(&self) -> u32 {
        self.run.tick_id() as u32
    }

    pub fn is_behind(&self, entry: &Entry) -> bool {
        self.next_tick() < entry.ticks
    }
}

/// An execution as the protocol reports it: the fill, and the reason for a refusal.
pub fn outcome(execution: Execution) -> (Filled, Option<String>) {
    match execution {
        Execution::Held => (Filled::default(), None),
        Execution::Filled(fill) => (Filled { fill: Some(fill) }, None),
        Execution::Refused(reason) => (Filled::default(), Some(reason.name().into())),
    }
}
