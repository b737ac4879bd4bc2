//! Visits every statement and expression once, and keeps track of the variables.

use std::any::TypeId;
use std::mem;
use std::rc::Rc;

use crun_core::{Fault, FaultKind};
use foldhash::HashMap;
use rhai::{ASTFlags, Array, Expr, FnPtr, ImmutableString, Map, Position, ScriptFuncDef, Stmt};

use super::facts::{Facts, body};
use super::findings::Findings;
use super::forms::Forms;
use super::program::Program;
use super::scope::{Known, Scope};
use crate::Api;
use crate::api::expect::Expectation;
use crate::scene::Unfinished;

/// How many functions may wait for what the next returns.
const DEEPEST_INFERENCE: usize = 32;

/// Whether anything reads the value of an expression.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Used,
    Dropped,
}

pub(super) struct Walker<'a> {
    pub api: &'a Api,
    pub program: &'a Program,
    pub forms: Forms<'a>,
    pub findings: &'a mut Findings,
    pub scope: Scope,
    /// What each function that has been visited returns.
    returns: HashMap<*const ScriptFuncDef, Known>,
    depth: usize,
}

impl<'a> Walker<'a> {
    pub fn new(api: &'a Api, program: &'a Program, findings: &'a mut Findings) -> Self {
        let (forms, scope, returns) = (Forms::of(api), Scope::default(), HashMap::default());
        Self { api, program, forms, findings, scope, returns, depth: 0 }
    }

    pub fn walk_all(mut self) {
        for (index, file) in self.program.files.iter().enumerate() {
            let Some(ast) = &file.ast else { continue };
            self.scope = Scope { file: index, ..Scope::default() };
            self.block(ast.statements(), Fate::Dropped);
            let mut named = Vec::from_iter(ast.iter_fn_def().filter(|it| !it.name.contains('$')));
            named.sort_by_key(|function| function.body.start_position());
            named.into_iter().for_each(|function| _ = self.function(index, function));
        }
    }

    pub fn facts(&self) -> &'a Facts {
        &self.program.files[self.scope.file].facts
    }

    pub fn any_relative(&self, has: impl Fn(&Facts) -> bool) -> bool {
        self.program.relatives(self.scope.file).any(has)
    }

    pub fn report(&mut self, position: Position, fault: Fault) -> Known {
        self.findings.add(self.scope.file, position, fault);
        Known::default()
    }

    /// Visits a `fn` if that is still to do, and says what it returns.
    pub fn function(&mut self, file: usize, function: &Rc<ScriptFuncDef>) -> Known {
        let key = Rc::as_ptr(function);
        if self.depth == DEEPEST_INFERENCE || self.returns.contains_key(&key) {
            return self.returns.get(&key).cloned().unwrap_or_default();
        }
        self.returns.insert(key, Known::default());
        let outer = mem::replace(&mut self.scope, Scope { file, ..Scope::default() });
        self.scope.is_function = true;
        self.scope.is_open = self.any_relative(|facts| facts.borrowers.contains(&function.name));
        self.depth += 1;
        let last = self.with_names(&function.params, body(function), Fate::Used);
        self.depth -= 1;
        let has_return = mem::replace(&mut self.scope, outer).has_return;
        let returned = if has_return { Known::default() } else { last.kept() };
        self.returns.insert(key, returned.clone());
        returned
    }

    fn with_names<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n ImmutableString>,
        statements: &[Stmt],
        fate: Fate,
    ) -> Known {
        let (variables, modules) = (self.scope.variables.len(), self.scope.modules.len());
        names.into_iter().for_each(|name| self.scope.variables.declare(name, Known::default()));
        let mut last = Known::default();
        for (index, statement) in statements.iter().enumerate() {
            let fate = if index + 1 == statements.len() { fate } else { Fate::Dropped };
            last = self.statement(statement, fate);
            if fate == Fate::Dropped {
                self.drop_value(mem::take(&mut last));
            }
        }
        self.scope.variables.truncate(variables);
        self.scope.modules.truncate(modules);
        last
    }

    fn block(&mut self, statements: &[Stmt], fate: Fate) -> Known {
        self.with_names([], statements, fate)
    }

    fn drop_value(&mut self, value: Known) {
        if let Some(position) = value.unfinished {
            let is_check = value.is::<Expectation>();
            let what = if is_check { Unfinished::Expectation } else { Unfinished::Selector };
            let mut fault = what.fault();
            fault.kind = FaultKind::Input;
            self.report(position, fault);
        }
    }

    fn statement(&mut self, statement: &Stmt, fate: Fate) -> Known {
        match statement {
            Stmt::Expr(expression) => return self.fated(expression, fate),
            Stmt::FnCall(call, position) => return self.call(call, *position),
            Stmt::Block(block) => return self.block(block.statements(), fate),
            Stmt::If(flow, _) => {
                self.expression(&flow.expr);
                self.block(flow.body.statements(), fate);
                self.block(flow.branch.statements(), fate);
            }
            Stmt::While(flow, ..) | Stmt::Do(flow, ..) => {
                self.expression(&flow.expr);
                self.block(flow.body.statements(), Fate::Dropped);
            }
            Stmt::For(parts, _) => {
                let (item, counter, flow) = &**parts;
                self.expression(&flow.expr);
                let names = counter.iter().chain([item]).map(|ident| &ident.name);
                self.with_names(names, flow.body.statements(), Fate::Dropped);
            }
            Stmt::TryCatch(flow, _) => {
                self.block(flow.body.statements(), fate);
                let error =
                    if let Expr::Variable(parts, ..) = &flow.expr { Some(&parts.1) } else { None };
                self.with_names(error, flow.branch.statements(), Fate::Dropped);
            }
            Stmt::Switch(parts, _) => {
                self.expression(&parts.0);
                for arm in &parts.1.expressions {
                    self.expression(&arm.lhs);
                    self.fated(&arm.rhs, fate);
                }
            }
            Stmt::Var(parts, ..) => {
                let (name, value) = (&parts.0.name, self.expression(&parts.1));
                let may_change = self.facts().reassigned.contains(name)
                    || self.facts().functions.contains_key(name)
                    || self.any_relative(|facts| facts.assigns_this || !facts.borrowers.is_empty());
                let value = if may_change { Known::default() } else { value.kept() };
                self.scope.variables.declare(name, value);
            }
            Stmt::Assignment(parts) => self.all([&parts.1.lhs, &parts.1.rhs]),
            Stmt::Return(value, flags, _) => {
                self.scope.has_return |= !flags.contains(ASTFlags::BREAK);
                self.all(value.as_deref());
            }
            Stmt::BreakLoop(value, ..) => self.all(value.as_deref()),
            Stmt::Import(parts, _) => self.import(&parts.0, &parts.1.name),
            Stmt::Export(names, _) => _ = self.variable(&names.0.name, names.0.pos),
            _ => {}
        }
        Known::default()
    }

    pub fn expression(&mut self, expression: &Expr) -> Known {
        self.fated(expression, Fate::Used)
    }

    fn fated(&mut self, expression: &Expr, fate: Fate) -> Known {
        match expression {
            _ if let Some(closure) = self.closure(expression, None, Fate::Used) => closure,
            Expr::BoolConstant(..) => Known::a::<bool>(),
            Expr::IntegerConstant(..) => Known::a::<i64>(),
            Expr::FloatConstant(..) => Known::a::<f64>(),
            Expr::StringConstant(..) => Known::a::<ImmutableString>(),
            Expr::InterpolatedString(parts, _) => self.made_of::<ImmutableString>(parts),
            Expr::Array(items, _) => self.made_of::<Array>(items),
            Expr::Map(entries, _) => self.made_of::<Map>(entries.0.iter().map(|(_, value)| value)),
            Expr::And(items, _) | Expr::Or(items, _) => self.made_of::<bool>(items.iter()),
            Expr::Variable(parts, _, position) => match parts.2.is_empty() {
                true => self.variable(&parts.1, *position),
                false => self.qualified_variable(&parts.2, &parts.1, *position),
            },
            Expr::Stmt(block) => self.block(block.statements(), fate),
            Expr::FnCall(call, position) => self.call(call, *position),
            Expr::Dot(sides, ..) | Expr::Index(sides, ..) => {
                let root = self.expression(&sides.lhs);
                self.chain(root, expression)
            }
            Expr::Coalesce(items, _) => {
                self.all(items.iter());
                Known::default()
            }
            // A domain's own syntax may declare variables.
            Expr::Custom(custom, _) => {
                let was_open = mem::replace(&mut self.scope.is_open, true);
                self.all(&custom.inputs);
                self.scope.is_open = was_open || custom.scope_may_be_changed;
                Known::default()
            }
            _ => Known::default(),
        }
    }

    fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) {
        expressions.into_iter().for_each(|expression| _ = self.expression(expression));
    }

    fn made_of<'e, T: 'static>(&mut self, parts: impl IntoIterator<Item = &'e Expr>) -> Known {
        self.all(parts);
        Known::a::<T>()
    }

    /// Visits `expression` if it is a closure. Rhai makes one a function whose first parameters are
    /// what it captures, and curries that with those variables.
    pub fn closure(
        &mut self,
        expression: &Expr,
        passed: Option<TypeId>,
        result: Fate,
    ) -> Option<Known> {
        let (pointer, captured) = match expression {
            Expr::Stmt(block)
                if let [Stmt::Share(captured), Stmt::Expr(curry)] = block.statements() =>
            {
                let Expr::FnCall(curry, _) = &**curry else { return None };
                (curry.args.first()?, captured.len())
            }
            _ => (expression, 0),
        };
        let Expr::DynamicConstant(pointer, _) = pointer else { return None };
        let function =
            self.facts().functions.get(pointer.read_lock::<FnPtr>()?.fn_name())?.first()?;
        let (own, has_return) = (&function.params[captured..], self.scope.has_return);
        let outer = self.scope.variables.len();
        for name in own {
            let of = passed.filter(|_| !self.facts().reassigned.contains(name));
            self.scope.variables.declare(name, Known { of, ..Known::default() });
        }
        self.with_names([], body(function), result);
        self.scope.variables.truncate(outer);
        self.scope.has_return = has_return;
        Some(Known::closure(own.len()))
    }

    /// Rhai nests the later links of `a.b[c].d()` in the right side of the first.
    fn chain(&mut self, object: Known, link: &Expr) -> Known {
        let (Expr::Dot(sides, flags, _) | Expr::Index(sides, flags, _)) = link else {
            return object;
        };
        let is_dot = matches!(link, Expr::Dot(..));
        let (step, rest) = match &sides.rhs {
            rest @ (Expr::Dot(next, ..) | Expr::Index(next, ..))
                if is_dot || !flags.contains(ASTFlags::BREAK) =>
            {
                (&next.lhs, Some(rest))
            }
            step => (step, None),
        };
        let value = match step {
            Expr::MethodCall(call, position) => self.method(object, call, *position),
            Expr::Property(names, position) => self.property(&object, &names.2, *position),
            index => {
                self.expression(index);
                Known::default()
            }
        };
        match rest {
            Some(rest) => self.chain(value, rest),
            None => value,
        }
    }
}
