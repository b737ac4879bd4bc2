//! An agent in a Rhai file of its own.

use crun_core::limits::Budget;
use crun_core::{Place, Result};
use crun_market::Observation;
use crun_model::Decision;
use crun_runner::rhai::Engine;
use crun_runner::{CampaignSettings, Config, Domain, Host, on_script_stack, with_script_function};

use crate::tick::History;
use crate::{orders, tick};

/// There is no `market` here, with which an agent could read the prices to come.
struct AgentDomain;

impl Domain for AgentDomain {
    fn install(&self, engine: &mut Engine, host: &Host) {
        orders::install(engine, host);
        tick::install(engine, host);
    }
}

/// Loads `file` afresh, and lends `play` its `decide` for one run.
pub fn with_script<T: Send>(
    file: &str,
    budget: Budget,
    play: impl FnOnce(&mut dyn FnMut(&Observation) -> Result<Decision>) -> Result<T> + Send,
) -> Result<T> {
    let config = Config {
        domains: vec![Box::new(AgentDomain)],
        library: &[],
        budget,
        seed: 0,
        record: false,
        campaigns: CampaignSettings::default(),
    };
    on_script_stack(|| {
        with_script_function(config, file, "decide", |decide| {
            let history = History::default();
            play(&mut |seen| {
                orders::decision(decide(history.show(seen.clone()))?, seen.tick_id)
                    .map_err(|fault| fault.at(Place::new(file, 0, 0)))
            })
        })
    })?
}
