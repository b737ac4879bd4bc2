//! Where crun's Rhai differs from the standard one: it is stricter, and it knows private numbers.

mod arithmetic;
pub(crate) mod guards;
pub(crate) mod operators;
mod rendering;
pub(crate) mod rewrite;
mod switch;

use rhai::Engine;

use crate::host::Host;

pub(crate) fn install(engine: &mut Engine, host: &Host) {
    arithmetic::install(engine, host);
    guards::install(engine, host);
    operators::install(engine, host);
    rendering::install(engine, host);
}
