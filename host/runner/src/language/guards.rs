//! The nodes of crun's own in a syntax tree. Each makes strict what Rhai has no callback for.
//! [`Placement`](super::Placement) says where they go.

use std::rc::Rc;

use crun_core::Fault;
use crun_core::number::Operator;
use rhai::{
    CustomExpr, Dynamic, Engine, EvalAltResult, EvalContext, Expr, Expression, ImmutableString,
    Position,
};

use super::arithmetic::exact_operand;
use super::conditions::{Condition, unheeded};
use super::generators::Collection;
use super::joining::{Joined, is_numeral};
use super::loops;
use super::switch::Cases;
use crate::campaign::Phase;
use crate::errors;
use crate::host::{Host, ScriptResult, Site};

/// No script can write a name with a space.
const KEY: &str = "crun guard";

#[derive(Clone)]
pub(super) enum Guard {
    /// Around the body of a `try`.
    Try,
    /// Around the value that a `switch` looks at.
    Switch(Rc<Cases>),
    /// Around the right side of a shift.
    Shift,
    /// Around the body of a `for` whose variables, which have these names, a closure captures.
    Turn(Rc<[ImmutableString]>),
    /// Around a loop's counter, where a closure captures it.
    Counter,
    /// Around a condition whose value goes nowhere.
    Dropped(Condition),
    /// Around what a check is given, if that reads a verdict.
    Checked,
    /// Around an entry of a map that may be an action's generators.
    Generator(Rc<Collection>),
    /// In place of a template, with its parts.
    Template,
    /// In place of an operator, with its operands.
    Arithmetic(Operator, Position),
    /// Around the right side of `+=` or the like, and with a copy of the left.
    Accumulation(Operator),
}

/// Rhai shifts by an integer itself, and looks for an overload for any other type.
#[derive(Clone)]
pub(super) struct Bits(pub Dynamic);

impl Guard {
    pub fn around(self, expression: &mut Expr) {
        let position = expression.start_position();
        *expression = self.with([expression.take()], position);
    }

    pub fn with(self, inputs: impl IntoIterator<Item = Expr>, position: Position) -> Expr {
        let custom = CustomExpr {
            inputs: inputs.into_iter().collect(),
            tokens: [KEY.into()].into_iter().collect(),
            state: Dynamic::from(self),
            scope_may_be_changed: false,
            self_terminated: false,
        };
        Expr::Custom(custom.into(), position)
    }
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let host = host.clone();
    engine
        .register_custom_syntax_handler(KEY, false, move |context, inputs, guard| {
            let guard = guard.read_lock::<Guard>().expect("only a guard has this key");
            evaluate(&host, context, inputs, &guard)
        })
        .expect("a guard leaves the scope alone");
    engine.register_type_with_name::<Bits>("integer");
}

#[inline]
fn evaluate(
    host: &Host,
    context: &mut EvalContext,
    inputs: &[Expression],
    guard: &Guard,
) -> ScriptResult<Dynamic> {
    match guard {
        Guard::Template => template(context, inputs),
        Guard::Arithmetic(operator, position) => {
            arithmetic(host, context, inputs, *operator, *position)
        }
        Guard::Accumulation(operator) => accumulation(host, context, inputs, *operator),
        _ => evaluate_around(host, context, inputs, guard),
    }
}

fn evaluate_around(
    host: &Host,
    context: &mut EvalContext,
    inputs: &[Expression],
    guard: &Guard,
) -> ScriptResult<Dynamic> {
    let scene = host.scene.borrow().clone();
    let fuzzing = scene.as_ref().and_then(|scene| scene.fuzzing.as_ref());
    let result = match (guard, fuzzing) {
        (Guard::Checked, Some(fuzzing)) => {
            fuzzing.attempts.checking(|| context.eval_expression_tree(&inputs[0]))
        }
        _ => context.eval_expression_tree(&inputs[0]),
    };
    if let Guard::Turn(names) = guard {
        loops::renew(context.scope_mut(), names);
    }
    let site = Site::at(context.namespaces(), inputs[0].start_position());
    let halt = |fault: Fault| host.halt(fault.at(site.place()));
    let value = match (guard, result) {
        (Guard::Try, Err(error)) if is_mistake(error.unwrap_inner()) => {
            let (engine, file) = (context.engine(), site.place().file);
            return Err(host.halt(errors::explain(host, engine, &file, *error, host.take_fault())));
        }
        // An array or a map may be changed in place later in the turn, so it stays shared.
        (Guard::Counter, Ok(value)) if value.is_array() || value.is_map() => return Ok(value),
        (_, result) => result?.flatten(),
    };
    let in_action = fuzzing.is_some_and(|fuzzing| fuzzing.phase.get() == Phase::Action);
    match guard {
        Guard::Switch(cases) => cases.choose(scene.as_deref(), value).map_err(halt),
        Guard::Shift => Ok(Dynamic::from(Bits(value))),
        Guard::Counter => Ok(value.into_read_only()),
        Guard::Dropped(Condition::Accepted) if in_action => Ok(value),
        Guard::Dropped(Condition::Property) if !value.is_bool() && !value.is_unit() => Err(halt(
            Fault::failed("this property is read, and nothing acts on it")
                .help("check it with `expect(...)`"),
        )),
        Guard::Dropped(Condition::Making) => Err(halt(
            Fault::input("this call only makes a value, and nothing acts on it")
                .help("hand it on, as with `return`"),
        )),
        Guard::Dropped(_) if value.as_bool() == Ok(false) => {
            let met_private = scene.as_ref().is_some_and(|scene| scene.met_private.get());
            Err(halt(unheeded("this condition").private(met_private)))
        }
        Guard::Generator(collection) if let Some(fuzzing) = fuzzing => {
            Ok(fuzzing.note_source(value, collection, context.scope_mut(), site))
        }
        _ => Ok(value),
    }
}

fn template(context: &mut EvalContext, parts: &[Expression]) -> ScriptResult<Dynamic> {
    let mut joined = Joined::default();
    for part in parts {
        let part = context.eval_expression_tree(part)?.flatten();
        joined.push(part, |other| context.call_native_fn_raw("to_string", true, &mut [other]))?;
    }
    Ok(joined.finish())
}

#[inline]
fn accumulation(
    host: &Host,
    context: &mut EvalContext,
    inputs: &[Expression],
    operator: Operator,
) -> ScriptResult<Dynamic> {
    let value = context.eval_expression_tree(&inputs[0])?.flatten();
    let is_number = value.is_int() || value.is_float();
    if !is_number && !value.as_immutable_string_ref().is_ok_and(|text| is_numeral(&text)) {
        return Ok(value);
    }
    let total = context.eval_expression_tree(&inputs[1])?.flatten();
    if total.is_int() && value.is_int() {
        return Ok(value);
    }
    exact_operand(&total, operator, value).map_err(|fault| {
        host.halt(fault.at(Site::at(context.namespaces(), inputs[0].start_position()).place()))
    })
}

#[inline]
fn arithmetic(
    host: &Host,
    context: &mut EvalContext,
    operands: &[Expression],
    operator: Operator,
    position: Position,
) -> ScriptResult<Dynamic> {
    let mut a = context.eval_expression_tree(&operands[0])?.flatten();
    let b = context.eval_expression_tree(&operands[1])?.flatten();
    // Rhai would look these up by name, and it has the words for an overflow.
    let quick = match (operator, a.as_int(), b.as_int()) {
        (Operator::Add, Ok(a), Ok(b)) => a.checked_add(b),
        (Operator::Subtract, Ok(a), Ok(b)) => a.checked_sub(b),
        (Operator::Multiply, Ok(a), Ok(b)) => a.checked_mul(b),
        (Operator::Divide, Ok(a), Ok(b)) => a.checked_div(b),
        (Operator::Remainder, Ok(a), Ok(b)) => a.checked_rem(b),
        _ => None,
    };
    if let Some(result) = quick {
        return Ok(result.into());
    }
    let result = match exact_operand(&a, operator, b) {
        Ok(mut b) => context.call_native_fn_raw(operator.name(), false, &mut [&mut a, &mut b]),
        Err(fault) => Err(host.halt(fault)),
    };
    result.map_err(|mut error| {
        host.place_fault(Site::at(context.namespaces(), position).place());
        error.set_position(position);
        error
    })
}

/// A `try` may catch what was thrown and what depends on the data. The rest is a slip of the pen.
fn is_mistake(error: &EvalAltResult) -> bool {
    use EvalAltResult as E;
    error.is_catchable()
        && !matches!(
            error,
            E::ErrorRuntime(..)
                | E::ErrorArithmetic(..)
                | E::ErrorArrayBounds(..)
                | E::ErrorStringBounds(..)
                | E::ErrorBitFieldBounds(..)
                | E::ErrorIndexNotFound(..)
        )
}
