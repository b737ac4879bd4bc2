//! What each tool answers.

use alloy_primitives::B256;
use crun_market::{Fill, Observation, PublishedScorecard, Scorecard};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ScenarioInfo {
    pub id: String,
    pub name: String,
    pub difficulty: Option<u8>,
    pub kind: Option<String>,
    pub total_ticks: usize,
    pub asset: String,
    pub description: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub run_id: B256,
    pub ticks_remaining: usize,
    pub observation: Observation,
    #[serde(default)]
    pub spectator_url: String,
    pub rules: Option<String>,
}

/// The protocol wraps a fill twice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filled {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill: Option<Fill>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ticked {
    pub tick_id: u32,
    #[serde(default)]
    pub fill: Filled,
    /// Why the rules turned the order down. Its tick has passed all the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
    pub ticks_remaining: usize,
    pub done: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observation: Option<Observation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scorecard: Option<PublishedScorecard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Scorecard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<String>,
    /// The tick lines alone, unless they are very many. The whole signed trace is at `trace_url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_jsonl: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_hash: Option<B256>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaderboard_url: Option<String>,
    /// Whether the score is on a chain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_run_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tx_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publish_error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunInfo {
    /// The registry's row number.
    pub run_id: String,
    /// The keccak-256 hash of the id.
    pub scenario_id: B256,
    pub score_sortino_e6: String,
    pub total_return_e6: String,
    pub max_drawdown_e6: String,
    pub timestamp: u64,
    pub run_url: String,
    pub rules: Option<String>,
}
