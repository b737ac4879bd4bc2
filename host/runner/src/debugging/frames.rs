//! The script's calls and their variables, as of the start or end of their last statements.
//!
//! A native function cannot reach its caller's scope, so these are copies. Sharing the variables
//! instead would change what a script means: `push(list, 1)` leaves a shared `list` alone.

use crun_core::{Name, Place};
use rhai::{Array, Blob, Dynamic, EvalContext, Map};

use crate::host::Site;

/// A larger value is not copied, or a loop over it would take quadratic time.
pub(super) const MOST_ITEMS: usize = 2000;

#[derive(Default)]
pub(super) struct Frames {
    /// Outermost first.
    stack: Vec<Frame>,
    /// The outermost call has begun another statement since the last pause.
    pub has_moved_on: bool,
}

struct Frame {
    level: usize,
    statement: Option<Site>,
    variables: Vec<Variable>,
}

struct Variable {
    name: Name,
    /// Of a captured variable. It is more recent than the copy, but locked while a method runs on it.
    cell: Option<Dynamic>,
    copy: Option<Dynamic>,
}

fn unlocked(value: &Dynamic) -> Option<Dynamic> {
    Some(value.flatten_clone()).filter(|copy| !copy.is_shared())
}

fn is_small(value: &Dynamic, room: &mut usize) -> bool {
    let mut take = |items| room.checked_sub(items).map(|left| *room = left).is_some();
    if let Some(array) = value.read_lock::<Array>() {
        take(array.len()) && array.iter().all(|item| is_small(item, room))
    } else if let Some(map) = value.read_lock::<Map>() {
        take(map.len()) && map.values().all(|item| is_small(item, room))
    } else {
        value.read_lock::<Blob>().is_none_or(|blob| take(blob.len() / size_of::<Dynamic>()))
    }
}

impl Frames {
    /// `statement` is the one that begins, or `None` when one has ended.
    pub fn update(&mut self, context: &EvalContext, statement: Option<Site>) {
        let variables = context.scope().iter_raw().map(|(name, _, value)| Variable {
            name: name.into(),
            cell: value.is_shared().then(|| value.clone()),
            copy: is_small(value, &mut { MOST_ITEMS }).then(|| unlocked(value)).flatten(),
        });
        let mut new =
            Frame { level: context.call_level(), statement, variables: variables.collect() };
        self.keep_below(new.level + 1);
        let is_outermost = self.stack.first().is_none_or(|first| new.level <= first.level);
        self.has_moved_on |= is_outermost && new.statement.is_some();
        if let Some(mut old) = self.stack.pop_if(|last| new.level <= last.level) {
            new.statement = new.statement.or(old.statement);
            // What the body declared stays in sight while its actions and last invariants run.
            if is_outermost {
                old.variables.retain(|kept| new.variables.iter().all(|var| var.name != kept.name));
                new.variables.splice(..0, old.variables);
                new.level = old.level;
            }
        }
        self.stack.push(new);
    }

    /// Forgets the calls that have returned, given the level of what runs now.
    pub fn keep_below(&mut self, level: usize) {
        self.keep(self.stack.partition_point(|frame| frame.level < level));
    }

    pub fn keep(&mut self, calls: usize) {
        self.stack.truncate(calls.max(1));
    }

    /// Innermost first.
    pub fn statements(&self) -> impl Iterator<Item = Option<Place>> {
        self.stack.iter().rev().map(|frame| frame.statement.as_ref().map(Site::place))
    }

    /// A later one hides an earlier one of its name. `None` stands for a value that was too large.
    pub fn variables(&self) -> impl Iterator<Item = (Name, Option<Dynamic>)> {
        self.stack.iter().flat_map(|frame| &frame.variables).map(|Variable { name, cell, copy }| {
            (name.clone(), cell.as_ref().and_then(unlocked).or_else(|| copy.clone()))
        })
    }
}
