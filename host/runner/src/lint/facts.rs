//! What a file declares, and the signs that it does something which cannot be followed.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use rhai::{
    AST, ASTFlags, ASTNode, BinaryExpr, Expr, FnCallExpr, ImmutableString, Position, ScriptFuncDef,
    ScriptFuncPayload, Stmt,
};

type Names = HashSet<ImmutableString>;

pub(super) struct Import {
    /// `None` if it is computed.
    pub path: Option<ImmutableString>,
    pub alias: ImmutableString,
    pub position: Position,
    pub is_top_level: bool,
    /// The file's index, once it has been found.
    pub file: Option<usize>,
}

#[derive(Default)]
pub(super) struct Facts {
    /// By name. A closure has a name of Rhai's making.
    pub functions: HashMap<ImmutableString, Vec<Rc<ScriptFuncDef>>>,
    pub imports: Vec<Import>,
    /// Of the top level, as are the next two.
    pub constants: Names,
    pub variables: Names,
    pub exports: Names,
    /// The variables that may change their type.
    pub reassigned: Names,
    /// Then a method can change the type of any variable.
    pub assigns_this: bool,
    /// The keys under which a map may hold a function, which is then called like a method.
    pub function_keys: Names,
    pub has_computed_function_key: bool,
    /// The functions declared as `fn type.name`, which all importers see.
    pub typed_methods: Names,
    pub strings: Names,
    /// The functions called as `name!()`, which see their caller's variables.
    pub borrowers: Names,
    /// What `is_def_var` and `is_def_fn` ask about.
    pub probed: Names,
    /// The codes of `deny` hooks, which count as reasons.
    pub denials: Names,
}

pub(super) fn body(function: &ScriptFuncDef) -> &[Stmt] {
    let ScriptFuncPayload::Statements(block) = &function.body;
    block.statements()
}

pub(super) fn text(expression: &Expr) -> Option<&ImmutableString> {
    match expression {
        Expr::StringConstant(text, _) => Some(text),
        _ => None,
    }
}

impl Facts {
    pub fn of(ast: &AST) -> Self {
        let mut facts = Self::default();
        for statement in ast.statements() {
            facts.top_level(statement);
        }
        for function in ast.iter_fn_def() {
            facts.functions.entry(function.name.clone()).or_default().push(function.clone());
            facts.typed_methods.extend(function.this_type.as_ref().map(|_| function.name.clone()));
            body(function).iter().for_each(|statement| facts.search(statement));
        }
        facts.imports.sort_by_key(|import| import.position);
        facts
    }

    /// The functions with a name that a script can write.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(|name| name.as_str()).filter(|name| !name.contains('$'))
    }

    fn top_level(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(parts, _) => return self.import(&parts.0, &parts.1.name, true),
            Stmt::Var(parts, flags, _) => {
                let name = &parts.0.name;
                match flags.contains(ASTFlags::CONSTANT) {
                    true => self.constants.insert(name.clone()),
                    false => self.variables.insert(name.clone()),
                };
                self.exports.extend(flags.contains(ASTFlags::EXPORTED).then(|| name.clone()));
            }
            Stmt::Export(names, _) => {
                let (name, alias) = (&names.0.name, &names.1.name);
                self.exports.insert(if alias.is_empty() { name } else { alias }.clone());
            }
            _ => {}
        }
        self.search(statement);
    }

    fn import(&mut self, path: &Expr, alias: &ImmutableString, is_top_level: bool) {
        let (path, position) = (text(path).cloned(), path.start_position());
        self.imports.push(Import {
            path,
            alias: alias.clone(),
            position,
            is_top_level,
            file: None,
        });
    }

    fn search(&mut self, statement: &Stmt) {
        statement.walk(&mut Vec::new(), &mut |path| self.note(path));
    }

    fn note(&mut self, path: &[ASTNode]) -> bool {
        match path.last() {
            Some(ASTNode::Stmt(Stmt::Import(parts, _))) => {
                self.import(&parts.0, &parts.1.name, false)
            }
            Some(ASTNode::Stmt(Stmt::Assignment(parts))) => self.assignment(&parts.1),
            // Rhai's walk leaves this out.
            Some(ASTNode::Stmt(Stmt::BreakLoop(Some(value), ..))) => {
                value.walk(&mut Vec::new(), &mut |path| self.note(path));
            }
            Some(
                ASTNode::Stmt(Stmt::FnCall(call, _))
                | ASTNode::Expr(Expr::FnCall(call, _) | Expr::MethodCall(call, _)),
            ) => self.call(call),
            Some(ASTNode::Expr(Expr::Map(entries, _))) => {
                let functions = entries.0.iter().filter(|(_, value)| may_be_function(value));
                self.function_keys.extend(functions.map(|(key, _)| key.name.clone()));
            }
            Some(ASTNode::Expr(Expr::StringConstant(text, _)))
                if rhai::is_valid_identifier(text) =>
            {
                self.strings.insert(text.clone());
            }
            _ => {}
        }
        true
    }

    fn call(&mut self, call: &FnCallExpr) {
        let texts = call.args.iter().filter_map(text).cloned();
        match call.name.as_str() {
            "is_def_var" | "is_def_fn" => self.probed.extend(texts),
            "deny" => self.denials.extend(texts),
            "set" if call.args.last().is_some_and(is_function) => {
                self.has_computed_function_key = true
            }
            _ if call.capture_parent_scope => _ = self.borrowers.insert(call.name.clone()),
            _ => {}
        }
    }

    fn assignment(&mut self, BinaryExpr { lhs, rhs }: &BinaryExpr) {
        let mut last = lhs;
        while let Expr::Dot(sides, ..) | Expr::Index(sides, ..) = last {
            last = &sides.rhs;
        }
        match (lhs, last) {
            (Expr::Variable(parts, ..), _) => _ = self.reassigned.insert(parts.1.clone()),
            (Expr::ThisPtr(_), _) => self.assigns_this = true,
            _ if !may_be_function(rhs) => {}
            (_, Expr::Property(names, _)) => _ = self.function_keys.insert(names.2.clone()),
            (_, Expr::StringConstant(key, _)) => _ = self.function_keys.insert(key.clone()),
            _ => self.has_computed_function_key |= is_function(rhs),
        }
    }
}

/// A closure as it is written, or `Fn(name)`.
fn is_function(expression: &Expr) -> bool {
    match expression {
        Expr::DynamicConstant(value, _) => value.is_fnptr(),
        Expr::Stmt(block) => matches!(block.statements(), [Stmt::Share(_), ..]),
        Expr::FnCall(call, _) => call.name == "Fn",
        _ => false,
    }
}

fn may_be_function(expression: &Expr) -> bool {
    match expression {
        Expr::FnCall(call, _) => !call.is_operator_call(),
        Expr::Array(..) | Expr::Map(..) | Expr::InterpolatedString(..) => false,
        _ => is_function(expression) || !expression.is_constant(),
    }
}
