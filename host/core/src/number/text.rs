//! Numbers read from text, and written as text.

use std::fmt;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;

use super::{Form, MOST_BITS, Number, too_large};
use crate::{Fault, Result};

/// Longer text passes the limits or is padded with zeros, and would be slow to read.
const LONGEST: usize = MOST_BITS as usize;

#[derive(PartialEq)]
enum Spelling {
    Integer,
    Hexadecimal,
    Decimal,
}

fn spelling(text: &str) -> Option<Spelling> {
    let is_digits = |part: &str, radix| {
        part.starts_with(|c: char| c.is_digit(radix))
            && part.chars().all(|c| c.is_digit(radix) || c == '_')
    };
    let text = without_sign(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    if let Some(digits) = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        return is_digits(digits, 16).then_some(Spelling::Hexadecimal);
    }
    if is_digits(text, 10) {
        return Some(Spelling::Integer);
    }
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    let is_decimal = [whole, fraction, without_sign(exponent)].iter().all(|it| is_digits(it, 10));
    is_decimal.then_some(Spelling::Decimal)
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

impl Number {
    /// Whether `text` has the form that [`Self::parse`] reads.
    #[inline]
    pub fn is_spelt_by(text: &str) -> bool {
        spelling(text).is_some()
    }

    /// Digits or `0x` digits give an integer, and a point or an exponent gives a decimal.
    pub fn parse(text: &str) -> Result<Self> {
        let spelling = spelling(text).ok_or_else(no_number)?;
        if text.len() > LONGEST {
            return Err(too_large());
        }
        let text = text.replace('_', "");
        match spelling {
            Spelling::Integer if let Ok(small) = text.parse::<i128>() => Ok(small.into()),
            Spelling::Integer => Self::of_integer(text.parse().map_err(|_| no_number())?),
            Spelling::Hexadecimal => {
                let digits = &without_sign(&text).as_bytes()["0x".len()..];
                let size = BigInt::parse_bytes(digits, 16).ok_or_else(no_number)?;
                Self::of_integer(if text.starts_with('-') { -size } else { size })
            }
            // The form is right, so only the exponent can be too much.
            Spelling::Decimal => {
                Self::of_decimal(text.parse::<BigDecimal>().map_err(|_| too_large())?)
            }
        }
    }

    /// Without the `0x`, as Rhai writes an integer.
    pub fn to_hex(&self) -> Result<String> {
        let whole = self.to_integer()?;
        Ok(whole.integer().map(|integer| integer.to_str_radix(16)).unwrap_or_default())
    }
}

fn no_number() -> Fault {
    Fault::input("the text is not a number")
        .help("write digits such as `-1250`, `100.25` or `0x1f`, with no comma, space or unit")
}

/// Every digit, and no exponent. A decimal keeps its places.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Form::Integer(integer) => integer.fmt(f),
            Form::Large(integer) => integer.fmt(f),
            Form::Decimal(decimal) => decimal.write_plain_string(f),
        }
    }
}
