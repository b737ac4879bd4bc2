//! The double, with one fault planted in it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use crun_core::Result;
use crun_core::hash::Digest;
use crun_core::outcome::{Answer, Event};
use crun_core::seed::Seed;
use crun_token::fixture::Status as Held;
use crun_token::{
    Amount, Backend, Balances, Capability, CommitmentRow, Envelope, Fixture, Kind, Ledger,
    Observed, Opaque, Operation, Proof, Receipt, Summary,
};

use crate::ledger::DoubleLedger;
use crate::{Double, FixtureProofs, ProofProvider, Statement};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plant {
    Nothing,
    MissedNullifier,
    MergeMissesNullifiers,
    AmountInEvent,
    LittleEndianAmountInRecord,
    RefusedAmountInRecord,
    BalanceInRecord,
    RollbackKeepsNullifiers,
    RollbackKeepsEvents,
    RollbackKeepsEscrow,
    IgnoredProof,
    ProofIgnoresAmount,
    ProofIgnoresRecipient,
    ProverProvesOverdrafts,
    IgnoredSigner,
    IgnoredNonce,
    FrozenRecipientIsPaid,
    RefusalBurnsInputs,
    TransferMintsOne,
    WithdrawalKeepsEscrow,
    IncomingPaymentIsSpendable,
    RootIgnoresAmounts,
    RootDependsOnTheRun,
    FixtureLosesFreezes,
    AuditorIsOffByOne,
    SelfTransferIsMisnamed,
    CommitmentOutsideItsBalance,
}

impl ProofProvider for Plant {
    fn prove(&self, statement: &Statement) -> Proof {
        let mut operation = statement.operation.clone();
        match self {
            Self::ProofIgnoresAmount => operation.amount = 0,
            Self::ProofIgnoresRecipient => operation.to = None,
            _ => {}
        }
        FixtureProofs.prove(&Statement { operation: &operation, ..*statement })
    }

    fn verify(&self, statement: &Statement, proof: &[u8]) -> bool {
        *self == Self::IgnoredProof || *self.prove(statement) == *proof
    }
}

impl Backend for Plant {
    fn engine(&self) -> String {
        format!("test double with {self:?}")
    }

    fn capabilities(&self) -> &'static [Capability] {
        Double::default().capabilities()
    }

    fn start(&self, mut seed: Seed, fixture: &Fixture) -> Result<Box<dyn Ledger>> {
        static STARTS: AtomicU8 = AtomicU8::new(0);
        let mut fixture = fixture.clone();
        match self {
            Self::RootDependsOnTheRun => seed.0[0] = STARTS.fetch_add(1, Ordering::Relaxed),
            Self::FixtureLosesFreezes => {
                fixture.accounts.iter_mut().for_each(|account| account.frozen = false)
            }
            _ => {}
        }
        let honest = DoubleLedger::new(seed, &fixture, Arc::new(*self));
        Ok(Box::new(Faulty { plant: *self, honest, leaked: Vec::new() }))
    }
}

struct Faulty {
    plant: Plant,
    honest: DoubleLedger,
    leaked: Vec<Vec<u8>>,
}

impl Ledger for Faulty {
    fn submit(
        &mut self,
        operation: &Operation,
        draft: &Opaque,
        envelope: &Envelope,
    ) -> Result<Answer<Receipt>> {
        let Operation { kind, amount, .. } = *operation;
        let before = self.honest.state.clone();
        let token = before.token(&operation.token);
        let account = token.and_then(|token| before.account(token, &operation.actor));
        let recipient =
            token.zip(operation.to.as_ref()).and_then(|(token, to)| before.account(token, to));

        let mut envelope = Envelope { ..*envelope };
        match (self.plant, recipient) {
            (Plant::IgnoredSigner, _) => envelope.signer = None,
            (Plant::IgnoredNonce, _) => self.honest.state.used_nonces = None,
            (Plant::FrozenRecipientIsPaid, Some(recipient)) => {
                self.honest.state.set_frozen(recipient, false)
            }
            _ => {}
        }
        let mut answer = self.honest.submit(operation, draft, &envelope)?;

        let state = &mut self.honest.state;
        let is_transfer = kind == Kind::Transfer;
        match (self.plant, &mut answer, account, recipient) {
            (Plant::MissedNullifier, Ok(_), ..) if is_transfer => {
                state.nullifiers = before.nullifiers
            }
            (Plant::MergeMissesNullifiers, Ok(_), ..) if kind == Kind::Merge => {
                state.nullifiers = before.nullifiers
            }
            (Plant::AmountInEvent, Ok(receipt), ..) if is_transfer => {
                receipt.events[0].fields.push(("memo", amount.to_string().into()));
            }
            (Plant::LittleEndianAmountInRecord, Ok(_), ..)
            | (Plant::RefusedAmountInRecord, Err(_), ..)
                if is_transfer =>
            {
                self.leaked.push((amount as u64).to_le_bytes().into());
            }
            (Plant::BalanceInRecord, Ok(receipt), ..) if is_transfer => {
                self.leaked.push(receipt.balances[0].to_be_bytes().into());
            }
            (Plant::RefusalBurnsInputs, Err(_), Some(account), _) if kind.needs_proof() => {
                before.live(&before.accounts[account].spendable).for_each(|id| state.consume(id));
            }
            (Plant::TransferMintsOne, Ok(_), _, Some(recipient)) => {
                _ = state.create(recipient, 1, Held::Pending)
            }
            (Plant::CommitmentOutsideItsBalance, Ok(_), _, Some(recipient)) => {
                let account = state.accounts[recipient].clone();
                state.create(recipient, 1, Held::Pending);
                state.accounts[recipient] = account;
            }
            (Plant::WithdrawalKeepsEscrow, Ok(_), ..) if kind == Kind::Withdraw => {
                state.tokens = before.tokens
            }
            (Plant::IncomingPaymentIsSpendable, Ok(_), _, Some(recipient)) => {
                state.consume(state.commitments.len() - 1);
                state.create(recipient, amount, Held::Spendable);
            }
            (Plant::SelfTransferIsMisnamed, Err(refusal), ..)
                if refusal.reason == "self_transfer" =>
            {
                refusal.reason = "unauthorized".into();
            }
            _ => {}
        }
        Ok(answer)
    }

    fn prove(&mut self, operation: &Operation, draft: &Opaque) -> Result<Answer<Proof>> {
        let answer = self.honest.prove(operation, draft)?;
        Ok(if self.plant == Plant::ProverProvesOverdrafts {
            answer.or(Ok(Proof::from([1; 32])))
        } else {
            answer
        })
    }

    fn rollback(&mut self, snapshot: &Opaque) -> Result<()> {
        let undone = self.honest.state.clone();
        self.honest.rollback(snapshot)?;
        let state = &mut self.honest.state;
        match self.plant {
            Plant::RollbackKeepsNullifiers => state.nullifiers = undone.nullifiers,
            Plant::RollbackKeepsEvents => state.journal = undone.journal,
            Plant::RollbackKeepsEscrow => state
                .tokens
                .iter_mut()
                .zip(undone.tokens)
                .for_each(|(token, kept)| token.escrow = kept.escrow),
            _ => {}
        }
        Ok(())
    }

    fn root(&mut self) -> Result<Digest> {
        match self.plant {
            Plant::RootIgnoresAmounts => Ok(Digest([self.honest.summary()?.version as u8; 32])),
            _ => self.honest.root(),
        }
    }

    fn revision(&mut self) -> Result<Digest> {
        self.honest.revision()
    }

    fn audit(&mut self, published: &Opaque) -> Result<Amount> {
        Ok(self.honest.audit(published)? + Amount::from(self.plant == Plant::AuditorIsOffByOne))
    }

    fn publish(&mut self, visit: &mut dyn FnMut(&'static str, &[u8])) -> Result<()> {
        self.leaked.iter().for_each(|bytes| visit("a log", bytes));
        self.honest.publish(visit)
    }

    fn commitments(&mut self, visit: &mut dyn FnMut(CommitmentRow)) -> Result<bool> {
        self.honest.commitments(visit)
    }

    fn draft(&mut self, operation: &Operation) -> Result<Answer<Opaque>> {
        self.honest.draft(operation)
    }

    fn draft_claiming(&mut self, operation: &Operation, balance: Amount) -> Result<Answer<Opaque>> {
        self.honest.draft_claiming(operation, balance)
    }

    fn snapshot(&mut self) -> Result<Opaque> {
        self.honest.snapshot()
    }

    fn balances(&mut self, actor: &str, token: &str) -> Result<Option<Balances>> {
        self.honest.balances(actor, token)
    }

    fn public_balance(&mut self, actor: &str, token: &str) -> Result<Amount> {
        self.honest.public_balance(actor, token)
    }

    fn escrow(&mut self, token: &str) -> Result<Amount> {
        self.honest.escrow(token)
    }

    fn summary(&mut self) -> Result<Summary> {
        self.honest.summary()
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        self.honest.events()
    }

    fn observe(&mut self, key: &str) -> Result<Option<Observed>> {
        self.honest.observe(key)
    }
}
