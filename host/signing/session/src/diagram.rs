//! A world's journal as a sequence diagram. Like the journal, it holds no payload.

use std::collections::BTreeSet;

use crun_core::figure::{Drawing, Event, Figure, Lane, Reach, Sequence, Tone};
use crun_core::hooks::Action;
use serde_json::Value;

use crate::documents::Entry;
use crate::names::{Effect, Lifecycle};
use crate::world::{Header, World};

pub fn figure(world: &World, journal: &[Entry]) -> Figure {
    let config = &world.config;
    let lanes = config.peers.iter().map(|peer| Lane {
        name: peer.alias.to_string(),
        role: Vec::from_iter(peer.roles.iter().map(|role| role.name())).join(", "),
    });
    let mut builder = DiagramBuilder { world, absent: BTreeSet::new(), ended: BTreeSet::new() };
    let events = journal.iter().flat_map(|entry| builder.events_of(entry)).collect();
    Figure {
        title: format!("Signing with {}", config.engine.name()),
        facts: vec![
            ("library", config.protocol.library().to_string()),
            ("threshold", config.threshold.to_string()),
            ("sessions", world.sessions.len().to_string()),
        ],
        drawing: Drawing::Sequence(Sequence { lanes: lanes.collect(), events }),
    }
}

struct DiagramBuilder<'a> {
    world: &'a World,
    absent: BTreeSet<usize>,
    /// The sessions whose end has been told.
    ended: BTreeSet<usize>,
}

impl DiagramBuilder<'_> {
    /// The step itself, then the end of any session that it ended.
    fn events_of(&mut self, entry: &Entry) -> Vec<Event> {
        let mut events = Vec::from_iter(self.step(entry));
        for view in entry.views.iter().filter(|view| view.lifecycle.has_ended()) {
            if self.ended.insert(view.session) {
                let reason = self.world.session(view.session).reason.as_deref();
                let published = view.lifecycle == Lifecycle::Published;
                events.push(Event {
                    label: format!("session {} is {}", view.session, view.lifecycle.name()),
                    remark: reason.unwrap_or_default().into(),
                    tone: if published { Tone::Success } else { Tone::Refusal },
                    ..self.event(entry.time, Reach::All)
                });
            }
        }
        events
    }

    fn step(&mut self, entry: &Entry) -> Option<Event> {
        let Entry { time, header, hook, happening, .. } = entry;
        let effect = happening.effect;
        // A message is drawn once, when it arrives.
        if matches!(effect, Effect::Sent | Effect::TimedOut) {
            return None;
        }
        let Some(peer) = header.peer else {
            let score = self.world.session(header.session).plan.score.name();
            let label = format!("session {} starts: {score}", header.session);
            return (effect == Effect::Started)
                .then(|| Event { label, ..self.event(*time, Reach::All) });
        };
        let is_back = effect == Effect::Applied && header.kind == "reconnect";
        if is_back {
            self.absent.remove(&peer);
        } else if effect == Effect::Applied {
            self.absent.insert(peer);
        }

        let reason = || happening.reason.as_deref().unwrap_or(effect.name()).to_owned();
        let (tone, remark) = match (hook, effect) {
            (Some(action @ Action::Then(_)), _) => (Tone::Plain, phrase(action)),
            (Some(action), _) => (Tone::Fault, phrase(action)),
            (_, Effect::Applied) => (if is_back { Tone::Success } else { Tone::Fault }, "".into()),
            (_, Effect::Rejected) => (Tone::Refusal, format!("rejected as {}", reason())),
            (_, Effect::Refused | Effect::Abort | Effect::Aborted) => (Tone::Refusal, reason()),
            (_, Effect::Parked) => (Tone::Fault, format!("waits for {}", self.alias(peer))),
            (_, Effect::Accepted | Effect::Pending) => (Tone::Plain, String::new()),
            _ => (Tone::Plain, reason()),
        };
        let lost =
            effect == Effect::Rejected || matches!(hook, Some(Action::Drop | Action::Deny(_)));
        let reach =
            header.route.map_or(Reach::Lane(peer), |(from, to)| Reach::Message { from, to, lost });
        let hint = header.round.map_or("", |(_, round)| round.phase);
        Some(Event { label: self.label(header), remark, hint, tone, ..self.event(*time, reach) })
    }

    fn alias(&self, peer: usize) -> &str {
        self.world.config.alias(peer)
    }

    fn label(&self, header: &Header) -> String {
        let name = match header.round {
            Some((number, round)) if !round.is_result() => format!("{} {number}", header.kind),
            _ => header.kind.into(),
        };
        // Sessions may overlap.
        match header.session != 0 && self.world.sessions.len() > 1 {
            true => format!("#{} {name}", header.session),
            false => name,
        }
    }

    fn event(&self, time: u64, reach: Reach) -> Event {
        let (label, remark) = <_>::default();
        let absent = self.absent.iter().copied().collect();
        Event { time, reach, label, remark, hint: "", tone: Tone::Plain, absent }
    }
}

/// Such as "delay 2000 ms". The transcript has the arguments that are lists.
fn phrase(action: &Action) -> String {
    let words = action.arguments().into_iter().filter_map(|(key, value)| match value {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(format!("{number} {key}")),
        _ => None,
    });
    Vec::from_iter([action.name().to_owned()].into_iter().chain(words)).join(" ")
}
