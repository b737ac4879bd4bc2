//! The two rule sets. The engine reads their fields and never their names.

use crun_core::{Result, vocabulary};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Serialises as its name, so a stored run cannot bring rules of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules {
    pub name: &'static str,
    /// Fill at the visible bid or ask, which enclose the visible price. Otherwise at `mid`.
    pub fills_at_quote: bool,
    pub fee_bps: f64,
    /// The least that an order may be worth, unless it closes the position.
    pub least_order_value: f64,
    pub margin: Option<Margin>,
    /// Whether the equity series begins before the first order.
    pub counts_starting_equity: bool,
    /// Whether a Sortino ratio without a losing tick is given a stand-in number.
    pub fakes_undefined_sortino: bool,
    /// Whether a win is a round trip that made money. Otherwise a trade on a tick that gained.
    pub wins_by_round_trip: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Margin {
    /// The most that an order may leave the position worth, as a multiple of equity.
    pub leverage_cap: f64,
    /// The account is liquidated when equity is below this share of the position's worth.
    pub maintenance: f64,
}

impl Rules {
    pub const STANDARD: Self = Self {
        name: "standard",
        fills_at_quote: true,
        fee_bps: 5.0,
        least_order_value: 1.0,
        margin: Some(Margin { leverage_cap: 3.0, maintenance: 0.1 }),
        counts_starting_equity: true,
        fakes_undefined_sortino: false,
        wins_by_round_trip: true,
    };

    /// The published scoring of Crucible Bench.
    pub const CRUCIBLE: Self = Self {
        name: "crucible",
        fills_at_quote: false,
        fee_bps: 0.0,
        least_order_value: 0.0,
        margin: None,
        counts_starting_equity: false,
        fakes_undefined_sortino: true,
        wins_by_round_trip: false,
    };

    pub fn named(name: &str) -> Result<Self> {
        let sets = [Self::STANDARD, Self::CRUCIBLE].map(|rules| (rules.name, rules));
        vocabulary::pick("rule set", name, &sets)
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::STANDARD
    }
}

impl Serialize for Rules {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Rules {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
