//! Guards the values that go nowhere, where that is likely to be a mistake.

use rhai::{AST, Expr, FnCallExpr, Stmt, StmtBlock};

use super::conditions::Condition;
use super::guards::Guard;
use super::rewrite::take_call;

pub(super) struct Dropping<'a> {
    /// See [`Vocabulary::makers`](crate::Vocabulary::makers).
    pub makers: &'a [&'static str],
    pub file: &'a AST,
}

impl Dropping<'_> {
    /// What is wrong with dropping the value of `statement` itself, if anything is.
    pub fn condition(&self, statement: &Stmt) -> Option<Condition> {
        match statement {
            Stmt::Expr(expression) => self.of_expression(expression),
            Stmt::FnCall(call, _) => self.of_call(call),
            _ => None,
        }
    }

    fn of_expression(&self, expression: &Expr) -> Option<Condition> {
        match expression {
            Expr::FnCall(call, _) => self.of_call(call),
            _ => Condition::of(expression),
        }
    }

    fn of_call(&self, call: &FnCallExpr) -> Option<Condition> {
        // A script's own function of that name may well act.
        let is_maker = self.makers.contains(&&*call.name)
            && !call.is_qualified()
            && self.file.iter_fn_def().all(|function| function.name != call.name);
        if is_maker { Some(Condition::Making) } else { Condition::of_call(call) }
    }

    /// Guards each value that `statement`, whose own goes nowhere, can end in.
    pub fn statement(&self, statement: &mut Stmt) {
        match statement {
            Stmt::If(flow, _) | Stmt::TryCatch(flow, _) => {
                self.last_of(&mut flow.body);
                self.last_of(&mut flow.branch);
            }
            Stmt::Switch(parts, _) => {
                parts.1.expressions.iter_mut().for_each(|arm| self.expression(&mut arm.rhs));
            }
            Stmt::Block(block) => self.last_of(block),
            Stmt::Expr(expression) => self.expression(expression),
            Stmt::FnCall(call, _) if self.of_call(call).is_some() => {
                let mut call = take_call(statement);
                self.expression(&mut call);
                *statement = Stmt::Expr(call.into());
            }
            _ => {}
        }
    }

    pub fn last_of(&self, block: &mut StmtBlock) {
        if let Some(last) = block.statements_mut().last_mut() {
            self.statement(last);
        }
    }

    fn expression(&self, expression: &mut Expr) {
        if let Expr::Stmt(block) = expression {
            self.last_of(block);
        } else if let Some(condition) = self.of_expression(expression) {
            Guard::Dropped(condition).around(expression);
        }
    }
}
