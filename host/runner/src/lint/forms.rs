//! The functions that Rhai and the domains have registered, by name.

use std::any::TypeId;

use foldhash::HashMap;
use rhai::Dynamic;

use super::scope::Known;
use crate::Api;
use crate::catalogue::{Entry, Registered, registered};

pub(super) struct Form<'a> {
    pub types: Vec<TypeId>,
    /// `None` for one of Rhai's own.
    pub entry: Option<&'a Entry>,
}

impl Form<'_> {
    /// Whether these may be its first arguments.
    pub fn begins_with(&self, arguments: &[Known]) -> bool {
        let fits = |(wanted, given): (&TypeId, &Known)| {
            *wanted == TypeId::of::<Dynamic>() || given.of.is_none_or(|given| given == *wanted)
        };
        self.types.len() >= arguments.len() && self.types.iter().zip(arguments).all(fits)
    }

    pub fn takes(&self, arguments: &[Known]) -> bool {
        self.types.len() == arguments.len() && self.begins_with(arguments)
    }
}

pub(super) struct Forms<'a>(HashMap<String, Vec<Form<'a>>>);

impl<'a> Forms<'a> {
    pub fn of(api: &'a Api) -> Self {
        let entries = api.catalogue.entries.iter();
        let entries: HashMap<_, _> =
            entries.map(|it| ((it.name.as_str(), it.types()), it)).collect();
        let mut forms = HashMap::<_, Vec<Form>>::default();
        for Registered { name, types } in registered(&api.engine) {
            let entry = entries.get(&(name.as_str(), types.clone())).map(|entry| &**entry);
            forms.entry(name).or_default().push(Form { types, entry });
        }
        Self(forms)
    }

    pub fn named(&self, name: &str) -> &[Form<'a>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The names of the functions that may begin with these arguments.
    pub fn names(&self, arguments: &[Known]) -> impl Iterator<Item = &str> {
        let fitting = self.0.iter().filter(|(name, forms)| {
            rhai::is_valid_identifier(name) && forms.iter().any(|form| form.begins_with(arguments))
        });
        fitting.map(|(name, _)| name.as_str())
    }
}
