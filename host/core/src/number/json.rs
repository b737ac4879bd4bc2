//! Exact numbers in JSON.

use serde_json::Value;

use super::Number;
use crate::Result;

/// A fraction or an exponent gives a decimal, and digits alone an integer.
pub fn read(number: &serde_json::Number) -> Result<Number> {
    Number::parse(number.as_str())
}

/// A decimal is a JSON number. An integer past 63 bits is a string of digits, because many
/// readers would round it.
pub fn write(number: &Number) -> Value {
    match number.to_i64() {
        _ if number.is_decimal() => Value::Number(bare(number)),
        Some(integer) => integer.into(),
        None => number.to_string().into(),
    }
}

fn bare(number: &Number) -> serde_json::Number {
    number.to_string().parse().expect("a plain decimal is a JSON number")
}

/// Refuses data with a number that passes the limits.
pub fn check(value: &Value) -> Result<()> {
    match value {
        Value::Array(items) => items.iter().try_for_each(check),
        Value::Object(fields) => fields.values().try_for_each(check),
        Value::Number(number) if !number.is_i64() => read(number).map(drop),
        _ => Ok(()),
    }
}

/// Gives each fraction one spelling, so that `1.50` and `1.5` do not differ in a transcript. That
/// is a float's if one holds the number exactly, and otherwise has every digit.
pub fn normalize(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(fields) => fields.values_mut().for_each(normalize),
        Value::Number(number) if number.as_str().contains(['.', 'e', 'E']) => {
            let Ok(exact) = read(number) else { return };
            *value = match exact.exact_float() {
                // Zero keeps its sign.
                Some(float) => number.as_f64().unwrap_or(float).into(),
                None => Value::Number(bare(&exact.without_trailing_zeros())),
            };
        }
        _ => {}
    }
}

impl Number {
    pub fn without_trailing_zeros(self) -> Self {
        Self::of_decimal(self.decimal().normalized()).unwrap_or(self)
    }
}
