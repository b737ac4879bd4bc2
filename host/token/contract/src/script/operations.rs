//! The script functions that change a token: operations, prepared or sent again.

use std::rc::Rc;

use crun_core::hooks::Wire;
use crun_core::limits::check_name;
use crun_core::outcome::{Outcome, Verdict};
use crun_core::{Fault, Result};
use crun_runner::rhai::{Dynamic, Engine, Map};
use crun_runner::{Call, Host, OutcomeHandle, script_fn};

use super::Sim;
use super::requests::{describe, units};
use crate::lockstep::Sides;
use crate::simulator::{Request, Transaction};
use crate::{Kind, Operation};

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

    script_fn! { engine, host;
        /// Sends a prepared operation. If it could not be prepared, returns that refusal.
        scenario "submit"(call, sim: &mut Sim, prepared: OutcomeHandle) => {
            sim.submit(call, "submit", &prepared)
        },
        /// Sends the same operation again.
        scenario "resubmit"(call, sim: &mut Sim, earlier: OutcomeHandle) => {
            sim.submit(call, "resubmit", &earlier)
        },
    }
    host.describe(describe);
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

    /// A check of assumed events would otherwise hold whatever the program emitted.
    fn confirm_events_when_read(&self, outcome: &OutcomeHandle) {
        let (handle, rollbacks) = (Rc::downgrade(&self.0), self.memory().rollbacks);
        outcome.confirm_events_with(move |assumed| {
            // A rollback takes the events back.
            let sim = handle.upgrade().map(Sim).filter(|sim| sim.memory().rollbacks == rollbacks);
            let Some(sim) = sim else { return Ok(()) };
            let emitted = sim.0.simulator.ledger().events()?;
            match assumed.iter().find(|event| !emitted.contains(event)) {
                Some(event) => {
                    Err(Fault::failed(format!("the backend's `events` lack this `{}`", event.kind)))
                }
                None => Ok(()),
            }
        });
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
        if !self.0.is_double
            && !handle.peek().events.is_empty()
            && self.0.simulator.ledger().assumed_events()
        {
            self.confirm_events_when_read(&handle);
        }

        // Any other accepted operation names only actors that were registered before.
        let Operation { kind, actor, to, .. } = &transaction.request.operation;
        if *kind == Kind::Register
            || kind.is_issuers()
            || handle.peek().verdict != Verdict::Accepted
        {
            self.suspect_misspelling(call, &transaction.request.operation, &handle)?;
            for name in [actor].into_iter().chain(to) {
                self.note_named(call, name)?;
            }
        }
        Ok(handle)
    }
}
