//! The lines of a trace, in order: a header, the scenario, a step for each tick, an attestation.
//! The order of fields is part of the format.

use std::sync::Arc;

use alloy_primitives::{Address, B256, I256, U256};
use alloy_sol_types::sol;
use crun_market::{Kind, Observation, PublishedScorecard, Rules, Scenario, json};
use crun_protocol::{
    Domain, Key, Labels, START_NONCE, SignatureBytes, Signer, StartArgs, TickArgs, decimal,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub const FORMAT_VERSION: u32 = 1;
/// The version of the protocol's own header, whose keys come first.
const PROTOCOL_SCHEMA: u32 = 1;

pub fn sha256(text: &str) -> B256 {
    B256::from_slice(&Sha256::digest(text))
}

/// Hashes the lines of a trace before its attestation.
#[derive(Clone, Default)]
pub struct TraceHasher(Sha256);

impl TraceHasher {
    /// `line` has no line end.
    pub fn add(&mut self, line: &str) {
        self.0.update(line);
        self.0.update("\n");
    }

    pub fn finish(self) -> B256 {
        B256::from_slice(&self.0.finalize())
    }
}

/// A score as a registry holds it. Halves round upward, as in ECMAScript.
pub fn millionths(value: f64) -> I256 {
    I256::unchecked_from((value * 1e6 + 0.5).floor() as i128)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename = "meta", rename_all = "camelCase")]
pub struct Header {
    schema: u32,
    pub network: String,
    #[serde(with = "decimal")]
    pub token_id: U256,
    pub scenario_id: String,
    pub signer: Address,
    #[serde(flatten)]
    pub labels: Labels,
    pub started_at: String,
    crun_trace: u32,
    pub run_id: B256,
    pub rules: Rules,
    pub domain: Domain,
    start_signature: SignatureBytes,
}

impl Header {
    pub fn new(start: &StartArgs, run_id: B256, rules: Rules, domain: Domain, now: String) -> Self {
        Self {
            schema: PROTOCOL_SCHEMA,
            network: domain.network().into(),
            token_id: start.token_id,
            scenario_id: start.scenario_id.clone(),
            signer: start.signer,
            labels: start.labels.clone(),
            started_at: now,
            crun_trace: FORMAT_VERSION,
            run_id,
            rules,
            domain,
            start_signature: start.signature,
        }
    }

    pub(crate) fn start(&self) -> StartArgs {
        StartArgs {
            scenario_id: self.scenario_id.clone(),
            token_id: self.token_id,
            nonce: START_NONCE,
            signature: self.start_signature,
            signer: self.signer,
            network: None,
            labels: Labels::default(),
        }
    }

    /// The hash of the protocol's `scorecard.json`.
    pub fn scorecard_hash(&self, scorecard: &PublishedScorecard) -> B256 {
        #[derive(Serialize)]
        struct File<'a> {
            scenario: &'a str,
            scorecard: &'a PublishedScorecard,
        }
        sha256(&json::to_string(&File { scenario: &self.scenario_id, scorecard }))
    }
}

/// A trace carries its whole scenario, so that it replays with no other file.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename = "scenario")]
pub struct ScenarioLine<S = Scenario> {
    scenario: S,
}

impl ScenarioLine {
    pub fn text(scenario: &Scenario) -> String {
        json::to_string(&ScenarioLine { scenario })
    }

    pub fn into_scenario(self) -> Arc<Scenario> {
        Arc::new(self.scenario)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Action {
    #[serde(with = "crun_protocol::kind")]
    kind: Kind,
    #[serde(with = "decimal")]
    qty: U256,
    reasoning: String,
    run_id: B256,
    tick_id: u32,
    #[serde(with = "decimal")]
    nonce: U256,
}

/// What the agent saw on a tick, and what it signed in answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub tick_id: u32,
    pub observation: Observation,
    action: Action,
    signature: SignatureBytes,
    signer: Address,
}

impl Step {
    pub fn new(observation: Observation, tick: TickArgs) -> Self {
        let TickArgs { run_id, tick_id, kind, qty, reasoning, nonce, signature, signer } = tick;
        let action = Action { kind, qty, reasoning, run_id, tick_id, nonce };
        Self { tick_id, observation, action, signature, signer }
    }

    pub fn arguments(&self) -> TickArgs {
        let Action { kind, qty, reasoning, run_id, tick_id, nonce } = self.action.clone();
        let (signature, signer) = (self.signature, self.signer);
        TickArgs { run_id, tick_id, kind, qty, reasoning, nonce, signature, signer }
    }
}

sol! {
    struct RunAttestation { bytes32 runId; bytes32 traceHash; bytes32 scorecardHash; }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename = "attestation", rename_all = "camelCase")]
pub struct Attestation {
    /// SHA-256 of every byte before this line.
    pub trace_hash: B256,
    pub scorecard: PublishedScorecard,
    pub arena: Address,
    signature: SignatureBytes,
}

impl Attestation {
    pub fn sign(
        key: &Key,
        header: &Header,
        trace_hash: B256,
        scorecard: PublishedScorecard,
    ) -> Self {
        let blank =
            Self { trace_hash, scorecard, arena: key.address(), signature: SignatureBytes::ZERO };
        Self {
            signature: Signer { key, domain: &header.domain }.sign(&blank.message(header)),
            ..blank
        }
    }

    pub(crate) fn is_signed(&self, header: &Header) -> bool {
        header.domain.is_signed(&self.message(header), &self.signature, self.arena)
    }

    fn message(&self, header: &Header) -> RunAttestation {
        RunAttestation {
            runId: header.run_id,
            traceHash: self.trace_hash,
            scorecardHash: header.scorecard_hash(&self.scorecard),
        }
    }
}
