//! The shrinker on failures whose plainest form is known.

use super::*;

const DEPOSIT: usize = 0;
const WITHDRAW: usize = 1;
const TOGGLE: usize = 2;

type Plain = (usize, Vec<i64>);

fn specs() -> [Rc<Spec>; 3] {
    let parameters = || {
        vec![
            ("who".into(), Generator::names(&["alice", "bob", "carol"])),
            ("amount".into(), Generator::Range(0, 1_000)),
        ]
    };
    [
        Spec::new("deposit", parameters()),
        Spec::new("withdraw", parameters()),
        Spec::new("toggle", vec![]),
    ]
    .map(Rc::new)
}

fn moves(steps: &[Plain]) -> Vec<Move> {
    let numbered = steps.iter().zip(0..);
    numbered
        .map(|((action, draws), origin)| Move {
            action: *action,
            draws: draws.iter().copied().collect(),
            origin,
        })
        .collect()
}

/// `is_broken` is asked after each step, as an invariant is.
fn shrunk(steps: &[Plain], is_broken: impl Fn(&[Move]) -> bool) -> Vec<Plain> {
    let trial = |moves: &[Move]| {
        (1..=moves.len())
            .find(|end| is_broken(&moves[..*end]))
            .map_or(Trial::Differs, Trial::FailsAt)
    };
    assert!(matches!(trial(&moves(steps)), Trial::FailsAt(_)));
    shrink(moves(steps), &specs(), trial)
        .iter()
        .map(|step| (step.action, step.draws.to_vec()))
        .collect()
}

fn deposited(moves: &[Move]) -> i64 {
    moves.iter().filter(|step| step.action == DEPOSIT).map(|step| step.draws[1]).sum()
}

#[test]
fn idle_steps_go_and_an_amount_falls_to_its_threshold() {
    let mut steps = vec![(TOGGLE, vec![]); 200];
    steps[137] = (DEPOSIT, vec![2, 913]);
    assert_eq!(shrunk(&steps, |moves| deposited(moves) > 416), [(DEPOSIT, vec![0, 417])]);
}

#[test]
fn several_deposits_become_one_of_their_sum() {
    let steps = vec![(DEPOSIT, vec![1, 200]); 4];
    assert_eq!(shrunk(&steps, |moves| deposited(moves) >= 750), [(DEPOSIT, vec![0, 750])]);
}

#[test]
fn arguments_that_must_be_equal_fall_together() {
    let steps = [(DEPOSIT, vec![2, 871]), (WITHDRAW, vec![2, 871])];
    let takes_it_all_back = |moves: &[Move]| {
        matches!(moves, [paid, taken]
            if (paid.action, taken.action) == (DEPOSIT, WITHDRAW) && paid.draws == taken.draws && paid.draws[1] >= 50)
    };
    assert_eq!(
        shrunk(&steps, takes_it_all_back),
        [(DEPOSIT, vec![0, 50]), (WITHDRAW, vec![0, 50])]
    );
}

#[test]
fn amounts_that_must_stay_one_apart_fall_together() {
    let steps = [(DEPOSIT, vec![0, 870]), (WITHDRAW, vec![0, 871])];
    let overdraws_by_one = |moves: &[Move]| {
        matches!(moves, [paid, taken]
            if (paid.action, taken.action) == (DEPOSIT, WITHDRAW) && paid.draws[1] + 1 == taken.draws[1])
    };
    assert_eq!(shrunk(&steps, overdraws_by_one), [(DEPOSIT, vec![0, 0]), (WITHDRAW, vec![0, 1])]);
}

#[test]
fn a_stop_ends_the_search_and_keeps_the_best_so_far() {
    let mut trials = 0;
    let best = shrink(moves(&vec![(TOGGLE, vec![]); 64]), &specs(), |candidate| {
        trials += 1;
        if trials == 1 { Trial::FailsAt(candidate.len()) } else { Trial::Stop }
    });
    assert_eq!((trials, best.len()), (2, 32));
}

#[test]
fn a_step_keeps_the_origin_of_its_random_draws() {
    let best = shrink(moves(&vec![(TOGGLE, vec![]); 64]), &specs(), |candidate| {
        let place = candidate.iter().position(|step| step.origin == 41);
        place.map_or(Trial::Differs, |place| Trial::FailsAt(place + 1))
    });
    assert_eq!(Vec::from_iter(best.iter().map(|step| step.origin)), [41]);
}
