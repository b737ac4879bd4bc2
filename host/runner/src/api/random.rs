//! `random`: draws from the scenario's seed.

use crun_core::{Fault, Result};
use rhai::{Array, Dynamic, Engine};

use crate::call::Call;
use crate::campaign::Fuzzing;
use crate::host::Host;
use crate::script_fn;
use crate::value::{bounds, type_name};

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Draws from a range or an array, with the scenario's seed.
        scenario "random"(call, choices: Dynamic) => draw(call, &choices),
    }
}

fn draw(call: &Call, choices: &Dynamic) -> Result<Dynamic> {
    let mut rng = call.scene.rng.borrow_mut();
    let rng = rng.get_or_insert_with(|| {
        let of_step = call.scene.fuzzing.as_ref().and_then(Fuzzing::step_seed);
        Box::new(of_step.unwrap_or_else(|| call.seed("random")).rng())
    });
    match (bounds(choices), choices.read_lock::<Array>()) {
        (Some((low, high, true)), _) if low <= high => Ok(rng.between(low, high).into()),
        (Some((low, high, false)), _) if low < high => Ok(rng.between(low, high - 1).into()),
        (_, Some(items)) if !items.is_empty() => Ok(items[rng.index(items.len())].clone()),
        (None, None) => Err(Fault::input(format!(
            "`random` needs a range or an array, not {}",
            type_name(choices)
        ))),
        _ => Err(Fault::input("`random` has nothing to choose from")),
    }
}
