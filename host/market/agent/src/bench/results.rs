//! What a run came to, for the console and for the JSON report.

use std::fmt::Write;
use std::path::Path;

use crun_core::{Fault, FaultKind, Result};
use crun_market::figures::{percent, signed_percent, sortino};
use crun_model::Counts;
use crun_protocol::{Address, B256};
use crun_report::{Exit, printable};
use serde::Serialize;
use serde_json::{Value, json};

const REPORT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Score {
    pub rules: String,
    pub sortino: Option<f64>,
    pub total_return: f64,
    pub max_drawdown: f64,
    pub win_rate: f64,
    pub buy_and_hold_return: f64,
    pub trades: usize,
    pub refused: usize,
    pub liquidated: bool,
    pub checked: Checked,
    pub run_id: B256,
    pub trace_hash: Option<B256>,
    /// A file or a URL.
    pub trace: Option<String>,
    pub run_url: Option<String>,
    pub leaderboard_url: Option<String>,
    pub tx_hash: Option<String>,
    pub publish_error: Option<String>,
}

/// What a score was computed again from.
#[derive(Serialize)]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum Checked {
    Embedded,
    Trace {
        arena: Address,
        origin: String,
    },
    Fills,
    #[serde(rename = "nothing")]
    No,
}

impl Checked {
    fn told(&self) -> Option<String> {
        Some(match self {
            Self::Embedded => return None,
            Self::Trace { arena, origin } => {
                format!("by replaying the trace that {arena} signed ({origin})")
            }
            Self::Fills => {
                "against the prices and fills that the server sent; it signs no trace".into()
            }
            Self::No => "no; this is the server's word alone".into(),
        })
    }
}

#[derive(Serialize)]
pub struct Replies {
    #[serde(flatten)]
    pub counts: Counts,
    pub file: String,
}

pub struct Finished {
    pub scenario: String,
    pub agent: String,
    pub score: Result<Score>,
    pub replies: Option<Replies>,
}

impl Score {
    fn figures(&self) -> [String; 5] {
        [
            sortino(self.sortino),
            signed_percent(self.total_return),
            signed_percent(self.buy_and_hold_return),
            percent(self.max_drawdown),
            percent(self.win_rate),
        ]
    }
}

const FIGURES: [&str; 5] = ["Sortino", "total return", "buy and hold", "max drawdown", "win rate"];

impl Finished {
    /// `data` is the folder that the user named, in which `crun verify` finds the arena's key.
    pub fn card(&self, data: Option<&Path>) -> String {
        let mut text = format!("\n{} on {}\n", printable(&self.agent), printable(&self.scenario));
        let mut row = |name: &str, value: Option<String>| {
            if let Some(value) = value {
                _ = writeln!(text, "  {name:<14}{}", printable(&value));
            }
        };
        if let Some(Replies { counts, file }) = &self.replies {
            let Counts { usable, unusable, replayed, causes } = counts;
            row(
                "replies",
                Some(format!("{usable} usable, {unusable} unusable, {replayed} replayed")),
            );
            for (cause, count) in causes {
                row("unusable", Some(format!("{count} because {cause}")));
            }
            row("recorded in", (usable + unusable > 0).then(|| file.clone()));
        }
        let Ok(score) = &self.score else {
            row("no score", Some("the run did not finish".into()));
            return text;
        };
        row("rules", Some(score.rules.clone()));
        FIGURES.into_iter().zip(score.figures()).for_each(|(name, value)| row(name, Some(value)));
        let liquidated = if score.liquidated { "; liquidated" } else { "" };
        row(
            "orders",
            Some(format!("{} filled, {} refused{liquidated}", score.trades, score.refused)),
        );
        row("checked", score.checked.told());
        row("run id", Some(score.run_id.to_string()));
        row("trace hash", score.trace_hash.map(|hash| hash.to_string()));
        match score.trace.as_deref().filter(|trace| Path::new(trace).is_file()) {
            Some(file) => {
                let data =
                    data.and_then(Path::to_str).into_iter().flat_map(|data| ["--data", data]);
                row(
                    "check it",
                    shlex::try_join(["crun", "verify", file].into_iter().chain(data)).ok(),
                );
            }
            None => row("trace", score.trace.clone()),
        }
        row("run page", score.run_url.clone());
        row("leaderboard", score.leaderboard_url.clone());
        row("transaction", score.tx_hash.clone());
        row("not published", score.publish_error.clone());
        text
    }

    fn json(&self) -> Value {
        let fault = self.score.as_ref().err();
        json!({
            "scenario": self.scenario,
            "agent": self.agent,
            "status": status(fault.map(|fault| fault.kind)),
            "score": self.score.as_ref().ok(),
            "replies": self.replies,
            "failure": fault.map(failure),
        })
    }
}

fn failure(fault: &Fault) -> Value {
    json!({ "kind": fault.kind, "message": fault.to_string(), "help": fault.help })
}

fn status(kind: Option<FaultKind>) -> &'static str {
    match kind {
        None => "pass",
        Some(FaultKind::Failed) => "fail",
        Some(_) => "error",
    }
}

fn gravest(runs: &[Finished]) -> Option<FaultKind> {
    runs.iter().filter_map(|run| Some(run.score.as_ref().err()?.kind)).max()
}

pub fn exit(runs: &[Finished]) -> Exit {
    gravest(runs).map_or(Exit::Passed, Exit::from)
}

pub fn report(runs: &[Finished]) -> Value {
    json!({
        "crun_bench": REPORT_VERSION,
        "status": status(gravest(runs)),
        "exit_code": exit(runs) as u8,
        "runs": runs.iter().map(Finished::json).collect::<Vec<_>>(),
    })
}

/// The runs side by side.
pub fn table(runs: &[Finished]) -> String {
    let names = ["scenario", "agent", "rules"].into_iter().chain(FIGURES);
    let mut rows = vec![names.map(String::from).collect::<Vec<_>>()];
    for Finished { scenario, agent, score, .. } in runs {
        let mut row = vec![scenario.clone(), agent.clone()];
        match score {
            Ok(score) => row.extend([score.rules.clone()].into_iter().chain(score.figures())),
            Err(_) => row.push("no score".into()),
        }
        rows.push(row);
    }
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|text: &String| text.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let cell = |(column, (text, &width)): (usize, (&String, &usize))| match column {
        0..3 => format!("{:<width$}", printable(text)),
        _ => format!("{text:>width$}"),
    };
    let line =
        |row: &Vec<String>| row.iter().zip(&widths).enumerate().map(cell).collect::<Vec<_>>();
    rows.iter().map(|row| format!("\n{}", line(row).join("  "))).collect()
}
