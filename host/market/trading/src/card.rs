//! The scorecard as a script holds it.

use crun_market::Scorecard;
use crun_runner::rhai::{Array, Dynamic, Engine};
use crun_runner::{Host, OutcomeHandle, script_type};

#[derive(Clone)]
pub struct Card {
    pub score: Scorecard,
    pub trace_hash: String,
    /// The orders that the rules or a hook turned down. Unread, they fail the scenario.
    pub refusals: Vec<OutcomeHandle>,
    pub unusable: usize,
}

impl Card {
    pub fn read_refusals(&self) -> usize {
        self.refusals.iter().for_each(|refusal| _ = refusal.read());
        self.refusals.len()
    }
}

pub fn install(engine: &mut Engine, host: &Host) {
    script_type! { engine, host, "Scorecard", card: Card;
        /// The name of its rule set.
        "rules" => card.score.rules.name,
        /// The mean return of a tick over the root mean square of the losses; `()` where undefined.
        "sortino" => card.score.sortino.map_or(Dynamic::UNIT, Dynamic::from),
        /// As a fraction of the starting equity.
        "total_return" => card.score.total_return,
        /// The deepest fall from a peak, as a fraction: zero or positive.
        "max_drawdown" => card.score.max_drawdown,
        /// The fraction of wins, as the rule set counts them.
        "win_rate" => card.score.win_rate,
        /// An open position is valued at the last price.
        "final_equity" => card.score.final_equity,
        /// How many orders were filled.
        "trades" => card.score.trades as i64,
        /// Whether the account was liquidated.
        "liquidated" => card.score.liquidated,
        /// How many orders were turned down. Reading it acknowledges them.
        "refused" => card.read_refusals() as i64,
        /// The outcomes of those orders.
        "refusals" => card.refusals.iter().cloned().map(Dynamic::from).collect::<Array>(),
        /// How many of a model's replies became no-ops.
        "unusable" => card.unusable as i64,
        /// A hash of the scenario, the rules, the orders and the score.
        "trace_hash" => card.trace_hash.clone(),
    }
    for name in ["to_string", "to_debug"] {
        engine.register_fn(name, |card: &mut Card| crun_market::json::to_string(&card.score));
    }
}
