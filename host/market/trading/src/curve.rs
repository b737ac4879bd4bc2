//! A run's equity curve. It is drawn as a change from the start, so that it shows no amount.

use crun_core::figure::{Chart, Drawing, Figure, Series, Style};
use crun_market::figures::{percent, signed_percent, sortino};
use crun_market::{Execution, Observation, Run, Side};

pub struct Curve {
    /// The equity and the price on the first tick.
    start: Option<(f64, f64)>,
    /// The tick and the change of equity that were seen last.
    latest: (usize, f64),
    equity: Series,
    price: Series,
    buys: Series,
    sells: Series,
}

fn change(value: f64, start: f64) -> f64 {
    (value / start - 1.0) * 100.0
}

impl Curve {
    pub fn new(run: &Run) -> Self {
        let series = |name, style| Series::new(name, style, run.scenario().ticks().len());
        Self {
            start: None,
            latest: (0, 0.0),
            equity: series("equity", Style::Line),
            price: series("price", Style::Reference),
            buys: series("buy", Style::Up),
            sells: series("sell", Style::Down),
        }
    }

    pub fn see(&mut self, seen: &Observation) {
        let (equity, price) = *self.start.get_or_insert((seen.equity, seen.price));
        self.latest = (seen.tick_id, change(seen.equity, equity));
        self.equity.push(seen.tick_id, self.latest.1);
        self.price.push(seen.tick_id, change(seen.price, price));
    }

    pub fn mark(&mut self, execution: &Execution) {
        if let Execution::Filled(fill) = execution {
            let marks = if fill.side == Side::Buy { &mut self.buys } else { &mut self.sells };
            marks.push(self.latest.0, self.latest.1);
        }
    }

    pub fn figure(self, run: &Run) -> Figure {
        let (card, ticks) = (run.scorecard(), run.scenario().ticks().len());
        let mut facts = vec![
            ("rules", run.rules().name.to_owned()),
            ("return", signed_percent(card.total_return)),
            ("max drawdown", percent(card.max_drawdown)),
            ("Sortino", sortino(card.sortino)),
        ];
        facts.extend(card.liquidated.then(|| ("account", "liquidated".into())));
        facts.extend((!run.is_done()).then(|| ("stopped at tick", run.tick_id().to_string())));
        let series = vec![self.price, self.equity, self.buys, self.sells];
        Figure {
            title: format!("Equity on {}", run.scenario().id()),
            facts,
            drawing: Drawing::Chart(Chart { ticks, unit: "%", series }),
        }
    }
}
