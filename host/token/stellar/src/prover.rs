//! Who makes proofs, and the verifier contract that goes with them.

use crun_core::hash::Hasher;
use crun_core::outcome::{Answer, Stage};
use crun_core::{Fault, Result};
use crun_token::{Proof, Reason};
use soroban_sdk::Env;
use stellar_confidential::verifier::CircuitType;

use crate::contracts::FixtureVerifier;
use crate::crypto;
use crate::statement::Statement;

pub trait Prover: Send + Sync {
    fn name(&self) -> &'static str;

    /// Loads into `env`, under `code`, the contract that checks this prover's proofs.
    fn load_verifier(&self, env: &Env, code: [u8; 32]);

    /// What a deployment registers with that contract.
    fn verification_keys(&self) -> &[(CircuitType, Vec<u8>)] {
        &[]
    }

    fn prove(&self, statement: &Statement) -> Result<Answer<Proof>>;

    fn shut_down(&self) -> Result<()> {
        Ok(())
    }
}

/// A double of the proof system. The contract trusts the proof to stop an overdraft, so this
/// refuses a false statement and binds the proof to the public inputs. Anyone could forge one.
pub struct FixtureProver;

pub fn fixture_proof(circuit: CircuitType, public_inputs: &[u8]) -> [u8; 32] {
    Hasher::new("crun/stellar/proof")
        .raw(&(circuit as u32).to_be_bytes())
        .raw(public_inputs)
        .finish()
        .0
}

impl Prover for FixtureProver {
    fn name(&self) -> &'static str {
        "fixture"
    }

    fn load_verifier(&self, env: &Env, code: [u8; 32]) {
        env.upload_at(code, FixtureVerifier);
    }

    fn prove(&self, statement: &Statement) -> Result<Answer<Proof>> {
        if let Some(spend) = &statement.spend {
            let owns = crypto::public_key(statement.private[0]) == spend.spending_key;
            // No script can cause this, so it must not pass for a refusal.
            if !owns || spend.opening.commitment() != spend.commitment {
                return Err(Fault::harness(
                    "the wallet cannot open the account that the contract holds",
                ));
            }
            if spend.is_overdraft() {
                return Ok(Err(Reason::InsufficientBalance.at(Stage::Prover)));
            }
        }
        Ok(Ok(Proof::from(fixture_proof(statement.circuit, &statement.public_bytes()))))
    }
}

#[cfg(test)]
mod tests {
    use crun_core::seed::Seed;

    use super::*;
    use crate::deployment::Deployment;
    use crate::statement::Spend;
    use crate::wallet::{Keys, Opening};

    #[test]
    fn only_a_true_statement_gets_a_proof() {
        let token = Deployment::of(&"usd".into(), &FixtureProver).unwrap();
        let keys = Keys::new(Seed([1; 32]), token.token_field);
        let opening = Opening { value: 100, blinding: 7.into() };
        let honest = Spend {
            commitment: opening.commitment(),
            spending_key: keys.spending_key,
            opening,
            amount: 100,
        };
        let prove = |spend| FixtureProver.prove(&Statement::withdraw(&token, &keys, spend).0);

        assert!(matches!(prove(honest), Ok(Ok(_))));
        assert_ne!(prove(honest), prove(Spend { amount: 99, ..honest }));
        assert!(matches!(prove(Spend { amount: 101, ..honest }), Ok(Err(_))));
        assert!(prove(Spend { opening: Opening { value: 101, ..opening }, ..honest }).is_err());
        assert!(prove(Spend { spending_key: keys.viewing_key, ..honest }).is_err());
    }
}
