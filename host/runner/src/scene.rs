//! The state of one running scenario, and the rules that keep it from passing falsely.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use crun_core::figure::Figures;
use crun_core::hooks::Hooks;
use crun_core::result::Sensitive;
use crun_core::secrets::Secrets;
use crun_core::seed::{Rng, Seed};
use crun_core::transcript::Recorder;
use crun_core::{Fault, Name, Result};
use foldhash::HashSet;
use rhai::FnPtr;

use crate::api::hooks::HookHandle;
use crate::api::invariant::Invariant;
use crate::api::outcome::Unread;
use crate::api::subject::Subject;
use crate::api::track::Tracked;
use crate::campaign::Fuzzing;
use crate::domain::Dossier;
use crate::host::{Host, Site};

/// A call that does nothing until a method is called on its result.
#[derive(Clone, Copy)]
pub(crate) enum Unfinished {
    Expectation,
    Selector,
}

impl Unfinished {
    #[cold]
    pub fn fault(self) -> Fault {
        match self {
            Self::Expectation => {
                Fault::failed("this `expect` has no operator, so it checks nothing")
                    .help("add one, such as `.eq(...)` or `.accepted()`")
            }
            Self::Selector => Fault::failed("this selector has no action, so it never fires")
                .help("add one, such as `.drop()` or `.duplicate()`"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Scene {
    /// Empty in a campaign.
    pub name: Name,
    pub seed: Seed,
    pub reasons: Rc<[&'static str]>,
    pub events: Rc<[&'static str]>,
    pub recorder: RefCell<Recorder>,
    pub secrets: Rc<Secrets>,
    pub rng: RefCell<Option<Box<Rng>>>,
    pub notes: RefCell<VecDeque<Sensitive<String>>>,

    pub hooks: Hooks,
    pub hook_handles: RefCell<Vec<HookHandle>>,
    pub hook_callbacks: RefCell<Vec<FnPtr>>,
    /// The actors and peers that hooks can name.
    pub parties: RefCell<HashSet<Name>>,
    pub invariants: RefCell<Vec<Invariant>>,
    pub tracked: RefCell<Vec<Tracked>>,
    /// What each value that a domain marked was read from.
    pub subjects: RefCell<Vec<Rc<dyn Subject>>>,
    pub dossiers: RefCell<Vec<Rc<dyn Dossier>>>,
    /// Present if a report will show them.
    pub figures: RefCell<Option<Box<Figures>>>,
    /// An invariant or a tracked subject is being evaluated.
    pub watching: Cell<bool>,
    pub broken_invariant: Cell<Option<Name>>,

    pub systems: Cell<u64>,
    pub operations: Cell<u64>,
    pub checks: Cell<u64>,
    /// A private value was compared since the last check, so a failing `assert` may be about it.
    pub met_private: Cell<bool>,
    pub unfinished: RefCell<Vec<(u64, Unfinished, Site)>>,
    pub unread: RefCell<Vec<Unread>>,
    pub last_id: Cell<u64>,

    /// Present in a campaign.
    pub fuzzing: Option<Fuzzing>,
}

impl Scene {
    pub fn new(host: &Host, seed: Seed, record: bool) -> Self {
        let secrets = Rc::<Secrets>::default();
        Self {
            seed,
            reasons: host.reasons.clone(),
            events: host.events.clone(),
            recorder: Recorder::new(record).masking(secrets.clone()).into(),
            secrets,
            ..Self::default()
        }
    }

    #[inline]
    pub fn has_nothing_to_watch(&self) -> bool {
        self.invariants.borrow().is_empty() && self.tracked.borrow().is_empty()
    }

    #[inline]
    pub fn next_id(&self) -> u64 {
        self.last_id.update(|id| id + 1);
        self.last_id.get()
    }

    /// The scenario fails unless the returned id is closed.
    #[inline]
    pub fn open(&self, what: Unfinished, site: Site) -> u64 {
        let id = self.next_id();
        self.unfinished.borrow_mut().push((id, what, site));
        id
    }

    #[inline]
    pub fn close(&self, id: u64) {
        let mut unfinished = self.unfinished.borrow_mut();
        if let Some(index) = unfinished.iter().rposition(|(open, ..)| *open == id) {
            unfinished.swap_remove(index);
        }
    }

    pub fn forget_unfinished(&self) {
        self.unfinished.borrow_mut().clear();
    }

    /// Counts and records a check. `failure` explains one that did not hold.
    #[inline]
    pub fn check(&self, operator: &'static str, failure: Option<Fault>) -> Result<()> {
        self.checks.update(|checks| checks + 1);
        self.met_private.set(false);
        if !self.watching.get() {
            self.recorder.borrow_mut().check(operator, failure.is_none())?;
        }
        failure.map_or(Ok(()), Err)
    }

    /// Stops the scenario soon after a refusal that the script let go of unread.
    #[inline]
    pub fn require_no_refusal_dropped(&self) -> Result<()> {
        let mut unread = self.unread.borrow_mut();
        while unread.last().is_some_and(Unread::was_read) {
            unread.pop();
        }
        // Rhai holds a statement's value through the next one, so the last alone would not tell.
        let is_missed = |refusal: &&Unread| !refusal.was_read() && refusal.was_dropped();
        unread.iter().rev().take(2).rfind(is_missed).map_or(Ok(()), |refusal| Err(refusal.fault()))
    }

    pub fn first_unread_refusal(&self) -> Option<Fault> {
        self.unread.borrow().iter().find(|refusal| !refusal.was_read()).map(Unread::fault)
    }

    /// Everything that the script set up must have been used.
    pub fn require_complete(&self) -> Result<()> {
        self.require_finished()?;
        self.hook_handles.borrow().iter().try_for_each(HookHandle::require_fired)?;
        self.invariants.borrow().iter().try_for_each(Invariant::require_checked)?;
        self.tracked.borrow().iter().try_for_each(Tracked::require_checked)?;
        if self.checks.get() == 0 {
            return Err(Fault::failed("the scenario checked nothing")
                .help("add an `expect`, an `assert` or an `invariant`"));
        }
        Ok(())
    }

    #[inline]
    pub fn require_finished(&self) -> Result<()> {
        if let Some((_, what, site)) = self.unfinished.borrow().first() {
            return Err(what.fault().at(site.place()));
        }
        Ok(())
    }

    /// The last notes, as the console may show them.
    pub fn take_notes(&self) -> Vec<Sensitive<String>> {
        let mut notes = Vec::from(self.notes.take());
        notes.iter_mut().for_each(|note| note.masked = self.secrets.mask(&note.masked));
        notes
    }
}
