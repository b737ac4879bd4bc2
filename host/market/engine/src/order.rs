//! Orders, and what becomes of them.

use crun_core::{Fault, Result, named_enum};
use serde::{Deserialize, Serialize};

use crate::Time;

/// The protocol counts a quantity in these parts of a unit.
const ATOMS_PER_UNIT: f64 = 1e18;
/// The largest quantity that fits the protocol's 256 bits with room to spare.
const MOST_UNITS: f64 = 1e58;

named_enum! {
    pub enum Kind as "kind of order" {
        Buy = "market_buy",
        Sell = "market_sell",
        Noop = "noop",
    }
}

/// An order holds its size as the protocol does, so it fills alike here and on a server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order {
    kind: Kind,
    atoms: f64,
}

impl Order {
    pub const HOLD: Self = Self { kind: Kind::Noop, atoms: 0.0 };

    /// `qty` is in whole units of the asset.
    pub fn new(kind: Kind, qty: f64) -> Result<Self> {
        if !(0.0..=MOST_UNITS).contains(&qty) {
            let message = format!("a quantity is a number from 0 to {MOST_UNITS:e}, not {qty:?}");
            return Err(Fault::input(message));
        }
        Ok(Self { kind, atoms: (qty.abs() * ATOMS_PER_UNIT).round() })
    }

    /// From the protocol's `kind` and `qty`, a decimal integer scaled by 1e18.
    pub fn from_wire(kind: &str, qty: &str) -> Result<Self> {
        let kind = Kind::parse(kind)?;
        let atoms = qty.bytes().all(|byte| byte.is_ascii_digit()).then(|| qty.parse().ok());
        match atoms.flatten().filter(|atoms| *atoms <= MOST_UNITS * ATOMS_PER_UNIT) {
            Some(atoms) => Ok(Self { kind, atoms }),
            None => Err(Fault::input("`qty` must be a decimal integer of at most 76 digits")),
        }
    }

    pub fn kind(self) -> Kind {
        self.kind
    }

    pub fn qty(self) -> f64 {
        self.atoms / ATOMS_PER_UNIT
    }

    pub fn wire_qty(self) -> String {
        format!("{:.0}", self.atoms)
    }

    pub fn to_bytes(self) -> [u8; 9] {
        let mut bytes = [self.kind as u8; 9];
        bytes[1..].copy_from_slice(&self.atoms.to_le_bytes());
        bytes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Buy,
    Sell,
}

/// Serialises as the protocol's inner fill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fill {
    pub order_id: String,
    pub side: Side,
    pub qty: f64,
    pub price: f64,
    pub fee_bps: f64,
    pub ts: Time,
    pub tick: usize,
}

named_enum! {
    /// Why the rules turned an order down. Its tick passes all the same.
    pub enum Refusal as "reason" {
        LeverageCap = "leverage_cap",
        TooSmall = "order_too_small",
        Liquidated = "liquidated",
    }
}
