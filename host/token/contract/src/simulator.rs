//! Takes an operation from the wallet through the prover to the engine, past the hooks.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::rc::Rc;

use crun_core::amounts::LARGEST;
use crun_core::hooks::{Endpoint, Mutation, Sent, Wire};
use crun_core::outcome::{Answer, Outcome};
use crun_core::step::{Argument, Step};
use crun_core::{Fault, Name, Result, named_enum};

use crate::lockstep::Sides;
use crate::standard::Watcher;
use crate::{Amount, Envelope, Fixture, Kind, Ledger, Opaque, Operation, Proof, Receipt};

/// The `kind` of the prover's call.
pub const PROVE: &str = "prove";

named_enum! {
    /// What a script can send in place of the right proof.
    pub enum BadProof as "proof" {
        Missing = "missing",
        Invalid = "invalid",
        WrongOperation = "wrong_operation",
        /// A sound proof about a larger balance than the account has.
        Forged = "forged",
        /// A sound proof of the same spend with an amount of zero.
        Mismatched = "mismatched",
    }
}

impl BadProof {
    /// The prover never sees the true balance beside the amount, so it cannot stop an overdraft.
    pub fn hides_overdraft(self) -> bool {
        matches!(self, Self::Forged | Self::Mismatched)
    }
}

#[derive(Clone)]
pub struct Request {
    pub operation: Operation,
    pub signer: Option<Name>,
    pub bad_proof: Option<BadProof>,
}

impl From<Operation> for Request {
    fn from(operation: Operation) -> Self {
        Self { operation, signer: None, bad_proof: None }
    }
}

/// One signed operation. It fills up as it passes each stage.
#[derive(Clone)]
pub struct Transaction {
    pub request: Request,
    pub simulator: u64,
    nonce: u64,
    draft: OnceCell<Opaque>,
    proof: OnceCell<Proof>,
    published: OnceCell<Opaque>,
    /// In lockstep, each backend's verdict if they diverged. That outcome has its own copy.
    pub sides: Option<Sides>,
}

impl Transaction {
    pub fn is_ready(&self) -> bool {
        self.proof.get().is_some()
    }

    /// `None` until the engine has accepted it.
    pub fn published(&self) -> Option<&Opaque> {
        self.published.get()
    }

    fn draft(&self) -> Result<&Opaque> {
        self.draft.get().ok_or_else(|| Fault::harness("an operation was sent before it was built"))
    }

    /// Adds the operation's arguments to a step, and its kind if the step has another name.
    #[inline]
    pub fn describe<'a>(&'a self, step: &mut Step<'a>) {
        let Request { operation, signer, bad_proof } = &self.request;
        if step.name != operation.kind.name() {
            step.add("kind", Argument::Text(operation.kind.name()));
        }
        step.add("actor", Argument::Text(&operation.actor));
        if let Some(to) = &operation.to {
            step.add("to", Argument::Text(to));
        }
        step.add("token", Argument::Text(&operation.token));
        step.has_amount = operation.kind.has_amount();
        if let Some(signer) = signer {
            step.add("signer", Argument::Text(signer));
        }
        if let Some(bad_proof) = bad_proof {
            step.add("proof", Argument::Text(bad_proof.name()));
        }
        if let Some(inputs) = &operation.inputs {
            step.add("inputs", Argument::Names(inputs));
        }
    }

    fn frame(&self, kind: &'static str) -> Vec<(&'static str, &str)> {
        let Operation { actor, token, to, .. } = &self.request.operation;
        let op = self.request.operation.kind.name();
        let mut frame = vec![("kind", kind), ("op", op), ("peer", actor), ("from", actor)];
        frame.extend(to.as_deref().map(|to| ("to", to)));
        frame.push(("token", token));
        frame
    }
}

pub struct Simulator {
    pub id: u64,
    prover_id: u64,
    pub fixture: Rc<Fixture>,
    ledger: RefCell<Box<dyn Ledger>>,
    last_nonce: Cell<u64>,
    /// Present once the standard invariants are on.
    pub watcher: RefCell<Option<Watcher>>,
}

impl Simulator {
    pub fn new(
        ledger: Box<dyn Ledger>,
        fixture: Rc<Fixture>,
        mut unique_id: impl FnMut() -> u64,
    ) -> Self {
        Self {
            id: unique_id(),
            prover_id: unique_id(),
            fixture,
            ledger: ledger.into(),
            last_nonce: Cell::new(0),
            watcher: RefCell::default(),
        }
    }

    #[inline]
    pub fn ledger(&self) -> RefMut<'_, Box<dyn Ledger>> {
        self.ledger.borrow_mut()
    }

    /// Returns a function that puts this simulator back as it is now, if its backend can.
    pub fn checkpoint(&self) -> Option<impl Fn(&Self) + use<>> {
        let (ledger, nonce, watcher) =
            (self.ledger().fork()?, self.last_nonce.get(), self.watcher.borrow().clone());
        Some(move |simulator: &Self| {
            ledger.fork().into_iter().for_each(|fork| *simulator.ledger() = fork);
            simulator.last_nonce.set(nonce);
            simulator.watcher.borrow_mut().clone_from(&watcher);
        })
    }

    /// Nonces survive a rollback, so that an operation signed before it is no replay of a later one.
    #[inline]
    pub fn sign(&self, request: Request) -> Rc<Transaction> {
        self.last_nonce.update(|nonce| nonce + 1);
        Rc::new(Transaction {
            request,
            simulator: self.id,
            nonce: self.last_nonce.get(),
            draft: OnceCell::new(),
            proof: OnceCell::new(),
            published: OnceCell::new(),
            sides: None,
        })
    }

    /// Builds and proves. Returns the outcome if the operation ends here.
    #[inline]
    pub fn prepare(&self, wire: &Wire, transaction: &Rc<Transaction>) -> Result<Option<Outcome>> {
        let Request { operation, bad_proof, .. } = &transaction.request;
        let draft = match bad_proof {
            Some(BadProof::Forged) => self.forge(operation)?,
            _ => self.ledger().draft(operation)?,
        };
        match draft {
            Ok(draft) => transaction.draft.get_or_init(|| draft),
            Err(refusal) => return Ok(Some(Outcome::rejected(refusal))),
        };
        let proof = if !operation.kind.needs_proof() || *bad_proof == Some(BadProof::Missing) {
            Proof::new()
        } else {
            // The last answer wins, so a replayed call to the prover yields a stale proof.
            match wire.send(&ToProver(self), transaction)? {
                Sent::Once(Ok(proof)) | Sent::Twice(Ok(_), Ok(proof)) => proof,
                Sent::Once(Err(refusal))
                | Sent::Twice(Err(refusal), _)
                | Sent::Twice(_, Err(refusal)) => {
                    return Ok(Some(Outcome::rejected(refusal)));
                }
                Sent::Lost(_) => return Ok(Some(Outcome::lost(Vec::new()))),
            }
        };
        transaction.proof.get_or_init(|| proof);
        Ok(None)
    }

    /// The smallest amount that the actor cannot spend.
    pub fn overdraft(&self, Operation { actor, token, .. }: &Operation) -> Result<Amount> {
        let is_known = self.fixture.tokens.contains(token);
        let held = is_known.then(|| self.ledger().balances(actor, token)).transpose()?.flatten();
        Ok(LARGEST.min(held.unwrap_or_default().spendable + 1))
    }

    fn forge(&self, operation: &Operation) -> Result<Answer<Opaque>> {
        let claimed = self.overdraft(operation)?.max(operation.amount);
        self.ledger().draft_claiming(operation, claimed)
    }

    /// `note` hears of each confidential balance that results.
    #[inline]
    pub fn send(
        &self,
        wire: &Wire,
        transaction: &Rc<Transaction>,
        note: impl Fn(Amount),
    ) -> Result<Outcome> {
        Ok(wire.send(&ToEngine(self), transaction)?.into_outcome(|receipt| {
            receipt.balances.iter().copied().for_each(&note);
            Outcome::accepted(receipt.events)
        }))
    }
}

struct ToProver<'a>(&'a Simulator);

impl Endpoint for ToProver<'_> {
    type Message = Transaction;
    type Reply = Proof;

    fn address(&self) -> u64 {
        self.0.prover_id
    }

    fn frame<'m>(&self, transaction: &'m Transaction) -> Vec<(&'static str, &'m str)> {
        transaction.frame(PROVE)
    }

    #[inline]
    fn deliver(
        &self,
        transaction: &Transaction,
        mutation: Option<Mutation>,
    ) -> Result<Answer<Proof>> {
        let Request { operation, bad_proof, .. } = &transaction.request;
        let mut ledger = self.0.ledger();
        let other = match bad_proof {
            Some(BadProof::Mismatched) if operation.amount > 0 => {
                Some(Operation { amount: 0, ..operation.clone() })
            }
            Some(BadProof::WrongOperation | BadProof::Mismatched) => Some(another(operation)),
            _ => None,
        };
        let mut proof = match other {
            Some(other) => match ledger.draft(&other)? {
                Ok(draft) => ledger.prove(&other, &draft)?,
                Err(refusal) => Err(refusal),
            },
            None => ledger.prove(operation, transaction.draft()?)?,
        };
        let invalid = (*bad_proof == Some(BadProof::Invalid)).then_some(Mutation::FlipBit);
        // One or the other: two flips of a bit would mend the proof.
        if let (Ok(proof), Some(mutation)) = (&mut proof, mutation.or(invalid)) {
            *proof = ledger.damage(proof, mutation);
        }
        Ok(proof)
    }
}

/// The nearest other operation that the same wallet can prove.
fn another(operation: &Operation) -> Operation {
    let other = operation.clone();
    match operation.kind {
        Kind::Transfer => Operation { kind: Kind::Withdraw, to: None, ..other },
        Kind::Withdraw => {
            Operation { kind: Kind::Transfer, to: Some(operation.actor.clone()), ..other }
        }
        _ => Operation { actor: operation.actor.clone() + "'s twin", ..other },
    }
}

struct ToEngine<'a>(&'a Simulator);

impl Endpoint for ToEngine<'_> {
    type Message = Transaction;
    type Reply = Receipt;

    fn address(&self) -> u64 {
        self.0.id
    }

    fn frame<'m>(&self, transaction: &'m Transaction) -> Vec<(&'static str, &'m str)> {
        transaction.frame(transaction.request.operation.kind.name())
    }

    /// A mutation hits the signature. To hit the proof, a hook selects the prover's call.
    #[inline]
    fn deliver(
        &self,
        transaction: &Transaction,
        mutation: Option<Mutation>,
    ) -> Result<Answer<Receipt>> {
        let Request { operation, signer, .. } = &transaction.request;
        let proof = transaction.proof.get().map_or(&[][..], |proof| proof);
        let envelope =
            Envelope { signer: signer.as_deref(), nonce: transaction.nonce, proof, mutation };
        let (ledger, draft) = (&mut **self.0.ledger(), transaction.draft()?);
        let answer = match &mut *self.0.watcher.borrow_mut() {
            Some(watcher) => watcher.submit(ledger, operation, draft, &envelope)?,
            None => ledger.submit(operation, draft, &envelope)?,
        };
        if let Ok(receipt) = &answer {
            transaction.published.get_or_init(|| receipt.published.clone());
        }
        Ok(answer)
    }
}
