//! A model that trades: one request for each tick, answered from the recording when it can be.

use std::sync::Arc;

use crun_core::hash::Hasher;
use crun_core::{Fault, Result, interrupt};
use crun_market::{Observation, Order, json};
use serde::Serialize;

use crate::client::Client;
use crate::{Decision, Model, Recording, Settings, reply};

pub const DEFAULT_PROMPT: &str = include_str!("prompt.md");

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub usable: usize,
    pub unusable: usize,
    /// How many of both came from the recording.
    pub replayed: usize,
}

pub struct Trader<'a> {
    model: &'a Model,
    prompt: &'a str,
    recording: Arc<Recording>,
    settings: &'a Settings,
    /// Made when first needed, so that a replay needs no key.
    client: Option<Client>,
    counts: Counts,
}

impl<'a> Trader<'a> {
    pub fn new(
        model: &'a Model,
        prompt: &'a str,
        recording: Arc<Recording>,
        settings: &'a Settings,
    ) -> Self {
        let counts = Counts::default();
        Self { model, prompt, recording, settings, client: None, counts }
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// An unusable reply is a no-op. If every reply was, the last tick fails, so no score comes of it.
    pub fn decide(&mut self, observation: &Observation) -> Result<Decision> {
        let decision = reply::parse(&self.reply(observation)?);
        self.counts.usable += usize::from(decision.is_ok());
        self.counts.unusable += usize::from(decision.is_err());
        if let (Err(flaw), 0, 0..=1) = (&decision, self.counts.usable, observation.ticks_remaining)
        {
            let stop = self.client.as_ref().and_then(|client| client.early_stop.as_ref());
            let stop = stop.map(|why| format!("; the provider stopped it with `{why:.60}`"));
            return Err(Fault::failed(format!("`{}` gave no usable reply", self.model.name))
                .help(format!("the last is unusable because {flaw}{}", stop.unwrap_or_default())));
        }
        Ok(decision.unwrap_or_else(|flaw| Decision {
            order: Order::HOLD,
            reasoning: format!("unusable reply: {flaw}"),
        }))
    }

    pub fn has_recorded(&self, observation: &Observation) -> bool {
        self.recording.get(&self.request_hash(&json::to_string(observation))).is_some()
    }

    fn request_hash(&self, message: &str) -> String {
        let Model { provider, name, .. } = self.model;
        let mut hasher = Hasher::new("crun model request 1");
        hasher.text(provider.name()).text(name).text(self.prompt).text(message);
        hasher.finish().to_string()
    }

    fn reply(&mut self, observation: &Observation) -> Result<String> {
        let message = json::to_string(observation);
        let request = self.request_hash(&message);
        if let Some(reply) = self.recording.get(&request) {
            self.counts.replayed += 1;
            return Ok(reply);
        }
        if self.settings.is_offline() {
            let (tick, file) = (observation.tick_id, self.recording.file().display());
            return Err(Fault::input(format!("{file} has no reply for tick {tick}"))
                .help("record one by running online, with the same model, prompt and rules"));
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
