//! The ways in which a script turns a value into text, and JSON into a value.

use crun_core::files::json_cause;
use crun_core::number::json;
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
    // Rhai's own rounds a long number to a float.
    let h = host.clone();
    engine.register_fn("parse_json", move |context: NativeCallContext, text: &str| {
        // A script may `try` text that is no JSON.
        let value = serde_json::from_str(text).map_err(|error| json_cause(&error))?;
        h.guard(&context, json::check(&value).map(|()| value::from_json(&value)))
    });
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
