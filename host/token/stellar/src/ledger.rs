//! The Stellar engine behind the token contract. It adds no validation of its own.

use std::rc::Rc;
use std::sync::Arc;

use crun_core::hash::Digest;
use crun_core::outcome::{Answer, Event, Stage};
use crun_core::seed::Seed;
use crun_core::{Fault, Name, Result};
use crun_token::{
    Amount, Balances, Envelope, Fixture, Kind, Ledger, Opaque, Operation, Proof, PublicRecord,
    Reason, Receipt, Summary,
};
use soroban_sdk::Env;
use soroban_sdk::xdr::{ContractEventBody, HostFunction, ScAddress};

use crate::calls::{self, Parties};
use crate::chain::{with_linker, xdr};
use crate::crypto::{self, Point};
use crate::deployment::{Deployment, load_contracts};
use crate::directory::Directory;
use crate::events::{self, Emitted};
use crate::prover::Prover;
use crate::statement::{Effect, Spend, Statement};
use crate::world::World;
use crate::{broke, refusals};

#[derive(Clone)]
pub struct StellarLedger {
    world: World,
    directory: Directory,
    catalog: Vec<Name>,
    prover: Arc<dyn Prover>,
    /// Every call, event and written entry in XDR.
    record: PublicRecord,
    /// Counts down, clear of the nonces that come in envelopes.
    fresh_nonce: i64,
}

struct Draft {
    token: Rc<Deployment>,
    statement: Option<Statement>,
    /// The sender has no account, so there is nothing to prove; the contract will say so.
    groundless: bool,
    effect: Effect,
}

impl StellarLedger {
    pub fn new(seed: Seed, fixture: &Fixture, prover: Arc<dyn Prover>) -> Result<Self> {
        let (directory, catalog) = (Directory::new(seed), fixture.tokens.clone());
        let mut ledger = Self {
            world: World::default(),
            directory,
            catalog,
            prover,
            record: PublicRecord::default(),
            fresh_nonce: 0,
        };
        fixture.enact(&mut ledger, |ledger, declared, funds| {
            let funds = declared.narrow(funds, "a Stellar trustline holds, 2^63 - 1")?;
            let token = ledger.deployed(&declared.token)?;
            ledger.world.set_public_funds(&token, &ledger.directory.account(&declared.actor), funds)
        })?;
        ledger.world.history.forget();
        Ok(ledger)
    }

    fn deployed(&self, token: &str) -> Result<Rc<Deployment>> {
        let name = self.catalog.iter().find(|name| *name == token);
        Deployment::of(
            name.ok_or_else(|| Fault::input(format!("unknown token `{token}`")))?,
            &*self.prover,
        )
    }

    /// A call with a proof is signed afresh each time. A replay then gets past the host's nonce
    /// and meets the contract's own defence, as when the owner tries to spend twice.
    fn nonce(&mut self, kind: Kind, envelope: &Envelope) -> i64 {
        self.fresh_nonce -= 1;
        if kind.needs_proof() { self.fresh_nonce } else { envelope.nonce as i64 }
    }

    /// Keeps what an accepted call did.
    fn settle(&mut self, env: Env, operation: &Operation, draft: &Draft) -> Result<Receipt> {
        let token = &draft.token;
        let (mut neutral, mut published) = (Vec::new(), None);
        for emitted in env.host().get_contract_events().map_err(broke)?.0 {
            self.record.add("an event", &xdr(&emitted.event)?);
            // The asset's own events are public, but they are not the token's.
            if emitted.event.contract_id.map(ScAddress::Contract).as_ref() == Some(&token.token) {
                let ContractEventBody::V0(body) = emitted.event.body;
                let (event, own) =
                    events::read(token, body, |address| self.directory.actor_at(address))?;
                neutral.push(event);
                published = Some(own);
            }
        }
        let published = published
            .ok_or_else(|| Fault::failed("the contract accepted a call and emitted no event"))?;

        let world = &mut self.world;
        for change in world.chain.commit(&token.genesis, env)? {
            world.count(&change);
            change.entry.iter().for_each(|entry| self.record.add("a stored entry", entry));
        }
        world.follow(operation, draft.effect);
        world.history.add(published.kind, &neutral);

        let spendable = world.wallet(&operation.actor, token).spendable.value;
        let pending =
            world.wallet(operation.to.as_ref().unwrap_or(&operation.actor), token).pending.value;
        Ok(Receipt {
            events: neutral,
            balances: [spendable, pending].into(),
            published: Opaque::new(published),
        })
    }

    /// With `claimed`, the wallet makes up a commitment to that balance in place of the chain's.
    fn build(&mut self, operation: &Operation, claimed: Option<Amount>) -> Result<Answer<Opaque>> {
        // With no contract to call, this is as far as the operation can get.
        if !self.catalog.contains(&operation.token) {
            return Ok(Err(Reason::UnknownToken.at(Stage::Wallet)));
        }
        let token = self.deployed(&operation.token)?;
        let mut draft = Draft {
            token: token.clone(),
            statement: None,
            groundless: false,
            effect: Effect::default(),
        };
        if operation.kind.needs_proof() {
            let account = self.directory.account(&operation.actor);
            let keys = self.directory.keys(&operation.actor, &token);
            let stored = self.world.registered(&token, &account)?;
            let mut spend = Spend {
                commitment: stored.as_ref().map_or(Point::default(), |stored| stored.spendable),
                spending_key: stored
                    .as_ref()
                    .map_or(keys.spending_key, |stored| stored.spending_key),
                opening: self.world.wallet(&operation.actor, &token).spendable,
                amount: operation.amount,
            };
            if let Some(balance) = claimed {
                spend.opening.value = balance;
                spend.commitment = spend.opening.commitment();
            }
            let (statement, effect) = match (operation.kind, &operation.to) {
                (Kind::Register, _) => {
                    let address = crypto::address_to_field(&account.address().to_string());
                    (Statement::register(&token, &keys, address), Effect::default())
                }
                (_, Some(to)) => {
                    Statement::transfer(&token, &keys, spend, &self.directory.keys(to, &token))
                }
                (_, None) => Statement::withdraw(&token, &keys, spend),
            };
            draft.groundless = stored.is_none() && operation.kind != Kind::Register;
            (draft.statement, draft.effect) = (Some(statement), effect);
        }
        Ok(Ok(Opaque::new(draft)))
    }
}

impl Ledger for StellarLedger {
    fn draft(&mut self, operation: &Operation) -> Result<Answer<Opaque>> {
        self.build(operation, None)
    }

    fn draft_claiming(&mut self, operation: &Operation, balance: Amount) -> Result<Answer<Opaque>> {
        self.build(operation, Some(balance))
    }

    fn prove(&mut self, _: &Operation, draft: &Opaque) -> Result<Answer<Proof>> {
        match draft.open()? {
            Draft { statement: Some(statement), groundless: false, .. } => {
                self.prover.prove(statement)
            }
            _ => Ok(Ok(Proof::new())),
        }
    }

    fn submit(
        &mut self,
        operation: &Operation,
        draft: &Opaque,
        envelope: &Envelope,
    ) -> Result<Answer<Receipt>> {
        let draft: &Draft = draft.open()?;
        let (kind, token) = (operation.kind, &draft.token);
        let actor = self.directory.account(&operation.actor);
        let recipient = self.directory.account(operation.to.as_ref().unwrap_or(&operation.actor));
        let parties = Parties { actor: &actor, recipient: &recipient };
        let (call, approval) =
            calls::build(token, operation, &parties, draft.statement.as_ref(), envelope.proof)?;

        let owner = if kind.is_issuers() { &token.issuer } else { &actor };
        let other = envelope.signer.map(|signer| self.directory.account(signer));
        let nonce = self.nonce(kind, envelope);
        let authorization = other.as_deref().unwrap_or(owner).authorize(
            owner,
            approval,
            nonce,
            envelope.mutation,
        )?;
        // This holds the call itself. A refused call is as public as any other.
        self.record.add("a call", &xdr(&authorization)?);

        let env = self.world.chain.open(&token.genesis)?;
        let result = with_linker(&env, || {
            load_contracts(&env, kind.needs_proof().then_some(&*self.prover));
            env.host().set_authorization_entries(vec![authorization]).map_err(broke)?;
            Ok(env.host().invoke_function(HostFunction::InvokeContract(call)))
        });
        match result? {
            Ok(_) => self.settle(env, operation, draft).map(Ok),
            Err(error) => refusals::refusal(kind, error.error).map(Err),
        }
    }

    fn snapshot(&mut self) -> Result<Opaque> {
        Ok(Opaque::new(self.world.clone()))
    }

    fn rollback(&mut self, snapshot: &Opaque) -> Result<()> {
        self.world = snapshot.open::<World>()?.clone();
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Ledger>> {
        Some(Box::new(self.clone()))
    }

    fn balances(&mut self, actor: &str, token: &str) -> Result<Option<Balances>> {
        self.world.balances(&*self.deployed(token)?, actor, &self.directory.account(actor))
    }

    fn public_balance(&mut self, actor: &str, token: &str) -> Result<Amount> {
        self.world.public_balance(&*self.deployed(token)?, &self.directory.account(actor))
    }

    fn escrow(&mut self, token: &str) -> Result<Amount> {
        self.world.escrow(&*self.deployed(token)?)
    }

    fn audit(&mut self, published: &Opaque) -> Result<Amount> {
        published.open::<Emitted>()?.audit()
    }

    fn root(&mut self) -> Result<Digest> {
        Ok(self.world.chain.root())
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
