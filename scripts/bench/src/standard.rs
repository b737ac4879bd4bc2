//! The standard actions, against proptest-state-machine driving the same double with the same
//! actions, weights and checks.

use std::cell::Cell;
use std::rc::Rc;

use crun_core::hash::Digest;
use crun_core::seed::Seed;
use crun_double::Double;
use crun_token::standard::{ACTORS, LARGEST_AMOUNT, Watcher};
use crun_token::{Envelope, Kind, Ledger, Opaque, Operation, Proof};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};

use crate::Result;
use crate::bench::{Bench, print_ratio, race};
use crate::campaigns::STANDARD;
use crate::engine::Direct;

const RUNS: u32 = 10_000;
const DEPTH: usize = 50;

#[derive(Clone, Debug)]
enum Transition {
    Honest(Kind, &'static str, &'static str, u128),
    Ghost(Kind),
    WrongSigner(Kind, &'static str),
    BadProof(Kind, &'static str),
    Resubmit(usize),
    Snapshot,
    Rollback(usize),
}

/// The checks need no model, so the peer is spared one.
struct NoModel;

impl ReferenceStateMachine for NoModel {
    type State = ();
    type Transition = Transition;

    fn init_state() -> BoxedStrategy<()> {
        Just(()).boxed()
    }

    fn transitions((): &()) -> BoxedStrategy<Transition> {
        thread_local! {
            static BUILT_ONCE: BoxedStrategy<Transition> = transitions();
        }
        BUILT_ONCE.with(Clone::clone)
    }

    fn apply((): (), _: &Transition) {}
}

fn transitions() -> BoxedStrategy<Transition> {
    let largest = LARGEST_AMOUNT as u64;
    let actor = || prop::sample::select(&ACTORS[..]);
    let amount =
        || prop_oneof![Just(0), Just(largest), 1..=1000_u64, 0..=largest].prop_map(u128::from);
    let own = |kind| actor().prop_map(move |actor| Transition::Honest(kind, actor, actor, 0));
    let paying = |kind| {
        (actor(), amount())
            .prop_map(move |(actor, amount)| Transition::Honest(kind, actor, actor, amount))
    };
    let any_of = |kinds: &'static [Kind]| prop::sample::select(kinds);
    prop_oneof![
        6 => paying(Kind::Deposit),
        6 => own(Kind::Merge),
        10 => (actor(), actor(), amount()).prop_map(|(from, to, amount)| Transition::Honest(Kind::Transfer, from, to, amount)),
        4 => paying(Kind::Withdraw),
        1 => own(Kind::Freeze),
        3 => own(Kind::Thaw),
        2 => own(Kind::Register),
        1 => Just(Transition::Snapshot),
        1 => (0..4_usize).prop_map(Transition::Rollback),
        1 => any_of(&[Kind::Deposit, Kind::Merge, Kind::Transfer, Kind::Withdraw]).prop_map(Transition::Ghost),
        1 => (any_of(Kind::ALL), actor()).prop_map(|(kind, actor)| Transition::WrongSigner(kind, actor)),
        1 => (any_of(&[Kind::Transfer, Kind::Withdraw]), actor()).prop_map(|(kind, actor)| Transition::BadProof(kind, actor)),
        2 => (0..4_usize).prop_map(Transition::Resubmit),
    ]
    .boxed()
}

type Signed = Rc<(Operation, Opaque, Proof, u64)>;

struct Token {
    ledger: Box<dyn Ledger>,
    watcher: Watcher,
    nonce: u64,
    accepted: Vec<Signed>,
    snapshots: Vec<(Opaque, Digest, usize)>,
}

thread_local! {
    /// As in crun, the set-up is paid once.
    static FUNDED: Direct = funded().expect("the set-up is valid");
    static ACCEPTED: Cell<u64> = const { Cell::new(0) };
}

fn funded() -> Result<Direct> {
    let mut direct = Direct::new(&Double::default(), Seed::default())?;
    for actor in &ACTORS[..2] {
        direct.call(Kind::Register, actor, 0)?;
        direct.call(Kind::Deposit, actor, 300_000_000_000)?;
        direct.call(Kind::Merge, actor, 0)?;
    }
    Ok(direct)
}

impl Token {
    /// Whether the operation was accepted.
    fn attempt(
        &mut self,
        (kind, actor, to, amount): (Kind, &str, &str, u128),
        signer: Option<&str>,
        spoil: bool,
    ) -> Result<bool> {
        let to = (kind == Kind::Transfer).then(|| to.into());
        let operation = Operation {
            to,
            ..Operation::new(kind, actor, "usd", if kind.has_amount() { amount } else { 0 })
        };
        let Ok(draft) = self.ledger.draft(&operation)? else { return Ok(false) };
        let proof = if kind.needs_proof() {
            self.ledger.prove(&operation, &draft)?
        } else {
            Ok(Proof::new())
        };
        let Ok(mut proof) = proof else { return Ok(false) };
        proof.iter_mut().take(spoil.into()).for_each(|byte| *byte ^= 1);
        self.nonce += 1;
        self.send(Rc::new((operation, draft, proof, self.nonce)), signer)
    }

    fn send(&mut self, signed: Signed, signer: Option<&str>) -> Result<bool> {
        let (operation, draft, proof, nonce) = &*signed;
        let envelope = Envelope { signer, ..Envelope::honest(*nonce, proof) };
        let accepted = self.watcher.submit(&mut *self.ledger, operation, draft, &envelope)?.is_ok();
        self.accepted.extend(accepted.then_some(signed));
        ACCEPTED.set(ACCEPTED.get() + u64::from(accepted));
        Ok(accepted)
    }

    fn step(&mut self, transition: Transition) -> Result {
        let attack_landed = match transition {
            Transition::Honest(kind, actor, to, amount) => {
                self.attempt((kind, actor, to, amount), None, false).map(|_| false)?
            }
            Transition::Ghost(kind) => self.attempt((kind, "ghost", "alice", 1), None, false)?,
            Transition::WrongSigner(kind, actor) => {
                self.attempt((kind, actor, "bob", 1), Some("mallory"), false)?
            }
            Transition::BadProof(kind, actor) => {
                self.attempt((kind, actor, "bob", 1), None, true)?
            }
            Transition::Resubmit(back) => match self.accepted.iter().rev().nth(back).cloned() {
                Some(signed) => self.send(signed, None)?,
                None => false,
            },
            Transition::Snapshot => {
                self.snapshots.push((
                    self.ledger.snapshot()?,
                    self.ledger.root()?,
                    self.accepted.len(),
                ));
                false
            }
            Transition::Rollback(back) => {
                self.snapshots.truncate(self.snapshots.len().saturating_sub(back).max(1));
                if let Some((snapshot, root, accepted)) = self.snapshots.last() {
                    self.ledger.rollback(snapshot)?;
                    self.accepted.truncate(*accepted);
                    self.watcher.rolled_back(&mut *self.ledger, Some(*root))?;
                }
                false
            }
        };
        if attack_landed { Err("an attack was accepted".into()) } else { Ok(()) }
    }
}

impl StateMachineTest for Token {
    type SystemUnderTest = Self;
    type Reference = NoModel;

    fn init_test((): &()) -> Self {
        let mut ledger = FUNDED.with(|funded| funded.ledger.fork()).expect("the double forks");
        let watcher = Watcher::new(&mut *ledger, Rc::default()).expect("the double has a root");
        Self { ledger, watcher, nonce: 100, accepted: Vec::new(), snapshots: Vec::new() }
    }

    fn apply(mut token: Self, (): &(), transition: Transition) -> Self {
        token.step(transition).expect("the double keeps its invariants");
        token
    }

    fn teardown(mut token: Self, (): ()) {
        token
            .watcher
            .check_whole(&mut *token.ledger, |_| false)
            .expect("the double keeps its invariants");
    }
}

fn run_proptest() -> Result {
    ACCEPTED.set(0);
    let config = Config { cases: RUNS, failure_persistence: None, ..Config::default() };
    let ran = TestRunner::new(config.clone()).run(
        &NoModel::sequential_strategy(DEPTH),
        |(state, transitions, seen)| {
            Token::test_sequential(config.clone(), state, transitions, seen);
            Ok(())
        },
    );
    ran.map_err(|error| error.to_string().into())
}

pub fn measure(bench: &Bench) -> Result {
    bench.write("standard.rhai", &STANDARD.replace("DEPTH", &DEPTH.to_string()))?;
    let arguments =
        ["standard.rhai", "--runs", &RUNS.to_string(), "--report", "json=standard.json"];
    let [crun, proptest, two] = race(
        7,
        [&mut || bench.crun(&arguments), &mut run_proptest, &mut || bench.crun_on(2, &arguments)],
    )?;

    // An accepted operation costs more than a refused one, so the mix is part of the result.
    let report: serde_json::Value =
        serde_json::from_slice(&std::fs::read(bench.path("standard.json"))?)?;
    let actions =
        report["scenarios"][0]["actions"].as_array().ok_or("the report has no actions")?;
    let operations = actions.iter().filter(|action| {
        !["sim.snapshot", "sim.rollback"].contains(&action["name"].as_str().unwrap_or(""))
    });
    let accepted: f64 = operations.filter_map(|action| action["accepted"].as_f64()).sum();
    let steps = f64::from(RUNS) * DEPTH as f64;
    let describe = |seconds: f64, accepted: f64| {
        format!("{:.0} steps/s with {:.0}% accepted", steps / seconds, 100.0 * accepted / steps)
    };
    let measured = format!(
        "crun {}, proptest {}",
        describe(crun, accepted),
        describe(proptest, ACCEPTED.get() as f64)
    );
    print_ratio("The standard actions on the double", &measured, proptest / crun, [1.2, 2.0]);
    print_ratio(
        "The same on two threads",
        &format!("{:.0} steps/s", steps / two),
        crun / two,
        [1.7, 1.95],
    );
    Ok(())
}
