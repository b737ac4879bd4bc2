//! Reads a syntax tree node by node.

use rhai::{ASTNode, Stmt};

/// Visits every node of `body`, each before its children.
pub(super) fn walk(body: &[Stmt], mut visit: impl FnMut(&ASTNode)) {
    for statement in body {
        statement.walk(&mut Vec::new(), &mut |path| {
            if let Some(node) = path.last() {
                visit(node);
            }
            true
        });
    }
}
