//! Turns Rhai's errors into faults with a call stack.

mod wording;

use crun_core::{Fault, Place, Result};
use rhai::{Engine, EvalAltResult};

use self::wording::describe;
pub(crate) use self::wording::{hidden_constant, how_to_call, refuse_misspelt_call, syntax};
use crate::host::{Halt, Host, ScriptResult, place};

const DEEPEST_STACK: usize = 24;

/// The result of a call into script, or the fault that it left on record, even if it caught it.
#[inline]
pub(crate) fn settle<T>(host: &Host, engine: &Engine, result: ScriptResult<T>) -> Result<T> {
    settle_top_level(host, engine, "", result)
}

/// Like [`settle`] for the top level of `file`, which Rhai does not name in its errors.
#[inline]
pub(crate) fn settle_top_level<T>(
    host: &Host,
    engine: &Engine,
    file: &str,
    result: ScriptResult<T>,
) -> Result<T> {
    match (result, host.take_fault()) {
        (Ok(value), None) => Ok(value),
        (Ok(_), Some(recorded)) => Err(recorded),
        (Err(error), recorded) => Err(explain(host, engine, file, *error, recorded)),
    }
}

#[cold]
pub(crate) fn explain(
    host: &Host,
    engine: &Engine,
    file: &str,
    error: EvalAltResult,
    recorded: Option<Fault>,
) -> Fault {
    let (cause, stack) = unwrap_calls(file, error);
    let halted = matches!(&cause, EvalAltResult::ErrorRuntime(value, _) if value.is::<Halt>());
    let mut fault = match recorded {
        // The error in hand came later, from a script that caught the first.
        Some(recorded) if !halted && !recorded.stack.is_empty() => return recorded,
        Some(recorded) => recorded,
        None => {
            let file = stack.first().map_or(file, |place| &place.file);
            describe(host, engine, file, cause)
        }
    };
    for place in stack {
        match fault.stack.last_mut() {
            Some(last) if (last.line, last.column) == (place.line, place.column) => {
                last.function = place.function.or(last.function.take());
            }
            _ => fault.stack.push(place),
        }
    }
    fault.stack.truncate(DEEPEST_STACK);
    fault
}

/// The innermost error, and the places that it passed through from there outward.
fn unwrap_calls(file: &str, mut error: EvalAltResult) -> (EvalAltResult, Vec<Place>) {
    let (mut file, mut function) = (file.to_owned(), None);
    let mut stack: Vec<Place> = Vec::new();
    loop {
        let here = Place { function: function.take(), ..place(&file, error.position()) };
        // A native function that calls a closure shows up twice at one position.
        let repeats =
            stack.last().is_some_and(|at| (at.line, at.column) == (here.line, here.column));
        if here.line > 0 && !file.is_empty() && !repeats {
            stack.push(here);
        }
        let EvalAltResult::ErrorInFunctionCall(name, source, inner, _) = error else { break };
        function = rhai::is_valid_identifier(&name).then_some(name);
        if !source.is_empty() {
            file = source;
        }
        error = *inner;
    }
    stack.reverse();
    (error, stack)
}
