//! What a domain can say of its functions' arguments, so that `lint` can judge literal ones.

use std::any::TypeId;

use super::{Catalogue, UNTITLED, distinct};
use crate::System;

#[derive(Clone)]
pub(crate) enum Rule {
    /// A map with no other keys.
    Keys(Vec<&'static str>),
    /// A name, or an array of names: the argument itself, or its entry under `key`.
    Names { key: Option<&'static str>, noun: &'static str, names: Vec<&'static str> },
    /// A closure of this many parameters.
    Closure(usize),
    /// A closure whose one parameter is of this type.
    Passes(TypeId),
}

/// Each rule holds for the `functions` of the present chapter that have the parameter.
impl Catalogue {
    pub fn options(&mut self, functions: &[&str], parameter: &str, keys: &[&'static str]) {
        self.rule(functions, parameter, Rule::Keys(distinct(keys.iter().copied())));
    }

    /// `path` is a parameter, or `parameter.key` for an entry of a map. `noun` is singular.
    pub fn names(
        &mut self,
        functions: &[&str],
        path: &'static str,
        noun: &'static str,
        names: &[&'static str],
    ) {
        let (parameter, key) = path.split_once('.').map_or((path, None), |(a, b)| (a, Some(b)));
        self.entry_names(functions, parameter, key, noun, names);
    }

    pub fn closure(&mut self, functions: &[&str], parameter: &str, arity: usize) {
        self.rule(functions, parameter, Rule::Closure(arity));
    }

    /// The closure is called with one `T`.
    pub fn closure_of<T: 'static>(&mut self, functions: &[&str], parameter: &str) {
        self.closure(functions, parameter, 1);
        self.rule(functions, parameter, Rule::Passes(TypeId::of::<T>()));
    }

    /// Says that no operation on an `S` has a reason outside the domains' vocabularies.
    pub fn close_reasons<S: System>(&mut self) {
        self.closed_reasons.insert(TypeId::of::<S>());
    }

    /// Says that the selectors' filter `key` may take any value, depending on how crun is run.
    pub fn open_filter(&mut self, key: &str) {
        for entry in &mut self.entries {
            entry.rules.retain(|(index, rule)| {
                entry.parameters[*index].0 != "filters"
                    || !matches!(rule, Rule::Names { key: Some(closed), .. } if *closed == key)
            });
        }
    }

    pub(crate) fn entry_names(
        &mut self,
        functions: &[&str],
        parameter: &str,
        key: Option<&'static str>,
        noun: &'static str,
        names: &[&'static str],
    ) {
        let names = distinct(names.iter().copied());
        self.rule(functions, parameter, Rule::Names { key, noun, names });
    }

    fn rule(&mut self, functions: &[&str], parameter: &str, rule: Rule) {
        let chapter = self.chapter.unwrap_or(UNTITLED);
        for entry in &mut self.entries {
            if entry.chapter == chapter && functions.contains(&entry.name.as_str()) {
                let index = entry.parameters.iter().position(|(name, _)| *name == parameter);
                entry.rules.extend(index.map(|index| (index, rule.clone())));
            }
        }
    }
}
