//! What the double and each real engine provide. They share this, and no logic.

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crun_core::hash::Digest;
use crun_core::hooks::Mutation;
use crun_core::outcome::{Answer, Code, Event, Refusal, Stage};
use crun_core::seed::Seed;
use crun_core::{Fault, Name, Result, named_enum};
use smallvec::SmallVec;

use crate::fixture::Status;
use crate::{Amount, Fixture, Kind, Operation};

named_enum! {
    /// Why an operation was refused, in words that every backend shares.
    pub enum Reason as "reason" {
        NotRegistered = "not_registered",
        AlreadyRegistered = "already_registered",
        UnknownToken = "unknown_token",
        InsufficientBalance = "insufficient_balance",
        ZeroAmount = "zero_amount",
        SelfTransfer = "self_transfer",
        Frozen = "frozen",
        Unauthorized = "unauthorized",
        Replayed = "replayed",
        EmptyMerge = "empty_merge",
        ConsumedCommitment = "consumed_commitment",
        UnknownCommitment = "unknown_commitment",
        PendingCommitment = "pending_commitment",
        WrongOwner = "wrong_owner",
        MissingProof = "missing_proof",
        InvalidProof = "invalid_proof",
        Overflow = "overflow",
        /// A backend's code that is none of these.
        Other = "other",
    }
}

impl Reason {
    /// A refusal by something that has no codes of its own.
    pub fn at(self, stage: Stage) -> Refusal {
        let name = Name::const_new(self.name());
        Refusal { reason: name.clone(), code: Code::Text(name), stage }
    }
}

named_enum! {
    /// What a scenario may name in `needs` and `supports`.
    pub enum Capability as "capability" {
        Double = "double",
        Real = "real",
        Stellar = "stellar",
        Solana = "solana",
        Exec = "exec",
        Lockstep = "lockstep",
        /// The engine's own verifier checks proofs from a real prover.
        RealProofs = "real_proofs",
        /// Balances are sets of named commitments: `inputs`, and observations of each.
        Commitments = "commitments",
    }
}

/// A backend's own data, which only that backend can open.
#[derive(Clone)]
pub struct Opaque(Rc<dyn Any>);

impl Opaque {
    #[inline]
    pub fn new(value: impl Any) -> Self {
        Self(Rc::new(value))
    }

    #[inline]
    pub fn open<T: Any>(&self) -> Result<&T> {
        self.0.downcast_ref().ok_or_else(|| Fault::harness("a backend was handed another's data"))
    }
}

pub type Proof = SmallVec<u8, 32>;

/// How a drafted operation is signed and sent.
pub struct Envelope<'a> {
    /// Who signs, if not the one who should.
    pub signer: Option<&'a str>,
    /// The same each time that one signed operation is sent, and never zero.
    pub nonce: u64,
    /// Empty when there is none.
    pub proof: &'a [u8],
    /// Damage to do to the signature.
    pub mutation: Option<Mutation>,
}

impl<'a> Envelope<'a> {
    pub fn honest(nonce: u64, proof: &'a [u8]) -> Self {
        Self { signer: None, nonce, proof, mutation: None }
    }
}

pub struct Receipt {
    pub events: Vec<Event>,
    /// The confidential balances that the operation left, which `hides` may then be asked about.
    pub balances: SmallVec<Amount, 2>,
    /// What [`Ledger::audit`] reads.
    pub published: Opaque,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Balances {
    pub spendable: Amount,
    pub pending: Amount,
}

/// The observations that every backend answers, apart from the root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// How many operations were accepted.
    pub version: u64,
    pub accounts: u64,
    pub frozen: u64,
    pub events: u64,
    /// Both are zero on a backend without commitments.
    pub nullifiers: u64,
    pub consumed: u64,
    /// The kind of the last accepted operation.
    pub family: Option<Kind>,
}

impl Summary {
    /// Keeps the table counts alone: a fixture is where history starts.
    pub fn forget_history(&mut self) {
        *self = Self { accounts: self.accounts, frozen: self.frozen, ..Self::default() };
    }
}

pub struct CommitmentRow<'a> {
    pub owner: &'a str,
    pub token: &'a str,
    pub amount: Amount,
    pub status: Status,
    /// Whether the registry has its nullifier.
    pub nullified: bool,
}

pub enum Observed {
    Nothing,
    Count(u64),
    Text(Name),
    List(Vec<Name>),
    Private(Amount),
}

pub trait Backend: Send + Sync {
    /// The engine and its version, for every output. A double must say that it is one.
    fn engine(&self) -> String;

    fn capabilities(&self) -> &'static [Capability];

    fn start(&self, seed: Seed, fixture: &Fixture) -> Result<Box<dyn Ledger>>;

    /// This backend under `--prover real`, or `None` if it has no proof system. A prover in
    /// another process gets `patience` for each proof.
    fn with_real_proofs(&self, _patience: Duration) -> Result<Option<Arc<dyn Backend>>> {
        Ok(None)
    }

    /// Installs what the real prover needs, for `crun setup`. `say` shows the user a line.
    fn set_up(&self, _say: &mut dyn FnMut(&str)) -> Result<()> {
        Ok(())
    }

    /// As [`crun_runner::Domain::start_afresh`].
    fn start_afresh(&self) {}

    /// Stops whatever the backend started.
    fn shut_down(&self) -> Result<()> {
        Ok(())
    }
}

/// One token system with its wallets and its prover.
///
/// An operation is drafted, proved if its kind needs that, and submitted, possibly much later or
/// more than once. The `token` of a read is one of the fixture's.
pub trait Ledger: Any {
    /// The wallet builds the operation against the present state. Changes nothing.
    fn draft(&mut self, operation: &Operation) -> Result<Answer<Opaque>>;

    /// A dishonest wallet builds a transfer or a withdrawal against a made-up account that holds
    /// `balance`. The prover finds nothing wrong with that, so it is for the engine to refuse.
    fn draft_claiming(&mut self, _: &Operation, _balance: Amount) -> Result<Answer<Opaque>> {
        Err(Fault::input("this backend has no wallet that forges a balance"))
    }

    /// Changes nothing, and refuses a false statement.
    fn prove(&mut self, operation: &Operation, draft: &Opaque) -> Result<Answer<Proof>>;

    /// What a hook or `proof: "invalid"` makes of a proof.
    fn damage(&self, proof: &[u8], mutation: Mutation) -> Proof {
        mutation.apply(proof).into()
    }

    /// All or nothing.
    fn submit(
        &mut self,
        operation: &Operation,
        draft: &Opaque,
        envelope: &Envelope,
    ) -> Result<Answer<Receipt>>;

    fn snapshot(&mut self) -> Result<Opaque>;

    fn rollback(&mut self, snapshot: &Opaque) -> Result<()>;

    /// A copy of everything, the public record included. With it, a campaign sets up only once,
    /// and so do scenarios that share a fixture.
    fn fork(&self) -> Option<Box<dyn Ledger>> {
        None
    }

    /// Shows `visit` every commitment. False on a backend without commitments.
    fn commitments(&mut self, _visit: &mut dyn FnMut(CommitmentRow)) -> Result<bool> {
        Ok(false)
    }

    /// The owner's view. `None` for an actor with no account in this token.
    fn balances(&mut self, actor: &str, token: &str) -> Result<Option<Balances>>;

    fn public_balance(&mut self, actor: &str, token: &str) -> Result<Amount>;

    fn escrow(&mut self, token: &str) -> Result<Amount>;

    /// The amount of an accepted operation, as the auditor reads it.
    fn audit(&mut self, published: &Opaque) -> Result<Amount>;

    fn root(&mut self) -> Result<Digest>;

    /// Differs across a call whenever the root does. The standard invariants ask for it at every
    /// call, so a backend whose root is costly may give something cheaper.
    fn revision(&mut self) -> Result<Digest> {
        self.root()
    }

    fn summary(&mut self) -> Result<Summary>;

    fn events(&mut self) -> Result<Vec<Event>>;

    /// Whether the last receipt's events are only the usual ones, and not the engine's word.
    fn assumed_events(&self) -> bool {
        false
    }

    /// An observation of this backend's own, or its own answer to a shared key. Otherwise `None`.
    fn observe(&mut self, _key: &str) -> Result<Option<Observed>> {
        Ok(None)
    }

    /// The keys of [`Self::observe`], for suggestions.
    fn observations(&self) -> Vec<String> {
        Vec::new()
    }

    /// See [`crun_runner::System::publish`].
    fn publish(&mut self, visit: &mut dyn FnMut(&'static str, &[u8])) -> Result<()>;

    fn prove_if_needed(&mut self, operation: &Operation, draft: &Opaque) -> Result<Answer<Proof>> {
        match operation.kind.needs_proof() {
            true => self.prove(operation, draft),
            false => Ok(Ok(Proof::new())),
        }
    }

    /// All three stages of an honest operation, with no hooks between.
    fn perform(&mut self, operation: &Operation, nonce: u64) -> Result<Answer<Receipt>> {
        let draft = match self.draft(operation)? {
            Ok(draft) => draft,
            Err(refusal) => return Ok(Err(refusal)),
        };
        match self.prove_if_needed(operation, &draft)? {
            Ok(proof) => self.submit(operation, &draft, &Envelope::honest(nonce, &proof)),
            Err(refusal) => Ok(Err(refusal)),
        }
    }
}
