//! The ledger entries. As on a network, each call runs on a fresh host that loads only the
//! entries it touches, so a call costs the same on a large ledger and a snapshot is a clone.

use std::cell::Cell;
use std::rc::Rc;

use crun_core::Result;
use crun_core::hash::{Digest, Hasher};
use crun_token::Table;
use foldhash::HashMap;
use soroban_env_host::ModuleCache;
use soroban_sdk::Env;
use soroban_sdk::testutils::{EnvTestConfig, HostError, SnapshotSource, SnapshotSourceInput};
use soroban_sdk::xdr::{ContractDataDurability, LedgerEntry, LedgerKey, Limits, WriteXdr};

use crate::{accounts, broke};

/// With the last ledger in which it lives.
pub type Stored = (Rc<LedgerEntry>, Option<u32>);

/// The entries of a deployment, before any operation.
pub type Genesis = Rc<HashMap<Rc<LedgerKey>, Stored>>;

/// Holds the entries that differ from genesis.
#[derive(Clone, Default)]
pub struct Chain {
    /// `None` for a deleted entry.
    changed: Table<Rc<LedgerKey>, Option<Stored>>,
    /// The sum of the changed entries' hashes, which a change updates without reading the rest.
    sum: [u128; 2],
}

pub struct Change {
    pub key: Rc<LedgerKey>,
    pub existed: bool,
    /// The new entry in XDR, or `None` if it was deleted.
    pub entry: Option<Vec<u8>>,
}

struct View {
    chain: Chain,
    genesis: Genesis,
}

impl SnapshotSource for View {
    fn get(&self, key: &Rc<LedgerKey>) -> Result<Option<Stored>, HostError> {
        Ok(self.chain.get(&self.genesis, key))
    }
}

fn at_genesis(genesis: &Genesis, key: &LedgerKey) -> Option<Stored> {
    genesis.get(key).cloned().or_else(|| Some((Rc::new(accounts::funded_entry(key)?), None)))
}

pub fn xdr(value: &impl WriteXdr) -> Result<Vec<u8>> {
    value.to_xdr(Limits::none()).map_err(broke)
}

/// Lends `env` this thread's Wasm linker, which each host would build anew. It never gains a
/// module: every contract here is native.
pub fn with_linker<T>(env: &Env, run: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local! {
        static SPARE: Cell<Option<ModuleCache>> = const { Cell::new(None) };
    }
    SPARE.take().map(|spare| env.host().set_module_cache(spare)).transpose().map_err(broke)?;
    let result = run();
    SPARE.set(env.host().take_module_cache().ok());
    result
}

impl Chain {
    pub fn get(&self, genesis: &Genesis, key: &LedgerKey) -> Option<Stored> {
        self.changed.get(key).cloned().unwrap_or_else(|| at_genesis(genesis, key))
    }

    /// A host on this ledger. What it does changes nothing here until [`Self::commit`].
    pub fn open(&self, genesis: &Genesis) -> Result<Env> {
        let source = Rc::new(View { chain: self.clone(), genesis: genesis.clone() });
        let mut env = Env::from_ledger_snapshot(SnapshotSourceInput {
            source,
            ledger_info: None,
            snapshot: None,
        });
        env.set_config(EnvTestConfig { capture_snapshot_at_drop: false });
        let host = env.host();
        host.set_diagnostic_level(<_>::default()).map_err(broke)?;
        host.set_invocation_hook(None).map_err(broke)?;
        // Contracts run natively here, so a network's limits would measure nothing true.
        host.set_invocation_resource_limits(None).map_err(broke)?;
        host.budget_cloned().reset_unlimited().map_err(broke)?;
        Ok(env)
    }

    pub fn commit(&mut self, genesis: &Genesis, env: Env) -> Result<Vec<Change>> {
        let mut entries = env.host().get_stored_entries().map_err(broke)?;
        // The host's view shares this map, and would force each change to copy its path.
        drop(env);
        entries.retain(|(key, _)| !matches!(**key, LedgerKey::ContractCode(_)));
        entries
            .into_iter()
            .filter_map(|(key, stored)| self.set(genesis, key, stored).transpose())
            .collect()
    }

    pub fn set(
        &mut self,
        genesis: &Genesis,
        key: Rc<LedgerKey>,
        stored: Option<Stored>,
    ) -> Result<Option<Change>> {
        let entry_of = |stored: &Option<Stored>| stored.as_ref().map(|(entry, _)| entry.clone());
        let before = entry_of(&self.get(genesis, &key));
        let after = entry_of(&stored);
        // The ledger number never moves here, so a longer life changes nothing.
        if before == after {
            return Ok(None);
        }
        let entry = after.as_deref().map(xdr).transpose()?;
        if self.changed.remove(&key).is_some() {
            self.tally(
                &key,
                before.as_deref().map(xdr).transpose()?.as_deref(),
                u128::wrapping_sub,
            )?;
        }
        if after != entry_of(&at_genesis(genesis, &key)) {
            self.tally(&key, entry.as_deref(), u128::wrapping_add)?;
            self.changed.insert(key.clone(), stored);
        }
        Ok(Some(Change { key, existed: before.is_some(), entry }))
    }

    fn tally(
        &mut self,
        key: &LedgerKey,
        entry: Option<&[u8]>,
        combine: fn(u128, u128) -> u128,
    ) -> Result<()> {
        // Temporary entries are the host's record of used nonces: history, not state.
        if matches!(key, LedgerKey::ContractData(data) if data.durability == ContractDataDurability::Temporary)
        {
            return Ok(());
        }
        let hash =
            Hasher::new("crun/stellar/entry").raw(&xdr(key)?).raw(entry.unwrap_or(&[])).finish();
        for (sum, half) in self.sum.iter_mut().zip(hash.0.as_chunks().0) {
            *sum = combine(*sum, u128::from_be_bytes(*half));
        }
        Ok(())
    }

    /// Equal for equal entries, whatever led to them. A checksum, not a commitment.
    pub fn root(&self) -> Digest {
        Hasher::new("crun/stellar/root")
            .raw(self.sum.map(u128::to_be_bytes).as_flattened())
            .finish()
    }
}
