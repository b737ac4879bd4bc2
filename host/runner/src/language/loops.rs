//! Gives each turn of a loop its own variables. In Rhai, the closures that a loop makes share one,
//! and so all see its last item.

use rhai::{ASTNode, Dynamic, Expr, FnCallExpr, ImmutableString, Scope, Stmt, StmtBlock};

/// The functions that keep a closure for later.
const KEEPERS: [&str; 5] = ["invariant", "action", "track", "then", "push"];

type Names = Vec<ImmutableString>;

fn walk(block: &StmtBlock, mut visit: impl FnMut(&ASTNode)) {
    for statement in block.iter() {
        statement.walk(&mut Vec::new(), &mut |path| {
            path.last().into_iter().for_each(&mut visit);
            true
        });
    }
}

fn variables(expression: &Expr) -> Names {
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
    walk(body, |node| {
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

/// The variables from outside a loop that it changes by hand as it goes.
pub(super) struct Counters {
    assigned: Names,
    /// Those that decide when the loop ends.
    tested: Names,
}

impl Counters {
    /// `condition` is `None` for `for`, and `()` for `loop`.
    pub fn of(condition: Option<&Expr>, body: &StmtBlock) -> Self {
        let (mut assigned, mut declared) = (Names::new(), Names::new());
        let mut tested = condition.map(variables).unwrap_or_default();
        let is_endless = matches!(condition, Some(Expr::Unit(_) | Expr::BoolConstant(..)));
        walk(body, |node| match node {
            ASTNode::Stmt(Stmt::Assignment(parts))
                if let Expr::Variable(variable, ..) = &parts.1.lhs =>
            {
                assigned.push(variable.1.clone());
            }
            ASTNode::Stmt(Stmt::Var(parts, ..)) => declared.push(parts.0.name.clone()),
            ASTNode::Stmt(Stmt::If(flow, _)) if is_endless => {
                let leaves = |statement: &Stmt| matches!(statement, Stmt::BreakLoop(..));
                if flow.body.iter().any(leaves) {
                    tested.extend(variables(&flow.expr));
                }
            }
            _ => {}
        });
        assigned.retain(|name| !declared.contains(name));
        Self { assigned, tested }
    }

    /// If `call` keeps a closure, the places where that captures this turn's count or item. A
    /// running total is neither: it does not end the loop, and the closure is not named after it.
    pub fn captured_by<'c>(&self, call: &'c mut FnCallExpr) -> Vec<&'c mut Expr> {
        if !KEEPERS.contains(&&*call.name) {
            return Vec::new();
        }
        let Some((Expr::Stmt(closure), others)) = call.args.split_last_mut() else {
            return Vec::new();
        };
        let [Stmt::Share(_), Stmt::Expr(currying)] = &mut closure.statements_mut()[..] else {
            return Vec::new();
        };
        let Expr::FnCall(currying, _) = &mut **currying else { return Vec::new() };
        let named = others.first().map(variables).unwrap_or_default();
        let is_counter = |name: &ImmutableString| {
            self.assigned.contains(name) && (self.tested.contains(name) || named.contains(name))
        };
        let captured = currying.args.iter_mut();
        captured
            .filter(|it| matches!(it, Expr::Variable(variable, ..) if is_counter(&variable.1)))
            .collect()
    }
}
