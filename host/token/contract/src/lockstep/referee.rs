//! Judges whether backends agree, given the divergences that the pack has declared.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crun_core::outcome::{Refusal, Verdict};
use crun_core::{Fault, Name, Result, named_enum};

use crate::{Kind, Operation};

pub const ACCEPTED: &str = "accepted";

/// Each backend's verdict on one step, in the backends' order.
pub type Sides = Vec<Verdict>;

/// `accepted`, or the reason: all of a verdict that backends must share.
pub fn verdict_name(verdict: &Verdict) -> &str {
    match verdict {
        Verdict::Accepted => ACCEPTED,
        Verdict::Rejected(Refusal { reason, .. }) => reason,
        Verdict::Lost => "lost",
    }
}

named_enum! {
    /// Narrows a divergence, so that it excuses nothing that moves value.
    pub enum Only as "case" {
        ZeroAmount = "zero_amount",
        SelfTransfer = "self_transfer",
    }
}

pub struct Divergence {
    pub kinds: Vec<Kind>,
    pub only: Option<Only>,
    /// A backend, and the name of its verdict.
    pub sides: Vec<(Name, &'static str)>,
}

impl Divergence {
    pub fn is_about(&self, operation: &Operation) -> bool {
        self.kinds.contains(&operation.kind)
            && self.only.is_none_or(|only| match only {
                Only::ZeroAmount => operation.has_zero_amount(),
                Only::SelfTransfer => operation.is_self_transfer(),
            })
    }

    pub fn side_of(&self, backend: &str) -> Option<&'static str> {
        self.sides.iter().find(|(name, _)| name == backend).map(|(_, verdict)| *verdict)
    }
}

/// The divergences of one pack.
#[derive(Default)]
pub struct Declared(pub RefCell<Vec<Rc<Divergence>>>);

pub struct Referee {
    pub backends: Vec<&'static str>,
    declared: Rc<Declared>,
    last_divergence: Cell<Option<Sides>>,
}

impl Referee {
    pub fn new(backends: Vec<&'static str>, declared: Rc<Declared>) -> Self {
        Self { backends, declared, last_divergence: Cell::new(None) }
    }

    /// Whether backends may disagree on this operation and the scenario go on.
    pub fn may_diverge(&self, operation: &Operation) -> bool {
        self.declared.0.borrow().iter().any(|divergence| divergence.is_about(operation))
    }

    pub fn take_divergence(&self) -> Option<Sides> {
        self.last_divergence.take()
    }

    /// Judged pair by pair, so that two backends are held to the same in any company.
    pub fn judge(&self, operation: &Operation, sides: Sides) -> Result<()> {
        let names: Vec<(&str, &str)> =
            self.backends.iter().copied().zip(sides.iter().map(verdict_name)).collect();
        if names.iter().all(|(_, verdict)| *verdict == names[0].1) {
            return Ok(());
        }
        let declared = self.declared.0.borrow();
        let is_allowed = |pair: [(&str, &str); 2]| {
            let covers = |divergence: &Divergence| {
                divergence.is_about(operation)
                    && pair.iter().all(|(backend, said)| divergence.side_of(backend) == Some(said))
            };
            pair[0].1 == pair[1].1 || declared.iter().any(|divergence| covers(divergence))
        };
        let mut pairs =
            (0..names.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let Some(pair) = pairs.find(|pair| !is_allowed(pair.map(|index| names[index]))) else {
            self.last_divergence.set(Some(sides));
            return Ok(());
        };

        let list = |show: fn(&(&str, &str)) -> String| {
            names.iter().map(show).collect::<Vec<_>>().join(", ")
        };
        let (kind, [first, second]) = (
            operation.kind.name(),
            pair.map(|index| format!("{} on {}", sides[index], names[index].0)),
        );
        // No colon: shrinking keeps all that comes before one, and so keeps every verdict.
        let message = format!(
            "the backends disagree on `{kind}` ({})",
            list(|(backend, verdict)| format!("{verdict} on {backend}"))
        );
        Err(Fault::failed(message).comparing(first, second).help(format!(
            "if that is known, declare it: `divergence(name, #{{ op: \"{kind}\", {} }}, || ...)`",
            list(|(backend, verdict)| format!("{backend}: \"{verdict}\""))
        )))
    }

    /// The one value that all the backends gave.
    pub fn agreed<T: PartialEq>(
        &self,
        what: impl FnOnce() -> String,
        mut values: Vec<T>,
        show: impl Fn(&T) -> String,
    ) -> Result<T> {
        match values.iter().position(|value| *value != values[0]) {
            None => Ok(values.swap_remove(0)),
            Some(other) => {
                let [first, second] = [0, other]
                    .map(|index| format!("{} on {}", show(&values[index]), self.backends[index]));
                let (what, [one, another]) = (what(), [0, other].map(|index| self.backends[index]));
                Err(Fault::failed(format!("{one} and {another} disagree on {what}"))
                    .comparing(first, second))
            }
        }
    }
}
