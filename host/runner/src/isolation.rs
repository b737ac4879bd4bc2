//! Keeps scenarios from seeing what another did to a variable that both captured.

use foldhash::{HashMap, HashSet};
use rhai::{Array, Dynamic, FnPtr, Map};

/// Identifies the cell behind a captured variable. `None` for a plain value or a locked cell.
pub(crate) fn cell_address(value: &Dynamic) -> Option<usize> {
    let cell = value.is_shared().then(|| value.read_lock::<Dynamic>())??;
    Some(std::ptr::from_ref::<Dynamic>(&cell).addr())
}

/// Gives a closure its own copy of each variable that it captured. Constants stay shared.
#[derive(Default)]
pub(crate) struct Copier {
    copies: HashMap<usize, Dynamic>,
    /// The constants met on the way, by address.
    pub constants: HashMap<usize, Dynamic>,
}

impl Copier {
    /// The captured variables go on sharing among themselves what they shared before.
    pub fn isolate<'c>(&mut self, captured: impl IntoIterator<Item = &'c mut Dynamic>) {
        captured.into_iter().for_each(|captured| self.replace_cells(captured));
        self.copies.clear();
    }

    fn replace_cells(&mut self, value: &mut Dynamic) {
        if !value.is_shared() {
            return for_each_child(value, |child| self.replace_cells(child));
        }
        let Some(address) = cell_address(value) else { return };
        if value.is_read_only() {
            self.constants.entry(address).or_insert_with(|| value.clone());
        } else if let Some(copy) = self.copies.get(&address) {
            *value = copy.clone();
        } else {
            // Registered before it is filled, because a closure can capture itself.
            let mut copy = Dynamic::UNIT.into_shared();
            self.copies.insert(address, copy.clone());
            let mut content = value.flatten_clone();
            self.replace_cells(&mut content);
            if let Some(mut cell) = copy.write_lock::<Dynamic>() {
                *cell = content;
            }
            *value = copy;
        }
    }
}

/// Makes constant each variable that a closure inside `values` captured. Scenarios share constants
/// and modules, so such a variable would carry state from one to the next.
pub(crate) fn freeze(values: impl IntoIterator<Item = Dynamic>) {
    let mut seen = HashSet::default();
    values.into_iter().for_each(|mut value| freeze_cells(&mut value, &mut seen));
}

fn freeze_cells(value: &mut Dynamic, seen: &mut HashSet<usize>) {
    if !value.is_shared() {
        return for_each_child(value, |child| freeze_cells(child, seen));
    }
    if cell_address(value).is_some_and(|address| seen.insert(address))
        && let Some(mut cell) = value.write_lock::<Dynamic>()
    {
        freeze_cells(&mut cell, seen);
        *cell = cell.take().into_read_only();
    }
}

/// Every value of a host type that `value` can reach.
pub(crate) fn collect_objects(
    value: &mut Dynamic,
    seen: &mut HashSet<usize>,
    objects: &mut Vec<Dynamic>,
) {
    if value.is_shared() {
        if cell_address(value).is_some_and(|address| seen.insert(address)) {
            collect_objects(&mut value.flatten_clone(), seen, objects);
        }
    } else if value.is_variant() {
        objects.push(value.clone());
    } else {
        for_each_child(value, |child| collect_objects(child, seen, objects));
    }
}

fn for_each_child(value: &mut Dynamic, visit: impl FnMut(&mut Dynamic)) {
    if let Some(mut array) = value.write_lock::<Array>() {
        return array.iter_mut().for_each(visit);
    }
    if let Some(mut map) = value.write_lock::<Map>() {
        return map.values_mut().for_each(visit);
    }
    if let Some(mut closure) = value.write_lock::<FnPtr>() {
        closure.iter_curry_mut().for_each(visit);
    }
}
