//! One token on the ledger: a classic asset, the confidential contract over it, a verifier and a
//! registry of auditors. It is the same in every scenario, so each thread deploys it once.

use std::cell::RefCell;
use std::rc::Rc;

use crun_core::seed::Seed;
use crun_core::{Name, Result};
use foldhash::HashMap;
use soroban_sdk::xdr::{
    AlphaNum4, Asset, AssetCode4, ContractDataDurability, LedgerKey, LedgerKeyContractData,
    LedgerKeyTrustLine, ScAddress, ScVal, TrustLineAsset,
};
use soroban_sdk::{Address, Bytes, BytesN, ContractExecutable, Env, TryFromVal};
use stellar_confidential::verifier::ConfidentialVerifierClient;

use crate::accounts::Account;
use crate::broke;
use crate::chain::{Chain, Genesis, xdr};
use crate::contracts::{Auditors, AuditorsClient, Token};
use crate::crypto::{self, Field, Point};
use crate::prover::Prover;
use crate::scval::{symbol, vector};

pub const AUDITOR_ID: u32 = 1;

/// The host finds a native contract by the hash that stands in for its code.
const TOKEN_CODE: [u8; 32] = [1; 32];
const AUDITORS_CODE: [u8; 32] = [2; 32];
const VERIFIER_CODE: [u8; 32] = [3; 32];

pub struct Deployment {
    pub name: Name,
    pub genesis: Genesis,
    pub issuer: Account,
    pub token: ScAddress,
    /// The token's address as the circuits take it.
    pub token_field: Field,
    pub asset_contract: ScAddress,
    asset: AlphaNum4,
    pub auditor_secret: Field,
    pub auditor_key: Point,
}

thread_local! {
    static DEPLOYED: RefCell<HashMap<(Name, &'static str), Rc<Deployment>>> = RefCell::default();
}

impl Deployment {
    pub fn of(name: &Name, prover: &dyn Prover) -> Result<Rc<Self>> {
        let key = (name.clone(), prover.name());
        if let Some(deployment) = DEPLOYED.with_borrow(|deployed| deployed.get(&key).cloned()) {
            return Ok(deployment);
        }
        let deployment = Rc::new(Self::deploy(name, prover)?);
        DEPLOYED.with_borrow_mut(|deployed| deployed.insert(key, deployment.clone()));
        Ok(deployment)
    }

    fn deploy(name: &Name, prover: &dyn Prover) -> Result<Self> {
        let seed = Seed::default().child("stellar deployment").child(name);
        let issuer = Account::new(seed.child("issuer"));
        let auditor_secret = crypto::field_from(&seed.child("auditor").0);
        let auditor_key = crypto::public_key(auditor_secret);
        let asset = AlphaNum4 { asset_code: AssetCode4(*b"CRUN"), issuer: issuer.id.clone() };

        let env = Chain::default().open(&Genesis::default())?;
        // Only here. Every operation afterwards carries a real signature.
        env.mock_all_auths();
        load_contracts(&env, Some(prover));
        let admin = Address::try_from_val(&env, &issuer.address()).map_err(broke)?;
        let deployer = |code| env.deployer().with_address(admin.clone(), code);
        let native = |code| ContractExecutable::Wasm(BytesN::from_array(&env, &code));
        let serialized = Bytes::from_slice(&env, &xdr(&Asset::CreditAlphanum4(asset.clone()))?);
        let asset_contract = env.deployer().with_stellar_asset(serialized).deploy();
        let verifier = deployer(VERIFIER_CODE).deploy_contract(native(VERIFIER_CODE), (&admin,));
        for (circuit, key) in prover.verification_keys() {
            let key = Bytes::from_slice(&env, key);
            ConfidentialVerifierClient::new(&env, &verifier)
                .register_verification_key(circuit, &key, &admin);
        }
        let auditors = deployer(AUDITORS_CODE).deploy_contract(native(AUDITORS_CODE), (&admin,));
        let key = BytesN::from_array(&env, &crypto::point_bytes(auditor_key));
        AuditorsClient::new(&env, &auditors).register_key(&AUDITOR_ID, &key, &admin);
        let token = deployer(TOKEN_CODE)
            .deploy_contract(native(TOKEN_CODE), (&admin, &asset_contract, &verifier, &auditors));

        let entries = env.host().get_stored_entries().map_err(broke)?;
        let lasting = |key: &LedgerKey| matches!(key, LedgerKey::ContractData(data) if data.durability == ContractDataDurability::Persistent);
        let entries = entries.into_iter().filter(|(key, _)| lasting(key));
        let token = ScAddress::from(token);
        Ok(Self {
            name: name.clone(),
            genesis: Rc::new(entries.filter_map(|(key, stored)| Some((key, stored?))).collect()),
            issuer,
            token_field: crypto::address_to_field(&token.to_string()),
            token,
            asset_contract: asset_contract.into(),
            asset,
            auditor_secret,
            auditor_key,
        })
    }

    pub fn trustline_key(&self, account: &Account) -> LedgerKeyTrustLine {
        let asset = TrustLineAsset::CreditAlphanum4(self.asset.clone());
        LedgerKeyTrustLine { account_id: account.id.clone(), asset }
    }

    pub fn account_key(&self, account: &Account) -> Result<LedgerKey> {
        data_key(&self.token, ACCOUNT_TABLE, account.address())
    }

    /// Where the asset keeps the token contract's own balance.
    pub fn escrow_key(&self) -> Result<LedgerKey> {
        data_key(&self.asset_contract, "Balance", self.token.clone())
    }
}

/// The first part of the token contract's storage keys.
pub const ACCOUNT_TABLE: &str = "Account";
pub const FROZEN_TABLE: &str = "Frozen";

fn data_key(contract: &ScAddress, table: &str, row: ScAddress) -> Result<LedgerKey> {
    Ok(LedgerKey::ContractData(LedgerKeyContractData {
        contract: contract.clone(),
        key: vector([symbol(table)?, ScVal::Address(row)])?,
        durability: ContractDataDurability::Persistent,
    }))
}

/// Without a prover, only the token is loaded: enough for a call that carries no proof.
pub fn load_contracts(env: &Env, prover: Option<&dyn Prover>) {
    env.upload_at(TOKEN_CODE, Token);
    if let Some(prover) = prover {
        env.upload_at(AUDITORS_CODE, Auditors);
        prover.load_verifier(env, VERIFIER_CODE);
    }
}
