//! Token-2022 confidential transfers on litesvm, in this process.
//!
//! The token program, the proof program and the runtime make every decision. This crate is what
//! surrounds them on a network: stored accounts, wallets, a prover and an auditor.

mod accounts;
mod audit;
mod calls;
mod crypto;
mod directory;
mod draft;
mod events;
mod ledger;
mod mint;
mod prover;
mod refusals;
mod runtime;
mod statement;
#[cfg(test)]
mod tests;
mod world;

use std::sync::Arc;
use std::time::Duration;

use crun_core::seed::Seed;
use crun_core::{Fault, Result};
use crun_token::{Backend, Capability, Fixture, Ledger};

use crate::prover::Prover;

/// The manifest pins litesvm, which bundles the program; a test keeps all three in step.
const ENGINE: &str = "Token-2022 11.0.0 on litesvm 0.18.1";

/// By default, with the fixture prover.
#[derive(Default)]
pub struct Solana(Prover);

impl Backend for Solana {
    fn engine(&self) -> String {
        match self.0 {
            Prover::Fixture => format!("{ENGINE}, with a double of the proof program"),
            Prover::Real => ENGINE.into(),
        }
    }

    fn capabilities(&self) -> &'static [Capability] {
        match self.0 {
            Prover::Fixture => &[Capability::Real, Capability::Solana],
            Prover::Real => &[Capability::Real, Capability::Solana, Capability::RealProofs],
        }
    }

    fn start(&self, seed: Seed, fixture: &Fixture) -> Result<Box<dyn Ledger>> {
        Ok(Box::new(ledger::SolanaLedger::new(seed, fixture, self.0)?))
    }

    fn with_real_proofs(&self, _: Duration) -> Result<Option<Arc<dyn Backend>>> {
        Ok(Some(Arc::new(Self(Prover::Real))))
    }
}

/// A failure of the runtime or of encoding, as opposed to the engine's refusal.
fn broke(error: impl std::fmt::Debug) -> Fault {
    Fault::harness(format!("the Solana engine failed with {error:?}"))
}
