//! Decides where a file needs a [`Guard`], and puts each in its syntax tree once it is parsed.

use std::cell::{Cell, RefCell};
use std::mem;

use crun_core::number::Operator;
use rhai::{AST, ASTNode, Dynamic, Expr, FnCallExpr, ImmutableString, Stmt, StmtBlock, Token};

use super::arithmetic::is_wide;
use super::conditions::{checked_variables, fails, is_check, reads_a_verdict};
use super::dropping::Dropping;
use super::generators::Collection;
use super::guards::Guard;
use super::integers::Integers;
use super::joining::is_numeral;
use super::loops::{self, Counters};
use super::rewrite::{self, Change, take_call};
use super::switch::{Cases, Literals};
use crate::Vocabulary;

/// The functions whose first argument is a name, which shows no private value anyway.
const NAMERS: [&str; 4] = ["scenario", "fuzz", "invariant", "action"];

/// What the tokens of the file being parsed say of its guards.
#[derive(Default)]
pub(crate) struct Placement {
    /// A backend may hand any file a number as text.
    gets_text: bool,
    makers: Vec<&'static str>,
    has_switch: Cell<bool>,
    literals: RefCell<Literals>,
    /// It writes a number as text.
    has_numeral: Cell<bool>,
    has_action: Cell<bool>,
    has_float: Cell<bool>,
    /// It writes a number past the integers that a float holds, or a power, which may be one.
    has_wide_number: Cell<bool>,
    follows_power: Cell<bool>,
}

/// What becomes of the value that a top level ends in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LastValue {
    Dropped,
    Used,
}

impl Placement {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        Self {
            gets_text: vocabulary.replies_with_text,
            makers: vocabulary.makers.clone(),
            ..Self::default()
        }
    }

    #[inline]
    pub fn see(&self, token: &Token) {
        match token {
            Token::Switch => self.has_switch.set(true),
            Token::FloatConstant(float) => {
                self.has_float.set(true);
                self.has_wide_number.update(|has| has || is_wide(&Dynamic::from_float(*float.0)));
            }
            Token::IntegerConstant(integer) => {
                let is_high_power = self.follows_power.get() && *integer > 3;
                self.has_wide_number
                    .update(|has| has || is_high_power || is_wide(&(*integer).into()));
            }
            Token::StringConstant(text) if is_numeral(text) => self.has_numeral.set(true),
            Token::Identifier(name) if name.as_str() == "action" => self.has_action.set(true),
            _ => {}
        }
        self.follows_power.set(matches!(token, Token::PowerOf | Token::LeftShift));
        if self.has_switch.get() {
            self.literals.borrow_mut().add(token);
        }
    }

    pub fn reset(&self) {
        for flag in [
            &self.has_switch,
            &self.has_numeral,
            &self.has_action,
            &self.has_float,
            &self.has_wide_number,
        ] {
            flag.set(false);
        }
        self.literals.take();
    }

    pub fn add_guards(&self, ast: AST, last_value: LastValue) -> AST {
        let mut placer = Placer {
            file: &ast,
            dropping: Dropping { makers: &self.makers, file: &ast },
            literals: self.literals.take(),
            last_value,
            guards_sums: self.gets_text || self.has_numeral.get(),
            guards_floats: self.has_float.get() && (self.gets_text || self.has_wide_number.get()),
            has_action: self.has_action.get(),
            declares_actions: false,
            checked: Vec::new(),
            integers: Integers::default(),
            loops: Vec::new(),
        };
        let guarded = rewrite::apply(&ast, &mut placer);
        guarded.unwrap_or(ast)
    }
}

struct Placer<'a> {
    file: &'a AST,
    dropping: Dropping<'a>,
    last_value: LastValue,
    literals: Literals,
    /// Only where a number can be text, because the guard costs integers a little time.
    guards_sums: bool,
    /// Likewise only where a float can meet an integer that it cannot hold.
    guards_floats: bool,
    has_action: bool,
    /// Of the function in hand.
    declares_actions: bool,
    /// The variables that its checks are given.
    checked: Vec<ImmutableString>,
    integers: Integers,
    /// Of the loops around the place in hand.
    loops: Vec<Counters>,
}

impl Change for Placer<'_> {
    fn is_due(&self, path: &[ASTNode]) -> bool {
        let is_loop = |node: &ASTNode| {
            matches!(node, ASTNode::Stmt(Stmt::For(..) | Stmt::While(..) | Stmt::Do(..)))
        };
        let parent = path.len().checked_sub(2).and_then(|index| call_at(&path[index]));
        match &path[path.len() - 1] {
            ASTNode::Stmt(Stmt::TryCatch(..) | Stmt::Switch(..)) => true,
            ASTNode::Stmt(Stmt::Share(_)) => path.iter().any(is_loop),
            ASTNode::Stmt(statement @ Stmt::Assignment(_)) => {
                self.of_assignment(statement).is_some()
            }
            ASTNode::Stmt(Stmt::Var(parts, ..)) => self.has_action && reads_a_verdict(&parts.1),
            ASTNode::Stmt(Stmt::If(flow, _)) => self.has_action && reads_a_verdict(&flow.expr),
            ASTNode::Stmt(statement) if self.dropping.condition(statement).is_some() => true,
            ASTNode::Expr(Expr::InterpolatedString(..)) => !parent.is_some_and(is_namer),
            node => call_at(node).is_some_and(|call| {
                self.of_arithmetic(call).is_some()
                    || self.checks_a_verdict(call)
                    || may_shift_back(call)
                    || pads_with_zero(call)
                    || call.name == "action"
            }),
        }
    }

    fn begin_body(&mut self, body: &mut [Stmt], parameters: Option<&[ImmutableString]>) {
        let mut is_other =
            |path: &[ASTNode]| path.last().and_then(call_at).is_none_or(|it| it.name != "action");
        self.declares_actions = self.has_action
            && !body.iter().all(|statement| statement.walk(&mut Vec::new(), &mut is_other));
        if self.guards_sums || self.guards_floats {
            self.integers = Integers::of(body, parameters.unwrap_or_default());
        }
        self.checked = if self.has_action { checked_variables(body) } else { Vec::new() };
        if parameters.is_none()
            && self.last_value == LastValue::Dropped
            && let Some(last) = body.last_mut()
        {
            self.dropping.statement(last);
        }
    }

    fn begin_block(&mut self, statements: &mut [Stmt]) {
        if let Some((_, earlier)) = statements.split_last_mut() {
            earlier.iter_mut().for_each(|statement| self.dropping.statement(statement));
        }
    }

    fn begin_statement(&mut self, statement: &mut Stmt) {
        let (condition, body) = match statement {
            Stmt::For(parts, _) => (None, &mut parts.2.body),
            Stmt::While(flow, _) | Stmt::Do(flow, ..) => (Some(&flow.expr), &mut flow.body),
            _ => return,
        };
        self.loops.push(Counters::of(condition, body));
        self.dropping.last_of(body);
    }

    fn end_statement(&mut self, statement: &mut Stmt) {
        let of_assignment = self.of_assignment(statement);
        match statement {
            Stmt::TryCatch(flow, _) => around_block(Guard::Try, &mut flow.body),
            Stmt::Switch(parts, _) => {
                Guard::Switch(Cases::of(&parts.1, &self.literals).into()).around(&mut parts.0);
            }
            Stmt::Assignment(parts) if let Some(guard) = of_assignment => {
                let position = parts.1.rhs.start_position();
                parts.1.rhs = guard.with([parts.1.rhs.take(), parts.1.lhs.clone()], position);
            }
            Stmt::For(parts, _) => {
                self.loops.pop();
                let variables = parts.1.iter().chain([&parts.0]);
                let names = Vec::from_iter(variables.map(|variable| variable.name.clone()));
                if loops::captures(&parts.2.body, &names) {
                    around_block(Guard::Turn(names.into()), &mut parts.2.body);
                }
            }
            Stmt::Var(parts, ..)
                if self.checked.contains(&parts.0.name) && reads_a_verdict(&parts.1) =>
            {
                Guard::Checked.around(&mut parts.1);
            }
            Stmt::If(flow, _)
                if self.has_action
                    && (fails(&flow.body) || fails(&flow.branch))
                    && reads_a_verdict(&flow.expr) =>
            {
                Guard::Checked.around(&mut flow.expr);
            }
            Stmt::While(..) | Stmt::Do(..) => drop(self.loops.pop()),
            Stmt::FnCall(..) => {
                let mut expression = take_call(statement);
                self.end_expression(&mut expression);
                *statement = match expression {
                    Expr::FnCall(call, position) => Stmt::FnCall(call, position),
                    guarded => Stmt::Expr(guarded.into()),
                };
            }
            _ => {}
        }
    }

    fn end_expression(&mut self, expression: &mut Expr) {
        match expression {
            Expr::InterpolatedString(parts, position) => {
                *expression = Guard::Template.with(mem::take(parts), *position);
            }
            Expr::Stmt(block) => {
                for counters in &self.loops {
                    for captured in counters.captured_by(block, self.file) {
                        Guard::Counter.around(captured);
                    }
                }
            }
            // Padding with a zero is no sum.
            Expr::FnCall(call, _) if pads_with_zero(call) => {
                let start = call.args[0].start_position();
                *expression = Guard::Template.with(mem::take(&mut call.args), start);
            }
            Expr::Map(entries, _) if self.declares_actions => {
                for (_, generator) in &mut entries.0 {
                    if let Some(collection) = Collection::behind(generator) {
                        Guard::Generator(collection.into()).around(generator);
                    }
                }
            }
            Expr::FnCall(call, position) if let Some(operator) = self.of_arithmetic(call) => {
                let (guard, start) =
                    (Guard::Arithmetic(operator, *position), call.args[0].start_position());
                *expression = guard.with(mem::take(&mut call.args), start);
            }
            Expr::FnCall(call, _) | Expr::MethodCall(call, _) => {
                if may_shift_back(call) {
                    Guard::Shift.around(&mut call.args[1]);
                }
                if self.checks_a_verdict(call) {
                    Guard::Checked.around(&mut call.args[0]);
                }
                if is_namer(call)
                    && let Some(name) = call.args.first_mut()
                    && let Expr::Custom(guard, position) = name
                    && matches!(guard.state.read_lock().as_deref(), Some(Guard::Template))
                {
                    *name = Expr::InterpolatedString(guard.inputs.drain(..).collect(), *position);
                }
            }
            _ => {}
        }
    }
}

impl Placer<'_> {
    fn of_assignment(&self, statement: &Stmt) -> Option<Guard> {
        let Stmt::Assignment(parts) = statement else { return None };
        let (_, _, _, _, token, operator) = parts.0.get_op_assignment_info()?;
        if matches!(token, Token::LeftShift | Token::RightShift) {
            return Some(Guard::Shift);
        }
        // The guard reads the left side once more, which a call would notice.
        let has_no_call = || {
            parts.1.lhs.walk(&mut Vec::new(), &mut |path| path.last().and_then(call_at).is_none())
        };
        let value = &parts.1.rhs;
        let is_due = !is_zero_text(value) && self.may_be_inexact(token, &parts.1.lhs, value);
        (is_due && has_no_call())
            .then(|| Operator::parse(operator).ok().map(Guard::Accumulation))?
    }

    fn of_arithmetic(&self, call: &FnCallExpr) -> Option<Operator> {
        let [a, b] = &call.args[..] else { return None };
        self.may_be_inexact(call.op_token.as_ref()?, a, b)
            .then(|| Operator::parse(&call.name).ok())?
    }

    /// A number beside text needs no guard: Rhai looks that up among crun's functions.
    fn may_be_inexact(&self, operator: &Token, a: &Expr, b: &Expr) -> bool {
        let may_round =
            || self.guards_floats && !(self.integers.include(a) && self.integers.include(b));
        let may_be_text = |operand| may_be_numeral(operand) && !self.integers.include(operand);
        match operator {
            Token::Plus | Token::Minus => {
                may_round() || self.guards_sums && may_be_text(a) && may_be_text(b)
            }
            Token::Multiply | Token::Divide | Token::Modulo => may_round(),
            _ => false,
        }
    }

    fn checks_a_verdict(&self, call: &FnCallExpr) -> bool {
        self.has_action && is_check(call) && call.args.first().is_some_and(reads_a_verdict)
    }
}

fn call_at<'a>(node: &ASTNode<'a>) -> Option<&'a FnCallExpr> {
    match node {
        ASTNode::Stmt(Stmt::FnCall(call, _))
        | ASTNode::Expr(Expr::FnCall(call, _) | Expr::MethodCall(call, _)) => Some(call),
        _ => None,
    }
}

/// Rhai's `>>` by a negative count shifts left, and wraps.
fn may_shift_back(call: &FnCallExpr) -> bool {
    call.op_token == Some(Token::RightShift)
        && !matches!(call.args[..], [_, Expr::IntegerConstant(0.., _)])
}

fn is_namer(call: &FnCallExpr) -> bool {
    NAMERS.contains(&&*call.name)
}

fn pads_with_zero(call: &FnCallExpr) -> bool {
    call.op_token == Some(Token::Plus) && call.args.iter().any(is_zero_text)
}

fn is_zero_text(operand: &Expr) -> bool {
    matches!(operand, Expr::StringConstant(text, _) if text == "0")
}

fn may_be_numeral(operand: &Expr) -> bool {
    match operand {
        Expr::StringConstant(text, _) => is_numeral(text),
        Expr::FnCall(call, _) => !matches!(&*call.name, "*" | "/" | "%" | "**"),
        Expr::Array(..) | Expr::Map(..) => false,
        _ => !operand.is_constant(),
    }
}

fn around_block(guard: Guard, block: &mut StmtBlock) {
    let span = block.span();
    let mut body = Expr::Stmt(mem::take(block).into());
    guard.around(&mut body);
    *block = StmtBlock::new_with_span([Stmt::Expr(body.into())], span);
}
