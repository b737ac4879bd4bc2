//! The ways in which a script turns a value into text.

use rhai::{Array, Dynamic, Engine, FnPtr, Map, NativeCallContext};

use crate::host::Host;
use crate::value::{self, Reveal};

pub(super) fn install(engine: &mut Engine, host: &Host) {
    // Rhai's own versions recurse without a limit, and show a closure's ever-changing name.
    for name in ["to_string", "to_debug", "print", "debug"] {
        register_rendering::<Array>(engine, host, name);
        register_rendering::<Map>(engine, host, name);
        register_rendering::<FnPtr>(engine, host, name);
    }
    let name = |closure: &mut FnPtr| match closure.is_anonymous() {
        true => "<closure>".to_owned(),
        false => closure.fn_name().to_owned(),
    };
    engine.register_fn("name", name).register_get("name", name);
    let h = host.clone();
    engine.register_fn("to_json", move |context: NativeCallContext, map: Map| {
        h.guard(&context, value::to_json(&map.into(), Reveal::No).map(|json| json.to_string()))
    });
}

fn register_rendering<T: Into<Dynamic> + Clone + 'static>(
    engine: &mut Engine,
    host: &Host,
    name: &str,
) {
    let host = host.clone();
    engine.register_fn(name, move |context: NativeCallContext, value: T| {
        host.guard(&context, value::to_literal(&value.into(), Reveal::No))
    });
}
