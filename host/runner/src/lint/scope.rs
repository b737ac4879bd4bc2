//! The names that can be seen at one point of a function, and what is known of their values.

use std::any::TypeId;

use foldhash::HashMap;
use rhai::{FnPtr, ImmutableString, Position};

/// What is certain of a value. By default, nothing.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub of: Option<TypeId>,
    /// How many arguments a closure takes.
    pub arity: Option<usize>,
    /// The name in `Fn(name)`.
    pub pointer: Option<ImmutableString>,
    /// The type of an expectation's subject.
    pub subject: Option<TypeId>,
    /// It is an outcome, or an expectation of one, whose reason comes from the vocabulary.
    pub has_closed_reasons: bool,
    /// Where it was begun, if it is an `expect` with no operator or a selector with no action.
    pub unfinished: Option<Position>,
}

impl Known {
    pub fn a<T: 'static>() -> Self {
        Self { of: Some(TypeId::of::<T>()), ..Self::default() }
    }

    pub fn closure(arity: usize) -> Self {
        Self { arity: Some(arity), ..Self::a::<FnPtr>() }
    }

    pub fn is<T: 'static>(&self) -> bool {
        self.of == Some(TypeId::of::<T>())
    }

    /// Once it has a name, it may be finished elsewhere.
    pub fn kept(self) -> Self {
        Self { unfinished: None, ..self }
    }
}

/// Names with the block that declared them. A look-up takes the same time however many there are.
pub(super) struct Bindings<T> {
    by_name: HashMap<ImmutableString, Vec<T>>,
    order: Vec<ImmutableString>,
}

impl<T> Default for Bindings<T> {
    fn default() -> Self {
        Self { by_name: HashMap::default(), order: Vec::new() }
    }
}

impl<T> Bindings<T> {
    pub fn declare(&mut self, name: &ImmutableString, value: T) {
        self.by_name.entry(name.clone()).or_default().push(value);
        self.order.push(name.clone());
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.by_name.get(name)?.last()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.order.iter().map(|name| name.as_str())
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn truncate(&mut self, len: usize) {
        for name in self.order.drain(len..) {
            self.by_name.get_mut(&name).and_then(Vec::pop);
        }
    }
}

/// A file's top level or one `fn`, with the closures inside it.
#[derive(Default)]
pub(super) struct Scope {
    pub file: usize,
    pub variables: Bindings<Known>,
    /// The file behind each alias, if that is known.
    pub modules: Bindings<Option<usize>>,
    pub is_function: bool,
    /// It may see variables that it did not declare.
    pub is_open: bool,
    pub has_return: bool,
}
