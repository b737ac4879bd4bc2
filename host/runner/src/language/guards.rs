//! Makes `try`, `switch` and `<<=` strict. Rhai has no callback for any of them, so the part that
//! matters is wrapped in a node of crun's own once a file is parsed.

use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;

use rhai::{
    AST, CustomExpr, Dynamic, Engine, EvalAltResult, EvalContext, Expr, Expression,
    NativeCallContext, Stmt, StmtBlock, Token,
};

use super::operators::shift;
use super::rewrite;
use super::switch::{Cases, Literals};
use crate::errors;
use crate::host::{Host, ScriptResult, Site};

/// No script can write a name with a space.
const KEY: &str = "crun guard";

#[derive(Clone)]
enum Guard {
    /// Around the body of a `try`.
    Try,
    /// Around the value that a `switch` looks at.
    Switch(Rc<Cases>),
    /// Around the right side of `<<=`.
    Shift,
}

/// Rhai shifts by an integer itself, and looks for an overload for any other type.
#[derive(Clone)]
struct Bits(i64);

/// What the tokens of the file being parsed say of its guards.
#[derive(Default)]
pub(crate) struct Guards {
    is_needed: Cell<bool>,
    literals: RefCell<Literals>,
}

impl Guards {
    #[inline]
    pub fn see(&self, token: &Token) {
        if self.is_needed.get() {
            self.literals.borrow_mut().add(token);
        } else if is_guarded(token) {
            self.is_needed.set(true);
        }
    }

    pub fn reset(&self) {
        self.is_needed.set(false);
        self.literals.take();
    }

    pub fn add_to(&self, ast: AST) -> AST {
        if !self.is_needed.take() {
            return ast;
        }
        let literals = self.literals.take();
        rewrite::statements(&ast, needs_guard, &|statement| guard(statement, &literals))
    }
}

#[inline]
fn is_guarded(token: &Token) -> bool {
    matches!(token, Token::Try | Token::Switch | Token::LeftShiftAssign)
}

fn needs_guard(statement: &Stmt) -> bool {
    match statement {
        Stmt::Assignment(parts) => {
            parts.0.get_op_assignment_info().is_some_and(|(_, _, token, ..)| is_guarded(token))
        }
        _ => matches!(statement, Stmt::TryCatch(..) | Stmt::Switch(..)),
    }
}

fn guard(statement: &mut Stmt, literals: &Literals) {
    if !needs_guard(statement) {
        return;
    }
    match statement {
        Stmt::TryCatch(flow, _) => {
            let span = flow.body.span();
            let mut body = Expr::Stmt(mem::take(&mut flow.body).into());
            wrap(&mut body, Guard::Try);
            flow.body = StmtBlock::new_with_span([Stmt::Expr(body.into())], span);
        }
        Stmt::Switch(parts, _) => {
            wrap(&mut parts.0, Guard::Switch(Cases::of(&parts.1, literals).into()))
        }
        Stmt::Assignment(parts) => wrap(&mut parts.1.rhs, Guard::Shift),
        _ => {}
    }
}

fn wrap(expression: &mut Expr, guard: Guard) {
    let position = expression.start_position();
    let custom = CustomExpr {
        inputs: [expression.take()].into_iter().collect(),
        tokens: [KEY.into()].into_iter().collect(),
        state: Dynamic::from(guard),
        scope_may_be_changed: false,
        self_terminated: false,
    };
    *expression = Expr::Custom(custom.into(), position);
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let h = host.clone();
    engine
        .register_custom_syntax_handler(KEY, false, move |context, inputs, guard| {
            evaluate(&h, context, &inputs[0], guard)
        })
        .expect("a guard leaves the scope alone");
    let h = host.clone();
    engine.register_type_with_name::<Bits>("integer");
    engine.register_fn("<<=", move |context: NativeCallContext, number: &mut i64, bits: Bits| {
        h.guard(&context, shift(*number, bits.0).map(|shifted| *number = shifted))
    });
}

fn evaluate(
    host: &Host,
    context: &mut EvalContext,
    inner: &Expression,
    guard: &Dynamic,
) -> ScriptResult<Dynamic> {
    let result = context.eval_expression_tree(inner);
    let place = || Site::at(context.namespaces(), inner.start_position()).place();
    match (guard.read_lock::<Guard>().as_deref(), result) {
        (Some(Guard::Try), Err(error)) if is_mistake(error.unwrap_inner()) => {
            let (engine, file) = (context.engine(), place().file);
            Err(host.halt(errors::explain(host, engine, &file, *error, host.take_fault())))
        }
        (Some(Guard::Switch(cases)), Ok(value)) => {
            let chosen = cases.choose(host.scene.borrow().as_deref(), value.flatten());
            chosen.map_err(|fault| host.halt(fault.at(place())))
        }
        (Some(Guard::Shift), Ok(bits)) => {
            Ok(bits.as_int().map_or(bits, |bits| Dynamic::from(Bits(bits))))
        }
        (_, result) => result,
    }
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
