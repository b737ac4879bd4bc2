//! What a scripted agent is shown on each tick.

use std::cell::RefCell;
use std::rc::Rc;

use crun_core::{Fault, Result};
use crun_market::{News, Observation};
use crun_runner::rhai::{Array, Dynamic, Engine, Map};
use crun_runner::{Host, script_fn, script_type};

/// The prices that an agent has seen in one run.
#[derive(Clone, Default)]
pub struct History(Rc<RefCell<Vec<f64>>>);

#[derive(Clone)]
pub struct Tick {
    seen: Observation,
    history: History,
    /// How much of the history there was, for a script that keeps an old tick.
    length: usize,
}

impl History {
    #[inline]
    pub fn show(&self, seen: Observation) -> Dynamic {
        let mut prices = self.0.borrow_mut();
        prices.push(seen.price);
        Dynamic::from(Tick { seen, history: self.clone(), length: prices.len() })
    }
}

impl Tick {
    /// Reads the last `count` prices, this tick's included, or as many as there have been.
    fn recent<T>(&self, count: i64, read: impl FnOnce(&[f64]) -> T) -> Result<T> {
        let count = usize::try_from(count).ok().filter(|count| *count > 0);
        let count = count.ok_or_else(|| Fault::input("the number of ticks must be 1 or more"))?;
        Ok(read(&self.history.0.borrow()[self.length.saturating_sub(count)..self.length]))
    }
}

pub fn install(engine: &mut Engine, host: &Host) {
    script_type! { engine, host, "Tick", tick: Tick;
        /// From 0.
        "index" => tick.seen.tick_id as i64,
        /// The ticks left, this one included.
        "remaining" => tick.seen.ticks_remaining as i64,
        /// The asset's price.
        "price" => tick.seen.price,
        /// The best offer to buy.
        "bid" => tick.seen.bid,
        /// The best offer to sell.
        "ask" => tick.seen.ask,
        /// In units of the asset. A negative one is short.
        "position" => tick.seen.position,
        /// The account's cash.
        "cash" => tick.seen.cash,
        /// Cash plus the position at `price`.
        "equity" => tick.seen.equity,
        /// The items new on this tick, each with `ts`, `headline`, `body` and `source`.
        "news" => tick.seen.news.iter().map(news_item).collect::<Array>(),
    }
    script_fn! { engine, host;
        /// The last `count` prices, this one included. Early in a run there are fewer.
        anywhere "prices"(_, _, tick: &mut Tick, count: i64) => {
            tick.recent(count, |prices| Array::from_iter(prices.iter().copied().map(Dynamic::from)))
        },
        /// Their mean.
        anywhere "average"(_, _, tick: &mut Tick, count: i64) => {
            tick.recent(count, |prices| prices.iter().sum::<f64>() / prices.len() as f64)
        },
    }
}

fn news_item(News { ts, headline, body, source }: &News) -> Dynamic {
    let fields =
        [("ts", &ts.to_string()), ("headline", headline), ("body", body), ("source", source)];
    fields.into_iter().map(|(key, text)| (key.into(), text.into())).collect::<Map>().into()
}
