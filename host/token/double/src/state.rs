//! The double's tables, and the few moves that change them. A clone is a snapshot.

use std::rc::Rc;

use crun_core::Name;
use crun_token::fixture::{self, GENERATED_ID_PREFIX, PUBLIC_FUNDS, Status};
use crun_token::{Amount, Fixture, Kind};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use imbl::shared_ptr::RcK;

use crate::table::{Bits, Id, Table};

#[derive(Clone)]
pub struct Token {
    pub name: Name,
    pub escrow: Amount,
    /// Never iterated, so its order reaches nothing.
    accounts: imbl::GenericHashMap<Name, Id, RandomState, RcK>,
}

#[derive(Clone)]
pub struct Account {
    pub actor: Name,
    pub token: usize,
    /// False only where a fixture gave public funds to a wallet that has yet to register.
    pub registered: bool,
    pub frozen: bool,
    pub public: Amount,
    pub spendable: Holding,
    pub pending: Holding,
}

/// The live commitments of one account in one status.
#[derive(Clone, Copy, Default)]
pub struct Holding {
    pub total: Amount,
    pub count: u32,
    /// Starts a chain through [`Commitment::earlier`], which may pass consumed ones.
    newest: Option<Id>,
}

#[derive(Clone)]
pub struct Commitment {
    pub owner: Id,
    pub amount: Amount,
    pub status: Status,
    earlier: Option<Id>,
}

/// Append-only. It alone decides whether a commitment was spent; a status only reports it.
#[derive(Clone, Default)]
pub struct Nullifiers {
    pub log: Table<Id>,
    members: Bits,
}

impl Nullifiers {
    #[inline]
    pub fn contains(&self, commitment: Id) -> bool {
        self.members.contains(commitment.into())
    }

    #[inline]
    fn add(&mut self, commitment: Id) {
        self.log.push(commitment);
        self.members.insert(commitment.into());
    }
}

/// An accepted operation. It has no room for an amount.
#[derive(Clone, Copy)]
pub struct Entry {
    pub kind: Kind,
    pub account: Id,
    pub recipient: Option<Id>,
}

/// The ids that a fixture gave its commitments.
#[derive(Default)]
struct Labels {
    by_id: HashMap<Id, Name>,
    by_name: HashMap<Name, Id>,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub registered: u64,
    pub frozen: u64,
    pub consumed: u64,
    pub accepted: [u64; Kind::ALL.len()],
}

#[derive(Clone)]
pub struct State {
    pub tokens: Vec<Token>,
    pub accounts: Table<Account>,
    pub commitments: Table<Commitment>,
    pub nullifiers: Nullifiers,
    /// `None` when the replay guard is off.
    pub used_nonces: Option<Bits>,
    pub journal: Table<Entry>,
    pub counts: Counts,
    labels: Option<Rc<Labels>>,
}

impl State {
    pub fn new(fixture: &Fixture) -> Self {
        let token = |name: &Name| Token { name: name.clone(), escrow: 0, accounts: <_>::default() };
        let mut state = Self {
            tokens: fixture.tokens.iter().map(token).collect(),
            accounts: Table::default(),
            commitments: Table::default(),
            nullifiers: Nullifiers::default(),
            used_nonces: fixture.replay_guard.then(Bits::default),
            journal: Table::default(),
            counts: Counts::default(),
            labels: None,
        };
        if !fixture.accounts.is_empty() {
            let mut labels = Labels::default();
            fixture.accounts.iter().for_each(|declared| state.declare(declared, &mut labels));
            state.labels = Some(Rc::new(labels));
        }
        state
    }

    fn declare(&mut self, declared: &fixture::Account, labels: &mut Labels) {
        let Some(token) = self.token(&declared.token) else { return };
        let owner = self.open_wallet(token, &declared.actor);
        self.accounts[owner].public = declared.public();
        if declared.registered {
            self.register(owner);
        }
        self.set_frozen(owner, declared.frozen);
        self.tokens[token].escrow += declared.spendable() + declared.pending();

        for commitment in &declared.commitments {
            let id = self.create(owner, commitment.amount.0, commitment.status);
            labels.by_id.insert(id, commitment.id.clone());
            labels.by_name.insert(commitment.id.clone(), id);
        }
        for (amount, status) in
            [(declared.spendable(), Status::Spendable), (declared.pending(), Status::Pending)]
        {
            if declared.commitments.is_empty() && amount > 0 {
                self.create(owner, amount, status);
            }
        }
    }

    #[inline]
    pub fn token(&self, name: &str) -> Option<usize> {
        self.tokens.iter().position(|token| token.name == name)
    }

    #[inline]
    pub fn wallet(&self, token: usize, actor: &str) -> Option<Id> {
        self.tokens[token].accounts.get(actor).copied()
    }

    #[inline]
    pub fn account(&self, token: usize, actor: &str) -> Option<Id> {
        self.wallet(token, actor).filter(|id| self.accounts[*id].registered)
    }

    pub fn open_wallet(&mut self, token: usize, actor: &Name) -> Id {
        self.wallet(token, actor).unwrap_or_else(|| {
            let id = self.accounts.push(Account {
                actor: actor.clone(),
                token,
                registered: false,
                frozen: false,
                public: PUBLIC_FUNDS,
                spendable: Holding::default(),
                pending: Holding::default(),
            });
            self.tokens[token].accounts.insert(actor.clone(), id);
            id
        })
    }

    pub fn register(&mut self, wallet: Id) {
        self.accounts[wallet].registered = true;
        self.counts.registered += 1;
    }

    pub fn set_frozen(&mut self, account: Id, frozen: bool) {
        let was_frozen = std::mem::replace(&mut self.accounts[account].frozen, frozen);
        self.counts.frozen = self.counts.frozen + u64::from(frozen) - u64::from(was_frozen);
    }

    #[inline]
    pub fn create(&mut self, owner: Id, amount: Amount, status: Status) -> Id {
        let id = self.commitments.len();
        let earlier = self.accounts[owner].holding(status).and_then(|holding| {
            holding.total += amount;
            holding.count += 1;
            holding.newest.replace(id)
        });
        self.commitments.push(Commitment { owner, amount, status, earlier });
        if status == Status::Consumed {
            self.nullify(id);
        }
        id
    }

    #[inline]
    pub fn consume(&mut self, id: Id) {
        let commitment = &mut self.commitments[id];
        let status = std::mem::replace(&mut commitment.status, Status::Consumed);
        if let Some(holding) = self.accounts[commitment.owner].holding(status) {
            holding.total -= commitment.amount;
            holding.count -= 1;
            holding.newest = holding.newest.filter(|_| holding.count > 0);
        }
        self.nullify(id);
    }

    #[inline]
    fn nullify(&mut self, id: Id) {
        self.nullifiers.add(id);
        self.counts.consumed += 1;
    }

    /// Newest first.
    #[inline]
    pub fn live(&self, holding: &Holding) -> impl Iterator<Item = Id> {
        std::iter::successors(holding.newest, |id| self.commitments[*id].earlier)
            .filter(|id| self.commitments[*id].status != Status::Consumed)
            .take(holding.count as usize)
    }

    pub fn label(&self, id: Id) -> Name {
        let declared = self.labels.as_ref().and_then(|labels| labels.by_id.get(&id).cloned());
        declared.unwrap_or_else(|| format!("{GENERATED_ID_PREFIX}{id}").into())
    }

    pub fn commitment(&self, label: &str) -> Option<Id> {
        let id = match label.strip_prefix(GENERATED_ID_PREFIX) {
            Some(number) => number.parse().ok()?,
            None => *self.labels.as_ref()?.by_name.get(label)?,
        };
        (id < self.commitments.len() && self.label(id) == label).then_some(id)
    }
}

impl Account {
    #[inline]
    fn holding(&mut self, status: Status) -> Option<&mut Holding> {
        match status {
            Status::Spendable => Some(&mut self.spendable),
            Status::Pending => Some(&mut self.pending),
            Status::Consumed => None,
        }
    }
}
