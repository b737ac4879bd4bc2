//! Arithmetic that keeps a private number private.

use crun_core::private::{MARKER, Private};
use crun_core::{Fault, Result};
use rhai::{Engine, NativeCallContext};

use crate::host::Host;
use crate::script_type;

type Operation = fn(i128, i128) -> Option<i128>;

const OPERATIONS: [(&str, Operation); 7] = [
    ("+", i128::checked_add),
    ("-", i128::checked_sub),
    ("*", i128::checked_mul),
    ("/", i128::checked_div),
    ("%", i128::checked_rem),
    ("min", |a, b| Some(a.min(b))),
    ("max", |a, b| Some(a.max(b))),
];

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_type!(engine, host, "private", _: Private);
    for name in ["to_string", "to_debug"] {
        engine.register_fn(name, |_: &mut Private| MARKER);
    }
    for (name, operation) in OPERATIONS {
        register_binary::<Private, Private>(engine, host, name, operation);
        register_binary::<Private, i64>(engine, host, name, operation);
        register_binary::<i64, Private>(engine, host, name, operation);
    }
    for (name, operation) in [("-", i128::checked_neg as fn(_) -> _), ("abs", i128::checked_abs)] {
        let h = host.clone();
        engine.register_fn(name, move |context: NativeCallContext, a: Private| {
            h.guard(&context, checked(operation(a.0)))
        });
    }
    // Rhai's own `index_of` and `dedup` look for these.
    engine.register_fn("==", |a: Private, b: Private| a == b);
    engine.register_fn("==", |a: Private, b: i64| a.0 == b.into());
    engine.register_fn("==", |a: i64, b: Private| b.0 == a.into());
}

fn register_binary<A, B>(engine: &mut Engine, host: &Host, name: &str, operation: Operation)
where
    A: Into<i128> + Clone + 'static,
    B: Into<i128> + Clone + 'static,
{
    let host = host.clone();
    engine.register_fn(name, move |context: NativeCallContext, a: A, b: B| {
        host.guard(&context, checked(operation(a.into(), b.into())))
    });
}

fn checked(result: Option<i128>) -> Result<Private> {
    result.map(Private).ok_or_else(|| {
        Fault::input("arithmetic on a private number overflowed or divided by zero").private(true)
    })
}
