//! The registry's queries.

use crun_core::hash::Digest;
use crun_core::limits::MIB;
use crun_core::{Fault, Result, named_enum};
use crun_protocol::{B256, U256};
use crun_trace::{Header, ScenarioLine, Step};
use rusqlite::{OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;

use super::Registry;
use crate::chain::Publication;

named_enum! {
    pub enum Status as "status" {
        Active = "active",
        Completed = "completed",
        Aborted = "aborted",
    }
}

/// A run without its trace. The scores are 0 until it is completed.
#[derive(Clone, Debug)]
pub struct Entry {
    pub number: i64,
    pub id: B256,
    pub token: String,
    pub status: Status,
    pub ticks: u32,
    pub touched: i64,
    pub scenario: B256,
    pub scenario_id: String,
    pub rules: String,
    pub model: String,
    pub framework: String,
    pub sortino: Option<f64>,
    pub total_return: f64,
    pub max_drawdown: f64,
    pub trades: u32,
    pub abort_reason: Option<String>,
    pub publication: Option<Publication>,
    pub publish_error: Option<String>,
}

/// How many steps are read at once, so that a long run holds up no other.
const PAGE: u32 = 1024;
/// Quoted twice for the wire, this stays under the 16 MiB at which MCP clients give up.
const STEP_TEXT_BYTES: usize = 4 * MIB;

const COLUMNS: &str = "number, id, token, status, ticks, touched, scenario, scenario_id, rules,
    model, framework, sortino, total_return, max_drawdown, trades, abort_reason, chain_run,
    chain_transaction, publish_error";

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    let transaction = row.get("chain_transaction")?;
    Ok(Entry {
        number: row.get("number")?,
        id: B256::new(row.get("id")?),
        token: row.get("token")?,
        status: Status::parse(&row.get::<_, String>("status")?).unwrap_or(Status::Aborted),
        ticks: row.get("ticks")?,
        touched: row.get("touched")?,
        scenario: B256::new(row.get("scenario")?),
        scenario_id: row.get("scenario_id")?,
        rules: row.get("rules")?,
        model: row.get("model")?,
        framework: row.get("framework")?,
        sortino: row.get("sortino")?,
        total_return: row.get::<_, Option<_>>("total_return")?.unwrap_or_default(),
        max_drawdown: row.get::<_, Option<_>>("max_drawdown")?.unwrap_or_default(),
        trades: row.get::<_, Option<_>>("trades")?.unwrap_or_default(),
        abort_reason: row.get("abort_reason")?,
        publication: row
            .get::<_, Option<_>>("chain_run")?
            .map(|run| Publication { run, transaction }),
        publish_error: row.get("publish_error")?,
    })
}

fn parse<T: DeserializeOwned>(line: &str) -> Result<T> {
    serde_json::from_str(line).map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::harness(format!("the arena's registry is damaged: {cause}"))
}

impl Registry {
    fn entries(&self, source: &str, values: impl Params) -> Result<Vec<Entry>> {
        let sql = format!("SELECT {COLUMNS} FROM {source}");
        self.with(|connection| connection.prepare_cached(&sql)?.query_map(values, entry)?.collect())
    }

    fn text(&self, sql: &str, key: B256) -> Result<String> {
        self.with(|connection| connection.query_row(sql, [key.0], |row| row.get(0)))
    }

    pub fn entry(&self, id: B256) -> Result<Option<Entry>> {
        Ok(self.entries("runs WHERE id = ?", [id.0])?.pop())
    }

    pub fn completed_by(&self, token: U256) -> Result<Vec<Entry>> {
        let source = "runs WHERE status = 'completed' AND token = ? ORDER BY number";
        self.entries(source, [token.to_string()])
    }

    pub fn unpublished(&self) -> Result<Vec<Entry>> {
        self.entries("runs WHERE status = 'completed' AND chain_run ISNULL ORDER BY number", [])
    }

    /// Only runs with an action: anyone can replay a start, under labels of their own.
    pub fn active(&self, most: u32) -> Result<Vec<Entry>> {
        let source = "runs WHERE status = 'active' AND ticks > 0 ORDER BY number DESC LIMIT ?";
        self.entries(source, [most])
    }

    /// The best runs for each scenario and rule set, together and in order of rank.
    pub fn leaders(&self, most: u32) -> Result<Vec<Entry>> {
        let source = "(SELECT number, row_number() OVER (PARTITION BY scenario, rules
                ORDER BY coalesce(sortino, 0) DESC, total_return DESC, number) AS place
              FROM runs INDEXED BY runs_by_rank WHERE status = 'completed')
            CROSS JOIN runs USING (number)
            WHERE place <= ? ORDER BY scenario_id, scenario, rules DESC, place";
        self.entries(source, [most])
    }

    /// The title and the fingerprint of a run's scenario, if they were kept.
    pub fn caption(&self, run: &Entry) -> Result<Option<(String, Digest)>> {
        let sql = "SELECT title, fingerprint FROM captions WHERE scenario = ?";
        let read = |row: &Row| Ok((row.get(0)?, Digest(row.get(1)?)));
        self.with(|connection| connection.query_row(sql, [run.scenario.0], read).optional())
    }

    fn header_line(&self, run: &Entry) -> Result<String> {
        self.text("SELECT header FROM runs WHERE id = ?", run.id)
    }

    fn scenario_line(&self, run: &Entry) -> Result<String> {
        self.text("SELECT line FROM scenarios WHERE hash = ?", run.scenario)
    }

    fn attestation_line(&self, run: &Entry) -> Result<String> {
        self.text("SELECT attestation FROM runs WHERE id = ?", run.id)
    }

    /// One page, from tick `first` on. It ends at the last tick that `run` knows of.
    fn step_lines(&self, run: &Entry, first: u32) -> Result<Vec<String>> {
        let sql = "SELECT line FROM steps WHERE run = ? AND tick >= ? AND tick < ? ORDER BY tick";
        let end = run.ticks.min(first + PAGE);
        let lines: Vec<String> = self.with(|connection| {
            let mut query = connection.prepare_cached(sql)?;
            query.query_map(params![run.number, first, end], |row| row.get(0))?.collect()
        })?;
        if lines.len() == (first..end).len() {
            Ok(lines)
        } else {
            Err(damaged("a step is missing"))
        }
    }

    pub fn header(&self, run: &Entry) -> Result<Header> {
        parse(&self.header_line(run)?)
    }

    pub fn scenario(&self, run: &Entry) -> Result<ScenarioLine> {
        parse(&self.scenario_line(run)?)
    }

    /// One page, from tick `first` on.
    pub fn steps(&self, run: &Entry, first: u32) -> Result<Vec<Step>> {
        self.step_lines(run, first)?.iter().map(|line| parse(line)).collect()
    }

    pub fn attestation(&self, run: &Entry) -> Result<crun_trace::Attestation> {
        parse(&self.attestation_line(run)?)
    }

    /// Gives `each` the lines of the trace so far, without their ends.
    pub fn trace(&self, run: &Entry, mut each: impl FnMut(&str) -> Result<()>) -> Result<()> {
        each(&self.header_line(run)?)?;
        each(&self.scenario_line(run)?)?;
        for first in (0..run.ticks).step_by(PAGE as usize) {
            self.step_lines(run, first)?.iter().try_for_each(|line| each(line))?;
        }
        if run.status == Status::Completed { each(&self.attestation_line(run)?) } else { Ok(()) }
    }

    /// The protocol's `traceJsonl`. `None` if it would be too long for a client to take.
    pub fn step_text(&self, run: &Entry) -> Result<Option<String>> {
        let mut text = String::new();
        for first in (0..run.ticks).step_by(PAGE as usize) {
            text.extend(self.step_lines(run, first)?.iter().flat_map(|line| [line, "\n"]));
            if text.len() > STEP_TEXT_BYTES {
                return Ok(None);
            }
        }
        Ok(Some(text))
    }
}
