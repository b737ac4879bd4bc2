//! Set-up that scenarios share. A ledger's keys come from its seed, so only ledgers that start from
//! one seed can be copies of each other.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use crun_core::Result;
use crun_core::seed::Seed;

use crate::{Fixture, Ledger, Member};

const MOST_KEPT: usize = 16;

struct Start {
    backend: &'static str,
    fixture: Rc<Fixture>,
    /// No scenario ever gets this one.
    ledger: Box<dyn Ledger>,
}

/// The ledgers that this thread started last, newest first.
#[derive(Default)]
pub struct SharedStarts(RefCell<VecDeque<Start>>);

impl SharedStarts {
    pub fn start(
        &self,
        (name, backend): &Member,
        fixture: &Rc<Fixture>,
    ) -> Result<Box<dyn Ledger>> {
        let mut kept = self.0.borrow_mut();
        let same = |start: &&Start| start.backend == *name && Rc::ptr_eq(&start.fixture, fixture);
        if let Some(copy) = kept.iter().find(same).and_then(|start| start.ledger.fork()) {
            return Ok(copy);
        }
        let ledger = backend.start(Seed::default().child("shared token"), fixture)?;
        if let Some(ledger) = ledger.fork() {
            kept.truncate(MOST_KEPT - 1);
            kept.push_front(Start { backend: name, fixture: fixture.clone(), ledger });
        }
        Ok(ledger)
    }
}
