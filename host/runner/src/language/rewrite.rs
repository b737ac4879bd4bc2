//! Changes a syntax tree throughout. Rhai's own walk only reads.

use rhai::{
    AST, ASTNode, Expr, ImmutableString, ScriptFuncDef, ScriptFuncPayload, Stmt, StmtBlock,
};

/// What is done to the parts of a tree: each `begin` before its children are, and each `end` after.
pub(crate) trait Change {
    /// Whether the last node of `path` may call for a change. A body with none is left alone.
    fn is_due(&self, path: &[ASTNode]) -> bool;

    /// The top level has `None` for its parameters.
    fn begin_body(&mut self, _body: &mut [Stmt], _parameters: Option<&[ImmutableString]>) {}

    fn begin_block(&mut self, _statements: &mut [Stmt]) {}

    fn begin_statement(&mut self, _statement: &mut Stmt) {}

    fn end_statement(&mut self, statement: &mut Stmt);

    fn end_expression(&mut self, _expression: &mut Expr) {}
}

/// `None` if no change is due anywhere.
pub(crate) fn apply(ast: &AST, change: &mut dyn Change) -> Option<AST> {
    let is_due = |function: &&std::rc::Rc<ScriptFuncDef>| {
        let ScriptFuncPayload::Statements(body) = &function.body;
        has_due(body.statements(), change)
    };
    let due = Vec::from_iter(ast.iter_fn_def().filter(is_due));
    if due.is_empty() && !has_due(ast.statements(), change) {
        return None;
    }
    let mut rewriter = Rewriter(change);
    let mut functions = rhai::Module::clone(ast.shared_lib());
    for function in due {
        let mut function = ScriptFuncDef::clone(function);
        let ScriptFuncPayload::Statements(body) = &mut function.body;
        rewriter.0.begin_body(body.statements_mut(), Some(&function.params));
        rewriter.block(body);
        functions.set_script_fn(function);
    }
    let mut top_level = ast.statements().to_vec();
    rewriter.0.begin_body(&mut top_level, None);
    rewriter.statements(&mut top_level);
    Some(AST::new(top_level, functions))
}

fn has_due(body: &[Stmt], change: &dyn Change) -> bool {
    let mut goes_on = |path: &[ASTNode]| match path.last() {
        // The walk does not look into the value of a `break`.
        Some(ASTNode::Stmt(Stmt::BreakLoop(Some(_), ..))) => false,
        _ => !change.is_due(path),
    };
    let mut path = Vec::with_capacity(16);
    !body.iter().all(|statement| statement.walk(&mut path, &mut goes_on))
}

struct Rewriter<'a>(&'a mut dyn Change);

impl Rewriter<'_> {
    fn block(&mut self, block: &mut StmtBlock) {
        self.statements(block.statements_mut());
    }

    fn statements(&mut self, statements: &mut [Stmt]) {
        self.0.begin_block(statements);
        statements.iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &mut Stmt) {
        self.0.begin_statement(statement);
        match statement {
            Stmt::If(flow, ..)
            | Stmt::While(flow, ..)
            | Stmt::Do(flow, ..)
            | Stmt::TryCatch(flow, ..) => {
                self.expression(&mut flow.expr);
                self.block(&mut flow.body);
                self.block(&mut flow.branch);
            }
            Stmt::For(parts, ..) => {
                self.expression(&mut parts.2.expr);
                self.block(&mut parts.2.body);
            }
            Stmt::Switch(parts, ..) => {
                self.expression(&mut parts.0);
                let arms = parts.1.expressions.iter_mut();
                self.all(arms.flat_map(|arm| [&mut arm.lhs, &mut arm.rhs]));
            }
            Stmt::Var(parts, ..) => self.expression(&mut parts.1),
            Stmt::Assignment(parts) => self.all([&mut parts.1.lhs, &mut parts.1.rhs]),
            Stmt::FnCall(call, ..) => self.all(&mut call.args),
            Stmt::Block(block) => self.block(block),
            Stmt::Import(parts, ..) => self.expression(&mut parts.0),
            Stmt::Expr(value)
            | Stmt::BreakLoop(Some(value), ..)
            | Stmt::Return(Some(value), ..) => {
                self.expression(value);
            }
            _ => {}
        }
        self.0.end_statement(statement);
    }

    fn expression(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Stmt(block) => self.block(block),
            Expr::InterpolatedString(items, ..) | Expr::Array(items, ..) => self.all(items),
            Expr::Map(entries, ..) => self.all(entries.0.iter_mut().map(|(_, value)| value)),
            Expr::FnCall(call, ..) | Expr::MethodCall(call, ..) => self.all(&mut call.args),
            Expr::Dot(sides, ..) | Expr::Index(sides, ..) => {
                self.all([&mut sides.lhs, &mut sides.rhs]);
            }
            Expr::And(items, ..) | Expr::Or(items, ..) | Expr::Coalesce(items, ..) => {
                self.all(items.iter_mut());
            }
            Expr::Custom(custom, ..) => self.all(&mut custom.inputs),
            _ => {}
        }
        self.0.end_expression(expression);
    }

    fn all<'a>(&mut self, expressions: impl IntoIterator<Item = &'a mut Expr>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }
}

/// A call that stands alone is a statement of its own kind, and a guard takes an expression.
pub(super) fn take_call(statement: &mut Stmt) -> Expr {
    let Stmt::FnCall(call, position) = std::mem::take(statement) else {
        unreachable!("it is a call")
    };
    Expr::FnCall(call, position)
}
