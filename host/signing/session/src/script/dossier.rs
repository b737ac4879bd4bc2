//! The worlds of one scenario: the names that they know, their IR, and their bundle.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crun_core::figure::Figures;
use crun_core::hooks::{Action, Point, Selector};
use crun_core::result::{Attachment, IR_FILE, Keep};
use crun_core::{Name, Result, vocabulary};
use crun_runner::{Call, Dossier};
use serde_json::{Value, json};

use super::closed::{Closed, Shape};
use super::driver::{Driver, Handle};
use super::{PEER_FILTERS, ROUND_FILTERS};
use crate::names::{Engine, LocalCall, Score};
use crate::world::{World, stores};
use crate::{diagram, documents, rounds};

/// The peers and engines of all the scenario's worlds, which share its hooks.
#[derive(Default)]
pub struct Cast {
    aliases: RefCell<Vec<Name>>,
    engines: RefCell<Vec<Engine>>,
}

impl Cast {
    /// Of a map that has the fields of a round, and aliases at the paths `peers`.
    pub fn shape(&self, peers: &[&'static str]) -> Shape {
        let (aliases, engines) =
            (Closed::new("peer", &self.aliases.borrow()), self.engines.borrow());
        let of_rounds = ROUND_FILTERS
            .map(|(key, field)| (key, Closed::new(key, &rounds::names(&engines, field))));
        Shape(peers.iter().map(|path| (*path, aliases.clone())).chain(of_rounds).collect())
    }

    /// Refuses a selector or an action that names what no world has.
    pub fn admit(&self, selector: &Selector, action: Option<&Action>) -> Result<()> {
        let aliases = self.aliases.borrow();
        let require_peer = |alias: &Name| match aliases.contains(alias) {
            true => Ok(()),
            false => Err(vocabulary::unknown("peer", alias, aliases.iter().map(Name::as_str))),
        };
        // Any other `on_call` may be meant for another domain's actors.
        let is_ours = |value: &Name| [LocalCall::NAMES, Score::NAMES].concat().contains(&&**value);
        let mut is_for_worlds = action.is_none()
            || selector.point != Point::Call
            || selector
                .filters
                .iter()
                .any(|(key, value)| ["kind", "op"].contains(key) && is_ours(value));
        for (key, value) in &selector.filters {
            let Some((_, field)) = ROUND_FILTERS.iter().find(|(name, _)| name == key) else {
                continue;
            };
            let known = rounds::names(&self.engines.borrow(), *field);
            if !known.contains(&value.as_str()) {
                let mut fault = vocabulary::unknown(key, value, known);
                fault.message.push_str(" for this world's engine");
                return Err(fault);
            }
            is_for_worlds = true;
        }
        let peers =
            selector.filters.iter().filter(|(key, _)| is_for_worlds && PEER_FILTERS.contains(key));
        peers.map(|(_, alias)| alias).try_for_each(require_peer)?;
        match action {
            Some(Action::Disconnect(peer) | Action::Reconnect(peer)) => require_peer(peer),
            Some(Action::Restart(peer, preserve)) => {
                require_peer(peer).and(stores(preserve).map(drop))
            }
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
pub struct Worlds {
    keep: Cell<Keep>,
    cast: Rc<Cast>,
    count: Cell<usize>,
    handles: RefCell<Vec<Handle>>,
}

impl Worlds {
    pub fn add(&self, call: &Call, keep: Keep, world: World, address: u64) -> Handle {
        self.keep.set(keep);
        self.count.update(|count| count + 1);
        let (mut aliases, mut engines) =
            (self.cast.aliases.borrow_mut(), self.cast.engines.borrow_mut());
        aliases.extend(world.config.aliases().map(Name::from));
        world.config.aliases().for_each(|alias| call.note_party(alias));
        aliases.sort();
        aliases.dedup();
        if !engines.contains(&world.config.engine) {
            engines.push(world.config.engine);
        }
        let handle = Handle(Rc::new(Driver {
            number: self.count.get(),
            address,
            cast: self.cast.clone(),
            world: world.into(),
            log: RefCell::default(),
            in_callback: Cell::new(false),
            shows_copy: Cell::new(false),
        }));
        if !call.is_campaign() {
            self.handles.borrow_mut().push(handle.clone());
        }
        handle
    }
}

impl Handle {
    pub fn ir(&self, scenario: &str) -> Value {
        let (world, log) = (self.world(), self.0.log.borrow());
        let hooks = log.hooks.iter().map(|armed| {
            let mut hook = documents::selector(&armed.hook.selector);
            hook["action"] = documents::action(&armed.hook.action);
            (hook["at"], hook["off_at"]) = (armed.at.into(), armed.off_at.into());
            hook
        });
        let verdicts = (1..).zip(&log.journal).filter_map(|(step, entry): (u64, _)| {
            let blames = documents::aliases(&world.config, entry.happening.verdict.as_ref()?);
            Some(json!({ "step": step, "blames": blames }))
        });
        json!({
            "crun_ir": documents::IR_VERSION,
            "scenario": scenario,
            "world": documents::world(&world.config),
            "scores": Vec::from_iter(world.sessions.iter().map(|session| documents::score(session))),
            "hooks": Vec::from_iter(hooks),
            "directives": log.directives,
            "verdicts": Vec::from_iter(verdicts),
            "steps": log.journal.len(),
            "expectations": log.formal.expectations(),
            "formal": log.formal.block(),
        })
    }

    pub fn journal(&self, scenario: &str) -> Value {
        documents::journal(scenario, &self.world(), &self.0.log.borrow().journal)
    }
}

impl Dossier for Worlds {
    fn conclude(&self, call: &Call) -> Result<()> {
        let handles = self.handles.borrow().clone();
        for handle in &handles {
            handle.review_hooks(call)?;
            handle.require_coverage()?;
            handle.consult_model(call, handles.len(), self.keep.get() == Keep::OnlyIr)?;
        }
        Ok(())
    }

    fn draw(&self, figures: &mut Figures) {
        for handle in self.handles.borrow().iter().filter(|handle| handle.steps() > 0) {
            figures.push(diagram::figure(&handle.world(), &handle.0.log.borrow().journal));
        }
    }

    fn attachments(&self, scenario: &str) -> Vec<Attachment> {
        let (keep, handles) = (self.keep.get(), self.handles.borrow());
        let Some(first) = handles.first().filter(|_| keep != Keep::Nothing) else {
            return Vec::new();
        };
        let json = |name, make: &dyn Fn(&Handle) -> Value| {
            let mut document = make(first);
            if handles.len() > 1 {
                document["other_worlds"] = handles[1..].iter().map(make).collect();
            }
            Attachment { name, content: document }
        };
        let mut files = vec![json(IR_FILE, &|handle| handle.ir(scenario))];
        if keep == Keep::Everything {
            files.push(json("journal.json", &|handle| handle.journal(scenario)));
            files.push(json("diagnostics.json", &|handle| documents::diagnostics(&handle.world())));
            files.extend(first.formal_files(scenario));
        }
        files
    }
}
