//! A model that trades: one request for each tick, answered from the recording when it can be.

use std::collections::BTreeMap;
use std::sync::Arc;

use crun_core::hash::Hasher;
use crun_core::{Fault, Result, interrupt};
use crun_market::{Kind, Observation, Order, json};
use serde::Serialize;

use crate::client::Client;
use crate::recording::Reply;
use crate::{Decision, Model, Recording, Settings, reply};

pub const DEFAULT_PROMPT: &str = include_str!("prompt.md");

/// The providers' words for a reply that reached the token limit.
const CUT_SHORT: [&str; 3] = ["length", "max_tokens", "continuation"];
const AT_THE_LIMIT: &str = "it was cut at the token limit";

/// What became of a model's replies in one run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Counts {
    pub usable: usize,
    pub unusable: usize,
    /// How many of both came from the recording.
    pub replayed: usize,
    /// How many were unusable for each cause.
    pub causes: BTreeMap<String, usize>,
}

/// A model as the agent of one run.
pub struct Trader<'a> {
    model: &'a Model,
    prompt: &'a str,
    recording: Arc<Recording>,
    settings: &'a Settings,
    /// Made when first needed, so that a replay needs no key.
    client: Option<Client>,
    counts: Counts,
    /// The buys and sells among the usable replies.
    orders: usize,
}

impl<'a> Trader<'a> {
    pub fn new(
        model: &'a Model,
        prompt: &'a str,
        recording: Arc<Recording>,
        settings: &'a Settings,
    ) -> Self {
        let counts = Counts::default();
        Self { model, prompt, recording, settings, client: None, counts, orders: 0 }
    }

    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    /// An unusable reply is a no-op. Once they are most of the run's ticks, it ends with no score.
    pub fn decide(&mut self, observation: &Observation) -> Result<Decision> {
        let decision = match self.reply(observation)? {
            Reply { text, stopped: None } => reply::parse(&text),
            Reply { stopped: Some(word), .. } if CUT_SHORT.contains(&&*word.to_lowercase()) => {
                Err(format!("{AT_THE_LIMIT} (`{word}`)"))
            }
            Reply { stopped: Some(word), .. } => {
                Err(format!("the provider stopped it with `{word:.60}`"))
            }
        };
        match decision {
            Ok(decision) => {
                self.counts.usable += 1;
                self.orders += usize::from(decision.order.kind() != Kind::Noop);
                Ok(decision)
            }
            Err(cause) => {
                let reasoning = format!("unusable reply: {cause}");
                self.counts.unusable += 1;
                *self.counts.causes.entry(cause).or_default() += 1;
                if 2 * self.counts.unusable > observation.tick_id + observation.ticks_remaining {
                    return Err(self.mostly_unusable());
                }
                Ok(Decision { order: Order::HOLD, reasoning })
            }
        }
    }

    fn mostly_unusable(&self) -> Fault {
        let (Counts { usable, unusable, causes, .. }, name) = (&self.counts, &self.model.name);
        let message = match usable {
            0 => format!("`{name}` gave no usable reply in {unusable} ticks"),
            _ => format!("`{name}` gave {unusable} unusable replies and {usable} usable"),
        };
        let commonest = causes.iter().max_by_key(|(_, count)| **count);
        let cause = commonest.map_or("", |(cause, _)| cause);
        let fix = if cause.starts_with(AT_THE_LIMIT) {
            "; raise --max-tokens or lower --effort, which in a pack are `max_tokens` and `effort`"
        } else {
            ""
        };
        Fault::failed(format!("{message}, so the run gets no score"))
            .help(format!("most often a reply was unusable because {cause}{fix}"))
    }

    /// Whether, with `refused` of its orders turned down, the model would be scored as a cautious
    /// agent for what it failed to do: no order got through, or most ticks were lost.
    pub fn was_mostly_refused(&self, refused: usize) -> bool {
        let Counts { usable, unusable, .. } = self.counts;
        refused > 0 && (refused >= self.orders || 2 * (refused + unusable) > usable + unusable)
    }

    pub fn has_recorded(&self, observation: &Observation) -> bool {
        self.recording.get(&self.request_hash(&json::to_string(observation))).is_some()
    }

    fn request_hash(&self, message: &str) -> String {
        let Model { provider, name, .. } = self.model;
        let mut hasher = Hasher::new("crun model request 1");
        hasher.text(provider.name()).text(name).text(self.prompt).text(message);
        self.model.hash_choices(&mut hasher);
        hasher.finish().to_string()
    }

    fn reply(&mut self, observation: &Observation) -> Result<Reply> {
        let message = json::to_string(observation);
        let request = self.request_hash(&message);
        if let Some(reply) = self.recording.get(&request) {
            self.counts.replayed += 1;
            return Ok(reply);
        }
        if self.settings.is_offline() {
            let (tick, file) = (observation.tick_id, self.recording.file().display());
            return Err(Fault::input(format!("{file} has no reply for tick {tick}"))
                .help("record one by running online, with the same model, options and rules"));
        }
        if interrupt::is_requested() {
            return Err(interrupt::fault());
        }
        let client = match &mut self.client {
            Some(client) => client,
            none => none.insert(Client::new(
                self.model.clone(),
                self.settings.endpoint(self.model.provider)?,
            )?),
        };
        self.recording.add(request, client.ask(self.prompt, &message)?)
    }
}
