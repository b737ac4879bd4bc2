//! The market, through its public interface.

mod exploits;
mod files;
mod prices;
mod published;
mod scenarios;

use std::sync::Arc;

use crun_market::{Kind, Observation, Order, Rules, Run, Scenario, Scorecard};

fn scenario(id: &str) -> Arc<Scenario> {
    Arc::new(crun_market::built_in(id).unwrap())
}

/// A positive quantity buys and a negative one sells.
fn order(qty: f64) -> Order {
    Order::new(if qty < 0.0 { Kind::Sell } else { Kind::Buy }, qty.abs()).unwrap()
}

fn play(
    scenario: &Arc<Scenario>,
    rules: Rules,
    mut agent: impl FnMut(&Observation) -> Option<f64>,
) -> Scorecard {
    let mut run = Run::new(scenario.clone(), rules);
    while let Some(observation) = run.observation() {
        run.apply(agent(&observation).map_or(Order::HOLD, order)).unwrap();
    }
    run.scorecard()
}
