//! The operators of `big`, `dec` and private numbers. What is made of a private number is private.

use std::any::TypeId;

use crun_core::number::{Number, Operator};
use crun_core::private::Private;
use crun_core::{Fault, Result};
use rhai::{Dynamic, Engine, EvalAltResult, NativeCallContext};

use super::guards::Bits;
use super::joining::refuse_numbers;
use super::operators::SHIFT_TWIN;
use super::register_form;
use crate::host::Host;
use crate::sandbox::loses_digits;
use crate::script_type;
use crate::value::{Big, Comparer, Dec, Exact, WIDEST_AS_FLOAT, type_name};

pub(crate) const EXACT_TYPES: [TypeId; 3] =
    [TypeId::of::<Private>(), TypeId::of::<Big>(), TypeId::of::<Dec>()];

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_type!(engine, host, "private", _: Private);
    script_type!(engine, host, "big", _: Big);
    script_type!(engine, host, "dec", _: Dec);
    let any = TypeId::of::<Dynamic>();
    for exact in EXACT_TYPES {
        register_form(engine, host, ">>", &[exact, TypeId::of::<Bits>()], |it| {
            apply(it[0], Operator::ShiftRight, &it[1].clone_cast::<Bits>().0)
        });
        for types in [[exact, any], [TypeId::of::<i64>(), exact], [TypeId::of::<f64>(), exact]] {
            for &operator in Operator::ALL {
                let name =
                    if operator == Operator::ShiftLeft { SHIFT_TWIN } else { operator.name() };
                register_form(engine, host, name, &types, move |it| apply(it[0], operator, it[1]));
            }
            // Rhai's own functions on arrays look for this.
            register_form(engine, host, "==", &types, |it| {
                Ok((Comparer::new(None).equal(it[0], it[1]) == Ok(true)).into())
            });
        }
        for (name, change) in [
            ("-", Number::negated as fn(&_) -> _),
            ("abs", Number::abs),
            ("+", |it| Ok(it.clone())),
        ] {
            register_form(engine, host, name, &[exact], move |it| {
                Ok(operand(name, it[0])?.map(change)?.into_dynamic())
            });
        }
    }
    for operator in [Operator::ShiftLeft, Operator::ShiftRight] {
        register_form(engine, host, operator.name(), &[any, TypeId::of::<Bits>()], move |it| {
            let bits = it[1].clone_cast::<Bits>().0;
            match (it[0].as_int(), bits.as_int()) {
                (Ok(number), Ok(bits)) => shift(number, operator, bits).map(Dynamic::from),
                _ => apply(it[0], operator, &bits),
            }
        });
    }
    let h = host.clone();
    engine.register_fn(SHIFT_TWIN, move |context: NativeCallContext, number: i64, bits: i64| {
        h.guard(&context, shift(number, Operator::ShiftLeft, bits))
    });

    let h = host.clone();
    engine.register_fn("parse_float", move |context: NativeCallContext, text: &str| {
        if loses_digits(text.trim()) {
            let fault = Fault::input("a float would round this number").help("use `dec(text)`");
            return h.guard(&context, Err(fault));
        }
        text.trim().parse::<f64>().map_err(|error| {
            EvalAltResult::ErrorArithmetic(
                format!("the text is no float: {error}"),
                context.call_position(),
            )
            .into()
        })
    });
}

fn shift(number: i64, operator: Operator, bits: i64) -> Result<i64> {
    let negative = |_| Fault::input(format!("`{}` takes 0 to 63 bits", operator.name()));
    let bits = u32::try_from(bits).map_err(negative)?;
    if operator == Operator::ShiftRight {
        return Ok(number.unbounded_shr(bits));
    }
    let shifted = number.checked_shl(bits).filter(|shifted| shifted >> bits == number);
    shifted.ok_or_else(|| {
        Fault::input("the result of `<<` does not fit in 64 bits").help("shift a `big(x)`")
    })
}

/// Whether it is an integer or a float so large that floats no longer count by ones there.
#[inline]
pub(super) fn is_wide(value: &Dynamic) -> bool {
    value.as_int().is_ok_and(|integer| integer.unsigned_abs() > WIDEST_AS_FLOAT)
        || value
            .as_float()
            .is_ok_and(|float| float.is_finite() && float.abs() > WIDEST_AS_FLOAT as f64)
}

/// The right operand with which Rhai's own operator neither joins nor rounds a number. It would
/// take a float for `balance - 1e18`, so there `b` becomes a `dec`.
pub(super) fn exact_operand(a: &Dynamic, operator: Operator, b: Dynamic) -> Result<Dynamic> {
    let is_sum = matches!(operator, Operator::Add | Operator::Subtract);
    if is_sum {
        refuse_numbers(operator.name(), a, &b)?;
    }
    let rounds = |integer: &Dynamic, float: &Dynamic| {
        integer.is_int() && float.is_float() && (is_wide(integer) || is_sum && is_wide(float))
    };
    if !rounds(a, &b) && !rounds(&b, a) {
        return Ok(b);
    }
    Ok(operand(operator.name(), &b)?.map(Number::to_decimal)?.into_dynamic())
}

#[inline]
pub(super) fn apply(a: &Dynamic, operator: Operator, b: &Dynamic) -> Result<Dynamic> {
    let (a, b) = (operand(operator.name(), a)?, operand(operator.name(), b)?);
    let is_private = a.is_private || b.is_private;
    let number = a.number.apply(operator, &b.number).map_err(|fault| fault.private(is_private))?;
    Ok(Exact { number, is_private }.into_dynamic())
}

#[inline]
fn operand(operator: &str, value: &Dynamic) -> Result<Exact> {
    Exact::of(value)?.ok_or_else(|| {
        let fault = Fault::input(format!("`{operator}` takes numbers, not {}", type_name(value)));
        if value.is_string() {
            fault.help("read text with `dec(text)` or `big(text)`")
        } else {
            fault
        }
    })
}
