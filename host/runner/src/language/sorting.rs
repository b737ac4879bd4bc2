//! Sorting. Rhai's own orders numbers in text by their letters, and leaves an array as it is if
//! the closure returns a fraction.

use std::any::TypeId;

use crun_core::Result;
use rhai::{Array, Dynamic, Engine, FnPtr, FuncRegistration, ImmutableString, NativeCallContext};

use super::operators::compare;
use super::predicates::{self, Body, Callback};
use crate::host::{Host, ScriptResult};
use crate::value::{Comparer, Exact, text_order};

const ORDER: Body = |callback, array, _| {
    let items = array.flatten_clone().cast::<Array>();
    merge_sort(items, &mut |a, b| precedes(callback, a, b)).map(Dynamic::from)
};
const SORT: Body = |callback, array, start| {
    *array = ORDER(callback, array, start)?;
    Ok(Dynamic::UNIT)
};

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let types = [TypeId::of::<Array>(), TypeId::of::<FnPtr>()];
    for (name, body, changes) in [
        ("sort", SORT, true),
        ("sort_by", SORT, true),
        ("order", ORDER, false),
        ("order_by", ORDER, false),
    ] {
        predicates::register(engine, host, name, &types, changes, body);
    }
    for (suffix, is_descending) in [("", false), ("_desc", true)] {
        let host = host.clone();
        let order = move |context: NativeCallContext, items: Array| {
            let mut items = compare(&host, &context, |comparer| by_value(comparer, items))?;
            if is_descending {
                items.reverse();
            }
            ScriptResult::Ok(items)
        };
        engine.register_fn(format!("order{suffix}"), order.clone());
        let sort = move |context: NativeCallContext, items: &mut Array| {
            order(context, items.clone()).map(|sorted| *items = sorted)
        };
        FuncRegistration::new(format!("sort{suffix}"))
            .with_purity(false)
            .register_into_engine(engine, sort);
    }
}

fn by_value(comparer: &Comparer, items: Array) -> Result<Array> {
    let text = |item: &Dynamic| item.read_lock::<ImmutableString>().map(|text| text.clone());
    if let Some(mut texts) = items.iter().map(text).collect::<Option<Vec<_>>>() {
        text_order::sort(&mut texts)?;
        return Ok(texts.into_iter().map(Dynamic::from).collect());
    }
    merge_sort(items, &mut |a, b| match (a.as_bool(), b.as_bool()) {
        (Ok(a), Ok(b)) => Ok(!a & b),
        _ if a.is_unit() && b.is_unit() => Ok(false),
        _ => Ok(comparer.order(a, b)?.is_lt()),
    })
}

fn precedes(callback: &Callback, a: &Dynamic, b: &Dynamic) -> ScriptResult<bool> {
    let returned = callback.of_pair(a, b)?;
    if let Ok(precedes) = returned.as_bool() {
        return Ok(precedes);
    }
    match callback.host.guard(callback.context, Exact::of(&returned))? {
        Some(difference) => Ok(difference.number.is_negative()),
        None => callback.refuse(&returned, "a number or a bool", "write `a - b` or `a < b`"),
    }
}

/// Stable. The standard sort cannot stop at an error, and may panic if a closure contradicts itself.
fn merge_sort<E>(
    mut items: Array,
    precedes: &mut impl FnMut(&Dynamic, &Dynamic) -> Result<bool, E>,
) -> Result<Array, E> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut merged = Array::with_capacity(items.len());
    let later = items.split_off(items.len() / 2);
    let earlier = merge_sort(items, precedes)?;
    let mut later = merge_sort(later, precedes)?.into_iter().peekable();
    for item in earlier {
        while let Some(next) = later.peek()
            && precedes(next, &item)?
        {
            merged.extend(later.next());
        }
        merged.push(item);
    }
    merged.extend(later);
    Ok(merged)
}
