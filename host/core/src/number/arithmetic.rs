//! Arithmetic that is exact, or else a fault.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Zero};

use super::{Form, MOST_BITS, MOST_PLACES, Number, too_large, too_many_places};
use crate::{Fault, Result, named_enum};

named_enum! {
    /// An operation on two numbers, under its name in a script.
    pub enum Operator as "operator" {
        Add = "+",
        Subtract = "-",
        Multiply = "*",
        Divide = "/",
        Remainder = "%",
        Power = "**",
        And = "&",
        Or = "|",
        Xor = "^",
        ShiftLeft = "<<",
        ShiftRight = ">>",
        Min = "min",
        Max = "max",
    }
}

impl Number {
    /// Two integers give an integer, and divide toward zero. Otherwise the result is a decimal.
    #[inline]
    pub fn apply(&self, operator: Operator, other: &Self) -> Result<Self> {
        if let (Form::Integer(a), Form::Integer(b)) = (&self.0, &other.0) {
            let quick = match operator {
                Operator::Add => a.checked_add(*b),
                Operator::Subtract => a.checked_sub(*b),
                Operator::Multiply => a.checked_mul(*b),
                _ => None,
            };
            if let Some(result) = quick {
                return Ok(result.into());
            }
        }
        match (operator, self.integer(), other.integer()) {
            (Operator::Power, ..) => self.power(other),
            (_, Some(a), Some(b)) => Self::of_integer(of_integers(&a, operator, &b)?),
            _ => Self::of_decimal(of_decimals(&self.decimal(), operator, &other.decimal())?),
        }
    }

    pub fn negated(&self) -> Result<Self> {
        Self::from(0_i128).apply(Operator::Subtract, self)
    }

    pub fn abs(&self) -> Result<Self> {
        if self.is_negative() { self.negated() } else { Ok(self.clone()) }
    }

    fn power(&self, exponent: &Self) -> Result<Self> {
        let times = count("an exponent", exponent.to_i128())?;
        let (digits, places) = self.decimal().into_owned().into_bigint_and_scale();
        // Judged before the work, which could otherwise take any time.
        if digits.bits().saturating_sub(1) * u64::from(times) > MOST_BITS {
            return Err(too_large());
        }
        if places * i64::from(times) > MOST_PLACES {
            return Err(too_many_places());
        }
        if self.is_decimal() {
            Self::of_decimal(BigDecimal::new(digits.pow(times), places * i64::from(times)))
        } else {
            Self::of_integer(digits.pow(times))
        }
    }
}

fn count(what: &str, number: Option<i128>) -> Result<u32> {
    let count = number.filter(|count| (0..=MOST_BITS.into()).contains(count));
    let wrong = || Fault::input(format!("{what} is a whole number from 0 to {MOST_BITS}"));
    count.map(|count| count as u32).ok_or_else(wrong)
}

fn of_integers(a: &BigInt, operator: Operator, b: &BigInt) -> Result<BigInt> {
    let bits = || count("a shift", b.try_into().ok());
    Ok(match operator {
        Operator::Divide | Operator::Remainder if b.is_zero() => return Err(division_by_zero()),
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::Remainder => a % b,
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::ShiftLeft => a << bits()?,
        Operator::ShiftRight => a >> bits()?,
        Operator::Min => a.min(b).clone(),
        Operator::Max => a.max(b).clone(),
        Operator::Power => unreachable!("a power is taken before the kinds are told apart"),
    })
}

fn of_decimals(a: &BigDecimal, operator: Operator, b: &BigDecimal) -> Result<BigDecimal> {
    let (a_places, b_places) = (a.fractional_digit_count(), b.fractional_digit_count());
    // The library may drop places when an operand is 0 or 1, and money keeps them.
    let wider = a_places.max(b_places);
    Ok(match operator {
        Operator::Divide | Operator::Remainder if b.is_zero() => return Err(division_by_zero()),
        Operator::Add => (a + b).with_scale(wider),
        Operator::Subtract => (a - b).with_scale(wider),
        Operator::Multiply => (a * b).with_scale(a_places + b_places),
        Operator::Divide => exact_quotient(a, b)?,
        Operator::Remainder => (a % b).with_scale(wider),
        Operator::Min => a.min(b).clone(),
        Operator::Max => a.max(b).clone(),
        _ => return Err(Fault::input(format!("`{}` is for integers alone", operator.name()))),
    })
}

/// The library's own division rounds at a hundred digits.
fn exact_quotient(a: &BigDecimal, b: &BigDecimal) -> Result<BigDecimal> {
    // A quotient that ends gains a place for each factor of 2 or 5 in the divisor, at most.
    let enough = a.fractional_digit_count() + b.as_bigint_and_scale().0.bits() as i64;
    let (digits, remainder) = divide(a, b, enough);
    if !remainder.is_zero() {
        return Err(Fault::input("the division is not exact")
            .help("state its places and its rounding, as in `a.div(b, 2, \"half_even\")`"));
    }
    let quotient = BigDecimal::new(digits, enough).normalized();
    let usual = a.fractional_digit_count() - b.fractional_digit_count();
    Ok(quotient.with_scale(usual.max(quotient.fractional_digit_count())))
}

/// The quotient's digits to so many places, cut toward zero, and a remainder with the sign of `a`.
pub(super) fn divide(a: &BigDecimal, b: &BigDecimal, places: i64) -> (BigInt, BigInt) {
    let common = a.fractional_digit_count().max(b.fractional_digit_count());
    let dividend = a.with_scale(common + places).into_bigint_and_scale().0;
    let divisor = b.with_scale(common).into_bigint_and_scale().0;
    (&dividend / &divisor, dividend % divisor)
}

pub(super) fn division_by_zero() -> Fault {
    Fault::input("the number is divided by zero")
}
