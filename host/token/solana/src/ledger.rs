//! The Solana engine behind the token contract. It adds no validation of its own.

use std::rc::Rc;

use crun_core::hash::{Digest, Hasher};
use crun_core::outcome::{Answer, Event, Stage};
use crun_core::seed::Seed;
use crun_core::{Fault, Name, Result};
use crun_token::{
    Amount, Balances, Envelope, Fixture, Kind, Ledger, Opaque, Operation, Proof, PublicRecord,
    Reason, Receipt, Summary,
};
use solana_signer::Signer;
use solana_transaction::Transaction;

use crate::audit::Published;
use crate::directory::{Directory, Holder};
use crate::draft::Draft;
use crate::mint::Mint;
use crate::prover::Prover;
use crate::runtime::{self, Execution, Row};
use crate::statement::Bounded;
use crate::world::World;
use crate::{events, refusals};

#[derive(Clone)]
pub struct SolanaLedger {
    pub world: World,
    directory: Directory,
    catalog: Vec<Name>,
    prover: Prover,
    /// Every transaction, log and written account.
    record: PublicRecord,
    /// How many calls with a proof were signed.
    signings: u64,
}

impl SolanaLedger {
    pub fn new(seed: Seed, fixture: &Fixture, prover: Prover) -> Result<Self> {
        let mut ledger = Self {
            world: World::default(),
            directory: Directory::new(seed),
            catalog: fixture.tokens.clone(),
            prover,
            record: PublicRecord::default(),
            signings: 0,
        };
        fixture.enact(&mut ledger, |ledger, declared, funds| {
            let funds = declared.narrow(funds, "a Solana token account holds, 2^64 - 1")?;
            let holder = ledger.holder(&declared.actor, &declared.token)?;
            ledger.world.set_public_funds(&holder, funds)
        })?;
        ledger.world.history.forget();
        Ok(ledger)
    }

    fn mint(&self, token: &str) -> Result<Rc<Mint>> {
        let name = self.catalog.iter().find(|name| *name == token);
        Mint::of(name.ok_or_else(|| Fault::input(format!("unknown token `{token}`")))?, self.prover)
    }

    pub fn holder(&mut self, actor: &str, token: &str) -> Result<Rc<Holder>> {
        let mint = self.mint(token)?;
        Ok(self.directory.holder(actor, &mint))
    }

    fn draft_on(&mut self, operation: &Operation, claimed: Option<u64>) -> Result<Answer<Opaque>> {
        let token = &operation.token;
        // With no mint to name, this is as far as the operation can get.
        if !self.catalog.contains(token) {
            return Ok(Err(Reason::UnknownToken.at(Stage::Wallet)));
        }
        let actor = self.holder(&operation.actor, token)?;
        let recipient = operation.to.as_ref().map(|to| self.holder(to, token)).transpose()?;
        let account = self.world.account(&actor)?;
        Ok(Ok(Opaque::new(Draft::new(operation, (actor, recipient), account, claimed))))
    }

    /// A call with a proof is signed afresh each time. A replay then gets past the runtime's
    /// history and meets the program's own defence, as when the owner tries to spend twice.
    fn blockhash(&mut self, kind: Kind, envelope: &Envelope) -> Digest {
        self.signings += u64::from(kind.needs_proof());
        let number = if kind.needs_proof() { self.signings } else { envelope.nonce };
        Hasher::new("crun/solana/blockhash").raw(&number.to_be_bytes()).finish()
    }

    fn execute(&mut self, draft: &Draft, transaction: &Transaction) -> Result<Execution> {
        let mint = &draft.actor.mint;
        let mut rows = vec![(mint.address, mint.data.clone())];
        for holder in [&draft.actor].into_iter().chain(&draft.recipient) {
            rows.push((holder.address, self.world.account(holder)?.data.clone()));
        }
        let signature = transaction.signatures[0];
        let history = self.world.processed.contains_key(&signature).then_some(signature);
        let execution = runtime::execute(self.prover, transaction, rows, history)?;

        // A refused transaction is as public as any other.
        let wire = [signature.as_ref(), &transaction.message_data()].concat();
        let log: Vec<_> = execution.logs.iter().map(|line| events::without_budget(line)).collect();
        self.record.add("a transaction", &wire);
        self.record.add("a log", log.join("\n").as_bytes());
        Ok(execution)
    }

    /// Keeps what an accepted transaction did.
    fn settle(
        &mut self,
        operation: &Operation,
        transaction: &Transaction,
        logs: &[String],
        written: Vec<Row>,
    ) -> Result<(Event, Published)> {
        let (event, published) = events::read(transaction, logs, &self.directory)?;
        let world = &mut self.world;
        for (address, data) in written {
            self.record.add("an account", &data);
            world.commit(self.directory.at(&address)?, data, operation)?;
        }
        world.processed.insert(transaction.signatures[0], ());
        world.history.add(published.kind, std::slice::from_ref(&event));
        Ok((event, published))
    }
}

impl Ledger for SolanaLedger {
    fn draft(&mut self, operation: &Operation) -> Result<Answer<Opaque>> {
        self.draft_on(operation, None)
    }

    fn draft_claiming(&mut self, operation: &Operation, balance: Amount) -> Result<Answer<Opaque>> {
        match balance.try_into() {
            Ok(balance) => self.draft_on(operation, Some(balance)),
            Err(_) => Ok(Err(Reason::Overflow.at(Stage::Wallet))),
        }
    }

    fn prove(&mut self, operation: &Operation, draft: &Opaque) -> Result<Answer<Proof>> {
        let draft: &Draft = draft.open()?;
        let balance = draft.balance();
        let refuse = |reason: Reason| Ok(Err(reason.at(Stage::Prover)));
        if balance.is_some_and(|balance| operation.amount > balance) {
            return refuse(Reason::InsufficientBalance);
        }
        let Some(call) = draft.call()? else { return refuse(Reason::Overflow) };
        match &call.spend {
            // There is nothing to prove. The program looks for the account before any proof is verified.
            Some(_) if balance.is_none() => {
                Ok(Ok(call.blanks().flat_map(|(_, blank)| blank).copied().collect()))
            }
            Some(spend) if !spend.bounded().all(Bounded::fits) => refuse(Reason::Overflow),
            _ => self.prover.prove(&draft.actor, call).map(Ok),
        }
    }

    fn submit(
        &mut self,
        operation: &Operation,
        draft: &Opaque,
        envelope: &Envelope,
    ) -> Result<Answer<Receipt>> {
        let (kind, draft) = (operation.kind, draft.open::<Draft>()?);
        let Draft { actor, recipient, .. } = draft;
        let Some(call) = draft.call()? else { return Ok(Err(Reason::Overflow.at(Stage::Wallet))) };
        let other = envelope.signer.map(|signer| self.directory.holder(signer, &actor.mint));
        let signer = match &other {
            Some(other) => &other.owner,
            None if kind.is_issuers() => &actor.mint.issuer,
            None => &actor.owner,
        };
        let instructions = call.complete(signer.pubkey(), envelope.proof);
        let blockhash = self.blockhash(kind, envelope);
        let transaction = runtime::sign(&instructions, signer, blockhash, envelope.mutation)?;

        let Execution { logs, result } = self.execute(draft, &transaction)?;
        let (event, published) = match result {
            Ok(written) => self.settle(operation, &transaction, &logs, written)?,
            Err(error) => return refusals::refusal(kind, &transaction, &error).map(Err),
        };
        let spendable = self.world.account(actor)?.view.spendable;
        let pending = self.world.account(recipient.as_ref().unwrap_or(actor))?.view.pending;
        Ok(Ok(Receipt {
            events: vec![event],
            balances: [spendable, pending].into(),
            published: Opaque::new(published),
        }))
    }

    fn snapshot(&mut self) -> Result<Opaque> {
        Ok(Opaque::new(self.world.clone()))
    }

    fn rollback(&mut self, snapshot: &Opaque) -> Result<()> {
        snapshot.open().map(|world| self.world.clone_from(world))
    }

    fn fork(&self) -> Option<Box<dyn Ledger>> {
        Some(Box::new(self.clone()))
    }

    fn balances(&mut self, actor: &str, token: &str) -> Result<Option<Balances>> {
        let holder = self.holder(actor, token)?;
        self.world.account(&holder)?.balances(&holder)
    }

    fn public_balance(&mut self, actor: &str, token: &str) -> Result<Amount> {
        let holder = self.holder(actor, token)?;
        Ok(self.world.account(&holder)?.public.into())
    }

    fn escrow(&mut self, token: &str) -> Result<Amount> {
        self.world.escrow(&*self.mint(token)?)
    }

    fn audit(&mut self, published: &Opaque) -> Result<Amount> {
        published.open::<Published>()?.audit()
    }

    fn root(&mut self) -> Result<Digest> {
        Ok(self.world.root())
    }

    fn summary(&mut self) -> Result<Summary> {
        Ok(self.world.history.summary)
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        Ok(self.world.history.events())
    }

    fn publish(&mut self, visit: &mut dyn FnMut(&'static str, &[u8])) -> Result<()> {
        self.record.publish(visit);
        Ok(())
    }
}
