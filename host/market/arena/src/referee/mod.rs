//! Starts, advances and ends runs. A refused call changes nothing, and an answered one is stored.

mod ending;

use std::collections::HashMap;
use std::sync::{MutexGuard, PoisonError};
use std::time::SystemTime;

use alloy_primitives::uint;
use crun_core::vocabulary;
use crun_market::{Observation, json};
use crun_protocol::limits::{LABEL_BYTES, PROMPT_BYTES, REASONING_BYTES};
use crun_protocol::{
    AbortArgs, Address, B256, Network, START_NONCE, StartArgs, Started, TickArgs, Ticked, U256,
    nonce_at, random_word,
};
use crun_trace::{Header, Step};

use crate::refusal::Answer;
use crate::registry::{Entry, NewStep, OPEN_RUNS, OPEN_RUNS_PER_TOKEN, Status};
use crate::replay::{Replay, outcome};
use crate::{Arena, Refusal};

/// 10^18 units. Far larger orders would overflow a score.
const MOST_QTY: U256 = uint!(1_000_000_000_000_000_000_000_000_000_000_000_000_U256);

/// A run that awaits an action.
struct Turn {
    replay: Replay,
    observation: Observation,
}

impl Turn {
    fn check_nonce(&self, nonce: U256) -> Answer<()> {
        let expected = nonce_at(self.replay.next_tick());
        if nonce == expected {
            return Ok(());
        }
        let detail = format!("the next nonce is {expected}, not {nonce}");
        Err(Refusal::named("BAD_NONCE", detail).awaiting(self.observation.clone()))
    }
}

impl Arena {
    pub fn start_run(&self, start: &StartArgs) -> Answer<Started> {
        let labels = &start.labels;
        self.check_network(start.network.as_deref())?;
        check_length("scenarioId", &start.scenario_id, LABEL_BYTES)?;
        check_length("model", &labels.model, LABEL_BYTES)?;
        check_length("framework", &labels.framework, LABEL_BYTES)?;
        check_length("agentVersion", &labels.agent_version, LABEL_BYTES)?;
        check_length("provider", &labels.provider, LABEL_BYTES)?;
        check_length("systemPrompt", &labels.system_prompt, PROMPT_BYTES)?;
        if !self.domain().is_signed(&start.message(), &start.signature, start.signer) {
            return Err(bad_signature(start.signer));
        }
        self.check_authority("UNAUTHORIZED", start.token_id, start.signer)?;
        if start.nonce != START_NONCE {
            return Err(Refusal::named("BAD_NONCE", "a run starts with nonce 1"));
        }
        let offered = &self.0.scenarios;
        let (scenario, _) = offered.get(&start.scenario_id).ok_or_else(|| {
            vocabulary::unknown("scenario", &start.scenario_id, offered.keys().map(String::as_str))
        })?;

        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let header = Header::new(start, random_word()?, self.0.rules, self.domain().clone(), now);
        if !self.0.registry.add_run(&header, *scenario)? {
            let detail = format!(
                "a token may have {OPEN_RUNS_PER_TOKEN} open runs, and an arena {OPEN_RUNS}; \
                 finish or abort one"
            );
            return Err(Refusal::named("TOO_MANY_RUNS", detail));
        }
        self.resume(header.run_id)
    }

    /// Where an open run stands, whichever process began it.
    fn resume(&self, run_id: B256) -> Answer<Started> {
        let Turn { replay, observation } = self.turn(run_id)?;
        Ok(Started {
            run_id,
            ticks_remaining: observation.ticks_remaining,
            observation,
            spectator_url: self.0.site.live_url(run_id).unwrap_or_default(),
            rules: Some(replay.header.rules.name.into()),
        })
    }

    pub fn next_tick(&self, tick: &TickArgs) -> Answer<Ticked> {
        check_length("reasoning", &tick.reasoning, REASONING_BYTES)?;
        if tick.qty > MOST_QTY {
            return Err(Refusal::new("`qty` is above the limit of 10^36, which is 10^18 units"));
        }
        let turn = self.expected_turn(tick).map_or_else(|| self.turn(tick.run_id), Ok)?;
        let header = turn.replay.header.clone();
        if !header.domain.is_signed(&tick.message(), &tick.signature, tick.signer) {
            return Err(bad_signature(tick.signer));
        }
        // Asked on every tick, so that a revocation stops a run at once.
        self.check_authority("UNAUTHORIZED_SIGNER", header.token_id, tick.signer)?;
        turn.check_nonce(tick.nonce)?;
        let Turn { mut replay, observation } = turn;
        if tick.tick_id != replay.next_tick() {
            let detail =
                format!("the run awaits tick {}, not {}", replay.next_tick(), tick.tick_id);
            return Err(Refusal::named("BAD_TICK", detail).awaiting(observation));
        }

        let (fill, refused) = outcome(replay.apply(tick)?);
        let line = json::to_string(&Step::new(observation, tick.clone()));
        let step = NewStep { run: tick.run_id, tick: tick.tick_id, line };
        let ticked = Ticked {
            tick_id: tick.tick_id,
            fill,
            refused,
            ticks_remaining: replay.run.ticks_remaining(),
            done: replay.run.is_done(),
            observation: replay.run.observation(),
            ..Ticked::default()
        };
        if ticked.done {
            return self.finish(&replay, step, ticked);
        }
        self.won_race(tick.run_id, tick.tick_id, self.0.registry.add_step(step)?)?;
        let mut recent = self.recent();
        if recent.len() > OPEN_RUNS as usize {
            recent.clear();
        }
        recent.insert(tick.run_id, replay);
        Ok(ticked)
    }

    pub fn abort_run(&self, abort: &AbortArgs) -> Answer<()> {
        check_length("reason", &abort.reason, REASONING_BYTES)?;
        let turn = self.turn(abort.run_id)?;
        let Replay { header, signer, .. } = &turn.replay;
        if !header.domain.is_signed(&abort.message(), &abort.signature, *signer) {
            let detail = format!("only {signer}, which signed last, may abort the run");
            return Err(Refusal::named("UNAUTHORIZED_SIGNER", detail));
        }
        self.check_authority("UNAUTHORIZED_SIGNER", header.token_id, *signer)?;
        turn.check_nonce(abort.nonce)?;
        let tick = turn.replay.next_tick();
        self.won_race(
            abort.run_id,
            tick,
            self.0.registry.abort(abort.run_id, tick, &abort.reason)?,
        )?;
        self.recent().remove(&abort.run_id);
        Ok(())
    }

    fn recent(&self) -> MutexGuard<'_, HashMap<B256, Replay>> {
        self.0.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn entry(&self, id: B256) -> Answer<Entry> {
        self.0.registry.entry(id)?.ok_or_else(|| Refusal::new(format!("Unknown runId {id}")))
    }

    /// Spares the usual call a query. If the run has moved on elsewhere, its step loses the race.
    fn expected_turn(&self, tick: &TickArgs) -> Option<Turn> {
        let replay = self.recent().get(&tick.run_id).cloned()?;
        let follows = tick.tick_id == replay.next_tick() && tick.nonce == nonce_at(tick.tick_id);
        Some(Turn { observation: replay.run.observation().filter(|_| follows)?, replay })
    }

    fn turn(&self, id: B256) -> Answer<Turn> {
        // Read before the entry, so that it is never ahead of it.
        let known = self.recent().get(&id).cloned();
        let entry = self.entry(id)?;
        let closed = || Refusal::named("RUN_CLOSED", format!("the run is {}", entry.status.name()));
        if entry.status != Status::Active {
            return Err(closed());
        }
        let mut replay = known.map_or_else(|| Replay::begin(self, &entry), Ok)?;
        replay.catch_up(self, &entry, |_, _, _| {})?;
        let observation = replay.run.observation().ok_or_else(closed)?;
        Ok(Turn { replay, observation })
    }

    /// Tells a call that lost where the run stands now.
    fn won_race(&self, run: B256, tick: u32, won: bool) -> Answer<()> {
        if won {
            return Ok(());
        }
        self.turn(run)?.check_nonce(nonce_at(tick))?;
        Err(Refusal::named("BAD_NONCE", "another call used the nonce first"))
    }

    fn check_authority(&self, refusal: &'static str, token: U256, key: Address) -> Answer<()> {
        if self.authorizes(token, key)? {
            return Ok(());
        }
        let remedy = match self.chain() {
            Some(_) => "the token's owner can call `delegateAccess`".into(),
            None => format!("the arena needs `--allow {token}:{key}`"),
        };
        Err(Refusal::named(refusal, format!("{key} may not act for token {token}; {remedy}")))
    }

    pub(crate) fn check_network(&self, asked: Option<&str>) -> Answer<()> {
        let Some(asked) = asked else { return Ok(()) };
        check_length("network", asked, LABEL_BYTES)?;
        if self.domain().is_on(Network::parse(asked)?) {
            return Ok(());
        }
        Err(Refusal::new(format!("the network `{asked}` is not active on this arena")))
    }
}

fn check_length(field: &str, text: &str, most: usize) -> Answer<()> {
    if text.len() <= most {
        return Ok(());
    }
    Err(Refusal::new(format!("`{field}` is longer than the limit of {most} bytes")))
}

fn bad_signature(signer: Address) -> Refusal {
    let detail = format!("{signer} did not sign these arguments under the arena's domain");
    Refusal::named("BAD_SIGNATURE", detail)
}

#[cfg(test)]
mod tests;
