//! Tells what is sure to be an integer, so that arithmetic on it needs no guard.

use rhai::{ASTNode, Expr, ImmutableString, Stmt};

use super::walking::walk;

/// The variables of one function that only ever hold an integer.
#[derive(Default)]
pub(super) struct Integers(Vec<ImmutableString>);

impl Integers {
    pub fn of(body: &[Stmt], parameters: &[ImmutableString]) -> Self {
        // Each round takes out the variables that are given anything else.
        let mut integers = Self::default();
        for_each_setting(body, &Self::default(), |name, is_declaration, _| {
            integers.0.extend(is_declaration.then(|| name.clone()));
        });
        integers.0.retain(|name| !parameters.contains(name));
        integers.0.sort();
        integers.0.dedup();
        loop {
            let mut others = Vec::new();
            for_each_setting(body, &integers, |name, _, is_integer| {
                others.extend((!is_integer && integers.has(name)).then(|| name.clone()));
            });
            if others.is_empty() {
                return integers;
            }
            others.sort();
            integers.0.retain(|name| others.binary_search(name).is_err());
        }
    }

    fn has(&self, name: &ImmutableString) -> bool {
        self.0.binary_search(name).is_ok()
    }

    pub fn include(&self, value: &Expr) -> bool {
        match value {
            Expr::IntegerConstant(..) => true,
            Expr::Variable(variable, ..) => variable.2.is_empty() && self.has(&variable.1),
            Expr::FnCall(call, _) if matches!(&*call.name, "+" | "-" | "*" | "/" | "%") => {
                call.args.iter().all(|operand| self.include(operand))
            }
            _ => false,
        }
    }
}

/// Visits each variable that `body` sets, with whether that declares it and whether it is then sure
/// to be an integer.
fn for_each_setting(
    body: &[Stmt],
    known: &Integers,
    mut visit: impl FnMut(&ImmutableString, bool, bool),
) {
    walk(body, |node| {
        let ASTNode::Stmt(statement) = node else { return };
        match statement {
            Stmt::Var(parts, ..) => visit(&parts.0.name, true, known.include(&parts.1)),
            Stmt::For(parts, _) => visit(&parts.0.name, true, is_range(&parts.2.expr)),
            Stmt::Assignment(parts) if let Expr::Variable(variable, ..) = &parts.1.lhs => {
                visit(&variable.1, false, known.include(&parts.1.rhs));
            }
            Stmt::TryCatch(flow, _) if let Expr::Variable(caught, ..) = &flow.expr => {
                visit(&caught.1, false, false);
            }
            // A closure may set what it captures.
            Stmt::Share(shared) => {
                shared.iter().for_each(|(variable, _)| visit(&variable.name, false, false));
            }
            _ => {}
        }
    });
}

fn is_range(value: &Expr) -> bool {
    matches!(value, Expr::FnCall(call, _) if matches!(&*call.name, ".." | "..="))
}
