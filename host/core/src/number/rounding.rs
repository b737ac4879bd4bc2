//! Rounding, which happens only where a script asks for it.

use bigdecimal::{BigDecimal, RoundingMode, Signed, Zero};

use super::arithmetic::{divide, division_by_zero};
use super::{MOST_PLACES, Number};
use crate::{Fault, Result, named_enum};

named_enum! {
    /// Which way a number goes when it lies between two results. `up` is away from zero.
    pub enum Rounding as "rounding" {
        Down = "down",
        Up = "up",
        Floor = "floor",
        Ceiling = "ceiling",
        HalfUp = "half_up",
        HalfDown = "half_down",
        HalfEven = "half_even",
    }
}

impl From<Rounding> for RoundingMode {
    fn from(rounding: Rounding) -> Self {
        match rounding {
            Rounding::Down => Self::Down,
            Rounding::Up => Self::Up,
            Rounding::Floor => Self::Floor,
            Rounding::Ceiling => Self::Ceiling,
            Rounding::HalfUp => Self::HalfUp,
            Rounding::HalfDown => Self::HalfDown,
            Rounding::HalfEven => Self::HalfEven,
        }
    }
}

impl Number {
    /// A decimal with just so many places.
    pub fn round(&self, places: i64, rounding: Rounding) -> Result<Self> {
        self.divide(&1_i128.into(), places, rounding)
    }

    /// A decimal with just so many places, rounded once from the true quotient.
    pub fn divide(&self, divisor: &Self, places: i64, rounding: Rounding) -> Result<Self> {
        if !(0..=MOST_PLACES).contains(&places) {
            return Err(Fault::input(format!("a number has 0 to {MOST_PLACES} decimal places")));
        }
        let divisor = divisor.decimal();
        if divisor.is_zero() {
            return Err(division_by_zero());
        }
        // One more digit, and then one that says whether anything follows, decide every rounding.
        let (digits, remainder) = divide(&self.decimal(), &divisor, places + 1);
        let rest = remainder.signum() * divisor.as_bigint_and_scale().0.signum();
        let quotient = BigDecimal::new(digits * 10 + rest, places + 2);
        Self::of_decimal(quotient.with_scale_round(places, rounding.into()))
    }
}
