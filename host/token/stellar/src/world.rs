//! All that a snapshot holds: the chain, what the wallets know, and the events so far.

use std::rc::Rc;

use crun_core::{Fault, Name, Result};
use crun_token::{Amount, Balances, History, Kind, Operation, Summary, Table};
use soroban_sdk::xdr::{LedgerEntry, LedgerEntryData, LedgerKey, ScVal};

use crate::accounts::{self, Account};
use crate::chain::{Chain, Change};
use crate::crypto::{self, Point};
use crate::deployment::{ACCOUNT_TABLE, Deployment, FROZEN_TABLE};
use crate::scval::{amount_field, bytes_field, is_symbol};
use crate::statement::Effect;
use crate::wallet::{Opening, Wallet};

#[derive(Clone, Default)]
pub struct World {
    pub chain: Chain,
    /// By actor and token.
    wallets: Table<(Name, Name), Rc<Wallet>>,
    pub history: History,
}

/// The contract's record of an account.
pub struct Registered {
    pub spending_key: Point,
    pub spendable: Point,
    pending: Point,
}

fn unreadable() -> Fault {
    Fault::harness("a ledger entry has a form that crun does not know")
}

fn contract_value(entry: &LedgerEntry) -> Result<&ScVal> {
    match &entry.data {
        LedgerEntryData::ContractData(data) => Ok(&data.val),
        _ => Err(unreadable()),
    }
}

impl World {
    pub fn wallet(&self, actor: &str, token: &Deployment) -> Wallet {
        self.wallets
            .get(&(actor.into(), token.name.clone()))
            .map(|wallet| **wallet)
            .unwrap_or_default()
    }

    fn update_wallet(&mut self, actor: &Name, token: &Name, update: impl FnOnce(&mut Wallet)) {
        update(Rc::make_mut(self.wallets.entry((actor.clone(), token.clone())).or_default()));
    }

    /// The wallets follow an operation that the contract accepted.
    pub fn follow(&mut self, operation: &Operation, effect: Effect) {
        let Operation { kind, actor, token, to, amount, .. } = operation;
        self.update_wallet(actor, token, |wallet| match kind {
            Kind::Deposit => wallet.pending.add(Opening { value: *amount, ..Opening::default() }),
            Kind::Merge => wallet.spendable.add(std::mem::take(&mut wallet.pending)),
            Kind::Transfer | Kind::Withdraw => wallet.spendable = effect.change,
            Kind::Register | Kind::Freeze | Kind::Thaw => {}
        });
        if let Some(to) = to {
            self.update_wallet(to, token, |wallet| wallet.pending.add(effect.credit));
        }
    }

    /// Counts rows from the entries that the contract wrote, not from what it was asked to do.
    pub fn count(&mut self, change: &Change) {
        let LedgerKey::ContractData(data) = &*change.key else { return };
        let ScVal::Vec(Some(parts)) = &data.key else { return };
        let Summary { accounts, frozen, .. } = &mut self.history.summary;
        for (table, rows) in [(ACCOUNT_TABLE, accounts), (FROZEN_TABLE, frozen)] {
            if parts.first().is_some_and(|part| is_symbol(part, table)) {
                *rows = *rows + u64::from(change.entry.is_some()) - u64::from(change.existed);
            }
        }
    }

    pub fn registered(&self, token: &Deployment, account: &Account) -> Result<Option<Registered>> {
        let Some((entry, _)) = self.chain.get(&token.genesis, &token.account_key(account)?) else {
            return Ok(None);
        };
        let value = contract_value(&entry)?;
        let point =
            |name| bytes_field(value, name).and_then(crypto::point_from).ok_or_else(unreadable);
        Ok(Some(Registered {
            spending_key: point("spending_public_key")?,
            spendable: point("spendable_commitment")?,
            pending: point("receiving_commitment")?,
        }))
    }

    /// The wallet's view, once it has opened both of the contract's commitments.
    pub fn balances(
        &self,
        token: &Deployment,
        actor: &str,
        account: &Account,
    ) -> Result<Option<Balances>> {
        let Some(stored) = self.registered(token, account)? else { return Ok(None) };
        let Wallet { spendable, pending } = self.wallet(actor, token);
        if (spendable.commitment(), pending.commitment()) != (stored.spendable, stored.pending) {
            return Err(Fault::failed(format!(
                "the contract's commitments for `{actor}` do not open to the wallet's balances"
            )));
        }
        Ok(Some(Balances { spendable: spendable.value, pending: pending.value }))
    }

    pub fn public_balance(&self, token: &Deployment, account: &Account) -> Result<Amount> {
        let stored =
            self.chain.get(&token.genesis, &LedgerKey::Trustline(token.trustline_key(account)));
        match stored.as_ref().map(|(entry, _)| &entry.data) {
            Some(LedgerEntryData::Trustline(line)) => {
                line.balance.try_into().map_err(|_| unreadable())
            }
            _ => Err(unreadable()),
        }
    }

    pub fn set_public_funds(
        &mut self,
        token: &Deployment,
        account: &Account,
        funds: i64,
    ) -> Result<()> {
        let key = token.trustline_key(account);
        let stored = (Rc::new(accounts::trustline(&key, funds)), None);
        self.chain.set(&token.genesis, Rc::new(LedgerKey::Trustline(key)), Some(stored)).map(drop)
    }

    pub fn escrow(&self, token: &Deployment) -> Result<Amount> {
        let Some((entry, _)) = self.chain.get(&token.genesis, &token.escrow_key()?) else {
            return Ok(0);
        };
        amount_field(contract_value(&entry)?, "amount").ok_or_else(unreadable)
    }
}
