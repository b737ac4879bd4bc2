//! What an adapter keeps beside a real engine that keeps no past itself. A clone of each is free.

use std::rc::Rc;

use crun_core::outcome::Event;
use foldhash::fast::RandomState;
use imbl::shared_ptr::RcK;
use imbl::{GenericHashMap, GenericVector};

use crate::{Kind, Summary};

/// Never iterate over one: its order differs from run to run.
pub type Table<K, V> = GenericHashMap<K, V, RandomState, RcK>;

/// The accepted operations. It belongs in a snapshot.
#[derive(Clone, Default)]
pub struct History {
    events: GenericVector<Rc<Event>, RcK>,
    /// The adapter counts the accounts, from what the engine wrote.
    pub summary: Summary,
}

impl History {
    pub fn add(&mut self, kind: Kind, events: &[Event]) {
        self.events.extend(events.iter().cloned().map(Rc::new));
        self.summary.version += 1;
        self.summary.events = self.events.len() as u64;
        self.summary.family = Some(kind);
    }

    /// Keeps the table counts alone: a fixture is where history starts.
    pub fn forget(&mut self) {
        self.events.clear();
        self.summary.forget_history();
    }

    pub fn events(&self) -> Vec<Event> {
        self.events.iter().map(|event| Event::clone(event)).collect()
    }
}

/// All that was ever public. It belongs in no snapshot: a rollback makes nothing secret again.
#[derive(Clone, Default)]
pub struct PublicRecord(GenericVector<(&'static str, Rc<[u8]>), RcK>);

impl PublicRecord {
    pub fn add(&mut self, piece: &'static str, bytes: &[u8]) {
        self.0.push_back((piece, bytes.into()));
    }

    pub fn publish(&self, visit: &mut dyn FnMut(&'static str, &[u8])) {
        self.0.iter().for_each(|(piece, bytes)| visit(piece, bytes));
    }
}
