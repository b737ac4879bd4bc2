//! A test double of a confidential token. It models the rules, with hashes for cryptography, so a
//! pass here says nothing about any real engine or proof system.

mod ledger;
mod observe;
mod proofs;
mod root;
mod rules;
mod state;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crun_core::Result;
use crun_core::seed::Seed;
use crun_token::{Backend, Capability, Fixture, Ledger};

pub use proofs::{FixtureProofs, ProofProvider, Statement};

/// Changes when the rules or the root do, which changes transcripts.
const RULES_VERSION: u32 = 1;

pub struct Double {
    proofs: Arc<dyn ProofProvider>,
}

impl Double {
    pub fn new(proofs: impl ProofProvider + 'static) -> Self {
        Self { proofs: Arc::new(proofs) }
    }
}

impl Default for Double {
    fn default() -> Self {
        Self::new(FixtureProofs)
    }
}

impl Backend for Double {
    fn engine(&self) -> String {
        format!("test double, rules version {RULES_VERSION}")
    }

    fn capabilities(&self) -> &'static [Capability] {
        &[Capability::Double, Capability::Commitments]
    }

    fn start(&self, seed: Seed, fixture: &Fixture) -> Result<Box<dyn Ledger>> {
        Ok(Box::new(ledger::DoubleLedger::new(seed, fixture, self.proofs.clone())))
    }
}
