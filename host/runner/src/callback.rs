//! Closures that the host keeps and calls later: hooks, invariants and tracked subjects.

use std::cell::RefCell;
use std::rc::Rc;

use crun_core::{Fault, Name, Result};
use foldhash::{HashMap, HashSet};
use rhai::{AST, Dynamic, FnPtr, ScriptFuncDef};

use crate::call::Call;
use crate::errors;
use crate::host::{Host, place};
use crate::isolation::cell_address;
use crate::language::conditions::{Condition, Exit, exits, unheeded};

impl Call<'_> {
    /// Readies a closure to run in the middle of `sim.transfer(...)`, while Rhai has `sim` locked.
    ///
    /// The closure gets its own handle on each system that it captured. The variable becomes a
    /// constant, because the closure would not see a new value.
    pub(crate) fn keep(&self, mut closure: FnPtr) -> FnPtr {
        self.detach_systems(&mut closure, &mut HashSet::default());
        closure
    }

    fn detach_systems(&self, closure: &mut FnPtr, seen: &mut HashSet<usize>) {
        for captured in closure.iter_curry_mut() {
            let Some(address) = cell_address(captured) else { continue };
            let Some(mut value) = captured.write_lock::<Dynamic>() else { continue };
            if self.host.systems.borrow().iter().any(|system| system.id == value.type_id()) {
                let handle = value.clone();
                *value = handle.clone().into_read_only();
                drop(value);
                *captured = handle.into_read_only();
            } else if seen.insert(address)
                && let Some(mut inner) = value.write_lock::<FnPtr>()
            {
                self.detach_systems(&mut inner, seen);
            }
        }
    }

    pub(crate) fn run<const N: usize>(
        &self,
        closure: &FnPtr,
        args: [Dynamic; N],
    ) -> Result<Dynamic> {
        let result = match self.pack {
            Some(pack) => pack.call(self.context.engine(), closure, args),
            None => closure.call_raw(self.context, None, args),
        };
        errors::settle(self.host, self.context.engine(), result)
    }
}

/// Why the host called a closure whose value it has no use for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Of a scenario, or of a campaign's set-up.
    Body,
    Action,
    Hook,
}

impl Host {
    /// Refuses a `false` that the closure ends in, which its author took for a check.
    #[inline]
    pub(crate) fn heed(&self, closure: &FnPtr, returned: &Dynamic, role: Role) -> Result<()> {
        if returned.as_bool() != Ok(false) {
            return Ok(());
        }
        let files = self.files.borrow();
        let functions = files.closures.0.borrow();
        let Some(shape) = functions.get(closure.fn_name()) else { return Ok(()) };
        let is_predicate = |name: &str, parameters: usize| {
            let (mut has_test, mut has_other) = (false, false);
            if let Some(callee) =
                functions.get(name).filter(|it| it.function.params.len() == parameters)
            {
                exits(&callee.function, &mut |exit| match exit {
                    Exit::Condition(Condition::Test | Condition::Property) => has_test = true,
                    _ => has_other = true,
                });
            }
            has_test && !has_other
        };
        let mut is_unheeded = false;
        exits(&shape.function, &mut |exit| {
            is_unheeded |= match exit {
                // An action's refusals are counted.
                Exit::Condition(Condition::Accepted) => role != Role::Action,
                Exit::Condition(_) | Exit::False => true,
                Exit::Call(name, arguments) => is_predicate(name, arguments),
                Exit::Other => false,
            }
        });
        if !is_unheeded {
            return Ok(());
        }
        let what = match role {
            Role::Body => "what the body ends in",
            Role::Action => "what the action ends in",
            Role::Hook => "what the hook's closure ends in",
        };
        let met_private = self.scene.borrow().as_ref().is_some_and(|scene| scene.met_private.get());
        let end = place(&shape.file, shape.function.body.end_position());
        Err(unheeded(what).private(met_private).at(end))
    }
}

/// What is known of each function and closure in a pack and its modules. Rhai's own look-up by name is linear.
#[derive(Default)]
pub(crate) struct Closures(RefCell<HashMap<Name, Shape>>);

struct Shape {
    /// Its parameters begin with what it captured.
    function: Rc<ScriptFuncDef>,
    file: Rc<str>,
    in_module: bool,
}

impl Closures {
    pub fn add(&self, ast: &AST, in_module: bool) {
        let mut closures = self.0.borrow_mut();
        let file = Rc::<str>::from(ast.source().unwrap_or_default());
        for function in ast.iter_fn_def() {
            let shape = Shape { function: function.clone(), file: file.clone(), in_module };
            closures.insert(function.name.as_str().into(), shape);
        }
    }

    /// How many arguments a caller passes. `None` for a pointer to a named function.
    pub fn arity(&self, closure: &FnPtr) -> Option<usize> {
        let functions = self.0.borrow();
        let shape = functions.get(closure.fn_name()).filter(|_| closure.is_anonymous())?;
        shape.function.params.len().checked_sub(closure.curry().len())
    }

    #[inline]
    pub fn is_in_pack(&self, closure: &FnPtr) -> bool {
        closure.is_anonymous()
            && self.0.borrow().get(closure.fn_name()).is_some_and(|shape| !shape.in_module)
    }
}

/// Refuses a closure that takes other arguments than the host will pass. `form` shows the right one.
pub(crate) fn require_arity(host: &Host, closure: &FnPtr, arity: usize, form: &str) -> Result<()> {
    match host.files.borrow().closures.arity(closure) {
        Some(takes) if takes != arity => {
            Err(Fault::input("the closure takes the wrong number of arguments")
                .help(format!("write `{form}`")))
        }
        _ => Ok(()),
    }
}
