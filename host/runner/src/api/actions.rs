//! `action` and `assume`: what a campaign's script declares and discards.

use std::rc::Rc;

use crun_core::{Fault, Result};
use rhai::{Dynamic, Engine, FnPtr, Map};

use crate::call::Call;
use crate::callback::require_arity;
use crate::campaign::{ActionBody, Generator, Phase, Spec};
use crate::host::Host;
use crate::value::type_name;
use crate::{script_fn, script_type};

const HEAVIEST: i64 = 1_000_000;

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_type!(engine, host, "Action", _: Rc<Spec>);
    script_fn! { engine, host;
        /// Declares an action in a campaign's set-up. Each generator is a range or an array, and
        /// `body` gets a map of what was drawn from them.
        scenario "action"(call, name: &str, body: FnPtr) => declare(call, name, &Map::new(), body),
        scenario "action"(call, name: &str, generators: Map, body: FnPtr) => {
            declare(call, name, &generators, body)
        },
        /// Discards the step unless the condition is true.
        scenario "assume"(call, condition: Dynamic) => assume(call, &condition),
        /// Lets the campaign pass though the action is never accepted.
        scenario "optional"(call, action: &mut Rc<Spec>) => {
            call.setting_up("optional")?;
            action.optional.set(true);
            Ok(action.clone())
        },
        /// How often the action is chosen, against 1 by default.
        scenario "weight"(call, action: &mut Rc<Spec>, weight: i64) => {
            call.setting_up("weight")?;
            if !(1..=HEAVIEST).contains(&weight) {
                return Err(Fault::input(format!("a weight is from 1 to {HEAVIEST}")));
            }
            action.weight.set(weight.unsigned_abs());
            Ok(action.clone())
        },
    }
}

fn declare(call: &Call, name: &str, generators: &Map, body: FnPtr) -> Result<Rc<Spec>> {
    let takes_args =
        !generators.is_empty() || call.host.files.borrow().closures.arity(&body) != Some(0);
    require_arity(call.host, &body, takes_args.into(), "action(name, generators, |a| { ... })")?;
    if let Some(fuzzing) = &call.scene.fuzzing {
        generators.iter().for_each(|(key, generator)| fuzzing.note_generator(key, generator));
    }
    let parameters = generators
        .iter()
        .map(|(key, value)| Ok((key.as_str().into(), Generator::read(key, value)?)));
    let spec = Spec::new(name, parameters.collect::<Result<_>>()?);
    call.declare_action(spec, ActionBody::Script { body, takes_args })
}

fn assume(call: &Call, condition: &Dynamic) -> Result<()> {
    let in_action = |fuzzing: &&crate::campaign::Fuzzing| fuzzing.phase.get() == Phase::Action;
    let Some(fuzzing) = call.scene.fuzzing.as_ref().filter(in_action) else {
        return Err(Fault::input("`assume` works only inside a campaign's action"));
    };
    match condition.as_bool() {
        Ok(true) => Ok(()),
        Ok(false) => {
            fuzzing.discarded.set(true);
            // It unwinds the action as a fault would, so that no `try` can carry on past it.
            Err(Fault::failed(""))
        }
        Err(_) => {
            Err(Fault::input(format!("`assume` needs true or false, not {}", type_name(condition))))
        }
    }
}
