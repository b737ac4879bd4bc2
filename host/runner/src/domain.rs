//! How a domain plugs into the runner.

use std::any::Any;

use crun_core::figure::Figures;
use crun_core::result::Attachment;
use crun_core::{Fault, Result};
use rhai::Engine;

use crate::{Call, Host};

pub trait Domain: Send + Sync {
    /// Registers the domain's script functions. Called once for each thread.
    ///
    /// Each is registered with [`script_fn!`](crate::script_fn). An operation on the system under
    /// test goes through [`Call::operate`](crate::Call::operate), which brings hooks, invariants
    /// and the transcript with it.
    fn install(&self, engine: &mut Engine, host: &Host);

    fn vocabulary(&self) -> Vocabulary {
        Vocabulary::default()
    }

    /// Has the next run use nothing that an earlier one did, such as a process. Called before a
    /// campaign's failure is confirmed.
    fn start_afresh(&self) {}

    /// Stops whatever the domain started. Called once, when no scenario will run any more.
    fn shut_down(&self) -> Result<()> {
        Ok(())
    }
}

/// What a domain keeps of a whole scenario. See [`Call::dossier`]. A campaign uses no method of it.
pub trait Dossier: Any {
    /// Runs when the scenario's script has ended without a fault.
    fn conclude(&self, call: &Call) -> Result<()>;

    /// Asked for however the scenario ended.
    fn attachments(&self, scenario: &str) -> Vec<Attachment>;

    /// Asked for however the scenario ended, if [`Call::wants_figures`].
    fn draw(&self, _figures: &mut Figures) {}
}

/// The first error, after all of `ends` has run.
pub fn shut_down_all(ends: impl Iterator<Item = Result<()>>) -> Result<()> {
    ends.collect::<Vec<_>>().into_iter().collect()
}

/// The closed sets of names that a domain adds to scripts.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// What `.rejected(reason)` may name.
    pub reasons: Vec<&'static str>,
    /// The kinds of its events. Comparing one with a near miss of these is an error.
    pub events: Vec<&'static str>,
    /// What selectors may filter on.
    pub filters: Vec<Filter>,
    /// Further filters, which only the frames of a domain's own queue have.
    pub queue_filters: Vec<Filter>,
    /// The keys of the `filters` whose every value the domain gives to [`Call::note_party`].
    pub party_filters: Vec<&'static str>,
    /// What any backend of the domain offers to `needs`.
    pub capabilities: Vec<&'static str>,
    /// What the chosen backend offers.
    pub offered: Vec<&'static str>,
    /// The functions that do nothing but make a value. Dropping it is an error.
    pub makers: Vec<&'static str>,
    /// A reply can hold a number as text, which `+` must then refuse to join.
    pub replies_with_text: bool,
}

#[derive(Clone, Debug)]
pub struct Filter {
    pub key: &'static str,
    /// `None` when any text will do, as for an actor's name.
    pub values: Option<Vec<&'static str>>,
}

impl Vocabulary {
    pub(crate) fn lacking(&self, needs: &[String]) -> Vec<String> {
        needs.iter().filter(|need| !self.offered.contains(&need.as_str())).cloned().collect()
    }

    /// Whether each domain that has the filter `key` tells the runner of its values.
    pub(crate) fn names_a_party(&self, key: &str) -> bool {
        let telling = self.party_filters.iter().filter(|party| **party == key).count();
        telling > 0 && telling == self.filters.iter().filter(|filter| filter.key == key).count()
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.reasons.extend(other.reasons);
        self.events.extend(other.events);
        self.filters.extend(other.filters);
        self.queue_filters.extend(other.queue_filters);
        self.party_filters.extend(other.party_filters);
        self.capabilities.extend(other.capabilities);
        self.offered.extend(other.offered);
        self.makers.extend(other.makers);
        self.replies_with_text |= other.replies_with_text;
    }
}

/// A script's handle on a system under test. Clones are the same system.
pub trait System: Clone + 'static {
    const NAME: &str;

    /// Shows `visit` each piece of what the system has made public, and what kind of piece it is.
    /// `expect(system).hides(value)` searches these.
    fn publish(&self, _visit: &mut dyn FnMut(&'static str, &[u8])) -> Result<()> {
        Err(Fault::input(format!("crun cannot see what a {} makes public", Self::NAME))
            .help("search a reply instead: `expect(outcome.value).hides(...)`"))
    }

    /// A way back to the system's present state. With one, a campaign pays for its set-up once;
    /// without, before every run.
    fn checkpoint(&self) -> Option<Restore> {
        None
    }
}

/// Puts a system back as it was. It may be called many times.
pub type Restore = Box<dyn Fn()>;
