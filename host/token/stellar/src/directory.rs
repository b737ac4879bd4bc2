//! Each actor's account and keys. All come from the seed and the name, so none is ever rolled back.

use std::rc::Rc;

use crun_core::Name;
use crun_core::seed::Seed;
use crun_token::Table;
use soroban_sdk::xdr::ScAddress;

use crate::accounts::Account;
use crate::deployment::Deployment;
use crate::wallet::Keys;

#[derive(Clone, Default)]
pub struct Directory {
    seed: Seed,
    accounts: Table<Name, Rc<Account>>,
    actors: Table<ScAddress, Name>,
    /// By actor and token.
    keys: Table<(Name, Name), Rc<Keys>>,
}

impl Directory {
    pub fn new(seed: Seed) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn account(&mut self, actor: &str) -> Rc<Account> {
        self.accounts.get(actor).cloned().unwrap_or_else(|| {
            let account = Rc::new(Account::new(self.seed.child("account").child(actor)));
            self.actors.insert(account.address(), actor.into());
            self.accounts.insert(actor.into(), account.clone());
            account
        })
    }

    pub fn keys(&mut self, actor: &str, token: &Deployment) -> Rc<Keys> {
        let owner = (actor.into(), token.name.clone());
        self.keys.get(&owner).cloned().unwrap_or_else(|| {
            let seed = self.seed.child("keys").child(&token.name).child(actor);
            let keys = Rc::new(Keys::new(seed, token.token_field));
            self.keys.insert(owner, keys.clone());
            keys
        })
    }

    pub fn actor_at(&self, address: &ScAddress) -> Option<Name> {
        self.actors.get(address).cloned()
    }
}
