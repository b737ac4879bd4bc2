//! The numbers of a script: integers, floats, `big`, `dec` and private numbers.

use crun_core::number::Number;
use crun_core::private::{Private, PrivateText};
use crun_core::{Fault, Result};
use rhai::{Dynamic, ImmutableString};

use super::type_name;

/// What `big(x)` gives a script.
#[derive(Clone)]
pub(crate) struct Big(pub Number);

/// What `dec(x)` gives a script.
#[derive(Clone)]
pub(crate) struct Dec(pub Number);

/// A script's number of any kind, as the exact value that it has.
pub(crate) struct Exact {
    pub number: Number,
    pub is_private: bool,
}

impl Exact {
    pub fn public(number: Number) -> Self {
        Self { number, is_private: false }
    }

    /// `None` for a float, and for what is no number.
    #[inline]
    pub fn held_by(value: &Dynamic) -> Option<Self> {
        if let Ok(integer) = value.as_int() {
            return Some(Self::public(integer.into()));
        }
        if let Some(private) = value.read_lock::<Private>() {
            return Some(Self { number: private.0.clone(), is_private: true });
        }
        let big = value.read_lock::<Big>().map(|big| big.0.clone());
        big.or_else(|| value.read_lock::<Dec>().map(|dec| dec.0.clone())).map(Self::public)
    }

    /// `None` for what is no number. A float counts by its shortest decimal.
    #[inline]
    pub fn of(value: &Dynamic) -> Result<Option<Self>> {
        match Self::held_by(value) {
            None if let Ok(float) = value.as_float() => {
                Ok(Some(Self::public(Number::from_float(float)?)))
            }
            exact => Ok(exact),
        }
    }

    /// Like [`Self::of`], and text is read too. `function` names the caller in a fault.
    pub fn read(function: &str, value: &Dynamic) -> Result<Self> {
        if let Some(text) = value.read_lock::<ImmutableString>() {
            return Number::parse(&text).map(Self::public);
        }
        if let Some(text) = value.read_lock::<PrivateText>() {
            return Ok(Self { number: Number::parse(&text.revealed())?, is_private: true });
        }
        Self::of(value)?.ok_or_else(|| {
            Fault::input(format!(
                "`{function}` takes a number or its text, not {}",
                type_name(value)
            ))
        })
    }

    /// Another number that is as private as this one.
    pub fn map(&self, change: impl FnOnce(&Number) -> Result<Number>) -> Result<Self> {
        let number = change(&self.number).map_err(|fault| fault.private(self.is_private))?;
        Ok(Self { number, is_private: self.is_private })
    }

    #[inline]
    pub fn into_dynamic(self) -> Dynamic {
        match self.number {
            number if self.is_private => Dynamic::from(Private(number)),
            number if number.is_decimal() => Dynamic::from(Dec(number)),
            number => Dynamic::from(Big(number)),
        }
    }
}

/// Of any kind, NaN included. Text is none.
pub(crate) fn is_number(value: &Dynamic) -> bool {
    value.is_float() || Exact::held_by(value).is_some()
}

/// What a script gets for a number from outside: an integer if it fits, or else a `big` or a `dec`.
pub fn from_number(number: Number) -> Dynamic {
    match number.to_i64() {
        Some(integer) if !number.is_decimal() => integer.into(),
        _ => Exact::public(number).into_dynamic(),
    }
}

/// A whole number of any kind, or a string of digits. Nothing is rounded, and no message quotes it.
#[inline]
pub fn exact_integer(value: &Dynamic) -> Result<i128> {
    match value.as_int() {
        Ok(integer) => Ok(integer.into()),
        Err(_) => wide_integer(value).map_err(|fault| fault.private(true)),
    }
}

fn wide_integer(value: &Dynamic) -> Result<i128> {
    if let Some(Exact { number, .. }) = Exact::held_by(value) {
        let too_large = || Fault::input("the amount is larger than the limit of 2^127 - 1");
        return number.to_integer()?.to_i128().ok_or_else(too_large);
    }
    let Some(digits) = value.read_lock::<ImmutableString>() else {
        let given = type_name(value);
        return Err(Fault::input(format!(
            "an amount is an integer or a string of digits, not {given}"
        )));
    };
    crun_core::amounts::parse_digits(&digits).map(|amount| amount as i128).map_err(Fault::input)
}

/// For a system that computes in floats. `None` for a private number, and for what is no number.
#[inline]
pub fn nearest_float(value: &Dynamic) -> Option<f64> {
    match (value.as_float(), value.as_int()) {
        (Ok(float), _) => Some(float),
        (_, Ok(integer)) => Some(integer as f64),
        _ => Exact::held_by(value).filter(|it| !it.is_private).map(|it| it.number.nearest_float()),
    }
}
