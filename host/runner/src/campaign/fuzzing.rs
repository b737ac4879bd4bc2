//! What a scene has to know when it is one run of a campaign.

use std::cell::{Cell, RefCell};

use crun_core::number::{Number, json};
use crun_core::outcome::{Outcome, Verdict};
use crun_core::seed::Seed;
use crun_core::step::Step;
use rhai::Dynamic;

use super::action::Action;
use super::attempts::Attempts;
use super::sources::Source;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Phase {
    #[default]
    SetUp,
    Action,
    Invariants,
}

#[derive(Default)]
pub(crate) struct Fuzzing {
    pub run_seed: Seed,
    pub phase: Cell<Phase>,
    pub(super) actions: RefCell<Vec<Action>>,
    /// Systems that native actions and invariants act on.
    pub(super) held: RefCell<Vec<Dynamic>>,
    pub external: Cell<bool>,
    pub seen: RefCell<Seen>,
    /// See [`Call::note_duty`](crate::Call::note_duty).
    pub duties: RefCell<Vec<(String, bool)>>,
    /// See [`Call::require_once`](crate::Call::require_once).
    pub implied_duties: RefCell<Vec<(String, bool)>>,
    pub(super) sources: RefCell<Vec<Source>>,
    /// The integers that `secret` was given in the set-up, and after it.
    pub(super) set_up_secrets: RefCell<Vec<i64>>,
    pub(super) step_secrets: RefCell<Vec<i64>>,

    // Of the present step.
    pub(super) origin: Cell<u32>,
    pub(super) was_accepted: Cell<bool>,
    pub(super) was_refused: Cell<bool>,
    pub discarded: Cell<bool>,
    pub attempts: Attempts,
    /// What the backends answered, as text.
    pub(super) answers: RefCell<String>,
}

impl Fuzzing {
    /// What `random` draws from after the set-up.
    pub fn step_seed(&self) -> Option<Seed> {
        (self.phase.get() != Phase::SetUp).then(|| self.run_seed.numbered(self.origin.get().into()))
    }

    pub fn note_secret(&self, number: &Number) {
        let list = match self.phase.get() {
            Phase::SetUp => &self.set_up_secrets,
            Phase::Action => &self.step_secrets,
            // What an invariant marks is a figure that it compares, and no argument.
            Phase::Invariants => return,
        };
        list.borrow_mut().extend(number.to_i64());
    }

    /// Takes note of an operation. True if a refusal is counted here, and so need not be read.
    #[inline]
    pub fn count(&self, step: &Step, outcome: &Outcome) -> bool {
        let answers = &mut *self.answers.borrow_mut();
        answers.push_str(step.name);
        for (index, outcome) in
            [outcome].into_iter().chain(outcome.deliveries.iter().flatten()).enumerate()
        {
            answers.push_str(if index == 0 { " was " } else { ", delivered and " });
            match &outcome.verdict {
                Verdict::Accepted => answers.push_str("accepted"),
                Verdict::Lost => answers.push_str("lost"),
                Verdict::Rejected(refusal) => answers.extend(["rejected: ", &refusal.reason]),
            }
            if let Some(value) = &outcome.value {
                let mut value = value.clone();
                json::normalize(&mut value);
                answers.extend([": ", &value.to_string()]);
            }
        }
        answers.push_str("; ");

        let in_action = self.phase.get() == Phase::Action;
        if in_action {
            let accepted = outcome
                .deliveries()
                .iter()
                .chain([outcome])
                .any(|each| each.verdict == Verdict::Accepted);
            if accepted { &self.was_accepted } else { &self.was_refused }.set(true);
        }
        in_action
    }
}

/// The last numbers that a run drew or that its systems showed.
#[derive(Clone)]
pub(crate) struct Seen {
    numbers: [i64; Self::KEPT],
    count: usize,
}

impl Default for Seen {
    fn default() -> Self {
        Self { numbers: [0; Self::KEPT], count: 0 }
    }
}

impl Seen {
    const KEPT: usize = 32;

    /// Zero is a boundary already, and would crowd out the rest.
    #[inline]
    pub fn add(&mut self, number: i64) {
        if number != 0 && (self.count == 0 || self.recent(0) != number) {
            self.numbers[self.count % Self::KEPT] = number;
            self.count += 1;
        }
    }

    pub fn len(&self) -> usize {
        self.count.min(Self::KEPT)
    }

    #[inline]
    pub fn recent(&self, back: usize) -> i64 {
        self.numbers[(self.count - 1 - back) % Self::KEPT]
    }
}
