//! The domain's script functions.

mod bindings;
mod build;
mod closed;
mod control;
mod coverage;
mod dossier;
mod driver;
mod formal;
mod reading;
mod standard;
mod subjects;
mod sweeping;

use crun_core::result::Keep;
use crun_runner::rhai::Engine;
use crun_runner::{Domain, Filter, Host, Vocabulary};

use self::driver::{Handle, SessionHandle};
use crate::names::{self, LocalCall, Score};
use crate::protocol::Protocol;
use crate::rounds::{self, Round};
use crate::world::{Flaw, WIRE_KINDS};

#[derive(Clone, Copy, Default)]
pub struct SigningDomain {
    pub(crate) keep: Keep,
    /// Only tests set these two: a planted mistake, and a library in place of the engine's own.
    pub(crate) flaw: Option<Flaw>,
    pub(crate) library: Option<fn() -> &'static dyn Protocol>,
}

impl SigningDomain {
    pub fn new(keep: Keep) -> Self {
        Self { keep, ..Self::default() }
    }
}

impl Domain for SigningDomain {
    fn install(&self, engine: &mut Engine, host: &Host) {
        host.describe(|catalogue| catalogue.chapter("Threshold signing"));
        host.register_system::<Handle>(engine);
        host.register_system::<SessionHandle>(engine);
        build::install(engine, host, *self);
        control::install(engine, host);
        formal::install(engine, host);
        sweeping::install(engine, host);
        standard::install(engine, host);
        subjects::install(engine, host);
    }

    fn vocabulary(&self) -> Vocabulary {
        let closed = |key, values| Filter { key, values: Some(values) };
        let of_rounds = |(key, field)| closed(key, rounds::names(names::Engine::ALL, field));
        let mut filters = vec![closed("kind", frame_kinds()), closed("op", Score::NAMES.into())];
        filters.extend(PEER_FILTERS.map(|key| Filter { key, values: None }));
        let queue_filters = ROUND_FILTERS.map(of_rounds).into();
        Vocabulary {
            filters,
            queue_filters,
            party_filters: PEER_FILTERS.into(),
            ..Vocabulary::default()
        }
    }
}

fn frame_kinds() -> Vec<&'static str> {
    [LocalCall::NAMES, &WIRE_KINDS].concat()
}

const PEER_FILTERS: [&str; 3] = ["peer", "from", "to"];

type RoundField = fn(&Round) -> &'static str;

const ROUND_FILTERS: [(&str, RoundField); 3] = [
    ("phase", |round| round.phase),
    ("site", |round| round.site),
    ("macro_kind", Round::macro_kind),
];
