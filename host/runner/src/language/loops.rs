//! Gives each turn of a loop its own variables. In Rhai, the closures that a loop makes share one,
//! and so all see its last item.

use rhai::{
    AST, ASTNode, Dynamic, Expr, FnPtr, ImmutableString, Scope, ScriptFuncPayload, Stmt, StmtBlock,
};

use super::walking::walk;

type Names = Vec<ImmutableString>;

pub(super) fn variables(expression: &Expr) -> Names {
    let mut names = Names::new();
    expression.walk(&mut Vec::new(), &mut |path| {
        if let Some(ASTNode::Expr(Expr::Variable(variable, ..))) = path.last() {
            names.push(variable.1.clone());
        }
        true
    });
    names
}

/// Whether a closure in `body` captures one of `names`.
pub(super) fn captures(body: &StmtBlock, names: &[ImmutableString]) -> bool {
    let mut found = false;
    walk(body.statements(), |node| {
        if let ASTNode::Stmt(Stmt::Share(shared)) = node {
            found |= shared.iter().any(|(variable, _)| names.contains(&variable.name));
        }
    });
    found
}

/// Ends a turn of `for`, whose variables are the last `names` in the scope. The closures keep
/// theirs, and the loop goes on with new ones.
pub(super) fn renew(scope: &mut Scope, names: &[ImmutableString]) {
    scope.rewind(scope.len() - names.len());
    for name in names {
        scope.push_dynamic(name.as_str(), Dynamic::UNIT);
    }
}

/// The variables from outside a loop that hold its count or its item, which it sets by hand. A
/// running total is neither, and stays shared.
pub(super) struct Counters(Names);

impl Counters {
    /// `condition` is `None` for `for`.
    pub fn of(condition: Option<&Expr>, body: &StmtBlock) -> Self {
        let tested = condition.map(variables).unwrap_or_default();
        let (mut counters, mut assigned, mut declared) = (Names::new(), Names::new(), Names::new());
        walk(body.statements(), |node| match node {
            ASTNode::Stmt(Stmt::Assignment(parts))
                if let Expr::Variable(variable, ..) = &parts.1.lhs =>
            {
                let (name, value) = (&variable.1, &parts.1.rhs);
                let is_step = |value: &Expr| matches!(value, Expr::IntegerConstant(1, _));
                let counts = match value {
                    _ if parts.0.is_op_assignment() => is_step(value),
                    Expr::FnCall(sum, _) if sum.args.last().is_some_and(is_step) => true,
                    _ => !value.is_constant() && !variables(value).contains(name),
                };
                if tested.contains(name) || counts && !assigned.contains(name) {
                    counters.push(name.clone());
                } else {
                    // What is set twice in a turn is state, and no item.
                    counters.retain(|counter| counter != name);
                }
                assigned.push(name.clone());
            }
            ASTNode::Stmt(Stmt::Var(parts, ..)) => declared.push(parts.0.name.clone()),
            _ => {}
        });
        counters.retain(|name| !declared.contains(name));
        Self(counters)
    }

    /// If `block` makes a closure, the places where that captures a counter which it never sets.
    pub fn captured_by<'b>(&self, block: &'b mut StmtBlock, file: &AST) -> Vec<&'b mut Expr> {
        let [Stmt::Share(_), Stmt::Expr(currying)] = &mut block.statements_mut()[..] else {
            return Vec::new();
        };
        let Expr::FnCall(currying, _) = &mut **currying else { return Vec::new() };
        let Some((Expr::DynamicConstant(closure, _), captured)) = currying.args.split_first_mut()
        else {
            return Vec::new();
        };
        let is_counter = |captured: &&mut Expr| match captured {
            Expr::Variable(variable, ..) => {
                self.0.contains(&variable.1) && !sets(closure, &variable.1, file)
            }
            _ => false,
        };
        captured.iter_mut().filter(is_counter).collect()
    }
}

/// Whether `closure` assigns to the variable.
fn sets(closure: &Dynamic, variable: &ImmutableString, file: &AST) -> bool {
    let name = closure.read_lock::<FnPtr>().map(|closure| closure.fn_name().to_owned());
    let mut definitions = file.iter_fn_def();
    definitions.find(|function| Some(function.name.as_str()) == name.as_deref()).is_none_or(
        |function| {
            let (ScriptFuncPayload::Statements(body), mut found) = (&function.body, false);
            walk(body.statements(), |node| {
                if let ASTNode::Stmt(Stmt::Assignment(parts)) = node {
                    found |=
                        matches!(&parts.1.lhs, Expr::Variable(target, ..) if target.1 == *variable);
                }
            });
            found
        },
    )
}
