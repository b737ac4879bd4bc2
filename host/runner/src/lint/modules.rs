//! Judges what is reached through an alias: `module::name`.

use crun_core::Fault;
use rhai::{Expr, FnAccess, ImmutableString, Namespace, Position};

use super::calls::{Site, declared, wrong_script_call};
use super::facts::{Facts, Import};
use super::scope::Known;
use super::walk::Walker;

const GLOBAL: &str = "global";

/// What stands before the last `::`.
enum Target {
    File(usize),
    /// It may be anything.
    Opaque,
    Missing(Position, Fault),
}

impl<'a> Walker<'a> {
    pub fn import(&mut self, path: &Expr, alias: &ImmutableString) {
        self.expression(path);
        let (imports, position) = (&self.facts().imports, path.start_position());
        // Past Rhai's last line or column, imports share their position.
        let here = imports[imports.partition_point(|import| import.position < position)..].iter();
        let here = here.take_while(|import| import.position == position && !position.is_none());
        let file = agreed(here.filter(|import| import.alias == *alias)).flatten();
        self.scope.modules.declare(alias, file);
    }

    pub fn qualified_call(&mut self, namespace: &Namespace, site: Site) -> Known {
        let path = format!("{namespace}::{}", site.name);
        let file = match self.target(namespace) {
            Target::File(file) => file,
            Target::Opaque => return Known::default(),
            _ if !self.forms.named(&path).is_empty() => {
                return self.resolve(&Site { name: &path, ..site });
            }
            Target::Missing(position, fault) => return self.report(position, fault),
        };
        let (facts, given) = (&self.program.files[file].facts, site.written.len());
        let forms = declared(facts, site.name);
        let fault = match forms.iter().find(|form| form.params.len() == given) {
            Some(form) if form.access == FnAccess::Public => return self.function(file, form),
            Some(_) => Fault::input(format!("`{path}` is private to its module")),
            None if !forms.is_empty() => wrong_script_call(&path, forms, given),
            None => {
                let is_public = |name: &&str| is_public(facts, name);
                self.unknown_in(
                    "function",
                    namespace,
                    site.name,
                    facts.function_names().filter(is_public),
                )
            }
        };
        self.report(site.position, fault)
    }

    pub fn qualified_variable(
        &mut self,
        namespace: &Namespace,
        name: &str,
        position: Position,
    ) -> Known {
        let known = match self.target(namespace) {
            Target::File(file) => &self.program.files[file].facts.exports,
            Target::Opaque => return Known::default(),
            _ if namespace.path.len() == 1 && namespace.root() == GLOBAL => &self.facts().constants,
            _ if self.is_domains_constant(&format!("{namespace}::{name}")) => {
                return Known::default();
            }
            Target::Missing(position, fault) => return self.report(position, fault),
        };
        if known.contains(name) {
            return Known::default();
        }
        let fault =
            self.unknown_in("constant", namespace, name, known.iter().map(|it| it.as_str()));
        self.report(position, fault)
    }

    /// The alias of an imported module that has this function.
    pub fn module_with(&self, function: &str) -> Option<&'a str> {
        let has = |import: &&Import| {
            let is_there = |file: usize| is_public(&self.program.files[file].facts, function);
            !import.alias.is_empty() && import.file.is_some_and(is_there)
        };
        self.facts().imports.iter().find(has).map(|import| import.alias.as_str())
    }

    fn unknown_in<'n>(
        &self,
        what: &str,
        namespace: &Namespace,
        name: &str,
        choices: impl Iterator<Item = &'n str>,
    ) -> Fault {
        let mut fault = self.findings.unknown(what, name, choices);
        fault.message = format!("unknown {what} `{namespace}::{name}`");
        fault
    }

    fn target(&self, namespace: &Namespace) -> Target {
        let mut inside = None;
        for part in &namespace.path {
            let facts = inside.map_or(self.facts(), |file: usize| &self.program.files[file].facts);
            let top_level = facts.imports.iter().filter(|import| import.is_top_level);
            let found = match inside {
                // What a module imports can be reached through it.
                Some(_) => agreed(top_level.clone().filter(|import| import.alias == part.name)),
                None => self.alias(&part.name),
            };
            match found {
                Some(Some(file)) => inside = Some(file),
                Some(None) => return Target::Opaque,
                None => {
                    let aliases = top_level.map(|import| import.alias.as_str());
                    let aliases = aliases.chain(self.scope.modules.names());
                    let fault = self.findings.unknown("module", &part.name, aliases);
                    return Target::Missing(part.pos, fault);
                }
            }
        }
        inside.map_or(Target::Opaque, Target::File)
    }

    /// `None` if there is no such alias. A function or a closure also sees its caller's imports.
    fn alias(&self, alias: &ImmutableString) -> Option<Option<usize>> {
        if let Some(file) = self.scope.modules.get(alias) {
            return Some(*file);
        }
        let named = |facts: &'a Facts| facts.imports.iter().filter(|import| import.alias == *alias);
        let is_seen = |import: &&Import| import.is_top_level || self.scope.is_function;
        let of_callers = || self.program.callers(self.scope.file).skip(1).flat_map(named);
        agreed(named(self.facts()).filter(is_seen)).or_else(|| of_callers().next().map(|_| None))
    }
}

fn is_public(facts: &Facts, function: &str) -> bool {
    declared(facts, function).iter().any(|form| form.access == FnAccess::Public)
}

/// `None` if there are no imports, and otherwise the file that all of them name, if they do.
fn agreed<'i>(mut imports: impl Iterator<Item = &'i Import>) -> Option<Option<usize>> {
    let first = imports.next()?.file;
    Some(first.filter(|_| imports.all(|import| import.file == first)))
}
