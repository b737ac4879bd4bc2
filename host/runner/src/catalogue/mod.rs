//! What is known of the script functions without calling them. `lint`, the definition files and
//! the reference read it. It is collected as domains register their functions, and a run has none.

mod definitions;
mod library;
mod reference;
mod register;
mod rules;
pub(crate) mod types;

use std::any::{TypeId, type_name};
use std::sync::Arc;

use crun_core::limits::Budget;
use foldhash::{HashMap, HashSet};
use rhai::{Engine, FuncInfo, RhaiNativeFunc};

pub(crate) use self::rules::Rule;
use self::types::TypeName;
use crate::host::{Config, Host, Shared};
use crate::{CampaignSettings, Domain, engine};

pub(crate) const GETTER: &str = "get$";
const UNTITLED: &str = "Other functions";

/// One form of a function.
pub(crate) struct Entry {
    pub name: String,
    pub doc: String,
    pub parameters: Vec<(&'static str, TypeId)>,
    pub returns: TypeId,
    /// With the index of the parameter that each is about.
    pub rules: Vec<(usize, Rule)>,
    chapter: &'static str,
}

impl Entry {
    pub fn types(&self) -> Vec<TypeId> {
        self.parameters.iter().map(|(_, id)| *id).collect()
    }
}

/// What [`Host::describe`] lends a domain.
#[derive(Default)]
pub struct Catalogue {
    pub(crate) entries: Vec<Entry>,
    /// The types that have no other properties than these.
    pub(crate) properties: HashMap<TypeId, Vec<&'static str>>,
    /// The functions of Rhai's that scripts may not call, and why.
    pub(crate) withheld: HashMap<&'static str, &'static str>,
    /// The systems whose every refusal has a reason from the vocabulary.
    pub(crate) closed_reasons: HashSet<TypeId>,
    rust_names: HashMap<TypeId, &'static str>,
    chapter: Option<&'static str>,
}

impl Catalogue {
    /// The functions that follow stand under this heading in the reference.
    pub fn chapter(&mut self, title: &'static str) {
        self.chapter = Some(title);
    }

    pub(crate) fn end_chapter(&mut self) {
        self.chapter = None;
    }

    #[doc(hidden)]
    pub fn add<A: 'static, const N: usize, const X: bool, R: 'static, const F: bool, G>(
        &mut self,
        name: &impl AsRef<str>,
        doc: &[&str],
        parameters: &[&'static str; N],
        _: &G,
    ) where
        G: RhaiNativeFunc<A, N, X, R, F>,
    {
        self.name_type::<R>();
        self.enter(name.as_ref(), doc, parameters, &G::param_types(), TypeId::of::<R>());
    }

    pub(crate) fn name_type<T: 'static>(&mut self) {
        self.rust_names.insert(TypeId::of::<T>(), type_name::<T>());
    }

    fn enter(
        &mut self,
        name: &str,
        doc: &[&str],
        names: &[&'static str],
        ids: &[TypeId],
        returns: TypeId,
    ) {
        let doc = match self.entries.last() {
            Some(last) if doc.is_empty() && last.name == name => last.doc.clone(),
            _ => Vec::from_iter(doc.iter().map(|line| line.trim())).join(" "),
        };
        let ids = ids.iter().copied().map(types::as_in_scripts);
        self.entries.push(Entry {
            name: name.into(),
            doc,
            parameters: names.iter().copied().zip(ids).collect(),
            returns: types::as_in_scripts(returns),
            rules: Vec::new(),
            chapter: self.chapter.unwrap_or(UNTITLED),
        });
    }
}

impl Host {
    /// Says more about the functions that were just registered. In a run, `note` is never called.
    #[inline]
    pub fn describe(&self, note: impl FnOnce(&mut Catalogue)) {
        if let Some(catalogue) = &mut *self.catalogue.borrow_mut() {
            note(catalogue);
        }
    }
}

/// A function as Rhai has it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Registered {
    /// With its module's path, if it is in one.
    pub name: String,
    pub types: Vec<TypeId>,
}

pub(crate) fn registered(engine: &Engine) -> Vec<Registered> {
    let read = |info: FuncInfo| {
        let name = match info.namespace.as_str() {
            "" => info.metadata.name.to_string(),
            module => format!("{module}::{}", info.metadata.name),
        };
        Some(Registered { name, types: info.metadata.param_types.to_vec() })
    };
    engine.collect_fn_metadata(None, read, true)
}

/// All that scripts can call. No backend or service is started for it.
pub struct Api {
    pub(crate) catalogue: Catalogue,
    pub(crate) engine: Engine,
    pub(crate) host: Host,
}

impl Api {
    pub fn of(
        domains: Vec<Box<dyn Domain>>,
        library: &'static [(&'static str, &'static str)],
    ) -> Self {
        let (budget, campaigns) = (Budget::default(), CampaignSettings::default());
        let config = Config { domains, library, budget, seed: 0, record: false, campaigns };
        let host = Host::new(Arc::new(Shared::new(config)));
        host.catalogue.replace(Some(Box::default()));
        let engine = engine::build(&host);
        Self { catalogue: *host.catalogue.take().unwrap_or_default(), engine, host }
    }

    /// The functions that a domain or the runner registered with no comment, by name.
    pub fn undocumented(&self) -> Vec<String> {
        let uncommented = self.catalogue.entries.iter().filter(|entry| entry.doc.is_empty());
        let bypassed = self.uncatalogued().into_iter().map(|function| function.name);
        let mut names = Vec::from_iter(uncommented.map(|entry| entry.name.clone()).chain(bypassed));
        names.sort();
        names
    }

    /// What was registered past the macros, other than a type's operators and its text.
    fn uncatalogued(&self) -> Vec<Registered> {
        let entered = self.catalogue.entries.iter();
        let entered =
            entered.map(|entry| Registered { name: entry.name.clone(), types: entry.types() });
        let known: HashSet<_> = entered.chain(registered(&engine::language(&self.host))).collect();
        let mut functions = registered(&self.engine);
        functions.retain(|function| {
            is_named(&function.name)
                && ![rhai::FUNC_TO_STRING, rhai::FUNC_TO_DEBUG].contains(&function.name.as_str())
                && !known.contains(function)
        });
        functions
    }

    pub(crate) fn type_name(&self, id: TypeId) -> TypeName<'_> {
        let of_domain = || {
            let name = self.engine.map_type_name(self.catalogue.rust_names.get(&id)?);
            rhai::is_valid_identifier(name).then_some(TypeName { plain: name, defined: name })
        };
        types::built_in(id).or_else(of_domain).unwrap_or(types::OTHER)
    }

    /// The type of which `entry` is a method or a property.
    pub(crate) fn receiver(&self, entry: &Entry) -> Option<TypeId> {
        entry.parameters.first().map(|(_, id)| *id).filter(|id| types::built_in(*id).is_none())
    }
}

/// True of a function or a property, and not of an operator or an indexer.
fn is_named(name: &str) -> bool {
    rhai::is_valid_identifier(name.strip_prefix(GETTER).unwrap_or(name))
}

/// In the order in which they first occur.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
