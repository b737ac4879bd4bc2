//! Makes a failing sequence as short and as plain as it can be while it fails in the same way.

use std::rc::Rc;

use foldhash::HashSet;

use super::action::{FEW, Generator, Move, Spec};

#[cfg(test)]
mod tests;

/// Counts, not time, so that the result is the same on every machine.
const MOST_ATTEMPTS: usize = 20_000;
const MOST_STEPS: usize = 5_000_000;

/// The passes that try pairs of steps wait until the sequence is this short.
const SHORT: usize = 24;

pub(super) enum Trial {
    /// The same failure, after this many steps.
    FailsAt(usize),
    Differs,
    /// Shrinking must end now.
    Stop,
}

/// The address of one argument: a step, and a parameter of its action.
type Slot = (usize, usize);

struct Shrinker<'a, T> {
    best: Vec<Move>,
    specs: &'a [Rc<Spec>],
    trial: T,
    tried: HashSet<Vec<Move>>,
    attempts_left: usize,
    steps_left: usize,
}

/// `trial` runs a candidate. The last one for which it says [`Trial::FailsAt`] is the result.
pub(super) fn shrink(
    moves: Vec<Move>,
    specs: &[Rc<Spec>],
    trial: impl FnMut(&[Move]) -> Trial,
) -> Vec<Move> {
    let tried = HashSet::default();
    let mut shrinker = Shrinker {
        best: moves,
        specs,
        trial,
        tried,
        attempts_left: MOST_ATTEMPTS,
        steps_left: MOST_STEPS,
    };
    loop {
        let before = shrinker.best.clone();
        shrinker.remove_chunks();
        shrinker.simplify_equal_arguments();
        shrinker.simplify_each_argument();
        if shrinker.best == before && shrinker.best.len() <= SHORT {
            shrinker.remove_pairs();
            shrinker.remove_and_make_up();
        }
        if shrinker.best == before && shrinker.best.len() <= SHORT / 2 {
            shrinker.remove_and_rearrange();
        }
        if shrinker.best == before && shrinker.best.len() <= SHORT / 2 {
            shrinker.remove_and_enlarge_the_like();
            shrinker.remove_and_defer_pair();
        }
        if shrinker.best == before {
            return shrinker.best;
        }
    }
}

impl<T: FnMut(&[Move]) -> Trial> Shrinker<'_, T> {
    /// Every candidate is shorter than the best, or as long and simpler, so shrinking ends.
    fn attempt(&mut self, mut candidate: Vec<Move>) -> bool {
        let is_repeat = candidate.len() <= SHORT && !self.tried.insert(candidate.clone());
        if self.is_spent() || is_repeat {
            return false;
        }
        self.attempts_left -= 1;
        self.steps_left = self.steps_left.saturating_sub(candidate.len());
        match (self.trial)(&candidate) {
            Trial::FailsAt(steps) => {
                candidate.truncate(steps);
                self.best = candidate;
                return true;
            }
            Trial::Differs => {}
            Trial::Stop => self.attempts_left = 0,
        }
        false
    }

    fn is_spent(&self) -> bool {
        self.attempts_left == 0 || self.steps_left == 0
    }

    fn without(&self, gone: impl Fn(usize) -> bool) -> Vec<Move> {
        self.best
            .iter()
            .enumerate()
            .filter(|(index, _)| !gone(*index))
            .map(|(_, next)| next.clone())
            .collect()
    }

    fn remove_chunks(&mut self) {
        let mut size = self.best.len().div_ceil(2);
        while size > 0 {
            let mut end = self.best.len();
            while end > 0 && !self.is_spent() {
                let start = end.saturating_sub(size);
                self.attempt(self.without(|index| (start..end).contains(&index)));
                end = start.min(self.best.len());
            }
            size /= 2;
        }
    }

    /// For two steps that undo each other, such as a freeze and a thaw.
    fn remove_pairs(&mut self) {
        _ = pairs(self.best.len())
            .any(|pair| self.attempt(self.without(|index| pair.contains(&index))));
    }

    fn generator(&self, moves: &[Move], (step, parameter): Slot) -> &Generator {
        &self.specs[moves[step].action].parameters[parameter].1
    }

    fn slots(moves: &[Move]) -> Vec<Slot> {
        let of_step = |(step, next): (usize, &Move)| {
            (0..next.draws.len()).map(move |parameter| (step, parameter))
        };
        moves.iter().enumerate().flat_map(of_step).collect()
    }

    /// The slots that hold the same draw as `slot` from a generator of the same kind.
    fn alike(&self, moves: &[Move], slot: Slot) -> Vec<Slot> {
        let mut slots = Self::slots(moves);
        slots.retain(|other| {
            draw(moves, *other) == draw(moves, slot) && self.same_kind(moves, *other, slot)
        });
        slots
    }

    fn same_kind(&self, moves: &[Move], a: Slot, b: Slot) -> bool {
        let is_few = |generator: &Generator| matches!(generator, Generator::Choice(_));
        let (a, b) = (self.generator(moves, a), self.generator(moves, b));
        is_few(a) == is_few(b)
            && (a.bounds() == b.bounds() || !is_few(a) && span(a).min(span(b)) >= FEW)
    }

    /// `None` if a value falls outside its generator.
    fn with(
        &self,
        moves: &[Move],
        changes: impl IntoIterator<Item = (Slot, i64)>,
    ) -> Option<Vec<Move>> {
        let mut changed = moves.to_vec();
        for (slot @ (step, parameter), value) in changes {
            let (low, high) = self.generator(moves, slot).bounds();
            changed[step].draws[parameter] =
                Some(value).filter(|value| (low..=high).contains(value))?;
        }
        Some(changed)
    }

    fn simplify_each_argument(&mut self) {
        Self::slots(&self.best).into_iter().for_each(|slot| self.simplify(&[slot]));
    }

    /// An amount that must equal another, or an actor in several steps, can only change with them.
    fn simplify_equal_arguments(&mut self) {
        if self.best.len() > SHORT {
            return;
        }
        for slot in Self::slots(&self.best) {
            if slot.0 < self.best.len() {
                let alike = self.alike(&self.best, slot);
                if alike.len() > 1 && alike[0] == slot {
                    self.simplify(&alike);
                }
                self.lower_with_a_partner(slot);
                self.swap_for_simpler_choice(slot);
            }
        }
    }

    /// Moves `slots` together toward the first one's simplest value, keeping their differences.
    fn simplify(&mut self, slots: &[Slot]) {
        if self.is_spent() || slots.iter().any(|(step, _)| *step >= self.best.len()) {
            return;
        }
        let start = self.best.clone();
        let room = slots.iter().map(|slot| {
            i128::from(self.generator(&start, *slot).simplest()) - i128::from(draw(&start, *slot))
        });
        let Some(room) = room
            .clone()
            .min_by_key(|room| room.abs())
            .filter(|least| room.clone().all(|each| each.signum() == least.signum()))
        else {
            return;
        };
        let mut shifted_fails = |distance: i128| {
            let changes = slots.iter().map(|slot| {
                (*slot, (i128::from(draw(&start, *slot)) + distance * room.signum()) as i64)
            });
            // Once a shift has cut the sequence short, the others are no longer simpler.
            self.best.len() == start.len()
                && self.with(&start, changes).is_some_and(|candidate| self.attempt(candidate))
        };
        // The few simplest values first, because failing need not be monotonic; then bisection.
        let far = room.abs();
        if (0..far.min(3)).any(|short_by| shifted_fails(far - short_by)) {
            return;
        }
        let (mut fails, mut passes) = (0, far - 2);
        while passes - fails > 1 {
            let middle = fails + (passes - fails) / 2;
            if shifted_fails(middle) { fails = middle } else { passes = middle }
        }
    }

    /// For two amounts that must stay a fixed distance apart, such as a balance and one more.
    fn lower_with_a_partner(&mut self, slot: Slot) {
        for other in Self::slots(&self.best).into_iter().filter(|other| *other > slot) {
            let is_wide = |slot| span(self.generator(&self.best, slot)) >= FEW;
            if other.0 < self.best.len() && is_wide(slot) && is_wide(other) {
                self.simplify(&[slot, other]);
            }
        }
    }

    /// Exchanges two actors everywhere, so that the first to appear is the first in its list.
    fn swap_for_simpler_choice(&mut self, slot: Slot) {
        let moves = self.best.clone();
        if slot.0 >= moves.len() || span(self.generator(&moves, slot)) >= FEW {
            return;
        }
        let mut kin = Self::slots(&moves);
        kin.retain(|other| self.same_kind(&moves, *other, slot));
        let value = draw(&moves, slot);
        let appears_earlier =
            |value| kin.iter().any(|other| *other < slot && draw(&moves, *other) == value);
        for simpler in (self.generator(&moves, slot).simplest()..value)
            .filter(|simpler| !appears_earlier(*simpler) && !appears_earlier(value))
        {
            let swap = |other: &Slot| match draw(&moves, *other) {
                found if found == value => Some((*other, simpler)),
                found => (found == simpler).then_some((*other, value)),
            };
            if self
                .with(&moves, kin.iter().filter_map(swap))
                .is_some_and(|candidate| self.attempt(candidate))
            {
                return;
            }
        }
    }

    /// Removes one or two steps and changes an argument to make up for them: two deposits become
    /// one of their sum, or a relay of funds becomes a payment to the last holder.
    fn remove_and_make_up(&mut self) {
        let len = self.best.len();
        let singles = (0..len).map(|step| [step, step]);
        for gone in singles.chain(pairs(len).filter(|_| len <= SHORT / 2)) {
            let rest = self.without(|index| gone.contains(&index));
            let lost: Vec<i64> =
                gone.iter().flat_map(|step| self.best[*step].draws.clone()).collect();
            for slot in Self::slots(&rest) {
                let (generator, value) = (self.generator(&rest, slot), draw(&rest, slot));
                let (low, high) = generator.bounds();
                let values: Vec<i64> = match span(generator) < FEW {
                    true => (low..=high).collect(),
                    false => {
                        let moved = lost.iter().flat_map(|lost| {
                            [
                                value.saturating_add(*lost).min(high),
                                value.saturating_sub(*lost),
                                *lost,
                            ]
                        });
                        moved.chain([high, low]).collect()
                    }
                };
                let alike = self.alike(&rest, slot);
                let (before, after) = alike.split_at(alike.partition_point(|other| *other < slot));
                let groups = [&[slot][..], after, before, &alike];
                for (slots, value) in
                    values.into_iter().flat_map(|value| groups.map(|slots| (slots, value)))
                {
                    let candidate = self.with(&rest, slots.iter().map(|slot| (*slot, value)));
                    if candidate.is_some_and(|candidate| self.attempt(candidate)) || self.is_spent()
                    {
                        return;
                    }
                }
            }
        }
    }

    /// Removes a step, and moves another or gives it another action: a failure often shows through
    /// several actions, and one that is already there can take the place of the last.
    fn remove_and_rearrange(&mut self) {
        for gone in 0..self.best.len() {
            let rest = self.without(|index| index == gone);
            for step in 0..rest.len() {
                let moved = (0..rest.len()).map(|place| {
                    let mut candidate = rest.clone();
                    let next = candidate.remove(step);
                    candidate.insert(place, next);
                    candidate
                });
                let recast = (0..self.specs.len()).map(|action| {
                    let mut candidate = rest.clone();
                    candidate[step] = self.recast(&rest[step], action);
                    candidate
                });
                let candidates: Vec<Vec<Move>> = moved.chain(recast).collect();
                if candidates.into_iter().any(|candidate| self.attempt(candidate)) {
                    return;
                }
            }
        }
    }

    /// Removes a step, and makes the other steps of its action as large as they go: several may
    /// have to share what it did.
    fn remove_and_enlarge_the_like(&mut self) {
        for gone in 0..self.best.len() {
            let (action, rest) = (self.best[gone].action, self.without(|index| index == gone));
            let enlarged = Self::slots(&rest).into_iter().filter_map(|slot| {
                let generator = self.generator(&rest, slot);
                (rest[slot.0].action == action && span(generator) >= FEW)
                    .then(|| (slot, generator.bounds().1))
            });
            if self.with(&rest, enlarged).is_some_and(|candidate| self.attempt(candidate)) {
                return;
            }
        }
    }

    /// Removes a step, and puts two others last, where a later step may have done its work.
    fn remove_and_defer_pair(&mut self) {
        for gone in 0..self.best.len() {
            let rest = self.without(|index| index == gone);
            for [first, second] in pairs(rest.len()) {
                let mut candidate = rest.clone();
                candidate[second..].rotate_left(1);
                candidate[first..].rotate_left(1);
                candidate.swap(rest.len() - 2, rest.len() - 1);
                if self.attempt(candidate) {
                    return;
                }
            }
        }
    }

    /// `next` as another action. Arguments of the same name carry over.
    fn recast(&self, next: &Move, action: usize) -> Move {
        let old = self.specs[next.action].parameters.iter().zip(&next.draws);
        let draws = self.specs[action].parameters.iter().map(|(name, generator)| {
            let (low, high) = generator.bounds();
            let kept =
                old.clone().find(|((old_name, _), _)| old_name == name).map(|(_, draw)| *draw);
            // An amount of zero would mostly do nothing.
            kept.unwrap_or_else(|| i64::from(span(generator) >= FEW)).clamp(low, high)
        });
        Move { action, draws: draws.collect(), origin: next.origin }
    }
}

fn pairs(len: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..len).flat_map(move |first| (first + 1..len).map(move |second| [first, second]))
}

fn draw(moves: &[Move], (step, parameter): Slot) -> i64 {
    moves[step].draws[parameter]
}

fn span(generator: &Generator) -> u64 {
    let (low, high) = generator.bounds();
    high.abs_diff(low)
}
