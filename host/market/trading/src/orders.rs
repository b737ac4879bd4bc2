//! `buy`, `sell` and `hold`.

use crun_core::{Fault, Result};
use crun_market::{Kind, Order};
use crun_model::Decision;
use crun_runner::rhai::{Dynamic, Engine};
use crun_runner::{Host, nearest_float, script_fn, script_type, type_name};

use crate::desk::{BUY, SELL};

pub fn install(engine: &mut Engine, host: &Host) {
    script_type!(engine, host, "Order", _: Decision);
    for (name, kind) in [(BUY, Kind::Buy), (SELL, Kind::Sell)] {
        script_fn! { engine, host;
            /// An order for `qty` units of the asset. `crun bench` signs the reason with it.
            anywhere name(_, _, qty: Dynamic) => trade(kind, &qty, ""),
            anywhere name(_, _, qty: Dynamic, reason: &str) => trade(kind, &qty, reason),
        }
    }
    script_fn! { engine, host;
        /// The order to do nothing.
        plain "hold"() => Decision::from(Order::HOLD),
        plain "hold"(reason: &str) => Decision { order: Order::HOLD, reasoning: reason.into() },
    }
}

fn trade(kind: Kind, qty: &Dynamic, why: &str) -> Result<Decision> {
    let qty = nearest_float(qty)
        .ok_or_else(|| Fault::input(format!("a quantity is a number, not {}", type_name(qty))))?;
    Ok(Decision { order: Order::new(kind, qty)?, reasoning: why.into() })
}

/// What an agent's function returned.
#[inline]
pub fn decision(returned: Dynamic, tick: usize) -> Result<Decision> {
    returned.try_cast_result().map_err(|other| {
        Fault::input(format!(
            "on tick {tick} the agent returned {}, not an order",
            type_name(&other)
        ))
        .help("end each branch with `buy(qty)`, `sell(qty)` or `hold()`")
    })
}
