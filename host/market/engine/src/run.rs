//! The engine: one account trading through one scenario, one order for each tick.

use std::ops::Range;
use std::sync::Arc;

use crun_core::{Fault, Result};
use serde::{Deserialize, Serialize};

use crate::scenario::BASIS_POINTS;
use crate::score::{Curve, Wins};
use crate::{Fill, Holdings, Kind, News, Order, Refusal, Rules, Scenario, Scorecard, Side, Tick};

/// The order size at which slippage grows by the scenario's `impact_coeff`.
const DEPTH: f64 = 100.0;
/// An order this close to the whole position closes it, so that rounding leaves no dust.
const DUST: f64 = 1e-9;

/// Serialises as the protocol's observation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    pub tick_id: usize,
    pub price: f64,
    pub bid: f64,
    pub ask: f64,
    pub position: f64,
    pub cash: f64,
    pub equity: f64,
    pub news: Vec<News>,
    /// Includes this tick.
    pub ticks_remaining: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Execution {
    Held,
    Filled(Fill),
    Refused(Refusal),
}

#[derive(Clone, Debug)]
pub struct Run {
    scenario: Arc<Scenario>,
    rules: Rules,
    index: usize,
    /// The news that this tick delivers.
    news: Range<usize>,
    account: Holdings,
    curve: Curve,
    wins: Wins,
    /// The equity before the open position was opened.
    opened_at: f64,
    trades: usize,
    refused: usize,
    liquidated: bool,
}

impl Run {
    pub fn new(scenario: Arc<Scenario>, rules: Rules) -> Self {
        let account = scenario.start();
        let mut run = Self {
            opened_at: equity(account, &scenario.ticks()[0]),
            scenario,
            rules,
            index: 0,
            news: 0..0,
            account,
            curve: Curve::default(),
            wins: Wins::default(),
            trades: 0,
            refused: 0,
            liquidated: false,
        };
        if rules.counts_starting_equity {
            run.curve.push(run.opened_at);
        }
        run.arrive();
        run
    }

    /// A run with these orders applied, from the first tick on.
    pub fn replay(
        scenario: Arc<Scenario>,
        rules: Rules,
        orders: impl IntoIterator<Item = Order>,
    ) -> Result<Self> {
        let mut run = Self::new(scenario, rules);
        orders.into_iter().try_for_each(|order| run.apply(order).map(drop))?;
        Ok(run)
    }

    /// The yardstick: spend the cash on the first tick, and hold to the end.
    pub fn buy_and_hold(scenario: Arc<Scenario>, rules: Rules) -> Result<Scorecard> {
        let mut run = Self::new(scenario, rules);
        run.apply(run.spend_all()?)?;
        while !run.is_done() {
            run.apply(Order::HOLD)?;
        }
        Ok(run.scorecard())
    }

    /// The order that spends the cash on this tick, costs included.
    pub fn spend_all(&self) -> Result<Order> {
        let cash = self.account.cash;
        let Some(tick) = self.scenario.ticks().get(self.index).filter(|_| cash > 0.0) else {
            return Ok(Order::HOLD);
        };
        let fee = 1.0 + self.rules.fee_bps / BASIS_POINTS;
        Order::new(Kind::Buy, cash / (self.price(tick, 1.0, cash / tick.last) * fee))
    }

    pub fn scenario(&self) -> &Arc<Scenario> {
        &self.scenario
    }

    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// The tick that awaits an order.
    pub fn tick_id(&self) -> usize {
        self.index
    }

    pub fn ticks_remaining(&self) -> usize {
        self.scenario.ticks().len() - self.index
    }

    pub fn is_done(&self) -> bool {
        self.ticks_remaining() == 0
    }

    /// `None` once the run is done.
    #[inline]
    pub fn observation(&self) -> Option<Observation> {
        let tick = self.scenario.ticks().get(self.index)?;
        let (bid, ask) = self.quote(tick);
        Some(Observation {
            tick_id: self.index,
            price: tick.last,
            bid,
            ask,
            position: self.account.position,
            cash: self.account.cash,
            equity: equity(self.account, tick),
            news: self.scenario.news()[self.news.clone()].to_vec(),
            ticks_remaining: self.ticks_remaining(),
        })
    }

    /// Executes this tick's order, and moves to the next tick.
    #[inline]
    pub fn apply(&mut self, order: Order) -> Result<Execution> {
        let execution = self.execute(order)?;
        self.advance();
        Ok(execution)
    }

    /// The first half of [`Self::apply`], for a network that delivers an order twice.
    #[inline]
    pub fn execute(&mut self, order: Order) -> Result<Execution> {
        let Some(&tick) = self.scenario.ticks().get(self.index) else {
            return Err(Fault::input("the run has had an order for each of its ticks"));
        };
        let sign = match order.kind() {
            Kind::Noop => return Ok(Execution::Held),
            Kind::Buy => 1.0,
            Kind::Sell => -1.0,
        };
        Ok(self.trade(&tick, sign, order.qty()).map_or_else(
            |refusal| {
                self.refused += 1;
                Execution::Refused(refusal)
            },
            Execution::Filled,
        ))
    }

    /// The second half of [`Self::apply`].
    #[inline]
    pub fn advance(&mut self) {
        if let Some(tick) = self.scenario.ticks().get(self.index) {
            self.curve.push(equity(self.account, tick));
            self.index += 1;
            self.arrive();
        }
    }

    /// The score of the ticks played so far.
    pub fn scorecard(&self) -> Scorecard {
        let final_equity = self.curve.last.unwrap_or(self.opened_at);
        let mut wins = self.wins;
        if self.rules.wins_by_round_trip && self.account.position != 0.0 {
            wins.judge(self.opened_at, final_equity);
        }
        Scorecard {
            rules: self.rules,
            sortino: self.curve.sortino(&self.rules),
            total_return: self.curve.total_return(),
            max_drawdown: self.curve.max_drawdown(),
            win_rate: wins.rate(),
            final_equity,
            trades: self.trades,
            refused: self.refused,
            liquidated: self.liquidated,
        }
    }

    /// Delivers the new tick's news, and liquidates an account that its price has sunk.
    #[inline]
    fn arrive(&mut self) {
        let Some(&tick) = self.scenario.ticks().get(self.index) else { return };
        let unread = &self.scenario.news()[self.news.end..];
        let due = unread.iter().take_while(|item| item.ts <= tick.ts).count();
        self.news = self.news.end..self.news.end + due;

        let Some(margin) = self.rules.margin else { return };
        let position = self.account.position;
        if equity(self.account, &tick) < margin.maintenance * position.abs() * tick.last {
            let (sign, qty) = (-position.signum(), position.abs());
            let cash = self.booked(sign, qty, self.price(&tick, sign, qty)).cash;
            // A debt would turn the sign of every later return.
            self.account = Holdings { cash: cash.max(0.0), position: 0.0 };
            self.wins.judge(self.opened_at, self.account.cash);
            self.liquidated = true;
        }
    }

    fn trade(&mut self, tick: &Tick, sign: f64, qty: f64) -> Result<Fill, Refusal> {
        let before = self.account;
        let closes = self.rules.least_order_value > 0.0
            && (before.position + sign * qty).abs() < DUST * before.position.abs();
        let qty = if closes { before.position.abs() } else { qty };
        if self.liquidated {
            return Err(Refusal::Liquidated);
        }
        if !closes && qty * tick.last < self.rules.least_order_value {
            return Err(Refusal::TooSmall);
        }
        let price = self.price(tick, sign, qty);
        let after = self.booked(sign, qty, price);
        let only_reduces = sign * before.position < 0.0 && qty <= before.position.abs();
        if let Some(margin) = self.rules.margin {
            // An order whose costs leave next to no equity would make the next return vast.
            let cap = if only_reduces { 1.0 / margin.maintenance } else { margin.leverage_cap };
            if after.position.abs() * tick.last > cap * equity(after, tick) {
                return Err(Refusal::LeverageCap);
            }
        }
        self.account = after;
        self.trades += 1;
        self.judge(tick, before);
        Ok(Fill {
            order_id: format!("m-{}", self.trades),
            side: if sign > 0.0 { Side::Buy } else { Side::Sell },
            qty,
            price,
            fee_bps: self.rules.fee_bps,
            ts: tick.ts,
            tick: self.index,
        })
    }

    fn judge(&mut self, tick: &Tick, before: Holdings) {
        let now = equity(self.account, tick);
        if !self.rules.wins_by_round_trip {
            self.curve.last.into_iter().for_each(|last| self.wins.judge(last, now));
        } else if before.position == 0.0 {
            self.opened_at = before.cash;
        } else if before.position * self.account.position <= 0.0 {
            self.wins.judge(std::mem::replace(&mut self.opened_at, now), now);
        }
    }

    /// A tick made from a candle has a quote that lags its price. Trading on that is free money.
    #[inline]
    fn quote(&self, tick: &Tick) -> (f64, f64) {
        if !self.rules.fills_at_quote || (tick.bid..=tick.ask).contains(&tick.last) {
            return (tick.bid, tick.ask);
        }
        let half = (tick.ask - tick.bid) / (tick.ask + tick.bid);
        (tick.last * (1.0 - half), tick.last * (1.0 + half))
    }

    fn price(&self, tick: &Tick, sign: f64, qty: f64) -> f64 {
        let slippage = self.scenario.manifest().slippage;
        let bps = slippage.base_bps + slippage.impact_coeff * (qty / DEPTH);
        let factor = 1.0 + sign * (bps / BASIS_POINTS);
        if !self.rules.fills_at_quote {
            return tick.mid * factor;
        }
        let (bid, ask) = self.quote(tick);
        factor.max(0.0) * if sign > 0.0 { ask } else { bid }
    }

    /// The part that closes is booked first, as the published rules round it that way.
    fn booked(&self, sign: f64, qty: f64, price: f64) -> Holdings {
        let Holdings { mut cash, mut position } = self.account;
        let closing = if sign * position < 0.0 { qty.min(position.abs()) } else { 0.0 };
        for part in [closing, qty - closing] {
            position += sign * part;
            cash -= sign * part * price;
        }
        Holdings { cash: cash - qty * price * self.rules.fee_bps / BASIS_POINTS, position }
    }
}

#[inline]
fn equity(account: Holdings, tick: &Tick) -> f64 {
    account.cash + account.position * tick.last
}
