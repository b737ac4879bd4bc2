//! One subject of a session: its value now, at each earlier step, and in the formal model.

use std::rc::Rc;

use crun_core::hooks::Action;
use crun_core::outcome::DENIED;
use crun_core::{Fault, Name, Result};
use crun_runner::rhai::{Array, Dynamic};
use crun_runner::{Call, Claim, Evaluator, Reveal, Subject, from_json, to_json};
use serde_json::{Value, json};

use super::driver::SessionHandle;
use super::formal::Expectation;
use super::{bindings, coverage};
use crate::documents;
use crate::names::{Artifact, Class, Lifecycle, Publication, Rejection, Terminal};
use crate::world::{Session, View, World};

/// What a script can read of a session.
#[derive(Clone, PartialEq)]
pub enum Field {
    Lifecycle,
    Attempt,
    Publication,
    TerminalKind,
    TerminalReason,
    MobileBinding,
    Frontier(&'static str),
    Artifact(Artifact),
    /// The entries that have each of these keys and values.
    Evidence(Vec<(&'static str, String)>),
}

impl Field {
    pub fn path(&self) -> String {
        match self {
            Self::Lifecycle => "lifecycle.state".into(),
            Self::Attempt => "lifecycle.attempt".into(),
            Self::Publication => "publication.state".into(),
            Self::TerminalKind => "terminal.kind".into(),
            Self::TerminalReason => "terminal.reason".into(),
            Self::MobileBinding => "receipt.mobile_binding".into(),
            Self::Frontier(site) => format!("site({site}).pending_frontier"),
            Self::Artifact(artifact) => format!("artifact({})", artifact.name()),
            Self::Evidence(filters) => {
                let filters =
                    Vec::from_iter(filters.iter().map(|(key, is)| format!("{key}: {is}")));
                format!("evidence({})", filters.join(", "))
            }
        }
    }

    pub fn in_view(&self, world: &World, view: &View) -> Value {
        let session = world.session(view.session);
        match self {
            Self::Lifecycle => view.lifecycle.name().into(),
            Self::Attempt => view.attempt.into(),
            Self::Publication => view.publication.name().into(),
            Self::TerminalKind => view.lifecycle.terminal().map(Terminal::name).into(),
            Self::TerminalReason => {
                json!(session.reason.as_ref().filter(|_| view.lifecycle.has_ended()))
            }
            Self::MobileBinding => {
                bindings::combined(view).map(|binding| binding.to_string()).into()
            }
            Self::Frontier(site) => {
                frontier(session, site, |round| view.pending.iter().any(|wait| wait.round == round))
            }
            Self::Artifact(artifact) => {
                let is_there =
                    view.lifecycle.has_ended() && *artifact == session.plan.score.artifact();
                if is_there { documents::artifact(session) } else { Value::Null }
            }
            Self::Evidence(filters) => {
                let entries = session.evidence[..view.evidence].iter();
                let entries = entries.map(|evidence| documents::evidence(&world.config, evidence));
                entries.filter(|entry| filters.iter().all(|(key, is)| entry[key] == *is)).collect()
            }
        }
    }

    /// `view` is from the model's journal, which has none until the session's first step.
    pub fn in_model(&self, session: &Session, view: Option<&Value>) -> Value {
        let (lifecycle, publication) = (Lifecycle::Created.name(), Publication::Pending.name());
        let created = json!({ "lifecycle": lifecycle, "publication": publication, "attempt": 1 });
        let view = view.unwrap_or(&created);
        let list = |key: &str| view[key].as_array().into_iter().flatten();
        match self {
            Self::Lifecycle => view["lifecycle"].clone(),
            Self::Attempt => view["attempt"].clone(),
            Self::Publication => view["publication"].clone(),
            Self::TerminalKind => view["terminal"].clone(),
            Self::TerminalReason | Self::MobileBinding => Value::Null,
            Self::Frontier(site) => {
                frontier(session, site, |round| list("pending").any(|wait| wait["round"] == round))
            }
            Self::Artifact(wanted) => {
                list("artifacts").filter(|is| *is == wanted.name()).cloned().collect()
            }
            Self::Evidence(filters) => {
                let fits = |class: &&Class| {
                    filters.iter().all(|(_, is)| is == class.name() || is == class.kind())
                };
                let is_wanted =
                    |is: &&Value| Class::ALL.iter().filter(fits).any(|class| *is == class.name());
                list("evidence").filter(is_wanted).cloned().collect()
            }
        }
    }

    /// What the model lacks for `operator`, if anything.
    fn beyond_the_model(&self, operator: &str) -> Option<&'static str> {
        let asks_presence = ["present", "absent"].contains(&operator);
        match self {
            Self::TerminalReason | Self::MobileBinding => Some("has no such field"),
            Self::Evidence(filters)
                if filters.iter().any(|(key, _)| !["class", "kind"].contains(key)) =>
            {
                Some("knows evidence only by `class` or `kind`")
            }
            Self::Evidence(_) | Self::Artifact(_) if !asks_presence => {
                Some("knows only whether it is `present` or `absent`")
            }
            _ if ["stable", "hides", "exposes", "accepted", "rejected", "lost"]
                .contains(&operator) =>
            {
                Some("takes only comparisons, `present` and `absent`")
            }
            _ => None,
        }
    }
}

fn frontier(session: &Session, site: &str, is_awaited: impl Fn(usize) -> bool) -> Value {
    let rounds = (1..).zip(session.plan.rounds);
    let awaited = rounds.filter(|(number, round)| round.site == site && is_awaited(*number));
    awaited.map(|(_, round)| round.frontier).collect()
}

struct Reading {
    session: SessionHandle,
    field: Field,
    value: Value,
    /// The steps taken when it was read.
    at: usize,
    /// The session could not yet have put anything in it.
    is_early: bool,
}

impl SessionHandle {
    pub fn read(&self, call: &Call, field: Field) -> Result<Dynamic> {
        let world = self.handle.world();
        let session = world.session(self.number);
        let value = field.in_view(&world, &session.view(&world.config));
        let is_copy = self.handle.0.shows_copy.get();
        self.handle.log().coverage.note_read(call, session, &field, &value, is_copy)?;
        let mut shown = from_json(&value);
        if let (Field::Evidence(_), Some(mut entries)) = (&field, shown.write_lock::<Array>())
            && !entries.is_empty()
        {
            let shape = self.handle.0.cast.shape(&["peer", "by"]);
            let shape = shape.with("class", "evidence class", Class::NAMES);
            let shape = shape.with("kind", "evidence kind", Class::KINDS);
            let shape =
                shape.with_open("reason", "reason", &[Rejection::NAMES, &[DENIED]].concat());
            entries.iter_mut().try_for_each(|entry| shape.mark(call, entry))?;
        }
        let (at, is_early) = (self.handle.steps(), coverage::is_early(session, &field, &value));
        let reading = Reading { session: self.clone(), field, value, at, is_early };
        call.subject(shown, reading)
    }
}

impl Subject for Reading {
    fn vocabulary(&self) -> Option<(&'static str, Vec<&str>)> {
        match self.field {
            Field::Lifecycle => Some(("lifecycle state", Lifecycle::NAMES.into())),
            Field::Publication => Some(("publication state", Publication::NAMES.into())),
            Field::TerminalKind => Some(("terminal kind", Terminal::NAMES.into())),
            Field::Frontier(site) => {
                let world = self.session.handle.world();
                let rounds = world.session(self.session.number).plan.rounds.iter();
                let names = rounds.filter(|round| round.site == site).map(|round| round.frontier);
                Some(("frontier name", names.collect()))
            }
            _ => None,
        }
    }

    /// A misspelling matters when it stands for the reason that the session does have.
    fn known_names(&self) -> Option<(&'static str, Vec<Name>)> {
        let Field::TerminalReason = self.field else { return None };
        // A timeout's reason is a sentence, which differs from another by a peer's alias alone.
        let own = self.value.as_str().filter(|reason| !reason.contains(' ')).map(Name::from);
        let log = self.session.handle.log();
        let denials = log.hooks.iter().filter_map(|armed| match &armed.hook.action {
            Action::Deny(code) => Some(code.clone()),
            _ => None,
        });
        let aborts = log.directives.iter().filter_map(|it| it["reason"].as_str().map(Name::from));
        Some(("reason", own.into_iter().chain(denials).chain(aborts).collect()))
    }

    fn is_as_read(&self, value: &Dynamic) -> bool {
        to_json(value, Reveal::No).is_ok_and(|value| value == self.value)
    }

    fn history(&self) -> Vec<Dynamic> {
        let SessionHandle { handle, number } = &self.session;
        let (world, log, mut latest) = (handle.world(), handle.log(), Dynamic::UNIT);
        let after_each = log.journal.iter().map(|entry| {
            if let Some(view) = entry.views.iter().find(|view| view.session == *number) {
                latest = from_json(&self.field.in_view(&world, view));
            }
            latest.clone()
        });
        after_each.collect()
    }

    fn admit(&self, operator: &str, evaluator: Evaluator) -> Result<()> {
        match self.field.beyond_the_model(operator).filter(|_| evaluator.is_formal()) {
            Some(why) => Err(Fault::input(format!(
                "the formal model cannot evaluate `{operator}` of `{}`: it {why}",
                self.field.path()
            ))),
            None if matches!(self.field, Field::MobileBinding) => {
                self.session.admit_binding(operator, self.at)
            }
            None => Ok(()),
        }
    }

    fn note(&self, claim: Rc<Claim>) {
        let Self { session: SessionHandle { handle, number }, field, at, value, is_early } = self;
        handle.log().coverage.of(*number).note_claim(field, value, *is_early, &claim);
        let expectation = Expectation { at: *at, session: *number, field: field.clone(), claim };
        handle.log().formal.expectations.push(expectation);
    }
}
