//! `filter` and its kin. Rhai's own take anything but `true` from a predicate for `false`.

use std::any::TypeId;

use crun_core::Fault;
use rhai::{Array, Dynamic, Engine, FnPtr, ImmutableString, Map, NativeCallContext};

use crate::host::{Host, ScriptResult};
use crate::value::type_name;

/// A script's closure, as a function of Rhai's would call it.
pub(super) struct Callback<'a> {
    pub host: &'a Host,
    pub context: &'a NativeCallContext<'a>,
    closure: FnPtr,
    /// `None` for a function of Rhai's or crun's.
    arity: Option<usize>,
}

impl<'a> Callback<'a> {
    /// `given` is a closure, or a function's name.
    pub fn new(
        host: &'a Host,
        context: &'a NativeCallContext,
        given: &Dynamic,
    ) -> ScriptResult<Self> {
        let closure = match given.read_lock::<ImmutableString>() {
            Some(name) => FnPtr::new(name.clone())?,
            None => given.clone_cast(),
        };
        let arity = host.files.borrow().closures.arity(&closure).or_else(|| {
            let is_declared = |arity: &usize| {
                let parameters = closure.curry().len() + arity;
                context
                    .iter_namespaces()
                    .any(|it| it.get_script_fn(closure.fn_name(), parameters).is_some())
            };
            (0..=2).find(is_declared)
        });
        Ok(Self { host, context, closure, arity })
    }

    pub fn of_pair(&self, a: &Dynamic, b: &Dynamic) -> ScriptResult<Dynamic> {
        self.closure.call_raw(self.context, None, [a.clone(), b.clone()])
    }

    /// It takes the item as `this`, as its argument, or along with its index.
    fn holds_for_item(&self, item: &mut Dynamic, index: usize) -> ScriptResult<bool> {
        let Self { closure, context, .. } = self;
        self.verdict(match self.arity {
            Some(0) => closure.call_raw(context, Some(item), [])?,
            Some(2) => self.of_pair(item, &(index as i64).into())?,
            _ => closure.call_raw(context, None, [item.clone()])?,
        })
    }

    /// It takes the key, and the value as `this` or as its second argument.
    fn holds_for_entry(&self, key: &str, value: &mut Dynamic) -> ScriptResult<bool> {
        self.verdict(match self.arity {
            Some(1) => self.closure.call_raw(self.context, Some(value), [key.into()])?,
            _ => self.of_pair(&key.into(), value)?,
        })
    }

    fn verdict(&self, returned: Dynamic) -> ScriptResult<bool> {
        returned.as_bool().or_else(|_| {
            self.refuse(&returned, "true or false", "compare it, as in `row.error != ()`")
        })
    }

    pub fn refuse<T>(&self, returned: &Dynamic, wanted: &str, help: &str) -> ScriptResult<T> {
        let (function, given) = (self.context.fn_name(), type_name(returned));
        let message = format!("the closure of `{function}` must return {wanted}, not {given}");
        self.host.guard(self.context, Err(Fault::input(message).help(help)))
    }

    /// The first index from `start` at which the verdict is `wanted`.
    fn position(&self, items: &mut Array, start: i64, wanted: bool) -> ScriptResult<Option<usize>> {
        let distance = usize::try_from(start.unsigned_abs()).unwrap_or(usize::MAX);
        let start = if start < 0 { items.len().saturating_sub(distance) } else { distance };
        for (index, item) in items.iter_mut().enumerate().skip(start) {
            if self.holds_for_item(item, index)? == wanted {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// One for each item of an array or entry of a map.
    fn verdicts(&self, whole: &mut Dynamic) -> ScriptResult<Vec<bool>> {
        if let Some(mut items) = whole.write_lock::<Array>() {
            let items = items.iter_mut().enumerate();
            return items.map(|(index, item)| self.holds_for_item(item, index)).collect();
        }
        let mut entries = whole.write_lock::<Map>().expect("it is registered for arrays and maps");
        entries.iter_mut().map(|(key, value)| self.holds_for_entry(key, value)).collect()
    }
}

/// The parts of an array or a map whose verdict is `wanted`.
fn select(whole: &Dynamic, verdicts: &[bool], wanted: bool) -> Dynamic {
    let mut verdicts = verdicts.iter();
    let mut is_wanted = || verdicts.next() == Some(&wanted);
    if let Some(items) = whole.read_lock::<Array>() {
        return items.iter().filter(|_| is_wanted()).cloned().collect();
    }
    let entries = whole.read_lock::<Map>().expect("it is registered for arrays and maps");
    let entries = entries.iter().filter(|_| is_wanted());
    Map::from_iter(entries.map(|(key, value)| (key.clone(), value.clone()))).into()
}

/// Takes those parts out of it, and returns them.
fn take_out(callback: &Callback, whole: &mut Dynamic, wanted: bool) -> ScriptResult<Dynamic> {
    let verdicts = callback.verdicts(whole)?;
    let taken = select(whole, &verdicts, wanted);
    *whole = select(whole, &verdicts, !wanted);
    Ok(taken)
}

fn items(array: &mut Dynamic) -> impl std::ops::DerefMut<Target = Array> {
    array.write_lock::<Array>().expect("it is registered for arrays")
}

/// Gets the array or the map, and the index to start from.
pub(super) type Body = fn(&Callback, &mut Dynamic, i64) -> ScriptResult<Dynamic>;

const FILTER: Body =
    |callback, whole, _| callback.verdicts(whole).map(|verdicts| select(whole, &verdicts, true));
const DRAIN: Body = |callback, whole, _| take_out(callback, whole, true);
const RETAIN: Body = |callback, whole, _| take_out(callback, whole, false);
const SOME: Body = |it, array, _| Ok(it.position(&mut items(array), 0, true)?.is_some().into());
const ALL: Body = |it, array, _| Ok(it.position(&mut items(array), 0, false)?.is_none().into());
const FIND: Body = |callback, array, start| {
    let mut items = items(array);
    Ok(callback.position(&mut items, start, true)?.map_or(Dynamic::UNIT, |at| items[at].clone()))
};
const INDEX_OF: Body = |callback, array, start| {
    Ok(callback.position(&mut items(array), start, true)?.map_or(-1, |at| at as i64).into())
};
const DEDUP: Body = |callback, array, _| {
    let mut kept = Array::new();
    for item in items(array).iter() {
        let same = kept.last().map(|last| callback.verdict(callback.of_pair(last, item)?));
        if !same.transpose()?.unwrap_or(false) {
            kept.push(item.clone());
        }
    }
    *items(array) = kept;
    Ok(Dynamic::UNIT)
};

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let (array, map, integer) = (TypeId::of::<Array>(), TypeId::of::<Map>(), TypeId::of::<i64>());
    let (closure, name) = (TypeId::of::<FnPtr>(), TypeId::of::<ImmutableString>());
    for (function, body, changes) in
        [("filter", FILTER, false), ("drain", DRAIN, true), ("retain", RETAIN, true)]
    {
        for types in [[array, closure], [array, name], [map, closure]] {
            register(engine, host, function, &types, changes, body);
        }
    }
    for (function, body, changes) in
        [("some", SOME, false), ("all", ALL, false), ("dedup", DEDUP, true)]
    {
        for types in [[array, closure], [array, name]] {
            register(engine, host, function, &types, changes, body);
        }
    }
    for (function, body) in [("find", FIND), ("index_of", INDEX_OF)] {
        register(engine, host, function, &[array, closure], false, body);
        register(engine, host, function, &[array, closure, integer], false, body);
    }
}

/// `changes` says that it changes its first argument, which must then be no constant.
pub(super) fn register(
    engine: &mut Engine,
    host: &Host,
    function: &str,
    types: &[TypeId],
    changes: bool,
    body: Body,
) {
    let host = host.clone();
    engine.register_raw_fn(function, types, move |context, arguments| {
        if changes && arguments[0].is_read_only() {
            let function = context.fn_name();
            let fault = Fault::input(format!("`{function}` cannot change a constant"));
            return host.guard(&context, Err(fault));
        }
        let callback = Callback::new(&host, &context, arguments[1])?;
        let start = arguments.get(2).and_then(|start| start.as_int().ok()).unwrap_or(0);
        body(&callback, arguments[0], start)
    });
}
