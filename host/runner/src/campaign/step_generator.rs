//! Makes up the steps of one run.

use std::rc::Rc;

use crun_core::seed::{Rng, Seed};

use super::action::{FEW, Generator, Move, Spec};
use super::fuzzing::Seen;

/// The kinds of number that bugs favour.
#[derive(Clone, Copy)]
enum Likely {
    Boundary,
    Seen,
    Literal,
    Small,
    Highest,
    One,
}

/// Many large amounts fill a limit, and many equal ones can be passed on and on.
const FAVOURITES: [Likely; 4] = [Likely::Seen, Likely::Literal, Likely::Highest, Likely::One];

/// How a run draws from few values, such as actors.
#[derive(Clone, Copy)]
enum Habit {
    Uniform,
    /// Often the same as the last, so that one actor gets far.
    Staying,
    /// Two in one step differ, so that more steps are between parties.
    Mixing,
}

pub(super) struct StepGenerator<'a> {
    rng: Rng,
    specs: &'a [Rc<Spec>],
    /// The integers that the campaign's script mentions.
    literals: &'a [i64],
    /// The running total of the weights. An action that is off adds nothing.
    weights: Vec<u64>,
    /// Some runs keep to one action for a while, which uniform draws almost never do.
    is_persistent: bool,
    habit: Habit,
    /// The kind of number that this run draws most of the time, if it has one.
    favourite: Option<Likely>,
    last_action: Option<usize>,
    /// The last draw from few values.
    last_choice: Option<i64>,
}

impl<'a> StepGenerator<'a> {
    /// Swarm testing: each run but the first may turn actions off, because an action that undoes
    /// another's work can hide a bug.
    pub fn new(seed: Seed, run: u64, specs: &'a [Rc<Spec>], literals: &'a [i64]) -> Self {
        let mut rng = seed.child("steps").rng();
        let off_in_four = if run == 0 { 0 } else { [0, 0, 1, 1, 1, 2, 2, 3][rng.index(8)] };
        let spared = rng.index(specs.len());
        let mut total = 0;
        let weights = specs.iter().enumerate().map(|(index, spec)| {
            if rng.up_to(3) >= off_in_four || index == spared {
                total += spec.weight.get();
            }
            total
        });
        let weights = weights.collect();
        let is_persistent = run > 0 && rng.one_in(3);
        let habit = if run == 0 {
            Habit::Uniform
        } else {
            [Habit::Uniform, Habit::Staying, Habit::Mixing, Habit::Mixing][rng.index(4)]
        };
        let favourite =
            (run > 0 && !rng.one_in(3)).then(|| FAVOURITES[rng.index(FAVOURITES.len())]);
        Self {
            rng,
            specs,
            literals,
            weights,
            is_persistent,
            favourite,
            last_action: None,
            last_choice: None,
            habit,
        }
    }

    #[inline]
    pub fn next(&mut self, origin: u32, seen: &mut Seen) -> Move {
        let action = match self.last_action {
            Some(last) if self.is_persistent && self.rng.one_in(4) => last,
            _ => {
                let point = self.rng.up_to(self.weights[self.weights.len() - 1] - 1);
                self.weights.partition_point(|total| *total <= point)
            }
        };
        self.last_action = Some(action);
        if matches!(self.habit, Habit::Mixing) {
            self.last_choice = None;
        }
        let parameters = self.specs[action].parameters.iter();
        let draws = parameters.map(|(_, generator)| self.draw(generator, seen)).collect();
        Move { action, draws, origin }
    }

    #[inline]
    fn choose(&mut self, low: i64, high: i64) -> i64 {
        let choice = match (self.habit, self.last_choice.filter(|last| (low..=high).contains(last)))
        {
            (Habit::Staying, Some(last)) if !self.rng.one_in(3) => last,
            (Habit::Mixing, Some(last)) if low < high => {
                let other = self.rng.between(low, high - 1);
                other + i64::from(other >= last)
            }
            _ => self.rng.between(low, high),
        };
        *self.last_choice.insert(choice)
    }

    #[inline]
    fn draw(&mut self, generator: &Generator, seen: &mut Seen) -> i64 {
        let (low, high) = generator.bounds();
        if matches!(generator, Generator::Choice(_)) || high.abs_diff(low) < FEW {
            return self.choose(low, high);
        }
        let likely =
            self.likely_number(low, high, seen).filter(|number| (low..=high).contains(number));
        let number = likely.unwrap_or_else(|| self.rng.between(low, high));
        seen.add(number);
        number
    }

    /// A number of a kind that bugs favour, or `None` for a uniform draw.
    #[inline]
    fn likely_number(&mut self, low: i64, high: i64, seen: &Seen) -> Option<i64> {
        let rng = &mut self.rng;
        let nudged = |number: i64, rng: &mut Rng| {
            number.checked_add([0, 0, 0, 0, 0, 0, 1, -1][rng.index(8)])
        };
        let kind = match self.favourite {
            Some(favourite) if !rng.one_in(4) => favourite,
            _ => match rng.up_to(15) {
                0 | 1 => Likely::Boundary,
                2..=5 => Likely::Seen,
                6 | 7 => Likely::Literal,
                8..=10 => Likely::Small,
                _ => return None,
            },
        };
        match kind {
            Likely::Highest => Some(high),
            Likely::One => Some(1.clamp(low, high)),
            Likely::Boundary => Some([low, low, high, high, low + 1, high - 1, 0, 1][rng.index(8)]),
            Likely::Seen if seen.len() > 0 => {
                // The lower of two draws, so that the newest numbers come up most.
                let recent =
                    |rng: &mut Rng| seen.recent(rng.index(seen.len()).min(rng.index(seen.len())));
                let number = recent(rng);
                let number = match rng.up_to(7) {
                    0 => number.checked_add(recent(rng))?,
                    1 => number.checked_sub(recent(rng))?.checked_abs()?,
                    _ => number,
                };
                nudged(number, rng)
            }
            Likely::Literal if !self.literals.is_empty() => {
                nudged(self.literals[rng.index(self.literals.len())], rng)
            }
            // Every order of magnitude alike, on either side of the simplest value.
            Likely::Small => {
                let bits = rng.up_to(high.abs_diff(low).ilog2().into());
                let (distance, simplest) = (rng.up_to(u64::MAX >> (63 - bits)), 0.clamp(low, high));
                match simplest == high || simplest != low && rng.one_in(2) {
                    true => simplest.checked_sub_unsigned(distance),
                    false => simplest.checked_add_unsigned(distance),
                }
            }
            Likely::Seen | Likely::Literal => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn action(generators: &[Generator]) -> Rc<Spec> {
        let parameters = generators.iter().map(|generator| ("value".into(), generator.clone()));
        Spec::new("action", parameters.collect()).into()
    }

    fn steps(seed: u64, run: u64, specs: &[Rc<Spec>], literals: &[i64]) -> Vec<Move> {
        let seed = Seed::of_scenario(seed, "campaign").numbered(run);
        let (mut generator, mut seen) =
            (StepGenerator::new(seed, run, specs, literals), Seen::default());
        (0..100).map(|origin| generator.next(origin, &mut seen)).collect()
    }

    fn first_draws(generator: Generator, literals: &[i64]) -> BTreeSet<i64> {
        let specs = [action(&[generator])];
        (0..100).flat_map(|run| steps(0, run, &specs, literals)).map(|step| step.draws[0]).collect()
    }

    #[test]
    fn steps_depend_on_the_seed_alone() {
        let specs = [action(&[Generator::Range(0, 1_000_000)]), action(&[])];
        assert!(steps(1, 5, &specs, &[]) == steps(1, 5, &specs, &[]));
        assert!(steps(1, 5, &specs, &[]) != steps(2, 5, &specs, &[]));
    }

    #[test]
    fn draws_reach_both_ends_of_a_range_and_never_pass_them() {
        let (least, most) = (i64::MIN, i64::MAX);
        for (low, high) in
            [(7, 7), (0, 2), (-500, -3), (9, 1 << 40), (least, most), (most - 99, most)]
        {
            let draws = first_draws(Generator::Range(low, high), &[least, -1, most]);
            assert_eq!((draws.first(), draws.last()), (Some(&low), Some(&high)));
        }
    }

    #[test]
    fn a_scripts_literal_is_drawn_with_its_neighbours() {
        let wide = || Generator::Range(0, 1 << 50);
        let near = BTreeSet::from([987_654_321_011, 987_654_321_012, 987_654_321_013]);
        assert!(first_draws(wide(), &[987_654_321_012]).is_superset(&near));
        assert!(first_draws(wide(), &[]).is_disjoint(&near));
    }

    #[test]
    fn the_first_run_has_every_action_and_some_later_ones_do_not() {
        let specs = [action(&[]), action(&[]), action(&[]), action(&[])];
        let actions = |seed, run| {
            BTreeSet::from_iter(steps(seed, run, &specs, &[]).iter().map(|step| step.action)).len()
        };
        assert!((0..20).all(|seed| actions(seed, 0) == 4));
        assert_eq!(BTreeSet::from_iter((1..100).map(|run| actions(0, run))), [1, 2, 3, 4].into());
    }

    #[test]
    fn an_action_is_chosen_by_its_weight() {
        let specs = [action(&[]), action(&[])];
        specs[1].weight.set(9);
        let all = (0..50).flat_map(|seed| steps(seed, 0, &specs, &[]));
        assert!((4_400..4_600).contains(&all.filter(|step| step.action == 1).count()));
    }
}
