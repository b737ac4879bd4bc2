//! Changes statements throughout a syntax tree. Rhai's own walk only reads.

use rhai::{AST, ASTNode, Expr, ScriptFuncDef, ScriptFuncPayload, Stmt, StmtBlock};

/// Has `change` see each statement, inner ones first. A function in which no statement `is_due`
/// is not copied.
pub(crate) fn statements(ast: &AST, is_due: fn(&Stmt) -> bool, change: &dyn Fn(&mut Stmt)) -> AST {
    let rewriter = Rewriter(change);
    let mut functions = rhai::Module::clone(ast.shared_lib());
    for function in ast.iter_fn_def().filter(|function| may_have(function, is_due)) {
        let mut function = ScriptFuncDef::clone(function);
        let ScriptFuncPayload::Statements(body) = &mut function.body;
        rewriter.block(body);
        functions.set_script_fn(function);
    }
    let mut top_level = ast.statements().to_vec();
    top_level.iter_mut().for_each(|statement| rewriter.statement(statement));
    AST::new(top_level, functions)
}

fn may_have(function: &ScriptFuncDef, is_due: fn(&Stmt) -> bool) -> bool {
    let mut goes_on = |path: &[ASTNode]| match path.last() {
        // The walk does not look into the value of a `break`.
        Some(ASTNode::Stmt(Stmt::BreakLoop(Some(_), ..))) => false,
        Some(ASTNode::Stmt(statement)) => !is_due(statement),
        _ => true,
    };
    let (ScriptFuncPayload::Statements(body), mut path) = (&function.body, Vec::new());
    !body.iter().all(|statement| statement.walk(&mut path, &mut goes_on))
}

struct Rewriter<'a>(&'a dyn Fn(&mut Stmt));

impl Rewriter<'_> {
    fn block(&self, block: &mut StmtBlock) {
        block.statements_mut().iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&self, statement: &mut Stmt) {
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
        self.0(statement);
    }

    fn expression(&self, expression: &mut Expr) {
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
    }

    fn all<'a>(&self, expressions: impl IntoIterator<Item = &'a mut Expr>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }
}
