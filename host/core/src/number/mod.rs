//! Exact numbers: integers and decimals that are never rounded or wrapped.
//!
//! No fault here quotes a number, because any of them may be private.

mod arithmetic;
pub mod json;
mod rounding;
#[cfg(test)]
mod tests;
mod text;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::rc::Rc;

pub use arithmetic::Operator;
use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, ToPrimitive};
pub use rounding::Rounding;

use crate::{Fault, Result};

/// The limits keep each operation quick, whatever a script or a reply holds.
const MOST_BITS: u64 = 4096;
const MOST_PLACES: i64 = 1000;

/// An exact integer or decimal. Numbers are equal if their values are, whatever their kinds.
#[derive(Clone)]
pub struct Number(Form);

#[derive(Clone)]
enum Form {
    /// Nearly every amount fits here, where it needs no allocation.
    Integer(i128),
    /// An integer that does not fit.
    Large(Rc<BigInt>),
    /// Its scale is the number of places, and never negative.
    Decimal(Rc<BigDecimal>),
}

impl Number {
    fn of_integer(integer: BigInt) -> Result<Self> {
        match integer.to_i128() {
            Some(small) => Ok(small.into()),
            None if integer.bits() <= MOST_BITS => Ok(Self(Form::Large(Rc::new(integer)))),
            None => Err(too_large()),
        }
    }

    fn of_decimal(mut decimal: BigDecimal) -> Result<Self> {
        match decimal.fractional_digit_count() {
            places if places > MOST_PLACES => return Err(too_many_places()),
            // Each missing place is a digit, and so more than a bit.
            places if places < -(MOST_BITS as i64) => return Err(too_large()),
            ..0 => decimal = decimal.with_scale(0),
            _ => {}
        }
        if decimal.as_bigint_and_scale().0.bits() > MOST_BITS {
            return Err(too_large());
        }
        Ok(Self(Form::Decimal(Rc::new(decimal))))
    }

    /// The shortest decimal that reads back as `float`.
    pub fn from_float(float: f64) -> Result<Self> {
        if !float.is_finite() {
            return Err(not_finite(float));
        }
        Self::parse(&float.to_string())?.to_decimal()
    }

    /// False for an integer. A decimal may still have no fraction.
    pub fn is_decimal(&self) -> bool {
        matches!(self.0, Form::Decimal(_))
    }

    pub fn to_decimal(&self) -> Result<Self> {
        Self::of_decimal(self.decimal().into_owned())
    }

    /// Refuses a decimal that has a fraction.
    pub fn to_integer(&self) -> Result<Self> {
        match &self.0 {
            Form::Decimal(decimal) if decimal.is_integer() => {
                Self::of_integer(decimal.with_scale(0).into_bigint_and_scale().0)
            }
            Form::Decimal(_) => Err(Fault::input("the number has a fraction, so it is no integer")
                .help("say how to round it first, as in `x.round(0, \"down\")`")),
            _ => Ok(self.clone()),
        }
    }

    /// `None` if it has a fraction or does not fit.
    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        match &self.0 {
            Form::Integer(integer) => Some(*integer),
            Form::Large(_) => None,
            Form::Decimal(decimal) => decimal.is_integer().then(|| decimal.to_i128())?,
        }
    }

    /// `None` if it has a fraction or does not fit.
    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }

    /// The one conversion that rounds. A number beyond every float gives an infinity.
    pub fn nearest_float(&self) -> f64 {
        self.to_string().parse().expect("a plain decimal is a float's text")
    }

    /// The float whose shortest decimal is this number, if there is one.
    pub fn exact_float(&self) -> Option<f64> {
        let float = self.nearest_float();
        Self::from_float(float).is_ok_and(|shortest| shortest == *self).then_some(float)
    }

    pub fn is_negative(&self) -> bool {
        *self < Self::from(0_i128)
    }

    fn decimal(&self) -> Cow<'_, BigDecimal> {
        match &self.0 {
            Form::Integer(integer) => Cow::Owned((*integer).into()),
            Form::Large(integer) => Cow::Owned(BigInt::clone(integer).into()),
            Form::Decimal(decimal) => Cow::Borrowed(decimal),
        }
    }

    /// `None` for a decimal.
    fn integer(&self) -> Option<Cow<'_, BigInt>> {
        match &self.0 {
            Form::Integer(integer) => Some(Cow::Owned((*integer).into())),
            Form::Large(integer) => Some(Cow::Borrowed(integer)),
            Form::Decimal(_) => None,
        }
    }
}

impl From<i128> for Number {
    #[inline]
    fn from(integer: i128) -> Self {
        Self(Form::Integer(integer))
    }
}

impl From<i64> for Number {
    #[inline]
    fn from(integer: i64) -> Self {
        Self(Form::Integer(integer.into()))
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Form::Integer(a), Form::Integer(b)) => a.cmp(b),
            _ => self.decimal().cmp(&other.decimal()),
        }
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

/// For NaN or an infinity where a number must be.
#[cold]
pub fn not_finite(float: f64) -> Fault {
    let what = if float.is_nan() { "NaN" } else { "infinite" };
    Fault::failed(format!("the number is {what}, which satisfies no check"))
        .help("look for a division by zero; a float that may be so has `.is_finite()`")
}

fn too_large() -> Fault {
    Fault::input(format!("the number is larger than the limit of {MOST_BITS} bits"))
}

fn too_many_places() -> Fault {
    Fault::input(format!("the number has more than the limit of {MOST_PLACES} decimal places"))
        .help("round it on the way, as in `x.round(18, \"half_even\")`")
}
