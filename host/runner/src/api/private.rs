//! `secret`, and what counts as an amount.

use crun_core::private::Private;
use crun_core::{Fault, Result};
use rhai::{Dynamic, Engine, ImmutableString};

use crate::host::Host;
use crate::script_fn;
use crate::value::type_name;

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// A private number, from an integer or a string of digits.
        anywhere "secret"(host, _, number: Dynamic) => secret(host, &number),
    }
}

fn secret(host: &Host, number: &Dynamic) -> Result<Private> {
    let secret = exact_integer(number)?;
    if let Some(scene) = &*host.scene.borrow() {
        scene.amounts.add_secret(secret);
    }
    Ok(Private(secret))
}

/// An integer, a private number or a string of digits. Nothing is rounded, and no message quotes it.
#[inline]
pub fn exact_integer(value: &Dynamic) -> Result<i128> {
    if let Ok(integer) = value.as_int() {
        return Ok(integer.into());
    }
    if let Some(private) = value.read_lock::<Private>() {
        return Ok(private.0);
    }
    let fault = match value.read_lock::<ImmutableString>() {
        Some(digits) => match crun_core::amounts::parse_digits(&digits) {
            Ok(amount) => return Ok(amount as i128),
            Err(cause) => Fault::input(cause),
        },
        None => Fault::input(format!(
            "an amount is an integer or a string of digits, not {}",
            type_name(value)
        )),
    };
    Err(fault.private(true))
}
