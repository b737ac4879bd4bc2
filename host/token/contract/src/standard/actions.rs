//! The standard actions: ordinary operations, and the attempts that no token may accept.

use std::collections::VecDeque;

use crun_core::outcome::Verdict;
use crun_core::{Fault, Name, Result};
use crun_runner::rhai::{Dynamic, ImmutableString};
use crun_runner::{Call, Generator, NativeAction, OutcomeHandle};

use crate::script::{Sim, Snapshot};
use crate::simulator::{BadProof, Request};
use crate::{Amount, Kind, Operation};

pub const ACTORS: [&str; 3] = ["alice", "bob", "carol"];

/// A fifth of a wallet's public funds: large enough for the leak search to judge.
pub const LARGEST_AMOUNT: i64 = 200_000_000_000;

/// Never registered.
const GHOST: &str = "ghost";

/// How far back `resubmit` and `rollback` reach.
const REACH: usize = 4;

/// What the standard actions can refer back to, newest first.
#[derive(Clone, Default)]
pub(crate) struct Recent {
    accepted: VecDeque<OutcomeHandle>,
    snapshots: VecDeque<(Snapshot, VecDeque<OutcomeHandle>)>,
}

impl Recent {
    pub fn forget_accepted(&mut self) {
        self.accepted.clear();
    }
}

fn remember<T>(recent: &mut VecDeque<T>, item: T) {
    recent.truncate(REACH - 1);
    recent.push_front(item);
}

/// The one `back` steps ago, or the oldest there is.
fn recall<T: Clone>(recent: &VecDeque<T>, back: Amount) -> Option<T> {
    recent.get(back as usize).or(recent.back()).cloned()
}

/// The arguments of one step. A saved step may have been edited, so nothing is taken for granted.
struct Step<'a> {
    call: &'a Call<'a>,
    sim: &'a Sim,
    token: &'a str,
    arguments: &'a [Dynamic],
}

impl Step<'_> {
    fn text(&self, index: usize) -> Result<ImmutableString> {
        self.arguments[index]
            .clone()
            .into_immutable_string()
            .map_err(|_| Fault::input("a saved argument must be a string"))
    }

    fn number(&self, index: usize) -> Result<Amount> {
        let number = self.arguments[index].as_int().ok().and_then(|number| number.try_into().ok());
        number.ok_or_else(|| Fault::input("a saved argument must be an integer of 0 or more"))
    }

    fn own(&self, kind: Kind) -> Result<Operation> {
        let amount = if kind.has_amount() { self.number(1)? } else { 0 };
        Ok(Operation::new(kind, &self.text(0)?, self.token, amount))
    }

    /// The smallest operation of a kind, so that only what is wrong with it can get it refused.
    fn minimal(&self, kind: &str, actor: &str, to: &str) -> Result<Operation> {
        Ok(match Kind::parse(kind)? {
            Kind::Transfer => Operation::transfer(actor, to, self.token, 1),
            kind => Operation::new(kind, actor, self.token, kind.has_amount().into()),
        })
    }

    fn perform(&self, operation: Operation) -> Result<()> {
        let outcome = self.sim.perform(self.call, operation.into())?;
        if outcome.peek().verdict == Verdict::Accepted {
            remember(&mut self.sim.memory().recent.accepted, outcome);
        }
        Ok(())
    }

    fn attack(&self, what: &str, request: Request) -> Result<()> {
        self.require_refused(what, &self.sim.perform(self.call, request)?)
    }

    fn require_refused(&self, what: &str, outcome: &OutcomeHandle) -> Result<()> {
        // Only the first delivery is this call: a hook may have replayed an honest one behind it.
        let accepted = outcome
            .peek()
            .deliveries()
            .first()
            .is_some_and(|first| first.verdict == Verdict::Accepted);
        self.call.check(
            "rejected",
            accepted.then(|| Fault::failed(format!("the engine accepted {what}"))),
        )
    }
}

fn other_than(actor: &str) -> &'static str {
    ACTORS[usize::from(actor == ACTORS[0])]
}

type Body = fn(&Step) -> Result<()>;

pub(crate) fn declare_actions(call: &Call, sim: &Sim, prefix: &str, token: Name) -> Result<()> {
    let actor = |name| (name, Generator::names(&ACTORS));
    let amount = || ("amount", Generator::Range(0, LARGEST_AMOUNT));
    let back = || ("back", Generator::Range(0, REACH as i64 - 1));
    let op = |names: &[&str]| ("op", Generator::names(names));

    // Each with its weight. A token must accept these now and then.
    let ordinary: [(&str, u64, Vec<_>, Body); 8] = [
        ("deposit", 6, vec![actor("actor"), amount()], |step| {
            step.perform(step.own(Kind::Deposit)?)
        }),
        ("merge", 6, vec![actor("actor")], |step| step.perform(step.own(Kind::Merge)?)),
        ("transfer", 10, vec![actor("from"), actor("to"), amount()], |step| {
            step.perform(Operation::transfer(
                &step.text(0)?,
                &step.text(1)?,
                step.token,
                step.number(2)?,
            ))
        }),
        ("withdraw", 4, vec![actor("actor"), amount()], |step| {
            step.perform(step.own(Kind::Withdraw)?)
        }),
        ("freeze", 1, vec![actor("actor")], |step| step.perform(step.own(Kind::Freeze)?)),
        ("thaw", 3, vec![actor("actor")], |step| step.perform(step.own(Kind::Thaw)?)),
        ("snapshot", 1, vec![], |step| {
            let snapshot = step.sim.snapshot(step.call)?;
            let recent = &mut step.sim.memory().recent;
            remember(&mut recent.snapshots, (snapshot, recent.accepted.clone()));
            Ok(())
        }),
        ("rollback", 1, vec![back()], |step| {
            let found = recall(&step.sim.memory().recent.snapshots, step.number(0)?);
            let Some((snapshot, accepted)) = found else { return step.call.discard_step() };
            step.sim.rollback(step.call, &snapshot)?;
            step.sim.memory().recent.accepted = accepted;
            Ok(())
        }),
    ];
    // These need never be accepted, and all but the first must never be.
    let hostile: [(&str, u64, Vec<_>, Body); 5] = [
        ("register", 2, vec![actor("actor")], |step| step.perform(step.own(Kind::Register)?)),
        ("ghost", 1, vec![op(&["deposit", "merge", "transfer", "withdraw", "receive"])], |step| {
            let operation = match step.text(0)?.as_str() {
                "receive" => step.minimal("transfer", ACTORS[0], GHOST)?,
                kind => step.minimal(kind, GHOST, ACTORS[0])?,
            };
            step.attack("an operation of an account that does not exist", operation.into())
        }),
        ("wrong_signer", 1, vec![op(Kind::NAMES), actor("actor")], |step| {
            let (actor, other) = (step.text(1)?, other_than(&step.text(1)?));
            let operation = step.minimal(&step.text(0)?, &actor, other)?;
            step.attack(
                "another actor's signature",
                Request { signer: Some(other.into()), ..operation.into() },
            )
        }),
        (
            "bad_proof",
            1,
            vec![
                op(&["transfer", "withdraw"]),
                actor("actor"),
                ("proof", Generator::names(BadProof::NAMES)),
            ],
            |step| {
                let (actor, bad_proof) = (step.text(1)?, Some(BadProof::parse(&step.text(2)?)?));
                let mut operation = step.minimal(&step.text(0)?, &actor, other_than(&actor))?;
                if bad_proof.is_some_and(BadProof::hides_overdraft) {
                    operation.amount = step.sim.simulator().overdraft(&operation)?;
                }
                step.attack("a bad proof", Request { bad_proof, ..operation.into() })
            },
        ),
        ("resubmit", 2, vec![back()], |step| {
            let found = recall(&step.sim.memory().recent.accepted, step.number(0)?);
            let Some(earlier) = found else { return step.call.discard_step() };
            let again = step.sim.submit(step.call, "resubmit", &earlier)?;
            let operation = &step.sim.transaction_of(&earlier)?.request.operation;
            let is_guarded = operation.kind.needs_proof() || step.sim.fixture().replay_guard;
            // An engine that binds a proof to the balance alone may repeat what moves no value.
            match is_guarded && !operation.has_zero_amount() && !operation.is_self_transfer() {
                true => step.require_refused("an operation for the second time", &again),
                false => Ok(()),
            }
        }),
    ];

    let all = ordinary
        .map(|action| (action, false))
        .into_iter()
        .chain(hostile.map(|action| (action, true)));
    for ((name, weight, parameters, body), optional) in all {
        let action =
            NativeAction { name: format!("{prefix}.{name}"), parameters, weight, optional };
        let (own, token) = (sim.clone(), token.clone());
        call.native_action(action, Dynamic::from(sim.clone()), move |call, arguments| {
            body(&Step { call, sim: &own, token: &token, arguments })
        })?;
    }
    // The third is left for the `register` action.
    for actor in &ACTORS[..2] {
        if sim.account(call, actor, &token)?.is_none() {
            sim.perform(call, Operation::new(Kind::Register, actor, &token, 0).into())?;
        }
    }
    Ok(())
}
