//! One signed run, from `start_run` to the scorecard.

use std::io::{self, IsTerminal};

use crun_core::{Fault, Result, interrupt};
use crun_market::Observation;
use crun_model::Decision;
use crun_protocol::limits::REASONING_BYTES;
use crun_protocol::{Labels, Signer, StartArgs, Started, Ticked};

use super::arena_client::ArenaClient;
use super::audit::Turn;
use super::progress::Meter;
use super::results::Score;
use super::scoring;
use crate::say;

/// An agent, which is shown a tick and the turns before it.
pub type Decide<'a> = &'a mut dyn FnMut(&Observation, &[Turn]) -> Result<Decision>;

pub struct Play<'a> {
    pub arena: &'a ArenaClient,
    pub scenario: &'a str,
    pub meter: &'a Meter,
    pub watch: bool,
}

impl Play<'_> {
    /// A run that cannot be finished is aborted, so that it does not stay open.
    pub fn run(&self, labels: Labels, decide: Decide) -> Result<Score> {
        let started = self.start(labels)?;
        let mut turns = Vec::new();
        let last = self.trade(&started, &mut turns, decide).inspect_err(|_| {
            let abort =
                self.signer().abort(started.run_id, turns.len() as u32, "the agent stopped");
            // The first fault is the one to report.
            let _ = self.arena.abort(&abort);
        })?;
        scoring::score(self.arena, self.scenario, started.run_id, &turns, last)
    }

    fn signer(&self) -> Signer<'_> {
        Signer { key: &self.arena.key, domain: &self.arena.domain }
    }

    fn start(&self, labels: Labels) -> Result<Started> {
        let ArenaClient { token, network, key, .. } = self.arena;
        let args = self.signer().start(self.scenario, *token, labels);
        let args = StartArgs { network: network.clone(), ..args };
        let started = self.arena.start(&args).map_err(|fault| {
            if !fault.message.contains("UNAUTHORIZED") {
                return fault;
            }
            let key = key.address();
            fault.help(format!(
                "delegate token {token} to {key}, or use `crun serve --allow {token}:{key}`"
            ))
        })?;
        if let Some(url) = self.arena.live_url(&started).filter(|_| self.watch) {
            say(&format!("watch {} at {url}", self.scenario));
            if io::stdout().is_terminal() {
                // Without a browser, the printed address is enough.
                let _ = open::that_detached(url.as_str());
            }
        }
        Ok(started)
    }

    fn trade(&self, started: &Started, turns: &mut Vec<Turn>, decide: Decide) -> Result<Ticked> {
        let (mut observation, ticks) = (started.observation.clone(), started.ticks_remaining);
        for tick in 0..ticks {
            self.meter.set(tick, ticks);
            if interrupt::is_requested() {
                return Err(interrupt::fault());
            }
            let Decision { order, reasoning } = decide(&observation, turns)?;
            let reasoning = &reasoning[..reasoning.floor_char_boundary(REASONING_BYTES)];
            let args = self.signer().tick(started.run_id, tick as u32, order, reasoning)?;
            let ticked = self.arena.tick(&args)?;
            let filled_at = ticked.fill.fill.as_ref().map(|fill| fill.price);
            turns.push(Turn {
                seen: observation,
                order,
                filled_at,
                refused: ticked.refused.clone(),
            });
            match ticked.observation {
                _ if ticked.done => return Ok(ticked),
                Some(next) if next.tick_id == tick + 1 => observation = next,
                _ => {
                    return Err(Fault::harness(format!(
                        "the arena did not send tick {}",
                        tick + 1
                    )));
                }
            }
        }
        Err(Fault::harness(format!("the arena did not end the run after its {ticks} ticks")))
    }
}
