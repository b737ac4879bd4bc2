//! The registry's changes.

use crun_core::hash::Digest;
use crun_core::{Fault, Result};
use crun_market::{Scorecard, json};
use crun_protocol::B256;
use crun_trace::Header;
use rusqlite::{Transaction, params};

use super::{Registry, now};
use crate::chain::Publication;

pub const OPEN_RUNS: u32 = 1024;
pub const OPEN_RUNS_PER_TOKEN: u32 = 64;
/// A run idle for this long gives way to a new one when a limit is reached.
const IDLE_SECONDS: i64 = 3600;

pub struct NewStep {
    pub run: B256,
    pub tick: u32,
    /// As in a trace.
    pub line: String,
}

impl NewStep {
    pub(super) fn insert(&self, change: &Transaction) -> rusqlite::Result<bool> {
        let advance = "UPDATE runs SET ticks = ticks + 1, touched = ?
            WHERE id = ? AND ticks = ? AND status = 'active'";
        let insert = "INSERT INTO steps VALUES ((SELECT number FROM runs WHERE id = ?), ?, ?)";
        Ok(change.prepare_cached(advance)?.execute(params![seconds(), self.run.0, self.tick])? == 1
            && change.prepare_cached(insert)?.execute(params![self.run.0, self.tick, self.line])?
                == 1)
    }
}

fn seconds() -> i64 {
    now().as_secs() as i64
}

impl Registry {
    pub fn add_scenario(&self, hash: B256, line: &str) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO scenarios VALUES (?, ?)";
        self.write(|change| change.execute(sql, params![hash.0, line]).map(drop))
    }

    /// Returns whether there was room.
    pub fn add_run(&self, header: &Header, scenario: B256) -> Result<bool> {
        let token = header.token_id.to_string();
        self.write(|change| {
            let room = make_room(change, Some(&token), OPEN_RUNS_PER_TOKEN)?
                && make_room(change, None, OPEN_RUNS)?;
            if room {
                change.execute(
                    "INSERT INTO runs (id, token, status, ticks, touched, scenario, scenario_id,
                        rules, model, framework, header)
                     VALUES (?, ?, 'active', 0, ?, ?, ?, ?, ?, ?, ?)",
                    params![
                        header.run_id.0,
                        token,
                        seconds(),
                        scenario.0,
                        header.scenario_id,
                        header.rules.name,
                        header.labels.model,
                        header.labels.framework,
                        json::to_string(header),
                    ],
                )?;
            }
            Ok(room)
        })
    }

    pub fn add_caption(&self, scenario: B256, title: &str, fingerprint: Digest) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO captions VALUES (?, ?, ?)";
        self.write(|change| {
            change.execute(sql, params![scenario.0, title, fingerprint.0]).map(drop)
        })
    }

    /// Returns whether the run still awaited this tick: of two calls that race, one wins.
    pub fn add_step(&self, step: NewStep) -> Result<bool> {
        match &self.queue {
            Some(queue) => queue.add(step),
            None => self.write(|change| step.insert(change)),
        }
    }

    /// As [`Self::add_step`], and completes the run.
    pub fn add_last_step(
        &self,
        step: NewStep,
        card: &Scorecard,
        attestation: &str,
    ) -> Result<bool> {
        let sql = "UPDATE runs SET status = 'completed', sortino = ?, total_return = ?,
            max_drawdown = ?, trades = ?, attestation = ? WHERE id = ?";
        let Scorecard { sortino, total_return, max_drawdown, trades, .. } = *card;
        let values = (sortino, total_return, max_drawdown, trades as i64, attestation, step.run.0);
        self.write(|change| Ok(step.insert(change)? && change.execute(sql, values)? == 1))
    }

    /// Returns whether the run still awaited this tick.
    pub fn abort(&self, id: B256, tick: u32, reason: &str) -> Result<bool> {
        let sql = "UPDATE runs SET status = 'aborted', abort_reason = ?, touched = ?
            WHERE id = ? AND ticks = ? AND status = 'active'";
        self.write(|change| Ok(change.execute(sql, params![reason, seconds(), id.0, tick])? == 1))
    }

    pub fn note_publication(&self, id: B256, outcome: &Result<Publication>) -> Result<()> {
        let (done, error) = (outcome.as_ref().ok(), outcome.as_ref().err().map(Fault::to_string));
        let run = done.map(|done| &done.run);
        let transaction = done.and_then(|done| done.transaction.as_ref());
        let sql = "UPDATE runs SET chain_run = ?, chain_transaction = ?, publish_error = ?
            WHERE id = ?";
        self.write(|change| change.execute(sql, params![run, transaction, error, id.0]).map(drop))
    }
}

/// Anyone can replay a start signature, so a run with no action yet gives way to a newer one of
/// its token. Otherwise one burst of replays would fill the owner's places.
fn make_room(change: &Transaction, token: Option<&str>, most: u32) -> rusqlite::Result<bool> {
    const OPEN: &str = "FROM runs WHERE status = 'active' AND token = coalesce(?1, token)";
    let open: u32 =
        change.query_row(&format!("SELECT count(*) {OPEN}"), [token], |row| row.get(0))?;
    if open < most {
        return Ok(true);
    }
    let unplayed = format!(
        "DELETE FROM runs WHERE number = (SELECT min(number) {OPEN} AND ticks = 0 AND ?1 NOTNULL)"
    );
    let idle = format!(
        "UPDATE runs SET status = 'aborted', abort_reason = 'idle, and its place was needed'
         WHERE number = (SELECT number {OPEN} AND touched <= ?2 ORDER BY touched LIMIT 1)"
    );
    Ok(change.execute(&unplayed, [token])? == 1
        || change.execute(&idle, params![token, seconds() - IDLE_SECONDS])? == 1)
}
