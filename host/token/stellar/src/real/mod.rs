//! Real UltraHonk proofs, made from the contract's own circuits by a Node sidecar.

mod cache;
mod home;
mod install;
mod node;
mod reference_string;

use std::sync::OnceLock;
use std::time::Duration;

use crun_core::outcome::{Answer, Stage};
use crun_core::seed::Seed;
use crun_core::{Fault, Result};
use crun_service::{Pool, Program};
use crun_token::{Proof, Reason};
pub use install::set_up;
use serde_json::json;
use soroban_sdk::{Address, Bytes, Env, testutils::Address as _};
use stellar_confidential::verifier::{self, CircuitType};

use crate::chain::Chain;
use crate::contracts::Verifier;
use crate::crypto::field_bytes;
use crate::prover::Prover;
use crate::statement::Statement;

/// By their folders in the contract's crate.
const CIRCUITS: [(CircuitType, &str); 3] = [
    (CircuitType::Register, "register"),
    (CircuitType::Transfer, "transfer"),
    (CircuitType::Withdraw, "withdraw"),
];

pub struct UltraHonk {
    keys: Vec<(CircuitType, Vec<u8>)>,
    cache: cache::Cache,
    /// No sidecar starts until the cache misses.
    sidecars: Pool,
    /// Checked at the first miss, because cached proofs need no Node.
    node_check: OnceLock<Result<()>>,
}

impl UltraHonk {
    pub fn new(patience: Duration) -> Result<Self> {
        let home = home::Home::locate()?;
        let seal = home.require_intact()?;
        let keys = CIRCUITS.iter().map(|(circuit, name)| Ok((*circuit, home.key(name)?)));
        let program = Program::new("the prover".into(), "node serve.mjs", home.path(), patience)?
            .if_overdue("`--limit proof=N` gives it longer");
        Ok(Self {
            keys: keys.collect::<Result<_>>()?,
            cache: cache::Cache::new(home.proofs(), seal),
            sidecars: Pool::new(program),
            node_check: OnceLock::new(),
        })
    }

    /// Empty if the circuit finds the statement false.
    fn compute(&self, statement: &Statement, inputs: &[[u8; 32]]) -> Result<Vec<u8>> {
        let at = CIRCUITS.iter().position(|(circuit, _)| *circuit == statement.circuit);
        let at = at.ok_or_else(|| Fault::harness("the prover has no such circuit"))?;
        let inputs: Vec<String> =
            inputs.iter().map(|input| format!("0x{}", hex::encode(input))).collect();
        self.node_check.get_or_init(node::require_supported).clone()?;
        let sidecar = self.sidecars.lease()?;
        sidecar
            .reset(Seed::default(), <_>::default())
            .map_err(|fault| fault.help("`crun setup` installs it afresh"))?;
        let request = json!({ "circuit": CIRCUITS[at].1, "inputs": inputs });

        // A broken prover must pass neither for a refusal of its own nor for the engine's.
        let (is_sound, proof) = match sidecar.request("prove", &request)? {
            Ok(reply) => {
                let proof = reply.as_str().and_then(|text| hex::decode(text).ok());
                let proof = proof.unwrap_or_default();
                (verifies(statement, &self.keys[at].1, &proof)?, proof)
            }
            Err(_) => (statement.spend.is_some_and(|spend| spend.is_overdraft()), Vec::new()),
        };
        match is_sound {
            true => Ok(proof),
            false => Err(Fault::harness("the prover gave no valid proof of a true statement")
                .help("`crun setup` installs it afresh")),
        }
    }
}

fn verifies(statement: &Statement, key: &[u8], proof: &[u8]) -> Result<bool> {
    let env = Chain::default().open(&<_>::default())?;
    let [key, inputs, proof] =
        [key, &statement.public_bytes(), proof].map(|bytes| Bytes::from_slice(&env, bytes));
    Ok(env.as_contract(&env.register(Verifier, (Address::generate(&env),)), || {
        verifier::register_verification_key(&env, statement.circuit, &key);
        verifier::verify_proof(&env, statement.circuit, &inputs, &proof)
    }))
}

impl Prover for UltraHonk {
    fn name(&self) -> &'static str {
        "real"
    }

    fn load_verifier(&self, env: &Env, code: [u8; 32]) {
        env.upload_at(code, Verifier);
    }

    fn verification_keys(&self) -> &[(CircuitType, Vec<u8>)] {
        &self.keys
    }

    fn prove(&self, statement: &Statement) -> Result<Answer<Proof>> {
        let inputs: Vec<[u8; 32]> =
            statement.private.iter().chain(&statement.public).copied().map(field_bytes).collect();
        let content = [&(statement.circuit as u32).to_be_bytes(), inputs.as_flattened()].concat();
        let proof = self.cache.get_or_compute(&content, || self.compute(statement, &inputs))?;
        Ok(match proof.is_empty() {
            true => Err(Reason::InsufficientBalance.at(Stage::Prover)),
            false => Ok(proof.into()),
        })
    }

    fn shut_down(&self) -> Result<()> {
        self.sidecars.shut_down()
    }
}
