//! `--backend exec:CMD`: the user's own token, as a program that answers JSON lines.
//! docs/services.md lists the ops.

mod ledger;
pub mod replies;

use crun_core::Result;
use crun_core::seed::Seed;
use crun_service::{Pool, Program};
use crun_token::{Backend, Capability, Fixture, Ledger};

pub struct Exec(Pool);

impl Exec {
    pub fn new(program: Program) -> Self {
        Self(Pool::new(program.with_amounts_in_its_log()))
    }
}

impl Backend for Exec {
    /// The command is left out: it holds paths.
    fn engine(&self) -> String {
        "your own program".into()
    }

    fn capabilities(&self) -> &'static [Capability] {
        &[Capability::Exec]
    }

    fn start(&self, seed: Seed, fixture: &Fixture) -> Result<Box<dyn Ledger>> {
        Ok(Box::new(ledger::ExecLedger::start(self.0.lease()?, seed, fixture)?))
    }

    fn start_afresh(&self) {
        self.0.start_afresh();
    }

    fn shut_down(&self) -> Result<()> {
        self.0.shut_down()
    }
}
