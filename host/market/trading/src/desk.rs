//! Plays a run inside a scenario. Each order is an operation, which hooks can intercept.

use std::cell::RefCell;
use std::rc::Rc;

use crun_core::hash::Hasher;
use crun_core::hooks::{Endpoint, Mutation};
use crun_core::outcome::{Answer, Code, Outcome, Refusal, Stage};
use crun_core::step::{Argument, Step};
use crun_core::{Fault, Result};
use crun_market::{Execution, Kind, Observation, Order, Run, json};
use crun_runner::{Call, OutcomeHandle};
use serde_json::json;

use crate::card::Card;
use crate::curve::Curve;
use crate::market::Market;

pub const BUY: &str = "buy";
pub const SELL: &str = "sell";

struct Desk {
    address: u64,
    run: RefCell<Run>,
    /// Of each order that arrived, with its tick.
    trace: RefCell<Hasher>,
    /// Present if a report will show it.
    curve: Option<RefCell<Curve>>,
}

fn name(order: &Order) -> &'static str {
    if order.kind() == Kind::Buy { BUY } else { SELL }
}

impl Endpoint for Desk {
    type Message = Order;
    type Reply = ();

    fn address(&self) -> u64 {
        self.address
    }

    fn frame<'m>(&self, order: &'m Order) -> Vec<(&'static str, &'m str)> {
        vec![("kind", name(order))]
    }

    fn deliver(&self, order: &Order, mutation: Option<Mutation>) -> Result<Answer<()>> {
        if mutation.is_some() {
            return Err(Fault::input(
                "a pack's orders are not signed, so `equivocate` has nothing to damage",
            ));
        }
        let mut run = self.run.borrow_mut();
        self.trace.borrow_mut().raw(&(run.tick_id() as u64).to_le_bytes()).raw(&order.to_bytes());
        let execution = run.execute(*order)?;
        if let Some(curve) = &self.curve {
            curve.borrow_mut().mark(&execution);
        }
        let Execution::Refused(why) = execution else { return Ok(Ok(())) };
        let code = Code::Text(why.name().into());
        Ok(Err(Refusal { reason: why.name().into(), code, stage: Stage::Engine }))
    }
}

impl Desk {
    /// Until the last tick. Returns the orders that were turned down.
    fn take_orders(
        &self,
        call: &Call,
        mut agent: impl FnMut(Observation) -> Result<Order>,
    ) -> Result<Vec<OutcomeHandle>> {
        let mut refusals = Vec::new();
        loop {
            let Some(observation) = self.run.borrow().observation() else { break };
            if let Some(curve) = &self.curve {
                curve.borrow_mut().see(&observation);
            }
            let tick = observation.tick_id as u64;
            let order = agent(observation)?;
            if order.kind() == Kind::Noop {
                call.evaluate_invariants()?;
            } else {
                let mut step = Step::new(name(&order));
                step.add("tick", Argument::Count(tick));
                let outcome = call.operate(&step, |wire| {
                    let sent = wire.send(self, &Rc::new(order))?;
                    Ok((sent.into_outcome(|()| Outcome::accepted(Vec::new())), None))
                })?;
                refusals.extend(outcome.peek().refusal().is_some().then_some(outcome));
            }
            self.run.borrow_mut().advance();
        }
        Ok(refusals)
    }
}

pub fn play(
    call: &Call,
    market: &Market,
    agent: impl FnMut(Observation) -> Result<Order>,
) -> Result<Card> {
    let mut trace = Hasher::new("crun market run 1");
    trace.raw(&market.loaded.fingerprint.0).text(market.rules.name);
    let run = Run::new(market.loaded.scenario.clone(), market.rules);
    let curve = call.wants_figures().then(|| Curve::new(&run).into());
    let desk = Desk { address: call.unique_id(), run: run.into(), trace: trace.into(), curve };
    let played = desk.take_orders(call, agent);
    // Also of a run that a fault cut short.
    if let Some(curve) = desk.curve {
        call.draw(curve.into_inner().figure(&desk.run.borrow()));
    }
    let refusals = played?;

    let score = desk.run.borrow().scorecard();
    let trace_hash =
        format!("0x{}", desk.trace.borrow_mut().text(&json::to_string(&score)).finish());
    let mut step = Step::new("score");
    step.add("market", Argument::Text(market.loaded.scenario.id()));
    step.add("rules", Argument::Text(market.rules.name));
    step.add("trace_hash", Argument::Text(&trace_hash));
    let rounded = |ratio: f64| (ratio * 1e4).round() / 1e4;
    let value = json!({
        "sortino": score.sortino.map(rounded),
        "total_return": rounded(score.total_return),
        "max_drawdown": rounded(score.max_drawdown),
        "win_rate": rounded(score.win_rate),
    });
    call.begin_step()?;
    call.end_step(&step, &Outcome { value: Some(value.into()), ..Outcome::accepted(Vec::new()) })?;
    Ok(Card { score, trace_hash: trace_hash.clone(), refusals, unusable: 0 })
}
