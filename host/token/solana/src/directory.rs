//! Each actor's token account and keys. All come from the seed and the names, so none is ever
//! rolled back.

use std::rc::Rc;

use crun_core::seed::Seed;
use crun_core::{Fault, Name, Result};
use crun_token::Table;
use solana_address::Address;
use solana_keypair::Keypair;
use solana_zk_sdk::encryption::elgamal::ElGamalKeypair;

use crate::crypto;
use crate::mint::Mint;

/// One actor in one token.
pub struct Holder {
    pub name: Name,
    pub mint: Rc<Mint>,
    /// Of the token account.
    pub address: Address,
    pub owner: Keypair,
    pub keys: ElGamalKeypair,
    /// The source of the wallet's other secrets.
    pub seed: Seed,
}

#[derive(Clone, Default)]
pub struct Directory {
    seed: Seed,
    holders: Table<Address, Rc<Holder>>,
}

impl Directory {
    pub fn new(seed: Seed) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn holder(&mut self, actor: &str, mint: &Rc<Mint>) -> Rc<Holder> {
        let seed = self.seed.child(&mint.name).child(actor);
        let address = Address::from(seed.child("address").0);
        self.holders.get(&address).cloned().unwrap_or_else(|| {
            let holder = Rc::new(Holder {
                name: actor.into(),
                mint: mint.clone(),
                address,
                owner: Keypair::new_from_array(seed.child("owner").0),
                keys: crypto::elgamal_keys(seed.child("keys")),
                seed,
            });
            self.holders.insert(address, holder.clone());
            holder
        })
    }

    pub fn at(&self, address: &Address) -> Result<&Rc<Holder>> {
        let holder = self.holders.get(address);
        holder.ok_or_else(|| Fault::harness("the engine used an account that crun does not know"))
    }
}
