//! Keeps a script away from the outside world, and within its limits.

mod comments;
mod last_resort;
mod literals;
mod memory;
mod meter;
mod threads;

pub(crate) use comments::refuse_open_comment;
pub(crate) use literals::{Literals, loses_digits};
pub use memory::{MeteredAllocator, require_metered_allocator};
pub(crate) use meter::Meter;
pub use threads::on_script_stack;
pub(crate) use threads::{affordable_threads, contain, spawn_on_script_stack};

use std::any::TypeId;

use crun_core::Fault;
use rhai::{Dynamic, Engine, ImmutableString};

use crate::host::Host;

pub(crate) fn unavailable(function: &str, why: &str) -> Fault {
    Fault::input(format!("`{function}` is not available: {why}"))
}

pub(crate) fn install(engine: &mut Engine, host: &Host) {
    engine.disable_symbol("eval");

    let (integer, text) = (TypeId::of::<i64>(), TypeId::of::<ImmutableString>());
    let no_clock = "scripts have no clock";
    let no_exit = "it would end the scenario before its checks";
    let no_listing = "its result differs from run to run";
    let withheld: [(&str, &[TypeId], &'static str); 8] = [
        ("timestamp", &[], no_clock),
        ("sleep", &[integer], no_clock),
        ("sleep", &[TypeId::of::<f64>()], no_clock),
        ("exit", &[], no_exit),
        ("exit", &[TypeId::of::<Dynamic>()], no_exit),
        ("get_fn_metadata_list", &[], no_listing),
        ("get_fn_metadata_list", &[text], no_listing),
        ("get_fn_metadata_list", &[text, integer], no_listing),
    ];
    for (name, parameters, why) in withheld {
        host.describe(|catalogue| _ = catalogue.withheld.insert(name, why));
        let host = host.clone();
        engine.register_raw_fn(name, parameters, move |context, _| {
            host.guard::<()>(&context, Err(unavailable(context.fn_name(), why)))
        });
    }

    let host = host.clone();
    engine.on_progress(move |_| {
        if host.meter.spend() {
            return None;
        }
        host.meter.overrun().map(|fault| {
            host.record(fault);
            Dynamic::UNIT
        })
    });
}
