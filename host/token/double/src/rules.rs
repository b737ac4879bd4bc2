//! What the double accepts. [`check`] only reads and [`apply`] cannot fail, so an operation is
//! all or nothing.

use crun_core::amounts::LARGEST;
use crun_token::fixture::Status;
use crun_token::{Amount, Envelope, Kind, Operation, Reason};
use smallvec::SmallVec;

use crate::proofs::{ProofProvider, Statement};
use crate::state::{Entry, State};
use crate::table::Id;

pub type Inputs = SmallVec<Id, 4>;

/// An operation that passed every check.
pub struct Change {
    token: usize,
    /// `None` for a registration.
    account: Option<Id>,
    recipient: Option<Id>,
    inputs: Inputs,
    /// What the inputs are worth.
    funds: Amount,
}

fn require(condition: bool, otherwise: Reason) -> Result<(), Reason> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// `inputs` is `None` for a merge of whatever the account holds when it arrives.
#[inline]
pub fn check(
    state: &State,
    operation: &Operation,
    inputs: Option<&Inputs>,
    envelope: &Envelope,
    proofs: &dyn ProofProvider,
) -> Result<Change, Reason> {
    let Operation { kind, amount, .. } = *operation;
    let token = state.token(&operation.token).ok_or(Reason::UnknownToken)?;
    check_signature(state, operation, envelope)?;
    let (account, recipient) = check_parties(state, token, operation)?;
    require(!kind.has_amount() || amount > 0, Reason::ZeroAmount)?;
    require(!kind.needs_proof() || !envelope.proof.is_empty(), Reason::MissingProof)?;

    let mut change = Change { token, account, recipient, inputs: Inputs::new(), funds: 0 };
    if let Some(account) = account.filter(|_| kind.takes_inputs()) {
        change.inputs = inputs.cloned().unwrap_or_else(|| everything_to_merge(state, account));
        require(kind != Kind::Merge || !change.inputs.is_empty(), Reason::EmptyMerge)?;
        change.funds = check_inputs(state, kind, account, &change.inputs)?;
    }
    if kind.needs_proof() {
        let statement = Statement { operation, inputs: &change.inputs };
        require(proofs.verify(&statement, envelope.proof), Reason::InvalidProof)?;
    }

    let public = account.map_or(0, |account| state.accounts[account].public);
    let (available, destination) = match kind {
        Kind::Deposit => (public, state.tokens[token].escrow),
        Kind::Withdraw => (change.funds, public),
        _ => (change.funds, 0),
    };
    require(amount <= available, Reason::InsufficientBalance)?;
    require(destination + amount <= LARGEST, Reason::Overflow)?;
    Ok(change)
}

/// An operation with a proof needs no nonce: its nullifiers, or its account, stop a replay.
#[inline]
fn check_signature(
    state: &State,
    operation: &Operation,
    envelope: &Envelope,
) -> Result<(), Reason> {
    let is_owner = |signer: &str| !operation.kind.is_issuers() && signer == operation.actor;
    require(
        envelope.signer.is_none_or(is_owner) && envelope.mutation.is_none(),
        Reason::Unauthorized,
    )?;
    let guard = state.used_nonces.as_ref().filter(|_| !operation.kind.needs_proof());
    require(!guard.is_some_and(|used| used.contains(envelope.nonce)), Reason::Replayed)
}

#[inline]
fn check_parties(
    state: &State,
    token: usize,
    operation: &Operation,
) -> Result<(Option<Id>, Option<Id>), Reason> {
    let account = state.account(token, &operation.actor);
    if operation.kind == Kind::Register {
        return require(account.is_none(), Reason::AlreadyRegistered).map(|()| (None, None));
    }
    let recipient = operation.to.as_ref().map(|to| state.account(token, to));
    let is_frozen = |party: Option<Id>| party.is_some_and(|party| state.accounts[party].frozen);
    let blocked = is_frozen(account) || is_frozen(recipient.flatten());
    require(!blocked || operation.kind.is_issuers(), Reason::Frozen)?;
    require(account.is_some() && recipient != Some(None), Reason::NotRegistered)?;
    require(recipient != Some(account), Reason::SelfTransfer)?;
    Ok((account, recipient.flatten()))
}

/// Nothing, unless something is pending.
fn everything_to_merge(state: &State, account: Id) -> Inputs {
    let account = &state.accounts[account];
    match account.pending.count {
        0 => Inputs::new(),
        _ => state.live(&account.pending).chain(state.live(&account.spendable)).collect(),
    }
}

/// Returns what the inputs are worth.
#[inline]
pub fn check_inputs(
    state: &State,
    kind: Kind,
    account: Id,
    inputs: &Inputs,
) -> Result<Amount, Reason> {
    if inputs.len() > 1 {
        let mut sorted = inputs.clone();
        sorted.sort_unstable();
        let repeats = |pair: &[Id]| pair[0] == pair[1] && pair[0] < state.commitments.len();
        require(!sorted.windows(2).any(repeats), Reason::ConsumedCommitment)?;
    }
    inputs.iter().try_fold(0, |funds: Amount, id| {
        let commitment = state.commitments.get(*id).ok_or(Reason::UnknownCommitment)?;
        require(commitment.owner == account, Reason::WrongOwner)?;
        require(!state.nullifiers.contains(*id), Reason::ConsumedCommitment)?;
        require(
            kind == Kind::Merge || commitment.status != Status::Pending,
            Reason::PendingCommitment,
        )?;
        funds.checked_add(commitment.amount).ok_or(Reason::Overflow)
    })
}

#[inline]
pub fn apply(state: &mut State, operation: &Operation, nonce: u64, change: Change) -> Entry {
    let Operation { kind, amount, .. } = *operation;
    let Change { token, account, recipient, inputs, funds } = change;
    let account = account.unwrap_or_else(|| state.open_wallet(token, &operation.actor));

    inputs.iter().for_each(|id| state.consume(*id));
    if kind.takes_inputs() {
        // Made even when it is worth nothing, or its absence would show that all was spent.
        state.create(account, funds - amount, Status::Spendable);
    }
    match kind {
        Kind::Register => state.register(account),
        Kind::Freeze | Kind::Thaw => state.set_frozen(account, kind == Kind::Freeze),
        Kind::Merge => {}
        Kind::Transfer => {
            _ = recipient.map(|recipient| state.create(recipient, amount, Status::Pending))
        }
        Kind::Deposit => {
            state.accounts[account].public -= amount;
            state.tokens[token].escrow += amount;
            state.create(account, amount, Status::Pending);
        }
        Kind::Withdraw => {
            state.tokens[token].escrow -= amount;
            state.accounts[account].public += amount;
        }
    }

    if let Some(used) = state.used_nonces.as_mut().filter(|_| !kind.needs_proof()) {
        used.insert(nonce);
    }
    state.counts.accepted[kind as usize] += 1;
    let entry = Entry { kind, account, recipient };
    state.journal.push(entry);
    entry
}
