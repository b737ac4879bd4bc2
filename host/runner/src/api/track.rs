//! `track`: a subject with a history, which is what `stable` needs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crun_core::{Fault, Result};
use rhai::{Dynamic, Engine, FnPtr};

use super::expect::{Finding, is_present, show};
use crate::call::Call;
use crate::callback::require_arity;
use crate::host::{Host, Site};
use crate::value::Comparer;
use crate::{script_fn, script_type};

#[derive(Clone)]
pub(crate) struct Tracked(Rc<History>);

struct History {
    read: FnPtr,
    /// The first value that was present, and how many operations had run by then.
    first: RefCell<Option<(Dynamic, u64)>>,
    /// The first value that differed from it.
    departure: RefCell<Option<Dynamic>>,
    was_checked: Cell<bool>,
    site: Site,
    /// The first case of [`Call::in_case`] in which it changed: the case's name, and both values.
    changed_in_case: RefCell<Option<(String, Dynamic, Dynamic)>>,
    was_present_in_case: Cell<bool>,
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_type!(engine, host, "Tracked", _: Tracked);
    script_fn! { engine, host;
        /// A subject with a history. `read` runs before each later operation, and when the subject
        /// is checked.
        scenario "track"(call, read: FnPtr) => track(call, read),
    }
    host.describe(|catalogue| catalogue.closure(&["track"], "read", 0));
}

fn track(call: &Call, read: FnPtr) -> Result<Tracked> {
    require_arity(call.host, &read, 0, "track(|| value)")?;
    if call.scene.watching.get() {
        return Err(Fault::input("`track` cannot be used inside an invariant or another `track`"));
    }
    let history = History {
        read: call.keep(read),
        first: None.into(),
        departure: None.into(),
        was_checked: false.into(),
        site: call.site(),
        changed_in_case: None.into(),
        was_present_in_case: false.into(),
    };
    let tracked = Tracked(Rc::new(history));
    drop(tracked.sample(call)?);
    call.scene.tracked.borrow_mut().push(tracked.clone());
    Ok(tracked)
}

impl Tracked {
    pub fn require_checked(&self) -> Result<()> {
        if self.0.was_checked.get() {
            return Ok(());
        }
        Err(Fault::failed("this subject is tracked, and never checked")
            .help(
                "keep it in a variable, and write `expect(subject).stable()` after the operations",
            )
            .at(self.0.site.place()))
    }

    fn sample_for_a_check(&self, call: &Call) -> Result<Dynamic> {
        self.0.was_checked.set(true);
        self.sample(call)
    }

    fn sample(&self, call: &Call) -> Result<Dynamic> {
        let History { read, first, departure, .. } = &*self.0;
        let value = call.run(read, [])?.flatten();
        let (mut first, mut departure) = (first.borrow_mut(), departure.borrow_mut());
        match &*first {
            None if is_present(&value) => {
                *first = Some((value.clone(), call.scene.operations.get()))
            }
            Some((first, _))
                if departure.is_none() && !Comparer::new(None).equal(first, &value)? =>
            {
                *departure = Some(value.clone());
            }
            _ => {}
        }
        Ok(value)
    }
}

impl Call<'_> {
    /// Runs one case of a search, such as a sweep, and then puts each tracked subject's history
    /// back. `stable` later fails for a subject that changed in the case, and says `name`.
    pub fn in_case<T>(&self, name: &dyn Fn() -> String, run: impl FnOnce() -> T) -> T {
        let save = |tracked: &Tracked| {
            (tracked.clone(), tracked.0.first.clone(), tracked.0.departure.clone())
        };
        let saved = Vec::from_iter(self.scene.tracked.borrow().iter().map(save));
        let result = run();
        for (Tracked(history), first, departure) in saved {
            let is_new = departure.borrow().is_none();
            let first = history.first.replace(first.into_inner());
            let departure = history.departure.replace(departure.into_inner());
            history.was_present_in_case.update(|before| before || first.is_some());
            if is_new && let Some(((first, _), later)) = first.zip(departure) {
                history.changed_in_case.borrow_mut().get_or_insert_with(|| (name(), first, later));
            }
        }
        result
    }
}

pub(crate) fn sample_all(call: &Call) -> Result<()> {
    call.scene.tracked.borrow().iter().try_for_each(|tracked| tracked.sample(call).map(drop))
}

/// The present value of a tracked subject; `None` for any other.
#[inline]
pub(super) fn current(call: &Call, subject: &Dynamic) -> Result<Option<Dynamic>> {
    subject.read_lock::<Tracked>().map(|tracked| tracked.sample_for_a_check(call)).transpose()
}

pub(super) fn judge_stable(call: &Call, subject: &Dynamic) -> Result<Finding> {
    if let Some(read_from) = super::subject::of(call.scene, subject) {
        let history = read_from.history();
        let mut since_present = history.iter().skip_while(|value| !is_present(value));
        let first = since_present.next();
        let has_aged = since_present.clone().next().is_some();
        let stays = |value: &&Dynamic| {
            first.is_some_and(|first| Comparer::new(None).equal(first, value).unwrap_or(false))
        };
        return stability(call, first, since_present.find(|value| !stays(value)), has_aged);
    }
    let Some(tracked) = subject.read_lock::<Tracked>() else {
        return Err(Fault::failed(
            "`stable` needs a subject with a history, and a plain value has none",
        )
        .help("record one with `let subject = track(|| ...);` before the operations"));
    };
    drop(tracked.sample_for_a_check(call)?);
    if let Some((case, first, later)) = &*tracked.0.changed_in_case.borrow() {
        let mut finding = stability(call, Some(first), Some(later), true)?;
        if let Some(fault) = &mut finding {
            fault.message = format!("{} in {case}", fault.message);
        }
        return Ok(finding);
    }
    let (first, departure) = (tracked.0.first.borrow(), tracked.0.departure.borrow());
    if departure.is_none() && tracked.0.was_present_in_case.get() {
        return Ok(None);
    }
    let has_aged = first.as_ref().is_some_and(|(_, since)| *since < call.scene.operations.get());
    stability(call, first.as_ref().map(|(first, _)| first), departure.as_ref(), has_aged)
}

fn stability(
    call: &Call,
    first: Option<&Dynamic>,
    departure: Option<&Dynamic>,
    aged: bool,
) -> Result<Finding> {
    Ok(match (first, departure) {
        (None, _) => Some(Fault::failed("`stable` does not hold: the subject was never present")),
        (Some(first), Some(later)) => Some(
            Fault::failed("`stable` does not hold: the subject changed")
                .comparing(show(first)?, show(later)?)
                .private(call.shows_private(&[first, later])),
        ),
        (Some(_), None) => (!aged).then(|| {
            Fault::failed(
                "the subject has no history: no operation ran since it was first recorded",
            )
        }),
    })
}
