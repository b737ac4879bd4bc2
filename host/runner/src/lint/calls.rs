//! Judges calls and properties as Rhai would resolve them.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::rc::Rc;

use crun_core::Fault;
use rhai::{Dynamic, Expr, FnCallExpr, FnPtr, ImmutableString, Map, Position, ScriptFuncDef};

use super::facts::{Facts, text};
use super::forms::Form;
use super::scope::Known;
use super::walk::{Fate, Walker};
use crate::catalogue::{GETTER, Rule};
use crate::sandbox::unavailable;

/// The functions that Rhai's evaluator answers itself, with the least and most arguments of each.
const KEYWORDS: [(&str, usize, usize); 7] = [
    ("Fn", 1, 1),
    ("call", 1, usize::MAX),
    ("curry", 1, usize::MAX),
    ("is_def_fn", 2, 3),
    ("is_def_var", 1, 1),
    ("is_shared", 1, 1),
    ("type_of", 1, 1),
];

const MOST_FORMS_SHOWN: usize = 6;

/// One call in a script.
pub(super) struct Site<'s> {
    pub name: &'s str,
    /// A method's object comes first.
    pub values: Vec<Known>,
    /// What stands in the brackets.
    pub written: &'s [Expr],
    pub position: Position,
}

impl Site<'_> {
    /// One value for a method, and none for a function.
    pub fn object(&self) -> &[Known] {
        &self.values[..self.values.len() - self.written.len()]
    }
}

impl Walker<'_> {
    pub fn call(&mut self, call: &FnCallExpr, position: Position) -> Known {
        // What the body of a scenario or an invariant ends with goes nowhere.
        let has_body = |form: &Form| {
            let rules = form.entry.iter().flat_map(|entry| &entry.rules);
            rules.into_iter().any(|(_, rule)| matches!(rule, Rule::Closure(_)))
        };
        let takes_body = !call.is_qualified()
            && !self.facts().functions.contains_key(&call.name)
            && self.forms.named(&call.name).iter().any(has_body);
        let values =
            self.arguments(None, call, if takes_body { Fate::Dropped } else { Fate::Used });
        let site = Site { name: &call.name, values, written: &call.args, position };
        if call.is_qualified() {
            self.qualified_call(&call.namespace, site)
        } else if call.is_operator_call() || !rhai::is_valid_identifier(&call.name) {
            Known::default()
        } else {
            self.resolve(&site)
        }
    }

    pub fn method(&mut self, object: Known, call: &FnCallExpr, position: Position) -> Known {
        let may_be_map = object.of.is_none() || object.is::<Map>();
        let values = self.arguments(Some(object), call, Fate::Used);
        let (name, is_registered) = (&call.name, !self.forms.named(&call.name).is_empty());
        let is_its_own = |facts: &Facts| {
            let may_be_key = facts.function_keys.contains(name)
                || facts.has_computed_function_key
                || !is_registered && facts.strings.contains(name);
            may_be_map && may_be_key || facts.typed_methods.contains(name)
        };
        match self.any_relative(is_its_own) {
            true => Known::default(),
            false => self.resolve(&Site { name, values, written: &call.args, position }),
        }
    }

    pub fn property(&mut self, object: &Known, name: &str, position: Position) -> Known {
        let closed = object.of.and_then(|id| self.api.catalogue.properties.get(&id));
        let Some(known) = closed else { return Known::default() };
        let object = std::slice::from_ref(object);
        let getters = self.forms.named(&format!("{GETTER}{name}"));
        if let Some(getter) = getters.iter().find(|form| form.takes(object)) {
            return returned(getter);
        }
        let mut fault = self.findings.unknown("property", name, known.iter().copied());
        if self.forms.named(name).iter().any(|form| form.begins_with(object)) {
            fault.help = Some(format!("it is a method: `.{name}()`"));
        } else if known.is_empty() {
            // A domain may have given the type an indexer of its own.
            return Known::default();
        }
        self.report(position, fault)
    }

    fn arguments(&mut self, object: Option<Known>, call: &FnCallExpr, result: Fate) -> Vec<Known> {
        let passed = object.as_ref().and_then(|object| self.passed_by(object, &call.name));
        let values = call.args.iter().map(|argument| {
            self.closure(argument, passed, result).unwrap_or_else(|| self.expression(argument))
        });
        object.into_iter().chain(values).collect()
    }

    /// The type of what a registered method hands to its closure.
    fn passed_by(&self, object: &Known, method: &str) -> Option<TypeId> {
        let is_its = |form: &&Form| form.types.first() == object.of.as_ref();
        let entries = self.forms.named(method).iter().filter(is_its).filter_map(|form| form.entry);
        let passed = entries.flat_map(|entry| &entry.rules).find_map(|(_, rule)| match rule {
            Rule::Passes(id) => Some(*id),
            _ => None,
        });
        passed.filter(|_| !self.any_relative(|facts| facts.functions.contains_key(method)))
    }

    /// A script's function comes before a registered one. As a method, it gets the object as
    /// `this`.
    pub fn resolve(&mut self, site: &Site) -> Known {
        let Site { name, values, written, position } = site;
        if let Some((_, least, most)) = KEYWORDS.iter().find(|(keyword, ..)| keyword == name) {
            if (least..=most).contains(&&values.len()) {
                return self.keyword(site);
            }
            let counts = BTreeSet::from([least.saturating_sub(site.object().len())]);
            return self.report(*position, wrong_count(name, &counts, written.len()));
        }
        let fits = |function: &&Rc<ScriptFuncDef>| function.params.len() == written.len();
        if let Some(function) = declared(self.facts(), name).iter().find(fits) {
            return self.function(self.scope.file, function);
        }
        let mut callers = self.program.callers(self.scope.file);
        if callers.any(|facts| declared(facts, name).iter().any(|function| fits(&function))) {
            return Known::default();
        }
        let mut forms = self.forms.named(name).iter().filter(|form| form.takes(values));
        let fault = match (forms.next(), self.api.catalogue.withheld.get(name)) {
            (Some(Form { entry: None, .. }), Some(why)) => unavailable(name, why),
            (Some(form), _) => {
                let (value, entry) = (returned(form), form.entry);
                let (mut is_sole, mut is_agreed) = (true, true);
                for other in forms {
                    is_sole = false;
                    is_agreed &= returned(other).of == value.of;
                }
                let value = if is_agreed { value } else { Known::default() };
                return match entry.filter(|_| is_sole) {
                    Some(entry) => self.judge_arguments(entry, site, value),
                    None => value,
                };
            }
            _ if self.any_relative(|facts| facts.probed.contains(*name)) => {
                return Known::default();
            }
            _ => self.no_such_call(site),
        };
        self.report(*position, fault)
    }

    fn keyword(&mut self, site: &Site) -> Known {
        let (function, given) = (&site.values[0], site.values.len() - 1);
        match site.name {
            "Fn" => return self.pointer(site.written.first()),
            "call" if let Some(arity) = function.arity.filter(|arity| *arity != given) => {
                let message =
                    format!("the closure takes {}, not {given}", arguments(&[arity].into()));
                self.report(site.position, Fault::input(message));
            }
            "call" if let Some(name) = &function.pointer => {
                let forms = declared(self.facts(), name);
                let is_right = forms.iter().any(|form| form.params.len() == given);
                if !is_right && !forms.is_empty() && self.forms.named(name).is_empty() {
                    self.report(site.position, wrong_script_call(name, forms, given));
                }
            }
            _ => {}
        }
        Known::default()
    }

    fn pointer(&mut self, argument: Option<&Expr>) -> Known {
        let Some((argument, name)) = argument.and_then(|it| Some((it, text(it)?))) else {
            return Known::a::<FnPtr>();
        };
        // It is looked up where it is called.
        let is_there = !self.forms.named(name).is_empty()
            || !rhai::is_valid_identifier(name)
            || KEYWORDS.iter().any(|(keyword, ..)| keyword == name)
            || self.any_relative(|it| it.functions.contains_key(name) || it.probed.contains(name));
        if !is_there {
            let fault = self.unknown_function(name, &[]);
            return self.report(argument.position(), fault);
        }
        Known { pointer: Some(ImmutableString::clone(name)), ..Known::a::<FnPtr>() }
    }

    fn unknown_function(&self, name: &str, object: &[Known]) -> Fault {
        let names = self.forms.names(object).chain(self.facts().function_names());
        let what = if object.is_empty() { "function" } else { "method" };
        let mut fault = self.findings.unknown(what, name, names);
        if let Some(id) = object.first().and_then(|object| object.of) {
            fault.message += &format!(" of this {}", self.api.type_name(id).plain);
            let properties = self.api.catalogue.properties.get(&id);
            if properties.is_some_and(|known| known.contains(&name)) {
                fault.help = Some(format!("it is a property: `.{name}`"));
            }
        }
        if let Some(alias) = self.module_with(name) {
            fault.help = Some(format!("did you mean `{alias}::{name}(...)`?"));
        } else if object.is_empty() && self.scope.variables.get(name).is_some() {
            fault.help = Some(crate::errors::how_to_call(name));
        }
        fault
    }

    fn no_such_call(&self, site: &Site) -> Fault {
        let (name, object, given) = (site.name, site.object(), site.written.len());
        let forms = self.forms.named(name).iter().filter(|form| form.begins_with(object));
        let (forms, own) = (Vec::from_iter(forms), declared(self.facts(), name));
        if !own.is_empty() {
            let mut fault = wrong_script_call(name, own, given);
            if !object.is_empty() {
                fault.message += ": before the dot stands `this`, and no argument";
            }
            return fault;
        } else if forms.is_empty() {
            return self.unknown_function(name, object);
        }
        let counts = BTreeSet::from_iter(forms.iter().map(|form| form.types.len() - object.len()));
        let fault = if counts.contains(&given) {
            let types = site.values[object.len()..].iter().map(|value| value.of);
            let types = types.map(|id| id.map_or("value", |id| self.api.type_name(id).plain));
            Fault::input(format!(
                "no form of `{name}` takes ({})",
                Vec::from_iter(types).join(", ")
            ))
        } else {
            wrong_count(name, &counts, given)
        };
        let shown = forms.iter().map(|form| match form.entry {
            Some(entry) => self.api.signature(entry),
            None => {
                let types =
                    form.types[object.len()..].iter().map(|id| self.api.type_name(*id).plain);
                format!("{name}({})", Vec::from_iter(types).join(", "))
            }
        });
        defined_as(fault, shown)
    }
}

pub(super) fn declared<'f>(facts: &'f Facts, name: &str) -> &'f [Rc<ScriptFuncDef>] {
    facts.functions.get(name).map_or(&[], Vec::as_slice)
}

fn returned(form: &Form) -> Known {
    let says_nothing = [TypeId::of::<Dynamic>(), TypeId::of::<()>()];
    let of = form.entry.map(|entry| entry.returns).filter(|id| !says_nothing.contains(id));
    Known { of, ..Known::default() }
}

pub(super) fn wrong_script_call(name: &str, forms: &[Rc<ScriptFuncDef>], given: usize) -> Fault {
    let counts = forms.iter().map(|form| form.params.len()).collect();
    defined_as(wrong_count(name, &counts, given), forms.iter().map(ToString::to_string))
}

fn wrong_count(name: &str, counts: &BTreeSet<usize>, given: usize) -> Fault {
    Fault::input(format!("`{name}` takes {}, not {given}", arguments(counts)))
}

pub(super) fn arguments(counts: &BTreeSet<usize>) -> String {
    match Vec::from_iter(counts.iter().map(ToString::to_string)).join(" or ") {
        one if one == "1" => "1 argument".into(),
        counts => format!("{counts} arguments"),
    }
}

fn defined_as(fault: Fault, forms: impl Iterator<Item = String>) -> Fault {
    let forms = Vec::from_iter(BTreeSet::from_iter(forms).into_iter().take(MOST_FORMS_SHOWN));
    fault.help(format!("it is defined as: {}", forms.join("; ")))
}
