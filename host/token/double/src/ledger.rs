//! The double behind the token contract: its wallet, its prover and its engine.

use std::sync::Arc;

use crun_core::hash::Digest;
use crun_core::outcome::{Answer, Event, Stage};
use crun_core::seed::Seed;
use crun_core::{Fault, Result};
use crun_token::fixture::PUBLIC_FUNDS;
use crun_token::{
    Amount, Balances, CommitmentRow, Envelope, Fixture, Kind, Ledger, Observed, Opaque, Operation,
    Proof, Reason, Receipt, Summary,
};
use smallvec::SmallVec;

use crate::proofs::{ProofProvider, Statement};
use crate::rules::{self, Inputs};
use crate::state::{Commitment, Entry, State};
use crate::table::Id;
use crate::{observe, root};

/// The id of a commitment that the ledger does not have.
const MADE_UP: Id = Id::MAX;

#[derive(Clone)]
pub struct DoubleLedger {
    pub state: State,
    seed: Seed,
    proofs: Arc<dyn ProofProvider>,
}

struct Draft {
    /// `None` for an operation that consumes nothing, or a merge of everything.
    inputs: Option<Inputs>,
    /// What the wallet's own inputs are worth. `None` if it was told to use others: whether those
    /// may be spent is the engine's to say.
    funds: Option<Amount>,
    amount: Amount,
    is_forged: bool,
}

impl DoubleLedger {
    pub fn new(seed: Seed, fixture: &Fixture, proofs: Arc<dyn ProofProvider>) -> Self {
        Self { state: State::new(fixture), seed, proofs }
    }

    fn token(&self, name: &str) -> Result<usize> {
        self.state.token(name).ok_or_else(|| Fault::input(format!("unknown token `{name}`")))
    }

    #[inline]
    fn event(&self, entry: &Entry) -> Event {
        let account = &self.state.accounts[entry.account];
        let recipient = entry.recipient.map(|recipient| &self.state.accounts[recipient].actor);
        entry.kind.event(&self.state.tokens[account.token].name, &account.actor, recipient)
    }

    #[inline]
    fn honest_draft(&self, operation: &Operation) -> Draft {
        let state = &self.state;
        let find = |label: &crun_core::Name| state.commitment(label).unwrap_or(MADE_UP);
        let inputs = operation.inputs.as_ref().map(|labels| labels.iter().map(find).collect());
        let mut draft = Draft { inputs, funds: None, amount: operation.amount, is_forged: false };
        if matches!(operation.kind, Kind::Transfer | Kind::Withdraw) {
            let account = state
                .token(&operation.token)
                .and_then(|token| state.account(token, &operation.actor));
            let spendable = account.map(|account| &state.accounts[account].spendable);
            draft.funds = match &draft.inputs {
                Some(inputs) => account
                    .and_then(|id| rules::check_inputs(state, operation.kind, id, inputs).ok()),
                None => spendable.map(|spendable| spendable.total),
            };
            draft.inputs.get_or_insert_with(|| {
                spendable.iter().flat_map(|held| state.live(held)).collect()
            });
        }
        draft
    }
}

impl Ledger for DoubleLedger {
    fn draft(&mut self, operation: &Operation) -> Result<Answer<Opaque>> {
        Ok(Ok(Opaque::new(self.honest_draft(operation))))
    }

    fn draft_claiming(&mut self, operation: &Operation, balance: Amount) -> Result<Answer<Opaque>> {
        let honest = self.honest_draft(operation);
        Ok(Ok(Opaque::new(Draft { funds: Some(balance), is_forged: true, ..honest })))
    }

    fn prove(&mut self, operation: &Operation, draft: &Opaque) -> Result<Answer<Proof>> {
        let Draft { inputs, funds, is_forged, .. } = draft.open()?;
        if funds.is_some_and(|funds| funds < operation.amount) {
            return Ok(Err(Reason::InsufficientBalance.at(Stage::Prover)));
        }
        let inputs = if *is_forged { &[MADE_UP] } else { inputs.as_deref().unwrap_or(&[]) };
        Ok(Ok(self.proofs.prove(&Statement { operation, inputs })))
    }

    fn submit(
        &mut self,
        operation: &Operation,
        draft: &Opaque,
        envelope: &Envelope,
    ) -> Result<Answer<Receipt>> {
        let inputs = draft.open::<Draft>()?.inputs.as_ref();
        let change = match rules::check(&self.state, operation, inputs, envelope, &*self.proofs) {
            Ok(change) => change,
            Err(reason) => return Ok(Err(reason.at(Stage::Engine))),
        };
        let entry = rules::apply(&mut self.state, operation, envelope.nonce, change);
        let spendable = self.state.accounts[entry.account].spendable.total;
        let pending = self.state.accounts[entry.recipient.unwrap_or(entry.account)].pending.total;
        let events = vec![self.event(&entry)];
        Ok(Ok(Receipt {
            events,
            balances: SmallVec::from([spendable, pending]),
            published: draft.clone(),
        }))
    }

    fn snapshot(&mut self) -> Result<Opaque> {
        Ok(Opaque::new(self.state.clone()))
    }

    fn rollback(&mut self, snapshot: &Opaque) -> Result<()> {
        self.state = snapshot.open::<State>()?.clone();
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Ledger>> {
        Some(Box::new(self.clone()))
    }

    fn commitments(&mut self, visit: &mut dyn FnMut(CommitmentRow)) -> Result<bool> {
        let state = &self.state;
        for (id, &Commitment { owner, amount, status, .. }) in state.commitments.iter() {
            let account = &state.accounts[owner];
            let (owner, token) = (&account.actor, &state.tokens[account.token].name);
            visit(CommitmentRow {
                owner,
                token,
                amount,
                status,
                nullified: state.nullifiers.contains(id),
            });
        }
        Ok(true)
    }

    fn balances(&mut self, actor: &str, token: &str) -> Result<Option<Balances>> {
        let account =
            self.state.account(self.token(token)?, actor).map(|id| &self.state.accounts[id]);
        Ok(account.map(|account| Balances {
            spendable: account.spendable.total,
            pending: account.pending.total,
        }))
    }

    fn public_balance(&mut self, actor: &str, token: &str) -> Result<Amount> {
        let wallet = self.state.wallet(self.token(token)?, actor);
        Ok(wallet.map_or(PUBLIC_FUNDS, |id| self.state.accounts[id].public))
    }

    fn escrow(&mut self, token: &str) -> Result<Amount> {
        Ok(self.state.tokens[self.token(token)?].escrow)
    }

    fn audit(&mut self, published: &Opaque) -> Result<Amount> {
        Ok(published.open::<Draft>()?.amount)
    }

    fn root(&mut self) -> Result<Digest> {
        Ok(root::root(&self.state, &self.seed))
    }

    fn revision(&mut self) -> Result<Digest> {
        Ok(root::revision(&self.state))
    }

    fn summary(&mut self) -> Result<Summary> {
        let State { counts, journal, .. } = &self.state;
        Ok(Summary {
            version: counts.accepted.iter().sum(),
            accounts: counts.registered,
            frozen: counts.frozen,
            events: journal.len().into(),
            nullifiers: self.state.nullifiers.log.len().into(),
            consumed: counts.consumed,
            family: journal.len().checked_sub(1).map(|last| journal[last].kind),
        })
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        Ok(self.state.journal.iter().map(|(_, entry)| self.event(entry)).collect())
    }

    fn observe(&mut self, key: &str) -> Result<Option<Observed>> {
        Ok(observe::observe(&self.state, key))
    }

    fn observations(&self) -> Vec<String> {
        observe::keys(&self.state)
    }

    fn publish(&mut self, visit: &mut dyn FnMut(&'static str, &[u8])) -> Result<()> {
        for (_, entry) in self.state.journal.iter() {
            self.event(entry)
                .fields
                .iter()
                .for_each(|(_, value)| visit("an event", value.as_bytes()));
        }
        root::publish(&self.state, &self.seed, visit);
        Ok(())
    }
}
