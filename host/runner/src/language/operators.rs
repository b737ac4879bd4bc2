//! Bare comparisons that refuse unlike types. In Rhai, `1 != "1"` is quietly true.

use std::any::TypeId;
use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

use crun_core::private::PrivateText;
use crun_core::{Result, number};
use rhai::{Array, Dynamic, Engine, ImmutableString, NativeCallContext, Token};

use super::arithmetic::{apply, is_wide};
use super::register_form;
use crate::host::{Host, ScriptResult};
use crate::value::{Comparer, nearest_float};

struct Operator {
    token: Token,
    /// Rhai never looks for an overload of its own symbols, so each gets a twin with a space.
    twin: &'static str,
    holds: fn(Ordering) -> bool,
}

const OPERATORS: [Operator; 6] = [
    Operator { token: Token::EqualsTo, twin: "== ", holds: Ordering::is_eq },
    Operator { token: Token::NotEqualsTo, twin: "!= ", holds: Ordering::is_ne },
    Operator { token: Token::LessThan, twin: "< ", holds: Ordering::is_lt },
    Operator { token: Token::LessThanEqualsTo, twin: "<= ", holds: Ordering::is_le },
    Operator { token: Token::GreaterThan, twin: "> ", holds: Ordering::is_gt },
    Operator { token: Token::GreaterThanEqualsTo, twin: ">= ", holds: Ordering::is_ge },
];

/// Rhai's own shift drops the bits that do not fit, which would wrap an amount.
pub(super) const SHIFT_TWIN: &str = "<< ";

/// Whether a call of this name is a comparison.
pub(super) fn is_comparison(name: &str) -> bool {
    name.ends_with(' ') && OPERATORS.iter().any(|operator| operator.twin == name)
}

#[inline]
pub(crate) fn make_strict(token: Token) -> Token {
    static TWINS: [Operator; 6] = OPERATORS;
    if matches!(token, Token::LeftShift) {
        return Token::Custom(Box::new(SHIFT_TWIN.into()));
    }
    let kind = std::mem::discriminant(&token);
    match TWINS.iter().find(|operator| std::mem::discriminant(&operator.token) == kind) {
        Some(operator) => Token::Custom(Box::new(operator.twin.into())),
        None => token,
    }
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    for Operator { token, twin, holds } in OPERATORS {
        let precedence = token.precedence().map_or(1, std::num::NonZeroU8::get);
        engine.register_custom_operator(twin, precedence).expect("a twin is no symbol of Rhai's");
        engine.register_fn(twin, move |a: i64, b: i64| holds(a.cmp(&b)));
        let (h, if_nan) = (host.clone(), matches!(token, Token::NotEqualsTo));
        let of_floats = move |context: &NativeCallContext, a: f64, b: f64| match a.partial_cmp(&b) {
            Some(order) if a.is_finite() && b.is_finite() => Ok(holds(order)),
            _ => h.guard(context, h.nan.order(a, b).map(|order| order.map_or(if_nan, holds))),
        };
        let of_two = of_floats.clone();
        engine.register_fn(twin, move |context: NativeCallContext, a: f64, b: f64| {
            of_two(&context, a, b)
        });

        let needs_order = !matches!(token, Token::EqualsTo | Token::NotEqualsTo);
        let host = host.clone();
        engine.register_fn(twin, move |context: NativeCallContext, a: &mut Dynamic, b: Dynamic| {
            let is_odd = |value: &Dynamic| value.as_float().is_ok_and(|float| !float.is_finite());
            if (is_odd(a) || is_odd(&b))
                && let (Some(a), Some(b)) = (nearest_float(a), nearest_float(&b))
            {
                return of_floats(&context, a, b);
            }
            compare(&host, &context, |comparer| {
                if needs_order {
                    comparer.is(a, &b, holds)
                } else {
                    Ok(comparer.equal(a, &b)? == holds(Ordering::Equal))
                }
            })
        });
    }
    let precedence = Token::LeftShift.precedence().map_or(1, std::num::NonZeroU8::get);
    engine.register_custom_operator(SHIFT_TWIN, precedence).expect("a twin is no symbol of Rhai's");

    // `contains` stands behind `in` as well.
    register_contains::<ImmutableString, ImmutableString>(engine, host);
    register_contains::<ImmutableString, PrivateText>(engine, host);
    register_contains::<PrivateText, Dynamic>(engine, host);
    register_contains::<Range<i64>, Dynamic>(engine, host);
    register_contains::<RangeInclusive<i64>, Dynamic>(engine, host);
    let h = host.clone();
    engine.register_fn(
        "contains",
        move |context: NativeCallContext, array: &mut Array, item: Dynamic| {
            compare(&h, &context, |comparer| Ok(comparer.position(&item, array)?.is_some()))
        },
    );
    register_index_of::<Dynamic>(engine, host);
    // Rhai's own takes text for the name of a function to call.
    register_index_of::<ImmutableString>(engine, host);

    // Rhai's own order text by its letters, and lose a NaN.
    for (name, keeps_first) in [("min", Ordering::is_le as fn(_) -> _), ("max", Ordering::is_ge)] {
        let h = host.clone();
        let of_texts = move |context: NativeCallContext, a: ImmutableString, b: ImmutableString| {
            let order = compare(&h, &context, |it| it.order(&a.clone().into(), &b.clone().into()));
            order.map(|order| if keeps_first(order) { a } else { b })
        };
        let of_floats = move |a: f64, b: f64| match a.partial_cmp(&b) {
            Some(order) if keeps_first(order) => a,
            Some(_) => b,
            None => f64::NAN,
        };
        engine.register_fn(name, of_texts).register_fn(name, of_floats);
        let (integer, float) = (TypeId::of::<i64>(), TypeId::of::<f64>());
        for types in [[integer, float], [float, integer]] {
            register_form(engine, host, name, &types, move |it| {
                if it.iter().any(|number| number.is_int() && is_wide(number)) {
                    return apply(it[0], number::Operator::parse(name)?, it[1]);
                }
                let float = |number: &Dynamic| nearest_float(number).unwrap_or(f64::NAN);
                Ok(of_floats(float(it[0]), float(it[1])).into())
            });
        }
    }
}

fn register_index_of<T: Clone + Into<Dynamic> + 'static>(engine: &mut Engine, host: &Host) {
    let host = host.clone();
    engine.register_fn(
        "index_of",
        move |context: NativeCallContext, array: &mut Array, item: T| {
            compare(&host, &context, |comparer| {
                Ok(comparer.position(&item.into(), array)?.map_or(-1, |index| index as i64))
            })
        },
    );
}

fn register_contains<W: Clone + 'static, P: Clone + 'static>(engine: &mut Engine, host: &Host) {
    let host = host.clone();
    engine.register_fn("contains", move |context: NativeCallContext, whole: W, part: P| {
        compare(&host, &context, |comparer| {
            comparer.contains(&Dynamic::from(whole), &Dynamic::from(part))
        })
    });
}

#[inline]
pub(super) fn compare<T>(
    host: &Host,
    context: &NativeCallContext,
    compare: impl FnOnce(&Comparer) -> Result<T>,
) -> ScriptResult<T> {
    let result = compare(&Comparer::new(host.scene.borrow().as_deref()));
    host.guard(context, result)
}
