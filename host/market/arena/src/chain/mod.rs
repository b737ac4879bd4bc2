//! The contracts that say who may act for an agent, and that hold published scores.

mod rpc;

use alloy_primitives::{Address, I256, U256, keccak256};
use alloy_sol_types::{SolEvent, sol};
use crun_core::{Fault, Result};
use crun_protocol::{Domain, Key};
use crun_trace::{Attestation, Header, millionths};

use rpc::Rpc;

sol! {
    function isAuthorized(uint256 tokenId, address key) returns (bool);

    struct Record {
        uint256 tokenId; bytes32 scenarioId; bytes32 traceRoot; bytes32 scorecardHash;
        int256 scoreSortinoE6; int256 totalReturnE6; int256 maxDrawdownE6;
        uint64 timestamp; address recordedBy; string model; string framework; string agentVersion;
    }
    #[derive(PartialEq)]
    function publish(
        uint256 tokenId, bytes32 scenarioId, bytes32 traceRoot, bytes32 scorecardHash,
        int256 sortino, int256 totalReturn, int256 maxDrawdown,
        string model, string framework, string agentVersion
    ) returns (uint256);
    function getRun(uint256 runId) returns (Record memory);
    function getRunsByToken(uint256 tokenId) returns (uint256[] memory);
    function trustedAttester(address key) returns (bool);
    function agentINFT() returns (address);
    event RunPublished(
        uint256 indexed runId, uint256 indexed tokenId, bytes32 indexed scenarioId,
        bytes32 traceRoot, bytes32 scorecardHash, int256 sortino,
        string model, string framework, string agentVersion
    );
}

#[derive(Clone, Debug)]
pub struct Publication {
    /// The run's number in the registry contract.
    pub run: String,
    /// Unknown if the arena was stopped while it waited for the transaction.
    pub transaction: Option<String>,
}

pub struct Chain {
    rpc: Rpc,
    registry: Address,
    agents: Address,
    pub domain: Domain,
}

impl Chain {
    /// Without `agents`, the registry names the agents' contract.
    pub fn connect(url: &str, registry: Address, agents: Option<Address>) -> Result<Self> {
        let rpc = Rpc::new(url)?;
        let domain = Domain::new(rpc.chain_id()?, registry);
        let agents = agents.map_or_else(|| rpc.call(registry, &agentINFTCall {}), Ok)?;
        let chain = Self { rpc, registry, agents, domain };
        // A wrong address shows now, and not at the first agent's call.
        chain.is_authorized(U256::ZERO, Address::ZERO)?;
        Ok(chain)
    }

    pub fn is_authorized(&self, token: U256, key: Address) -> Result<bool> {
        self.rpc.call(self.agents, &isAuthorizedCall { tokenId: token, key })
    }

    pub fn trusts(&self, arena: Address) -> Result<bool> {
        self.rpc.call(self.registry, &trustedAttesterCall { key: arena })
    }

    pub fn publish(&self, key: &Key, header: &Header, signed: &Attestation) -> Result<Publication> {
        let receipt = self.rpc.transact(key, self.registry, &score(header, signed))?;
        let event = (receipt.logs.iter().filter(|log| log.address == self.registry))
            .find_map(|log| RunPublished::decode_log(log).ok())
            .ok_or_else(|| Fault::harness("the registry took the score but announced no run"))?;
        let transaction = Some(receipt.transaction_hash.to_string());
        Ok(Publication { run: event.runId.to_string(), transaction })
    }

    /// For a score that an earlier process may have sent.
    pub fn publish_once(
        &self,
        key: &Key,
        header: &Header,
        signed: &Attestation,
    ) -> Result<Publication> {
        self.rpc.settle(key.address())?;
        match self.find(header, signed)? {
            Some(run) => Ok(Publication { run: run.to_string(), transaction: None }),
            None => self.publish(key, header, signed),
        }
    }

    /// The number under which the attesting arena published this trace. Fails if the scores differ.
    pub fn find(&self, header: &Header, signed: &Attestation) -> Result<Option<U256>> {
        let runs =
            self.rpc.call(self.registry, &getRunsByTokenCall { tokenId: header.token_id })?;
        for run in runs.into_iter().rev() {
            let record = self.rpc.call(self.registry, &getRunCall { runId: run })?;
            if record.traceRoot != signed.trace_hash || record.recordedBy != signed.arena {
                continue;
            }
            if publishCall::from(record) != score(header, signed) {
                let message = format!("run {run} on the chain has this trace but another score");
                return Err(Fault::failed(message));
            }
            return Ok(Some(run));
        }
        Ok(None)
    }
}

/// Sortino, return and drawdown as the protocol publishes them. It has no word for undefined.
pub fn scores(sortino: Option<f64>, total_return: f64, max_drawdown: f64) -> [I256; 3] {
    [sortino.unwrap_or(0.0), total_return, -max_drawdown.abs()].map(millionths)
}

fn score(header: &Header, signed: &Attestation) -> publishCall {
    let (card, labels) = (&signed.scorecard, &header.labels);
    let [sortino, total_return, max_drawdown] =
        scores(card.sortino, card.total_return_pct, card.max_drawdown_pct);
    let declared = |label: &str| if label.is_empty() { "unknown".into() } else { label.into() };
    publishCall {
        tokenId: header.token_id,
        scenarioId: keccak256(&header.scenario_id),
        traceRoot: signed.trace_hash,
        scorecardHash: header.scorecard_hash(card),
        sortino,
        totalReturn: total_return,
        maxDrawdown: max_drawdown,
        model: declared(&labels.model),
        framework: declared(&labels.framework),
        agentVersion: labels.agent_version.clone(),
    }
}

impl From<Record> for publishCall {
    fn from(record: Record) -> Self {
        Self {
            tokenId: record.tokenId,
            scenarioId: record.scenarioId,
            traceRoot: record.traceRoot,
            scorecardHash: record.scorecardHash,
            sortino: record.scoreSortinoE6,
            totalReturn: record.totalReturnE6,
            maxDrawdown: record.maxDrawdownE6,
            model: record.model,
            framework: record.framework,
            agentVersion: record.agentVersion,
        }
    }
}
