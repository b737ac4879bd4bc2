//! The integers written in a campaign's script. A threshold in a model is worth drawing.

use std::collections::BTreeSet;

use rhai::{ASTNode, Expr, FnPtr, Module, ScriptFuncPayload, Stmt};

use crate::callback::Closures;

/// Looks in `body`, the closures inside it, the pack's functions that they call, and the constants
/// that it captured. Another scenario, or a comment, changes no draw.
pub(super) fn of(body: &FnPtr, functions: &Module, closures: &Closures) -> Vec<i64> {
    let mut literals: BTreeSet<i64> =
        body.iter_curry().filter_map(|captured| captured.as_int().ok()).collect();
    let mut due = vec![(body.fn_name().to_owned(), body.curry().len())];
    let mut seen = BTreeSet::new();
    while let Some((name, parameters)) = due.pop() {
        let function = seen
            .insert((name.clone(), parameters))
            .then(|| functions.get_script_fn(&name, parameters));
        let Some(ScriptFuncPayload::Statements(block)) =
            function.flatten().map(|function| &function.body)
        else {
            continue;
        };
        let mut visit = |path: &[ASTNode]| {
            match path.last() {
                Some(ASTNode::Expr(Expr::IntegerConstant(number, _))) => {
                    _ = literals.insert(*number)
                }
                Some(
                    ASTNode::Expr(Expr::FnCall(call, _) | Expr::MethodCall(call, _))
                    | ASTNode::Stmt(Stmt::FnCall(call, _)),
                ) => {
                    due.push((call.name.to_string(), call.args.len()));
                }
                Some(ASTNode::Expr(Expr::DynamicConstant(value, _))) => {
                    if let Some(closure) = value.read_lock::<FnPtr>() {
                        due.extend(
                            closures
                                .arity(&closure)
                                .map(|arity| (closure.fn_name().to_owned(), arity)),
                        );
                    }
                }
                _ => {}
            }
            true
        };
        block
            .statements()
            .iter()
            .for_each(|statement| _ = statement.walk(&mut Vec::new(), &mut visit));
    }
    literals.into_iter().collect()
}
