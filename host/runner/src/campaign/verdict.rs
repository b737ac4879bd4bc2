//! Turns a run that failed into a counterexample: confirms it, then shrinks it.

use std::collections::BTreeSet;
use std::rc::Rc;

use crun_core::amounts::mask_numbers;
use crun_core::campaign::{Campaign, Origin};
use crun_core::result::{Failure, Sensitive};
use crun_core::{Fault, FaultKind, Place, Result};

use super::action::{Generator, Move, Spec};
use super::play::Played;
use super::saved::Saved;
use super::shrink::{Trial, shrink};
use super::stage::{RunId, Stage};
use crate::value::abridge;

/// A failure, in a form that can leave its thread.
pub(super) struct Found {
    pub failure: Failure,
    pub notes: Vec<Sensitive<String>>,
    /// With the counts of the counterexample alone.
    pub campaign: Campaign,
}

/// What must stay the same for a shorter sequence to count as the same failure.
#[derive(PartialEq)]
struct Signature(FaultKind, String, BTreeSet<String>, Vec<Place>);

impl Signature {
    fn of(fault: &Fault, specs: &[Rc<Spec>]) -> Self {
        // What follows the colon is the script's own message, less whatever an argument could change.
        let (headline, detail) = fault.message.split_once(": ").unwrap_or((&fault.message, ""));
        let mut detail: BTreeSet<String> = words(detail).map(Into::into).collect();
        for (_, generator) in specs.iter().flat_map(|spec| &spec.parameters) {
            if let Generator::Choice(items) = generator
                && !detail.is_empty()
            {
                items.iter().for_each(|item| {
                    words(&item.to_string()).for_each(|word| _ = detail.remove(word))
                });
            }
        }
        Self(fault.kind, mask_numbers(headline, "", |_| true), detail, fault.stack.clone())
    }
}

/// Without numbers, digests and bools.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_value =
        |word: &str| word.contains(char::is_numeric) || matches!(word, "" | "true" | "false");
    text.split(|c: char| !c.is_alphanumeric()).filter(move |word| !is_value(word))
}

impl Stage<'_> {
    pub(super) fn found(
        &self,
        fault: Fault,
        played: &Played,
        saved: Option<Saved>,
        origin: Origin,
    ) -> Found {
        let saved = saved.filter(|_| !played.in_set_up);
        let (counterexample, revealed) = saved.map(|saved| (saved.masked, saved.revealed)).unzip();
        let mut tally = played.tally.clone();
        tally.drop_implied_duties(true);
        Found {
            failure: self.host.failure(fault, &played.scene, self.declaration),
            notes: played.scene.take_notes(),
            campaign: Campaign { tally, counterexample, revealed, origin },
        }
    }

    /// Runs the same steps again, and reports an outside program that answers otherwise.
    pub(super) fn confirm(
        &self,
        id: RunId,
        first: &Played,
        moves: &[Move],
    ) -> Result<Option<Found>> {
        let again = self.replay(id, moves);
        let fault = match &again.fault {
            Some(fault) if fault.kind == FaultKind::Interrupted => return Ok(None),
            Some(fault) if fault.kind == FaultKind::Harness => fault.clone(),
            _ => {
                let differing = first.trail.iter().zip(&again.trail).position(|(a, b)| a != b);
                let end =
                    |played: &Played| Some(Signature::of(played.fault.as_ref()?, &first.specs));
                let same_end = end(first) == end(&again);
                let Some(step) =
                    differing.or((!same_end).then_some(first.steps().min(again.steps())))
                else {
                    return Ok(None);
                };
                let mut found = self.found(
                    nondeterminism(id, step, first, &again),
                    first,
                    Some(self.save(id, moves, first)?),
                    Origin::Observed,
                );
                let Campaign { counterexample, revealed, .. } = &mut found.campaign;
                for view in [counterexample, revealed].into_iter().flatten() {
                    view.steps.truncate(step);
                }
                return Ok(Some(found));
            }
        };
        Ok(Some(self.found(fault, &again, Some(self.save(id, moves, &again)?), Origin::Observed)))
    }

    /// `stop` ends the shrinking early, with the best so far.
    pub(super) fn conclude(
        &self,
        id: RunId,
        fault: Fault,
        first: Played,
        moves: Vec<Move>,
        stop: impl Fn() -> bool,
    ) -> Result<Found> {
        let is_costly_to_repeat = is_costly(&fault, &first);
        if !is_costly_to_repeat {
            if let Some(found) = self.confirm(id, &first, &moves)? {
                return Ok(found);
            }
            // State that outlives `reset` would confirm a failure that these steps do not cause.
            if first.is_external() {
                self.host.shared.config.domains.iter().for_each(|domain| domain.start_afresh());
                if let Some(found) = self.confirm(id, &first, &moves)? {
                    return Ok(found);
                }
            }
        }
        if first.in_set_up || is_costly_to_repeat {
            return Ok(self.found(
                fault,
                &first,
                Some(self.save(id, &moves, &first)?),
                Origin::Observed,
            ));
        }

        let (signature, specs, length) =
            (Signature::of(&fault, &first.specs), first.specs.clone(), first.steps());
        let mut best = (fault, first);
        let moves = shrink(moves, &specs, |candidate| {
            if stop() {
                return Trial::Stop;
            }
            let mut played = self.replay(id, candidate);
            match played.fault.take() {
                Some(fault) if Signature::of(&fault, &specs) == signature => {
                    let steps = played.steps();
                    best = (fault, played);
                    Trial::FailsAt(steps)
                }
                Some(fault) if is_costly(&fault, &played) => Trial::Stop,
                _ => Trial::Differs,
            }
        });
        let (fault, played) = best;
        Ok(self.found(
            fault,
            &played,
            Some(self.save(id, &moves, &played)?),
            Origin::Shrunk(length),
        ))
    }
}

fn nondeterminism(id: RunId, step: usize, first: &Played, again: &Played) -> Fault {
    let place = if step == 0 { "the set-up".into() } else { format!("step {step}") };
    let RunId { seed, run } = id;
    let fault = Fault::failed(format!(
        "the system is nondeterministic: on a replay of run {run} with seed {seed}, it first answers differently at {place}"
    ));
    let fault = fault
        .help("`reset` must clear all state and seed all randomness, and no reply may hold a time");
    let answers =
        |played: &Played| Some(abridge(played.trail.get(step)?.trim_end_matches("; ").to_owned()));
    match (answers(first), answers(again)) {
        (Some(first), Some(again)) => fault.comparing(first, again),
        _ => fault,
    }
}

/// A hang or an endless loop would cost as much again at each attempt to shrink it.
fn is_costly(fault: &Fault, played: &Played) -> bool {
    fault.kind == FaultKind::Harness || played.met_limit && fault.kind != FaultKind::Failed
}
