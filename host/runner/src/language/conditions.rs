//! Tells which expressions only say true or false, so that a false one cannot go unheeded.

use crun_core::Fault;
use rhai::{
    ASTNode, Expr, FnCallExpr, ImmutableString, ScriptFuncDef, ScriptFuncPayload, Stmt, StmtBlock,
};

use super::loops::variables;
use super::operators::is_comparison;
use super::walking::walk;

/// Rhai's functions that do nothing but answer. The value of any other call may be dropped.
const TESTS: [&str; 7] = ["!", "contains", "all", "some", "starts_with", "ends_with", "is_empty"];

/// The properties that say what became of an operation.
const VERDICT: [&str; 5] = ["accepted", "rejected", "reason", "code", "stage"];

/// What is wrong with dropping an expression's value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Condition {
    /// It must not be false.
    Test,
    /// Nor must this, but in a campaign's action, where a refusal is counted.
    Accepted,
    /// It must be true or `()`: merely to name a refusal's reason is no reading of it.
    Property,
    /// A call that only makes a value, such as an order.
    Making,
}

impl Condition {
    pub fn of(expression: &Expr) -> Option<Self> {
        match expression {
            Expr::FnCall(call, _) | Expr::MethodCall(call, _) => Self::of_call(call),
            Expr::Dot(chain, ..) => Self::of(&chain.rhs),
            Expr::Index(chain, ..) => Self::of(&chain.rhs).or_else(|| {
                matches!(chain.rhs, Expr::IntegerConstant(..) | Expr::StringConstant(..))
                    .then_some(Self::Test)
            }),
            Expr::Property(property, _) if property.2 == "accepted" => Some(Self::Accepted),
            Expr::Property(..) => Some(Self::Property),
            Expr::Variable(..) => Some(Self::Test),
            // What ends in a call is a short `if`.
            Expr::And(operands, _) | Expr::Or(operands, _) => Self::of(operands.last()?),
            _ => None,
        }
    }

    pub(super) fn of_call(call: &FnCallExpr) -> Option<Self> {
        let is_test = is_comparison(&call.name) || TESTS.contains(&&*call.name);
        (is_test && !call.is_qualified()).then_some(Self::Test)
    }
}

pub(crate) fn unheeded(what: &str) -> Fault {
    Fault::failed(format!("{what} is false, and nothing acts on that"))
        .help("to check it, write `assert(...)` or `expect(...)`")
}

/// A way in which a function can come to return a value.
pub(crate) enum Exit<'a> {
    Condition(Condition),
    /// The literal `false`.
    False,
    /// A call of the function of this name, with so many arguments.
    Call(&'a str, usize),
    Other,
}

/// Each `return` of `function`, and each expression that it can end in.
pub(crate) fn exits(function: &ScriptFuncDef, visit: &mut dyn FnMut(Exit)) {
    let ScriptFuncPayload::Statements(body) = &function.body;
    ends_of_block(body.statements(), visit);
    walk(body.statements(), |node| {
        if let ASTNode::Stmt(Stmt::Return(Some(value), flags, _)) = node
            && flags.is_empty()
        {
            ends_of(value, visit);
        }
    });
}

fn ends_of_block(statements: &[Stmt], visit: &mut dyn FnMut(Exit)) {
    match statements.last() {
        Some(Stmt::If(flow, _) | Stmt::TryCatch(flow, _)) => {
            ends_of_block(flow.body.statements(), visit);
            ends_of_block(flow.branch.statements(), visit);
        }
        Some(Stmt::Switch(switch, _)) => {
            switch.1.expressions.iter().for_each(|arm| ends_of(&arm.rhs, visit));
        }
        Some(Stmt::Block(block)) => ends_of_block(block.statements(), visit),
        Some(Stmt::Expr(value)) => ends_of(value, visit),
        Some(Stmt::FnCall(call, _)) => visit(exit_by(call)),
        _ => {}
    }
}

fn ends_of(value: &Expr, visit: &mut dyn FnMut(Exit)) {
    match value {
        Expr::Stmt(block) => ends_of_block(block.statements(), visit),
        Expr::Custom(guard, _) => guard.inputs.iter().take(1).for_each(|it| ends_of(it, visit)),
        Expr::FnCall(call, _) => visit(exit_by(call)),
        Expr::BoolConstant(false, _) => visit(Exit::False),
        _ => visit(Condition::of(value).map_or(Exit::Other, Exit::Condition)),
    }
}

fn exit_by(call: &FnCallExpr) -> Exit<'_> {
    Condition::of_call(call).map_or(Exit::Call(&call.name, call.args.len()), Exit::Condition)
}

/// Whether `expression` reads what became of an operation.
pub(super) fn reads_a_verdict(expression: &Expr) -> bool {
    !expression.walk(&mut Vec::new(), &mut |path| match path.last() {
        Some(ASTNode::Expr(Expr::Property(property, _))) => !VERDICT.contains(&&*property.2),
        _ => true,
    })
}

pub(super) fn is_check(call: &FnCallExpr) -> bool {
    matches!(&*call.name, "assert" | "expect")
}

/// The variables that `body` hands to a check.
pub(super) fn checked_variables(body: &[Stmt]) -> Vec<ImmutableString> {
    let mut names = Vec::new();
    walk(body, |node| {
        if let ASTNode::Stmt(Stmt::FnCall(call, _)) | ASTNode::Expr(Expr::FnCall(call, _)) = node
            && is_check(call)
        {
            names.extend(call.args.iter().take(1).flat_map(variables));
        }
    });
    names
}

/// Whether `block` always ends the scenario, by `throw` or by `assert(false)`.
pub(super) fn fails(block: &StmtBlock) -> bool {
    let denies = |call: &FnCallExpr| {
        is_check(call) && matches!(call.args.first(), Some(Expr::BoolConstant(false, _)))
    };
    block.iter().any(|statement| match statement {
        Stmt::Return(_, flags, _) => !flags.is_empty(),
        Stmt::FnCall(call, _) => denies(call),
        Stmt::Expr(value) if let Expr::FnCall(call, _) = &**value => denies(call),
        _ => false,
    })
}
