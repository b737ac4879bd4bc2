//! The actors that a simulator's operations have named. A misspelt one has a balance too, which
//! never changes, so a check of it would always hold.

use std::cell::RefCell;
use std::rc::Rc;

use crun_core::result::Attachment;
use crun_core::{Fault, Name, Place, Result, vocabulary};
use crun_runner::{Call, Dossier, OutcomeHandle};
use foldhash::HashSet;

use super::Sim;
use crate::{Operation, Reason};

#[derive(Clone, Default)]
pub(crate) struct Actors {
    /// By an operation. Some may have no account.
    named: HashSet<Name>,
    /// The [`family`] of each that a campaign's run has named or read.
    families: HashSet<Name>,
}

/// A run seldom names every one of `user 1` to `user 1000`, so digits do not count.
fn family(actor: &str) -> Name {
    let runs = actor.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let parts = runs.map(|run| {
        if run[0].is_ascii_digit() { "#" } else { str::from_utf8(run).unwrap_or_default() }
    });
    parts.collect()
}

fn never_named(family: &str) -> String {
    format!("the balance of `{family}` is read, and no operation or fixture names that actor")
}

impl Sim {
    pub(super) fn note_named(&self, call: &Call, actor: &Name) -> Result<()> {
        let shared = &mut self.memory().actors;
        if shared.named.contains(actor) {
            return Ok(());
        }
        let actors = Rc::make_mut(shared);
        actors.named.insert(actor.clone());
        call.note_party(actor);
        if !call.is_campaign() {
            return Ok(());
        }
        let family = family(actor);
        call.require_once(never_named(&family), true)?;
        actors.families.insert(family);
        Ok(())
    }

    fn known_actors(&self) -> Vec<Name> {
        let declared = self.fixture().accounts.iter().map(|account| &account.actor);
        self.memory().actors.named.iter().chain(declared).cloned().collect()
    }

    fn is_known(&self, actor: &str) -> bool {
        self.memory().actors.named.contains(actor)
            || self.fixture().accounts.iter().any(|account| account.actor == actor)
    }

    /// For a private balance with no account behind it.
    pub(super) fn require_named(&self, call: &Call, actor: &str) -> Result<()> {
        if self.is_known(actor) {
            return Ok(());
        }
        if call.is_campaign() {
            return self.await_naming(call, actor);
        }
        let mut fault =
            vocabulary::unknown("actor", actor, self.known_actors().iter().map(Name::as_str));
        fault.message = format!("no operation or fixture has named `{actor}` yet");
        Err(fault)
    }

    /// Any step of any run may be the first to name the actor.
    fn await_naming(&self, call: &Call, actor: &str) -> Result<()> {
        let own = family(actor);
        if self.memory().actors.families.contains(&own) {
            return Ok(());
        }
        Rc::make_mut(&mut self.memory().actors).families.insert(own.clone());
        let is_declared =
            self.fixture().accounts.iter().any(|account| family(&account.actor) == own);
        call.require_once(never_named(&own), is_declared)
    }

    /// Anybody has public funds, and a script may read them before it acts, so only a near miss of
    /// an actor that it never gets to name is a fault.
    pub(super) fn note_public_read(&self, call: &Call, actor: &str) -> Result<()> {
        if self.is_known(actor) {
            return Ok(());
        }
        if !call.is_campaign() {
            let reads = call.dossier::<PublicReads>();
            reads.0.borrow_mut().push((self.clone(), actor.into(), call.place()));
            return Ok(());
        }
        let is_new = !self.memory().actors.families.contains(&family(actor));
        if is_new && self.near_miss(actor).is_some() {
            self.await_naming(call, actor)
        } else {
            Ok(())
        }
    }

    /// An operation with a misspelt name is always refused, whatever the script meant to test.
    pub(super) fn suspect_misspelling(
        &self,
        call: &Call,
        Operation { actor, to, token, .. }: &Operation,
        outcome: &OutcomeHandle,
    ) -> Result<()> {
        let Some(refusal) = outcome.peek().refusal().filter(|_| !call.is_campaign()) else {
            return Ok(());
        };
        let mut slip = None;
        if refusal.reason == Reason::UnknownToken.name() {
            let tokens = self.fixture().tokens.iter().map(Name::as_str);
            slip = vocabulary::nearest(token, tokens).map(|meant| (token, Name::from(meant)));
        } else if refusal.reason == Reason::NotRegistered.name() {
            for name in [actor].into_iter().chain(to) {
                if let Some(meant) = self.nearest_other(name)
                    && self.account(call, name, token)?.is_none()
                    && self.account(call, &meant, token)?.is_some()
                {
                    slip = Some((name, meant));
                }
            }
        }
        if let Some((name, meant)) = slip {
            let reason = &refusal.reason;
            outcome.suspect_slip(
                Fault::failed(format!(
                    "the operation was refused only because there is no `{name}`"
                ))
                .help(format!("did you mean `{meant}`? If not, write `.rejected(\"{reason}\")`")),
            );
        }
        Ok(())
    }

    /// For an actor of whose family none is known.
    fn near_miss(&self, actor: &str) -> Option<Name> {
        let own = family(actor);
        let is_stranger = self.known_actors().iter().all(|other| family(other) != own);
        is_stranger.then(|| self.nearest_other(actor))?
    }

    fn nearest_other(&self, actor: &str) -> Option<Name> {
        let (known, own) = (self.known_actors(), family(actor));
        // Names as short as `a` and `b` are all near each other, and so are `bob` and `bob2`.
        let others = known
            .iter()
            .map(Name::as_str)
            .filter(|name| name.len() > 2 && family(name).replace('#', "") != own.replace('#', ""));
        vocabulary::nearest(actor, others).map(Name::from)
    }
}

/// The public balances that a scenario read of actors whom it had not yet named.
#[derive(Default)]
struct PublicReads(RefCell<Vec<(Sim, Name, Place)>>);

impl Dossier for PublicReads {
    fn conclude(&self, _: &Call) -> Result<()> {
        for (sim, actor, place) in self.0.take() {
            if let Some(meant) = (!sim.is_known(&actor)).then(|| sim.near_miss(&actor)).flatten() {
                let fault =
                    Fault::input(never_named(&actor)).help(format!("did you mean `{meant}`?"));
                return Err(fault.at(place));
            }
        }
        Ok(())
    }

    fn attachments(&self, _: &str) -> Vec<Attachment> {
        Vec::new()
    }
}
