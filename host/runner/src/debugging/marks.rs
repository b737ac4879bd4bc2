//! Makes a script say which statement it has reached, and what its variables are. Rhai tells a
//! host that only under its `debugging` feature, which slows every run.

use std::mem;

use rhai::{AST, ASTNode, CustomExpr, Dynamic, Engine, EvalContext, Expr, Stmt, StmtBlock};

use crate::host::{Host, Site};
use crate::language::rewrite::{self, Change};

/// No script can write a name with a space.
const KEY: &str = "crun statement";

/// Wraps each statement in a node of crun's own.
pub(crate) fn marked(ast: &AST) -> AST {
    rewrite::apply(ast, &mut Marker).unwrap_or_else(|| ast.clone())
}

struct Marker;

impl Change for Marker {
    fn is_due(&self, _: &[ASTNode]) -> bool {
        true
    }

    fn end_statement(&mut self, statement: &mut Stmt) {
        mark(statement);
    }
}

fn mark(statement: &mut Stmt) {
    let start = match statement {
        Stmt::Expr(expression) => expression.start_position(),
        _ => statement.position(),
    };
    let block = StmtBlock::new([mem::take(statement)], start, start);
    let custom = CustomExpr {
        inputs: [Expr::Stmt(block.into())].into_iter().collect(),
        tokens: [KEY.into()].into_iter().collect(),
        state: Dynamic::UNIT,
        scope_may_be_changed: true,
        self_terminated: true,
    };
    *statement = Stmt::Expr(Expr::Custom(custom.into(), start).into());
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let h = host.clone();
    engine
        .register_custom_syntax_handler(KEY, true, move |context, inputs, _| {
            follow(&h, context, Some(Site::at(context.namespaces(), inputs[0].position())));
            let value = context.eval_expression_tree_raw(&inputs[0], false)?;
            follow(&h, context, None);
            Ok(value)
        })
        .expect("nothing else has this key");
}

fn follow(host: &Host, context: &EvalContext, statement: Option<Site>) {
    if let Some(debugger) = host.debugger.get()
        && !debugger.is_paused.get()
        && debugger.follow_scene(host)
    {
        debugger.frames.borrow_mut().update(context, statement);
        host.meter.excuse_time();
    }
}
