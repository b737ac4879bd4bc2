//! NaN and infinity in a comparison. That fails the scenario, except in a script's decision, such
//! as an agent's: there an indicator is often NaN while it warms up, and no check hangs on it.

use std::cell::Cell;
use std::cmp::Ordering;

use crun_core::Result;
use crun_core::number::not_finite;

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Checking,
    Deciding,
    /// The decision has compared this float, so no check in it can be trusted.
    Compared(f64),
}

#[derive(Default)]
pub(crate) struct NanPolicy(Cell<State>);

impl NanPolicy {
    #[inline]
    pub fn deciding<T>(&self, decide: impl FnOnce() -> T) -> T {
        let before = self.0.replace(State::Deciding);
        let decision = decide();
        self.0.set(before);
        decision
    }

    /// A panic may have ended the last scenario in the middle of a decision.
    pub fn reset(&self) {
        self.0.take();
    }

    /// The order of two floats of which one is not finite, as IEEE 754 has it.
    #[cold]
    pub(super) fn order(&self, a: f64, b: f64) -> Result<Option<Ordering>> {
        let odd = if a.is_finite() { b } else { a };
        if matches!(self.0.get(), State::Checking) {
            return Err(not_finite(odd));
        }
        self.0.set(State::Compared(odd));
        Ok(a.partial_cmp(&b))
    }

    /// For a check of a bool, which does not show what was compared.
    #[inline]
    pub fn require_sound(&self) -> Result<()> {
        match self.0.get() {
            State::Compared(odd) => Err(not_finite(odd)),
            State::Checking | State::Deciding => Ok(()),
        }
    }
}
