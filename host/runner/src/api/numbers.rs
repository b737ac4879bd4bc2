//! `big`, `dec`, and the methods of exact numbers.

use crun_core::number::{Number, Rounding};
use crun_core::private::Private;
use crun_core::{Fault, Result};
use rhai::{Dynamic, Engine};

use crate::host::Host;
use crate::script_fn;
use crate::value::{Big, Dec, Exact};

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// An exact integer of up to 4,096 bits, from a whole number or from decimal or `0x` text.
        anywhere "big"(_, _, number: Dynamic) => change("big", &number, Number::to_integer),
        /// An exact decimal, from a number or its text. A float counts by its shortest decimal.
        anywhere "dec"(_, _, number: Dynamic) => change("dec", &number, Number::to_decimal),
        /// Divides, and rounds once to so many decimal places. Any number will do for the first two.
        anywhere "div"(_, _, number: Dynamic, by: Dynamic, places: i64, rounding: &str) => {
            divide(&number, &by, places, rounding)
        },
        /// A `dec` with so many places. `up` and `down` are away from zero and toward it.
        anywhere "round"(_, _, number: Dynamic, places: i64, rounding: &str) => {
            change("round", &number, |number| number.round(places, Rounding::parse(rounding)?))
        },
    }
    host.describe(|catalogue| {
        catalogue.names(&["div", "round"], "rounding", "rounding", Rounding::NAMES);
    });
    install_whole::<Dec>(engine, host);
    install_whole::<Private>(engine, host);
    script_fn! { engine, host;
        /// The same number as an integer. One that has a fraction or does not fit is an error.
        anywhere "to_int"(_, _, number: Big) => to_int(&number.0),
        anywhere "to_int"(_, _, number: Dec) => to_int(&number.0),
        /// The nearest float, for what cannot be exact, such as a square root.
        plain "to_float"(number: Big) => number.0.nearest_float(),
        plain "to_float"(number: Dec) => number.0.nearest_float(),
        /// -1, 0 or 1.
        plain "sign"(number: Big) => number.0.cmp(&0_i64.into()) as i64,
        plain "sign"(number: Dec) => number.0.cmp(&0_i64.into()) as i64,
        /// Whether it is 0.
        plain "is_zero"(number: Big) => number.0 == 0_i64.into(),
        plain "is_zero"(number: Dec) => number.0 == 0_i64.into(),
        /// Always true, so that one test serves a float and a `dec`.
        plain "is_finite"(_number: Dec) => true,
        /// Its digits in base 16, with no `0x`.
        anywhere "to_hex"(_, _, number: Big) => number.0.to_hex(),
    }
}

fn install_whole<T: Clone + 'static>(engine: &mut Engine, host: &Host) {
    for (name, rounding) in
        [("floor", Rounding::Floor), ("ceiling", Rounding::Ceiling), ("round", Rounding::HalfUp)]
    {
        script_fn! { engine, host;
            /// Rounds to a whole number, as for a float.
            anywhere name(_, _, number: T) => {
                change(name, &Dynamic::from(number), |number| number.round(0, rounding))
            },
        }
    }
}

fn change(
    function: &str,
    value: &Dynamic,
    change: impl FnOnce(&Number) -> Result<Number>,
) -> Result<Dynamic> {
    Ok(Exact::read(function, value)?.map(change)?.into_dynamic())
}

fn divide(number: &Dynamic, by: &Dynamic, places: i64, rounding: &str) -> Result<Dynamic> {
    let rounding = Rounding::parse(rounding)?;
    let (mut number, by) = (Exact::read("div", number)?, Exact::read("div", by)?);
    number.is_private |= by.is_private;
    Ok(number.map(|number| number.divide(&by.number, places, rounding))?.into_dynamic())
}

fn to_int(number: &Number) -> Result<i64> {
    let too_large = || Fault::input("the number does not fit in an integer's 64 bits");
    number.to_integer()?.to_i64().ok_or_else(too_large)
}
