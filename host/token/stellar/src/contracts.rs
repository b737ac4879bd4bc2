//! The contracts of a deployment. Each but the fixture verifier is OpenZeppelin's trait with the
//! few functions that it leaves to the deployer.

use soroban_sdk::{Address, Bytes, BytesN, Env, Symbol, contract, contractimpl, symbol_short};
use stellar_confidential::auditor::{self, ConfidentialAuditor};
use stellar_confidential::compliance::{
    self, ComplianceConfig, ComplianceHooks, ConfidentialCompliance,
};
use stellar_confidential::verifier::{self, CircuitType, ConfidentialVerifier};
use stellar_confidential::{ConfidentialAccount, ConfidentialToken, SpenderDelegation, storage};

use crate::prover::fixture_proof;

const ISSUER: Symbol = symbol_short!("issuer");

fn set_issuer(e: &Env, issuer: &Address) {
    e.storage().instance().set(&ISSUER, issuer);
}

fn require_issuer(e: &Env) {
    let issuer: Address = e.storage().instance().get(&ISSUER).expect("the constructor sets it");
    issuer.require_auth();
}

#[contract]
pub struct Token;

#[contractimpl]
impl Token {
    pub fn __constructor(
        e: &Env,
        issuer: Address,
        asset: Address,
        verifier: Address,
        auditor: Address,
    ) {
        set_issuer(e, &issuer);
        storage::set_underlying_asset(e, &asset);
        storage::set_verifier(e, &verifier);
        storage::set_auditor(e, &auditor);
        storage::set_address_as_field_element(e);
        let freezing_alone = ComplianceConfig { policy: None, sac_passthrough: false };
        compliance::storage::set_compliance_config(e, &freezing_alone);
    }
}

#[contractimpl(contracttrait)]
impl ConfidentialToken for Token {
    type Hooks = ComplianceHooks;
}

#[contractimpl(contracttrait)]
impl ConfidentialCompliance for Token {
    fn freeze(e: &Env, account: Address, _operator: Address) {
        require_issuer(e);
        compliance::storage::freeze(e, &account);
    }

    fn unfreeze(e: &Env, account: Address, _operator: Address) {
        require_issuer(e);
        compliance::storage::unfreeze(e, &account);
    }

    fn set_compliance_config(e: &Env, config: ComplianceConfig, _operator: Address) {
        require_issuer(e);
        compliance::storage::set_compliance_config(e, &config);
    }
}

#[contract]
pub struct Auditors;

#[contractimpl]
impl Auditors {
    pub fn __constructor(e: &Env, issuer: Address) {
        set_issuer(e, &issuer);
    }
}

#[contractimpl(contracttrait)]
impl ConfidentialAuditor for Auditors {
    fn register_key(e: &Env, auditor_id: u32, point: BytesN<64>, _operator: Address) {
        require_issuer(e);
        auditor::register_key(e, auditor_id, &point);
    }

    fn rotate_key(e: &Env, auditor_id: u32, new_point: BytesN<64>, _operator: Address) {
        require_issuer(e);
        auditor::rotate_key(e, auditor_id, &new_point);
    }
}

/// OpenZeppelin's UltraHonk verifier.
#[contract]
pub struct Verifier;

#[contractimpl]
impl Verifier {
    pub fn __constructor(e: &Env, issuer: Address) {
        set_issuer(e, &issuer);
    }
}

#[contractimpl(contracttrait)]
impl ConfidentialVerifier for Verifier {
    fn register_verification_key(
        e: &Env,
        circuit_type: CircuitType,
        key: Bytes,
        _operator: Address,
    ) {
        require_issuer(e);
        verifier::register_verification_key(e, circuit_type, &key);
    }

    fn update_verification_key(e: &Env, circuit_type: CircuitType, key: Bytes, _operator: Address) {
        require_issuer(e);
        verifier::update_verification_key(e, circuit_type, &key);
    }
}

/// A double of the verifier: it accepts the fixture proof of the public inputs that the token
/// contract assembled, and nothing else.
#[contract]
pub struct FixtureVerifier;

#[contractimpl]
impl FixtureVerifier {
    pub fn __constructor(_issuer: Address) {}

    pub fn verify_proof(
        e: &Env,
        circuit_type: CircuitType,
        public_inputs: Bytes,
        proof: Bytes,
    ) -> bool {
        let mut inputs = vec![0; public_inputs.len() as usize];
        public_inputs.copy_into_slice(&mut inputs);
        proof == Bytes::from_slice(e, &fixture_proof(circuit_type, &inputs))
    }
}
