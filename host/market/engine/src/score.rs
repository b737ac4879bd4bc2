//! The scorecard, kept up to date as a run goes.

use serde::{Deserialize, Serialize};

use crate::Rules;

/// What the published rules give for a Sortino ratio that divides by zero.
const FLAWLESS_SORTINO: f64 = 1_000_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scorecard {
    pub rules: Rules,
    /// Per tick, not annualised. `None` where it is undefined.
    pub sortino: Option<f64>,
    /// A fraction: 0.01 is 1%.
    pub total_return: f64,
    /// A fraction, zero or positive.
    pub max_drawdown: f64,
    pub win_rate: f64,
    pub final_equity: f64,
    pub trades: usize,
    /// Orders that the rules turned down.
    pub refused: usize,
    pub liquidated: bool,
}

/// The protocol's scorecard. Its `Pct` values are fractions, and its drawdown is negative.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PublishedScorecard {
    pub sortino: Option<f64>,
    pub max_drawdown_pct: f64,
    pub total_return_pct: f64,
    pub win_rate: f64,
}

impl Scorecard {
    pub fn published(&self) -> PublishedScorecard {
        PublishedScorecard {
            sortino: self.sortino,
            max_drawdown_pct: 0.0 - self.max_drawdown,
            total_return_pct: self.total_return,
            win_rate: self.win_rate,
        }
    }
}

/// What the scorecard needs of the equity series.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Curve {
    first: f64,
    pub last: Option<f64>,
    peak: f64,
    deepest: f64,
    returns: usize,
    sum: f64,
    downside: f64,
}

impl Curve {
    #[inline]
    pub fn push(&mut self, equity: f64) {
        match self.last.replace(equity) {
            None => (self.first, self.peak) = (equity, equity),
            Some(0.0) => {}
            Some(before) => {
                let change = equity / before - 1.0;
                self.returns += 1;
                self.sum += change;
                self.downside += change.min(0.0).powi(2);
            }
        }
        self.peak = self.peak.max(equity);
        self.deepest = self.deepest.min((equity - self.peak) / self.peak);
    }

    pub fn sortino(&self, rules: &Rules) -> Option<f64> {
        let count = self.returns as f64;
        if self.downside > 0.0 {
            return Some(self.sum / count / (self.downside / count).sqrt());
        }
        let stand_in = if self.sum == 0.0 { 0.0 } else { FLAWLESS_SORTINO };
        rules.fakes_undefined_sortino.then_some(stand_in)
    }

    pub fn total_return(&self) -> f64 {
        self.last.filter(|_| self.first != 0.0).map_or(0.0, |last| last / self.first - 1.0)
    }

    pub fn max_drawdown(&self) -> f64 {
        self.deepest.abs()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wins {
    won: usize,
    judged: usize,
}

impl Wins {
    pub fn judge(&mut self, before: f64, after: f64) {
        self.judged += 1;
        self.won += usize::from(after > before);
    }

    pub fn rate(self) -> f64 {
        self.won as f64 / self.judged.max(1) as f64
    }
}
