//! The variables that generators were copied from. A campaign never draws what is added to one.

use std::ops::Range;
use std::rc::Rc;

use crun_core::{Fault, Name, Result};
use foldhash::HashSet;
use rhai::{Array, Dynamic, Scope};

use super::{Fuzzing, Phase};
use crate::host::Site;
use crate::language::generators::Collection;
use crate::value::{Comparer, Reveal, to_literal};

/// Rhai's tag on a copy tells which source it has.
const TAGS: Range<i32> = -900_000..-10_000;

#[derive(Clone)]
pub(super) struct Source {
    /// Shared with the closures that capture it.
    pub variable: Dynamic,
    collection: Rc<Collection>,
    site: Site,
    /// The parameter that is drawn from it, once an action has one.
    pub parameter: Option<Name>,
}

impl Fuzzing {
    /// `value` is an entry of a map in the set-up, and may become a generator.
    pub fn note_source(
        &self,
        mut value: Dynamic,
        collection: &Rc<Collection>,
        scope: &mut Scope,
        site: Site,
    ) -> Dynamic {
        let mut sources = self.sources.borrow_mut();
        let is_free = value.tag() == 0 || TAGS.contains(&value.tag());
        if self.phase.get() == Phase::SetUp
            && is_free
            && (value.is_array() || collection.is_counted)
            && let Some(tag) = TAGS.clone().nth(sources.len())
            && let Some(variable) = scope.get_mut(&collection.variable)
        {
            *variable = variable.take().into_shared();
            let (variable, collection) = (variable.clone(), collection.clone());
            sources.push(Source { variable, collection, site, parameter: None });
            value.set_tag(tag);
        }
        value
    }

    /// Says that an action draws `parameter` from `generator`.
    pub fn note_generator(&self, parameter: &str, generator: &Dynamic) {
        if TAGS.contains(&generator.tag())
            && let Some(source) =
                self.sources.borrow_mut().get_mut((generator.tag() - TAGS.start) as usize)
        {
            source.parameter = Some(parameter.into());
        }
    }
}

impl Source {
    pub fn items(&self) -> Array {
        self.collection.items(&self.variable).unwrap_or_default()
    }

    /// `before` is what it held after the set-up.
    pub fn require_no_growth(&self, before: &Array) -> Result<()> {
        let (now, comparer) = (self.items(), Comparer::new(None));
        let is_longer = now.len() > before.len();
        let is_same = |(a, b)| comparer.equal(a, b) == Ok(true);
        let has_grown = if self.collection.is_counted {
            is_longer
        } else if !is_longer && now.iter().zip(before).all(is_same) {
            false
        } else {
            let literal = |item| to_literal(item, Reveal::Yes).unwrap_or_default();
            let known = HashSet::from_iter(before.iter().map(literal));
            // A record that changes in place is still the same choice.
            let mut items =
                now.iter().filter(|item| is_longer || !(item.is_map() || item.is_array()));
            items.any(|item| !known.contains(&literal(item)))
        };
        if !has_grown {
            return Ok(());
        }
        let (parameter, variable) =
            (self.parameter.clone().unwrap_or_default(), &self.collection.variable);
        Err(Fault::input(format!(
            "the generator `{parameter}` is a copy made in the set-up, so what `{variable}` has gained since is never drawn"
        ))
        .help("draw an index, `#{ i: 0..1000 }`, and pick in the action: `items[a.i % items.len()]`")
        .at(self.site.place()))
    }
}
