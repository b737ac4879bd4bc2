//! All that a snapshot holds: the accounts, the processed transactions and the events so far.

use std::rc::Rc;

use crun_core::hash::{Digest, Hasher};
use crun_core::{Fault, Result};
use crun_token::{Amount, History, Kind, Operation, Table};
use curve25519_dalek::Scalar;
use solana_address::Address;
use solana_transaction::Signature;

use crate::accounts::TokenAccount;
use crate::directory::Holder;
use crate::mint::Mint;

#[derive(Clone, Default)]
pub struct World {
    /// Those that were ever written.
    accounts: Table<Address, Rc<TokenAccount>>,
    /// By mint: its supply less all public balances.
    escrows: Table<Address, i128>,
    /// The accounts' hashes less their hashes at genesis, which a write updates on its own.
    sum: Scalar,
    /// The runtime's status cache.
    pub processed: Table<Signature, ()>,
    pub history: History,
}

impl World {
    pub fn account(&self, holder: &Holder) -> Result<Rc<TokenAccount>> {
        match self.accounts.get(&holder.address) {
            Some(account) => Ok(account.clone()),
            None => TokenAccount::at_genesis(holder).map(Rc::new),
        }
    }

    /// Keeps the bytes that the engine wrote in an accepted operation. The wallet follows it.
    pub fn commit(&mut self, holder: &Holder, data: Vec<u8>, operation: &Operation) -> Result<()> {
        let before = self.account(holder)?;
        let (mut view, amount) = (before.view, operation.amount);
        if holder.name == operation.actor {
            match operation.kind {
                Kind::Deposit => view.pending += amount,
                Kind::Merge => view.spendable += std::mem::take(&mut view.pending),
                // Saturates only if the engine overdrew, and then the ciphertext no longer opens.
                Kind::Transfer | Kind::Withdraw => {
                    view.spendable = view.spendable.saturating_sub(amount)
                }
                Kind::Register | Kind::Freeze | Kind::Thaw => {}
            }
        }
        if operation.to.as_ref() == Some(&holder.name) {
            view.pending += amount;
        }
        let after = TokenAccount::read(data, view)?;
        *self.escrows.entry(holder.mint.address).or_default() +=
            i128::from(before.public) - i128::from(after.public);
        self.replace(holder, &before, after);
        Ok(())
    }

    /// The supply changes by as much, so the escrow does not.
    pub fn set_public_funds(&mut self, holder: &Holder, amount: u64) -> Result<()> {
        let before = self.account(holder)?;
        self.replace(holder, &before, before.with_public_funds(amount)?);
        Ok(())
    }

    /// Counts from the bytes, not from what the engine was asked to do.
    fn replace(&mut self, holder: &Holder, before: &TokenAccount, after: TokenAccount) {
        let hash = |account: &TokenAccount| {
            let mut hasher = Hasher::new("crun/solana/account");
            let digest = hasher.raw(holder.address.as_ref()).raw(&account.data).finish();
            Scalar::from_bytes_mod_order(digest.0)
        };
        self.sum += hash(&after) - hash(before);
        let recount = |count: &mut u64, is: fn(&TokenAccount) -> bool| {
            *count = *count + u64::from(is(&after)) - u64::from(is(before));
        };
        recount(&mut self.history.summary.accounts, |account| account.confidential.is_some());
        recount(&mut self.history.summary.frozen, |account| account.is_frozen);
        self.accounts.insert(holder.address, Rc::new(after));
    }

    pub fn escrow(&self, mint: &Mint) -> Result<Amount> {
        let escrow = self.escrows.get(&mint.address).copied().unwrap_or(0);
        escrow.try_into().map_err(|_| {
            Fault::failed(format!("the public balances of {} exceed its supply", mint.name))
        })
    }

    /// Equal for equal accounts, whatever led to them. A checksum, not a commitment.
    pub fn root(&self) -> Digest {
        Hasher::new("crun/solana/root").raw(self.sum.as_bytes()).finish()
    }
}
