//! Values from a known set of names. Comparing one with a misspelling is an error.

use std::rc::Rc;

use crun_core::{Name, Result};
use crun_runner::rhai::{Dynamic, Map};
use crun_runner::{Call, Subject};

#[derive(Clone)]
pub struct Closed {
    noun: &'static str,
    names: Rc<[Name]>,
    /// Other names may occur too, so only a near miss of one of these is an error.
    is_open: bool,
}

impl Subject for Closed {
    fn vocabulary(&self) -> Option<(&'static str, Vec<&str>)> {
        (!self.is_open).then(|| (self.noun, self.names.iter().map(Name::as_str).collect()))
    }

    fn known_names(&self) -> Option<(&'static str, Vec<Name>)> {
        self.is_open.then(|| (self.noun, self.names.to_vec()))
    }
}

impl Closed {
    pub fn new(noun: &'static str, names: &[impl AsRef<str>]) -> Self {
        Self { noun, names: names.iter().map(Name::new).collect(), is_open: false }
    }

    /// Marks the value at a dotted `path` in nested maps, if there is one.
    fn mark(&self, call: &Call, value: &mut Dynamic, path: &str) -> Result<()> {
        if path.is_empty() {
            *value = call.subject(value.take(), self.clone())?;
            return Ok(());
        }
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        let mut map = value.write_lock::<Map>();
        let inner = map.as_mut().and_then(|map| map.get_mut(key));
        inner.map_or(Ok(()), |inner| self.mark(call, inner, rest))
    }
}

/// The closed fields of one sort of map, by path.
pub struct Shape(pub Vec<(&'static str, Closed)>);

impl Shape {
    pub fn with(mut self, path: &'static str, noun: &'static str, names: &[&str]) -> Self {
        self.0.push((path, Closed::new(noun, names)));
        self
    }

    pub fn with_open(mut self, path: &'static str, noun: &'static str, names: &[&str]) -> Self {
        self.0.push((path, Closed { is_open: true, ..Closed::new(noun, names) }));
        self
    }

    pub fn mark(&self, call: &Call, map: &mut Dynamic) -> Result<()> {
        self.0.iter().try_for_each(|(path, closed)| closed.mark(call, map, path))
    }
}
