//! The script functions that change a token: operations, resubmission and rollback.

use std::rc::Rc;

use crun_core::hash::Digest;
use crun_core::hooks::Wire;
use crun_core::limits::check_name;
use crun_core::outcome::{Outcome, Verdict};
use crun_core::step::Argument;
use crun_core::{Fault, Name, Result};
use crun_runner::rhai::{Dynamic, Engine, ImmutableString, Map};
use crun_runner::{
    Call, Catalogue, Host, Options, OutcomeHandle, exact_integer, script_fn, script_type, type_name,
};

use super::Sim;
use crate::lockstep::Sides;
use crate::simulator::{BadProof, Request, Transaction};
use crate::{Amount, Capability, Kind, Opaque, Operation};

const OPTIONS: [&str; 3] = ["signer", "proof", "inputs"];

#[derive(Clone)]
pub(crate) struct Snapshot {
    simulator: u64,
    number: u64,
    state: Opaque,
    /// Known if the standard invariants were on.
    root: Option<Digest>,
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    // Each form is registered with its own types: Rhai finds those fastest.
    macro_rules! operation {
        ($kind:expr, $doc:expr, |$($argument:ident: $type:ty),*| $build:expr) => {
            let name = $kind.name();
            script_fn! { engine, host;
                #[doc = $doc]
                scenario name(call, sim: &mut Sim $(, $argument: $type)*) => {
                    sim.perform(call, $build.into())
                },
                scenario name(call, sim: &mut Sim $(, $argument: $type)*, options: Map) => {
                    sim.perform(call, sim.request($build, &options)?)
                },
            }
        };
    }
    for (kind, doc) in [
        (Kind::Register, "Opens an account in one token."),
        (Kind::Merge, "Makes the pending balance spendable."),
        (Kind::Freeze, "Freezes the account. The token's issuer signs."),
        (Kind::Thaw, "Thaws the account. The token's issuer signs."),
    ] {
        operation!(kind, doc, |actor: &str, token: &str| Operation::new(kind, actor, token, 0));
    }
    for (kind, doc) in [
        (Kind::Deposit, "Moves public funds into the pending balance."),
        (Kind::Withdraw, "Moves spendable funds into public ones."),
    ] {
        operation!(kind, doc, |actor: &str, token: &str, amount: Dynamic| {
            Operation::new(kind, actor, token, units(&amount)?)
        });
    }
    let doc = "Moves spendable funds into the recipient's pending balance.";
    operation!(Kind::Transfer, doc, |from: &str, to: &str, token: &str, amount: Dynamic| {
        Operation::transfer(from, to, token, units(&amount)?)
    });

    macro_rules! prepare {
        ($($argument:ident),*) => {
            script_fn! { engine, host;
                /// Builds and proves an operation now, from the arguments of its own method. The
                /// outcome is accepted if that worked.
                scenario "prepare"(call, sim: &mut Sim, operation: &str $(, $argument: Dynamic)*) => {
                    sim.prepare(call, sim.read_request(Kind::parse(operation)?, &[$($argument),*])?)
                },
            }
        };
    }
    prepare!(a, b);
    prepare!(a, b, c);
    prepare!(a, b, c, d);
    prepare!(a, b, c, d, e);

    script_type!(engine, host, "Snapshot", _: Snapshot);
    script_fn! { engine, host;
        /// Sends a prepared operation. If it could not be prepared, returns that refusal.
        scenario "submit"(call, sim: &mut Sim, prepared: OutcomeHandle) => {
            sim.submit(call, "submit", &prepared)
        },
        /// Sends the same operation again.
        scenario "resubmit"(call, sim: &mut Sim, earlier: OutcomeHandle) => {
            sim.submit(call, "resubmit", &earlier)
        },
        /// Saves the state.
        scenario "snapshot"(call, sim: &mut Sim) => sim.snapshot(call),
        /// Restores a snapshot, at any time and more than once.
        scenario "rollback"(call, sim: &mut Sim, snapshot: Snapshot) => sim.rollback(call, &snapshot),
    }
    host.describe(describe);
}

fn describe(catalogue: &mut Catalogue) {
    catalogue.names(&["prepare"], "operation", "operation", Kind::NAMES);
    for kind in Kind::ALL {
        let takes = |key: &&str| match *key {
            "proof" => kind.needs_proof(),
            "inputs" => kind.takes_inputs(),
            _ => true,
        };
        catalogue.options(
            &[kind.name()],
            "options",
            &Vec::from_iter(OPTIONS.into_iter().filter(takes)),
        );
        if kind.needs_proof() {
            let fits = |proof: &&BadProof| kind.has_amount() || !proof.hides_overdraft();
            let proofs =
                Vec::from_iter(BadProof::ALL.iter().filter(fits).map(|proof| proof.name()));
            catalogue.names(&[kind.name()], "options.proof", "proof", &proofs);
        }
    }
}

/// A bad amount is the script's error. As a refusal it could satisfy `.rejected()` by accident.
#[inline]
fn units(value: &Dynamic) -> Result<Amount> {
    Amount::try_from(exact_integer(value)?)
        .map_err(|_| Fault::input("an amount cannot be negative").private(true))
}

/// The transcript shows each step that a declaration excused.
fn with_sides(
    call: &Call,
    sent: &Rc<Transaction>,
    sides: Option<Sides>,
) -> Result<Rc<Transaction>> {
    if sides.is_some() {
        call.check("excused", None)?;
    } else if sent.sides.is_none() || !sent.is_ready() {
        return Ok(sent.clone());
    }
    let mut copy = Transaction::clone(sent);
    copy.sides = sides;
    Ok(Rc::new(copy))
}

impl Sim {
    fn request(&self, mut operation: Operation, options: &Map) -> Result<Request> {
        let options = Options::new(options, &OPTIONS)?;
        let kind = operation.kind;
        let misplaced =
            |option: &str| Fault::input(format!("`{}` takes no `{option}`", kind.name()));

        let bad_proof = options.text("proof")?.map(|name| BadProof::parse(&name)).transpose()?;
        if bad_proof.is_some() && !kind.needs_proof() {
            return Err(misplaced("proof"));
        }
        if kind == Kind::Register && bad_proof.is_some_and(BadProof::hides_overdraft) {
            return Err(Fault::input("a registration has no balance or amount to lie about")
                .help("`forged` and `mismatched` are for a transfer or a withdrawal"));
        }
        if let Some(inputs) = options.texts("inputs")? {
            if !kind.takes_inputs() {
                return Err(misplaced("inputs"));
            }
            if !self.0.capabilities.contains(&Capability::Commitments) {
                return Err(Fault::input("this backend has no commitments to choose as `inputs`")
                    .help("give the scenario `needs: [\"commitments\"]`"));
            }
            operation.inputs = Some(inputs.iter().map(|id| id.as_str().into()).collect());
        }
        let signer = options.text("signer")?.map(|signer| Name::from(signer.as_str()));
        signer.as_deref().map(|signer| check_name("a signer's name", signer)).transpose()?;
        Ok(Request { operation, signer, bad_proof })
    }

    /// The arguments of `prepare`, which are those of the operation's own function.
    fn read_request(&self, kind: Kind, arguments: &[Dynamic]) -> Result<Request> {
        let options = arguments.last().and_then(|last| last.read_lock::<Map>());
        let arguments = &arguments[..arguments.len() - usize::from(options.is_some())];
        let name = |value: &Dynamic| -> Result<ImmutableString> {
            let wrong = |_| Fault::input(format!("a name is a string, not {}", type_name(value)));
            value.clone().into_immutable_string().map_err(wrong)
        };
        let operation = match (kind, arguments) {
            (Kind::Transfer, [from, to, token, value]) => {
                Operation::transfer(&name(from)?, &name(to)?, &name(token)?, units(value)?)
            }
            (Kind::Deposit | Kind::Withdraw, [actor, token, value]) => {
                Operation::new(kind, &name(actor)?, &name(token)?, units(value)?)
            }
            (_, [actor, token]) if !kind.has_amount() => {
                Operation::new(kind, &name(actor)?, &name(token)?, 0)
            }
            _ => {
                let kind = kind.name();
                return Err(Fault::input(format!(
                    "`prepare(\"{kind}\", ...)` takes the arguments of `{kind}`"
                )));
            }
        };
        self.request(operation, options.as_deref().unwrap_or(&Map::new()))
    }

    #[inline]
    fn sign(&self, call: &Call, request: Request) -> Result<Rc<Transaction>> {
        let Operation { kind, actor, token, to, amount, .. } = &request.operation;
        check_name("an actor's name", actor)?;
        check_name("a token's name", token)?;
        to.as_deref().map(|to| check_name("an actor's name", to)).transpose()?;
        if kind.has_amount() {
            call.note_amount(*amount);
        }
        Ok(self.0.simulator.sign(request))
    }

    #[inline]
    pub fn perform(&self, call: &Call, request: Request) -> Result<OutcomeHandle> {
        let transaction = self.sign(call, request)?;
        self.operate(call, transaction.request.operation.kind.name(), &transaction, |wire| {
            match self.0.simulator.prepare(wire, &transaction)? {
                Some(ended) => Ok(ended),
                None => self.send(call, wire, &transaction),
            }
        })
    }

    fn prepare(&self, call: &Call, request: Request) -> Result<OutcomeHandle> {
        let transaction = self.sign(call, request)?;
        self.operate(call, "prepare", &transaction, |wire| {
            let built = Outcome { deliveries: Some(Vec::new()), ..Outcome::accepted(Vec::new()) };
            Ok(self.0.simulator.prepare(wire, &transaction)?.unwrap_or(built))
        })
    }

    pub fn submit(
        &self,
        call: &Call,
        name: &'static str,
        earlier: &OutcomeHandle,
    ) -> Result<OutcomeHandle> {
        let transaction = self.transaction_of(earlier)?;
        if name == "resubmit" && !transaction.is_ready() {
            let verdict = &earlier.peek().verdict;
            return Err(Fault::failed(format!(
                "there is nothing to send again: the operation was {verdict}"
            )));
        }
        self.operate(call, name, &transaction, |wire| match transaction.is_ready() {
            true => self.send(call, wire, &transaction),
            // What could not be prepared is passed on, so that one check covers both stages.
            false => Ok(earlier.read().clone()),
        })
    }

    pub fn transaction_of(&self, outcome: &OutcomeHandle) -> Result<Rc<Transaction>> {
        let ours = |transaction: &Rc<Transaction>| transaction.simulator == self.0.simulator.id;
        let transaction = outcome.detail().filter(ours);
        transaction.ok_or_else(|| {
            Fault::input("the outcome is not that of an operation on this simulator")
        })
    }

    #[inline]
    fn send(&self, call: &Call, wire: &Wire, transaction: &Rc<Transaction>) -> Result<Outcome> {
        self.0.simulator.send(wire, transaction, |balance| call.note_amount(balance))
    }

    #[inline]
    fn operate(
        &self,
        call: &Call,
        name: &'static str,
        transaction: &Rc<Transaction>,
        perform: impl FnOnce(&Wire) -> Result<Outcome>,
    ) -> Result<OutcomeHandle> {
        let mut step = self.step(name);
        transaction.describe(&mut step);
        let handle = call.operate(&step, |wire| {
            let outcome = perform(wire)?;
            let detail = match &self.0.referee {
                Some(referee) => with_sides(call, transaction, referee.take_divergence())?,
                None => transaction.clone(),
            };
            Ok((outcome, Some(detail)))
        })?;
        self.used(call);

        // Any other accepted operation names only actors that were registered before.
        let Operation { kind, actor, to, .. } = &transaction.request.operation;
        if *kind == Kind::Register
            || kind.is_issuers()
            || handle.peek().verdict != Verdict::Accepted
        {
            for name in [actor].into_iter().chain(to) {
                if self.memory().named.insert(name.clone()) {
                    call.note_party(name);
                }
            }
        }
        Ok(handle)
    }

    pub fn snapshot(&self, call: &Call) -> Result<Snapshot> {
        self.memory().snapshots += 1;
        let (simulator, number) = (&self.0.simulator, self.memory().snapshots);
        let mut state = None;
        self.control(call, "snapshot", number, || {
            state = Some(simulator.ledger().snapshot()?);
            Ok(())
        })?;
        let state = state.ok_or_else(|| Fault::harness("the snapshot was not taken"))?;
        let is_watched = simulator.watcher.borrow().is_some();
        let root = is_watched.then(|| simulator.ledger().root()).transpose()?;
        Ok(Snapshot { simulator: simulator.id, number, state, root })
    }

    pub fn rollback(&self, call: &Call, snapshot: &Snapshot) -> Result<OutcomeHandle> {
        if snapshot.simulator != self.0.simulator.id {
            return Err(Fault::input("the snapshot is of another simulator"));
        }
        self.control(call, "rollback", snapshot.number, || {
            let (ledger, mut watcher) =
                (&mut **self.0.simulator.ledger(), self.0.simulator.watcher.borrow_mut());
            ledger.rollback(&snapshot.state)?;
            // What was accepted since may be accepted again.
            self.memory().recent.forget_accepted();
            watcher.as_mut().map_or(Ok(()), |watcher| watcher.rolled_back(ledger, snapshot.root))
        })
    }

    /// A step of the harness itself, which no hook sees.
    fn control(
        &self,
        call: &Call,
        name: &'static str,
        snapshot: u64,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<OutcomeHandle> {
        let mut step = self.step(name);
        step.add("snapshot", Argument::Count(snapshot));
        let handle = call.operate(&step, |_| act().map(|()| (Outcome::accepted(Vec::new()), None)));
        self.used(call);
        handle
    }
}
