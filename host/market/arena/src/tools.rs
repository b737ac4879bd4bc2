//! The protocol's six tools, from JSON arguments to JSON text.

use alloy_primitives::keccak256;
use crun_market::json;
use crun_protocol::{
    AbortArgs, DomainArgs, RunInfo, RunsArgs, ScenarioInfo, StartArgs, TickArgs, tool,
};
use schemars::{Schema, json_schema, schema_for};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::refusal::Answer;
use crate::{Arena, Refusal, chain};

/// Each tool's name, description and arguments.
pub fn catalog() -> [(&'static str, &'static str, Schema); 6] {
    [
        (tool::GET_DOMAIN, "The EIP-712 domain to sign under.", schema_for!(DomainArgs)),
        (
            tool::LIST_SCENARIOS,
            "The scenarios that this arena offers.",
            json_schema!({ "type": "object", "properties": {} }),
        ),
        (tool::START_RUN, "Starts a run and gives its first observation.", schema_for!(StartArgs)),
        (
            tool::NEXT_TICK,
            "Takes the action for one tick. Gives the next observation, or at the end the score.",
            schema_for!(TickArgs),
        ),
        (tool::ABORT_RUN, "Ends a run without a score.", schema_for!(AbortArgs)),
        (tool::GET_MY_RUNS, "The scored runs of a token.", schema_for!(RunsArgs)),
    ]
}

fn read<T: DeserializeOwned>(arguments: Value) -> Answer<T> {
    serde_path_to_error::deserialize(arguments)
        .map_err(|error| Refusal::new(format!("bad argument: {error}")))
}

impl Arena {
    pub fn call(&self, name: &str, arguments: Value) -> Answer<String> {
        Ok(match name {
            tool::GET_DOMAIN => {
                self.check_network(read::<DomainArgs>(arguments)?.network.as_deref())?;
                json::to_string(self.domain())
            }
            tool::LIST_SCENARIOS => json::to_string(&self.list_scenarios()),
            tool::START_RUN => json::to_string(&self.start_run(&read(arguments)?)?),
            tool::NEXT_TICK => json::to_string(&self.next_tick(&read(arguments)?)?),
            tool::ABORT_RUN => {
                self.abort_run(&read(arguments)?)?;
                r#"{"aborted":true}"#.into()
            }
            tool::GET_MY_RUNS => json::to_string(&self.runs_of(&read(arguments)?)?),
            _ => return Err(Refusal::new(format!("Unknown tool {name}"))),
        })
    }

    fn list_scenarios(&self) -> Vec<ScenarioInfo> {
        let infos = self.0.scenarios.values().map(|(_, scenario)| {
            let manifest = scenario.manifest().clone();
            ScenarioInfo {
                id: manifest.id,
                name: manifest.title,
                difficulty: Some(manifest.difficulty),
                kind: Some(manifest.kind),
                total_ticks: scenario.ticks().len(),
                asset: manifest.asset,
                description: Some(manifest.description),
            }
        });
        infos.collect()
    }

    /// On a chain, the runs that this arena has published, under the contract's numbers.
    fn runs_of(&self, asked: &RunsArgs) -> Answer<Vec<RunInfo>> {
        self.check_network(asked.network.as_deref())?;
        let runs = self.0.registry.completed_by(asked.token_id)?.into_iter().filter_map(|run| {
            let [score_sortino_e6, total_return_e6, max_drawdown_e6] =
                chain::scores(run.sortino, run.total_return, run.max_drawdown)
                    .map(|score| score.to_string());
            Some(RunInfo {
                run_id: match self.chain() {
                    Some(_) => run.publication?.run,
                    None => run.number.to_string(),
                },
                scenario_id: keccak256(&run.scenario_id),
                score_sortino_e6,
                total_return_e6,
                max_drawdown_e6,
                timestamp: run.touched.unsigned_abs(),
                run_url: self.0.site.run_url(run.id),
                rules: Some(run.rules),
            })
        });
        Ok(runs.collect())
    }
}
