//! OpenZeppelin's `stellar-confidential` contract on the real Soroban host, in this process.
//!
//! The contract makes every decision. This crate is what surrounds one on a network: a ledger,
//! wallets that build and sign calls, a prover and an auditor.

mod accounts;
mod calls;
mod chain;
mod contracts;
mod crypto;
mod deployment;
mod directory;
mod events;
mod ledger;
mod prover;
mod real;
mod refusals;
mod scval;
mod statement;
mod wallet;
mod world;

use std::sync::Arc;
use std::time::Duration;

use crun_core::Result;
use crun_core::seed::Seed;
use crun_token::{Backend, Capability, Fixture, Ledger};

/// The manifest pins these; a test keeps the two in step.
const CONTRACT: &str = "stellar-confidential";
const CONTRACT_VERSION: &str = "0.8.0";
const PROTOCOL: u32 = 28;

/// Starts with the fixture prover.
pub struct Stellar {
    prover: Arc<dyn prover::Prover>,
    capabilities: &'static [Capability],
}

impl Default for Stellar {
    fn default() -> Self {
        let capabilities = &[Capability::Real, Capability::Stellar];
        Self { prover: Arc::new(prover::FixtureProver), capabilities }
    }
}

impl Backend for Stellar {
    fn engine(&self) -> String {
        format!("{CONTRACT} {CONTRACT_VERSION} on Soroban protocol {PROTOCOL}")
    }

    fn capabilities(&self) -> &'static [Capability] {
        self.capabilities
    }

    fn start(&self, seed: Seed, fixture: &Fixture) -> Result<Box<dyn Ledger>> {
        Ok(Box::new(ledger::StellarLedger::new(seed, fixture, self.prover.clone())?))
    }

    fn with_real_proofs(&self, patience: Duration) -> Result<Option<Arc<dyn Backend>>> {
        let capabilities = &[Capability::Real, Capability::Stellar, Capability::RealProofs];
        Ok(Some(Arc::new(Self { prover: Arc::new(real::UltraHonk::new(patience)?), capabilities })))
    }

    fn set_up(&self, say: &mut dyn FnMut(&str)) -> Result<()> {
        real::set_up(say)
    }

    fn shut_down(&self) -> Result<()> {
        self.prover.shut_down()
    }
}

/// A failure of the host or of encoding, as opposed to the contract's refusal.
fn broke(error: impl std::fmt::Debug) -> crun_core::Fault {
    let error = format!("{error:?}");
    crun_core::Fault::harness(format!(
        "the Soroban host failed: {}",
        error.lines().next().unwrap_or("")
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_engine_line_names_what_is_linked() {
        let manifest = include_str!("../Cargo.toml");
        let pinned =
            manifest.split("stellar-confidential = \"=").nth(1).unwrap().split('"').next().unwrap();
        let env = chain::Chain::default().open(&<_>::default()).unwrap();
        let protocol = env.host().get_ledger_protocol_version().unwrap();
        assert_eq!((CONTRACT_VERSION, PROTOCOL), (pinned, protocol));
    }
}
