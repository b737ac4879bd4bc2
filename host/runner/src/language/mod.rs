//! Where crun's Rhai differs from the standard one: it is stricter, and it knows exact numbers and
//! private values.

pub(crate) mod arithmetic;
pub(crate) mod conditions;
mod dropping;
pub(crate) mod generators;
pub(crate) mod guards;
mod integers;
mod joining;
mod loops;
mod nan;
pub(crate) mod operators;
mod placement;
mod predicates;
mod rendering;
pub(crate) mod rewrite;
mod sorting;
mod switch;
mod walking;

use std::any::TypeId;

use crun_core::Result;
pub(crate) use nan::NanPolicy;
pub(crate) use placement::{LastValue, Placement};
use rhai::{Dynamic, Engine};

use crate::host::Host;

pub(crate) fn install(engine: &mut Engine, host: &Host) {
    arithmetic::install(engine, host);
    guards::install(engine, host);
    joining::install(engine, host);
    operators::install(engine, host);
    predicates::install(engine, host);
    rendering::install(engine, host);
    sorting::install(engine, host);
}

/// Registers one form of a function that has many, which all share `body`.
fn register_form(
    engine: &mut Engine,
    host: &Host,
    name: &str,
    parameters: &[TypeId],
    body: impl Fn(&mut [&mut Dynamic]) -> Result<Dynamic> + 'static,
) {
    let host = host.clone();
    engine.register_raw_fn(name, parameters, move |context, arguments| {
        host.guard(&context, body(arguments))
    });
}
