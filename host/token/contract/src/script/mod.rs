//! The token's script functions.

mod actors;
mod divergence;
mod observe;
mod operations;
mod reads;
mod requests;
mod snapshots;
mod standard;

pub(crate) use snapshots::Snapshot;

use std::cell::{RefCell, RefMut};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use crun_core::Result;
use crun_core::step::{Argument, Step};
use crun_runner::rhai::{Engine, Map};
use crun_runner::{
    Call, Domain, Filter, Host, Options, Restore, System, Vocabulary, script_fn, shut_down_all,
};
use foldhash::HashMap;

use crate::lockstep::{Lockstep, Referee};
use crate::shared::SharedStarts;
use crate::simulator::{PROVE, Simulator};
use crate::standard::Recent;
use crate::{Backend, Capability, Fixture, Kind, Reason};

const OPTIONS: &[&str] = &["fixture", "reuse"];

/// A backend under the name that `--backend` gives it.
pub type Member = (&'static str, Arc<dyn Backend>);

/// More than one backend run in lockstep.
pub struct TokenDomain(pub Vec<Member>);

impl TokenDomain {
    /// In lockstep, a scenario can count only on what all have.
    fn capabilities(&self) -> Vec<Capability> {
        let is_offered = |capability: &Capability| match capability {
            Capability::Lockstep => self.0.len() > 1,
            _ => self.0.iter().all(|(_, backend)| backend.capabilities().contains(capability)),
        };
        Capability::ALL.iter().copied().filter(is_offered).collect()
    }
}

impl Domain for TokenDomain {
    fn install(&self, engine: &mut Engine, host: &Host) {
        host.describe(|catalogue| catalogue.chapter("Tokens"));
        host.register_system::<Sim>(engine);
        let starter = Rc::new(Starter {
            members: self.0.clone(),
            capabilities: self.capabilities().into(),
            blank: Rc::default(),
            fixtures: RefCell::default(),
            shared: SharedStarts::default(),
        });
        let start = starter.clone();
        script_fn! { engine, host;
            /// Starts a fresh confidential token system on the chosen backend. `fixture` is a path
            /// from the pack to a declared state. With `reuse: true` the keys are the same in
            /// every scenario, so that the fixture is set up once.
            scenario "simulator"(call) => start.simulator(call, &Map::new()),
            scenario "simulator"(call, options: Map) => starter.simulator(call, &options),
        }
        host.describe(|catalogue| {
            catalogue.options(&["simulator"], "options", OPTIONS);
            catalogue.close_reasons::<Sim>();
        });
        divergence::install(engine, host, self.0.iter().map(|(name, _)| *name).collect());
        operations::install(engine, host);
        snapshots::install(engine, host);
        reads::install(engine, host);
        standard::install(engine, host);
    }

    fn vocabulary(&self) -> Vocabulary {
        let closed =
            |key, values: &[&[&'static str]]| Filter { key, values: Some(values.concat()) };
        let mut filters =
            vec![closed("kind", &[Kind::NAMES, &[PROVE]]), closed("op", &[Kind::NAMES])];
        filters.extend(["peer", "from", "to", "token"].map(|key| Filter { key, values: None }));
        Vocabulary {
            reasons: Reason::NAMES.into(),
            events: Kind::NAMES.into(),
            filters,
            party_filters: vec!["peer", "from", "to"],
            capabilities: Capability::NAMES.into(),
            offered: self.capabilities().into_iter().map(Capability::name).collect(),
            ..Vocabulary::default()
        }
    }

    fn start_afresh(&self) {
        self.0.iter().for_each(|(_, backend)| backend.start_afresh());
    }

    fn shut_down(&self) -> Result<()> {
        shut_down_all(self.0.iter().map(|(_, backend)| backend.shut_down()))
    }
}

struct Starter {
    members: Vec<Member>,
    capabilities: Rc<[Capability]>,
    blank: Rc<Fixture>,
    fixtures: RefCell<HashMap<PathBuf, Rc<Fixture>>>,
    shared: SharedStarts,
}

impl Starter {
    fn simulator(&self, call: &Call, options: &Map) -> Result<Sim> {
        let options = Options::new(options, OPTIONS)?;
        let is_shared = options.get("reuse", "true or false")?.unwrap_or(false);
        let fixture = match options.text("fixture")? {
            Some(relative) => self.fixture(call, call.locate(&relative)?)?,
            None => self.blank.clone(),
        };
        for account in &fixture.accounts {
            call.note_party(&account.actor);
            let commitments = account.commitments.iter().map(|commitment| commitment.amount);
            let declared =
                [account.public, account.spendable, account.pending].into_iter().flatten();
            declared.chain(commitments).for_each(|amount| call.note_amount(amount.0));
        }
        let start = |member @ (_, backend): &Member| {
            if backend.capabilities().contains(&Capability::Exec) {
                call.note_external();
                backend.start(call.run_seed("token"), &fixture)
            } else if is_shared {
                call.excuse_memory(|| self.shared.start(member, &fixture))
            } else {
                // One seed for all, so that two simulators given the same operations reach one root.
                backend.start(call.seed("token"), &fixture)
            }
        };
        let (ledger, referee) = match &self.members[..] {
            [only] => (start(only)?, None),
            members => {
                let names = members.iter().map(|(name, _)| *name).collect();
                let referee = Rc::new(Referee::new(names, call.of_pack()));
                let ledgers = members.iter().map(start).collect::<Result<_>>()?;
                (Box::new(Lockstep::new(ledgers, &fixture, referee.clone())) as _, Some(referee))
            }
        };
        call.excuse_time();
        let sim = Sim(Rc::new(Handle {
            simulator: Simulator::new(ledger, fixture, || call.unique_id()),
            number: call.count_system(),
            capabilities: self.capabilities.clone(),
            is_double: referee.is_none() && self.capabilities.contains(&Capability::Double),
            referee,
            memory: RefCell::default(),
        }));
        if sim.0.referee.is_some() {
            divergence::compare_at_end(call, sim.clone())?;
        }
        Ok(sim)
    }

    fn fixture(&self, call: &Call, path: PathBuf) -> Result<Rc<Fixture>> {
        if let Some(fixture) = self.fixtures.borrow().get(&path) {
            return Ok(fixture.clone());
        }
        let fixture = Rc::new(call.excuse_memory(|| Fixture::load(&path))?);
        self.fixtures.borrow_mut().insert(path, fixture.clone());
        Ok(fixture)
    }
}

/// What `simulator()` returns.
#[derive(Clone)]
pub(crate) struct Sim(Rc<Handle>);

struct Handle {
    simulator: Simulator,
    /// Its place among the scenario's systems, from 1.
    number: u64,
    capabilities: Rc<[Capability]>,
    is_double: bool,
    /// Present in lockstep.
    referee: Option<Rc<Referee>>,
    memory: RefCell<Memory>,
}

#[derive(Clone, Default)]
pub(crate) struct Memory {
    /// Shared, because a campaign copies the memory far more often than it names an actor.
    actors: Rc<actors::Actors>,
    snapshots: u64,
    rollbacks: u64,
    pub recent: Recent,
}

impl Sim {
    #[inline]
    pub fn memory(&self) -> RefMut<'_, Memory> {
        self.0.memory.borrow_mut()
    }

    pub fn fixture(&self) -> &Fixture {
        &self.0.simulator.fixture
    }

    pub fn simulator(&self) -> &Simulator {
        &self.0.simulator
    }

    #[inline]
    fn step<'a>(&self, name: &'a str) -> Step<'a> {
        let mut step = Step::new(name);
        if self.0.number > 1 {
            step.add("simulator", Argument::Count(self.0.number));
        }
        step
    }

    /// Call after any use of the ledger.
    #[inline]
    fn used(&self, call: &Call) {
        if !self.0.is_double {
            call.excuse_time();
        }
    }
}

impl System for Sim {
    const NAME: &str = "Simulator";

    fn publish(&self, visit: &mut dyn FnMut(&'static str, &[u8])) -> Result<()> {
        self.0.simulator.ledger().publish(visit)
    }

    fn checkpoint(&self) -> Option<Restore> {
        let (restore, memory, sim) =
            (self.0.simulator.checkpoint()?, self.memory().clone(), self.clone());
        Some(Box::new(move || {
            restore(&sim.0.simulator);
            sim.memory().clone_from(&memory);
        }))
    }
}
