//! The operations that an action attempts. One that is accepted must not hide that another never is.

use std::cell::{Cell, RefCell};

use crun_core::Name;
use crun_core::outcome::Stage;

use crate::OutcomeHandle;

/// Those of the present step.
#[derive(Default)]
pub(crate) struct Attempts {
    /// Only a script's action is watched: a native one means its refusals.
    pub(super) are_watched: Cell<bool>,
    made: RefCell<Vec<(Name, Option<OutcomeHandle>)>>,
}

/// For each operation of one action, whether it was ever accepted or its refusal checked.
#[derive(Clone, Default)]
pub(super) struct Successes(pub Vec<(Name, bool)>);

/// An op such as `orders/17` is one operation, whatever id or secret follows its name.
fn without_arguments(operation: &str) -> &str {
    let mut words = operation.split(|c: char| c.is_ascii_digit() || matches!(c, '/' | '?' | '='));
    words.find(|word| !word.is_empty()).unwrap_or_default()
}

impl Attempts {
    #[inline]
    pub fn note(&self, operation: &str, outcome: &OutcomeHandle) {
        if self.are_watched.get() {
            // What a hook refuses or loses is the script's own doing.
            let is_refused = outcome.peek().refusal().is_some_and(|it| it.stage != Stage::Hook);
            self.made
                .borrow_mut()
                .push((without_arguments(operation).into(), is_refused.then(|| outcome.clone())));
        }
    }

    /// Counts each refusal that `evaluate` reads as checked.
    pub fn checking<T>(&self, evaluate: impl FnOnce() -> T) -> T {
        let refusals =
            || self.made.borrow().iter().filter_map(|(_, it)| it.clone()).collect::<Vec<_>>();
        refusals().iter().for_each(OutcomeHandle::forget_reading);
        let result = evaluate();
        for refusal in refusals().iter().filter(|refusal| refusal.was_read()) {
            refusal.check();
        }
        result
    }

    /// Ends a step. If it `armed_a_hook`, its refusals are meant.
    #[inline]
    pub(super) fn close(&self, successes: &mut Successes, armed_a_hook: bool) {
        self.are_watched.set(false);
        for (operation, refusal) in self.made.borrow_mut().drain(..) {
            let succeeded = armed_a_hook || refusal.is_none_or(|refusal| refusal.was_checked());
            match successes.0.iter_mut().find(|(name, _)| *name == operation) {
                Some((_, ever)) => *ever |= succeeded,
                None => successes.0.push((operation, succeeded)),
            }
        }
    }
}
