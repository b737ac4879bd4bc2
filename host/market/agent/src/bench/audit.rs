//! Computes a run's score again, from what the agent itself saw and signed.

use std::sync::Arc;

use crun_core::{Fault, Result};
use crun_market::{
    Holdings, Manifest, Observation, Order, PublishedScorecard, Rules, Run, Scenario, Scorecard,
    Tick, Time, json,
};

/// Another program may round a sum differently.
const TOLERANCE: f64 = 1e-9;

pub struct Turn {
    pub seen: Observation,
    pub order: Order,
    /// The price at which the arena said that the order filled.
    pub filled_at: Option<f64>,
    /// Why the arena said that it turned the order down.
    pub refused: Option<String>,
}

/// Fails unless the orders, played on `scenario`, give each observation and the claimed score.
pub fn replay(
    scenario: &Arc<Scenario>,
    rules: Rules,
    turns: &[Turn],
    claimed: &PublishedScorecard,
) -> Result<Scorecard> {
    if scenario.ticks().len() != turns.len() {
        return Err(Fault::failed("the arena's scenario does not have the ticks that were played"));
    }
    let mut run = Run::new(scenario.clone(), rules);
    for Turn { seen, order, .. } in turns {
        let numbers =
            |of: &Observation| [of.price, of.bid, of.ask, of.position, of.cash, of.equity];
        if let Some(due) = run.observation().filter(|due| !agree(numbers(due), numbers(seen))) {
            let message = format!(
                "what the arena showed on tick {} is not what the replay gives",
                due.tick_id
            );
            return Err(
                Fault::failed(message).comparing(json::to_string(&due), json::to_string(seen))
            );
        }
        run.apply(*order)?;
    }
    let (card, due) = (run.scorecard(), run.scorecard().published());
    let numbers = |of: &PublishedScorecard| {
        [of.sortino.unwrap_or(0.0), of.total_return_pct, of.max_drawdown_pct, of.win_rate]
    };
    if due.sortino.is_some() == claimed.sortino.is_some() && agree(numbers(&due), numbers(claimed))
    {
        return Ok(card);
    }
    let fault = Fault::failed("the arena's score is not what the replay gives");
    Err(fault.comparing(json::to_string(&due), json::to_string(claimed)))
}

/// The market as the agent met it. Crucible's rules fill at `mid`, so each fill's price goes there.
pub fn witnessed(turns: &[Turn]) -> Result<Scenario> {
    let tick = |Turn { seen, filled_at, .. }: &Turn| Tick {
        ts: Time::default(),
        mid: filled_at.unwrap_or(seen.price),
        bid: seen.bid,
        ask: seen.ask,
        last: seen.price,
        volume: 0.0,
    };
    let (cash, position) = turns.first().map_or((0.0, 0.0), |t| (t.seen.cash, t.seen.position));
    let manifest = Manifest { id: "witnessed".into(), ..Manifest::default() };
    Scenario::new(manifest, Holdings { cash, position }, turns.iter().map(tick).collect(), vec![])
}

fn agree<const N: usize>(due: [f64; N], said: [f64; N]) -> bool {
    let is_near = |(due, said): (f64, f64)| (due - said).abs() <= TOLERANCE * due.abs().max(1.0);
    due.into_iter().zip(said).all(is_near)
}

#[cfg(test)]
mod tests {
    use crun_market::{Execution, Kind, built_in};

    use super::*;

    fn honest() -> (Vec<Turn>, PublishedScorecard) {
        let mut run = Run::new(Arc::new(built_in("luna-collapse").unwrap()), Rules::CRUCIBLE);
        let turn = |kind| {
            let (seen, order) = (run.observation()?, Order::new(kind, 130.0).unwrap());
            let filled_at = match run.apply(order).unwrap() {
                Execution::Filled(fill) => Some(fill.price),
                _ => None,
            };
            Some(Turn { seen, order, filled_at, refused: None })
        };
        let turns =
            [Kind::Sell, Kind::Noop, Kind::Buy].into_iter().cycle().map_while(turn).collect();
        (turns, run.scorecard().published())
    }

    #[test]
    fn the_fills_give_an_honest_score_and_show_each_lie() {
        type Lie = fn(&mut Vec<Turn>, &mut PublishedScorecard);
        let lies: [(Lie, &str); 8] = [
            (|_, _| {}, "holds"),
            (|_, card| card.sortino = None, "score is not"),
            (|_, card| card.sortino = Some(9.0), "score is not"),
            (|_, card| card.total_return_pct += 1e-6, "score is not"),
            (|_, card| card.max_drawdown_pct = 0.0, "score is not"),
            (|_, card| card.win_rate = 1.0, "score is not"),
            (|turns, _| turns[7].seen.cash += 0.01, "on tick 7"),
            (|turns, _| turns[3].filled_at = Some(99.0), "on tick 4"),
        ];
        for (lie, expected) in lies {
            let (mut turns, mut card) = honest();
            lie(&mut turns, &mut card);
            let replayed =
                replay(&witnessed(&turns).unwrap().into(), Rules::CRUCIBLE, &turns, &card);
            let said = replayed.map_or_else(|fault| fault.to_string(), |_| "holds".into());
            assert!(said.contains(expected), "{said}");
        }
    }

    #[test]
    fn a_scenario_other_than_the_one_played_does_not_pass() {
        let (turns, card) = honest();
        for (id, holds) in
            [("luna-collapse", true), ("eth-etf-pop", false), ("choppy-range", false)]
        {
            let replayed = replay(&built_in(id).unwrap().into(), Rules::CRUCIBLE, &turns, &card);
            assert_eq!(replayed.is_ok(), holds, "{id}");
        }
    }
}
