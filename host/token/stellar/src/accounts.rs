//! Classic Stellar accounts: their keys, their signatures and their funds at genesis.

use crun_core::Result;
use crun_core::hooks::Mutation;
use crun_core::seed::Seed;
use crun_token::fixture::PUBLIC_FUNDS;
use ed25519_dalek::{Signer as _, SigningKey};
use sha2::{Digest as _, Sha256};
use soroban_sdk::xdr::{
    AccountEntry, AccountId, HashIdPreimage, HashIdPreimageSorobanAuthorization, LedgerEntry,
    LedgerEntryData, LedgerKey, LedgerKeyTrustLine, PublicKey, ScAddress, ScVal,
    SorobanAddressCredentials, SorobanAuthorizationEntry, SorobanAuthorizedInvocation,
    SorobanCredentials, Thresholds, TrustLineEntry, TrustLineFlags, Uint256,
};

use crate::chain::xdr;
use crate::scval::{bytes, map, vector};

const SIGNATURES_EXPIRE_AT_LEDGER: u32 = 1000;

pub struct Account {
    key: SigningKey,
    pub id: AccountId,
}

impl Account {
    pub fn new(seed: Seed) -> Self {
        let key = SigningKey::from_bytes(&seed.0);
        let id =
            AccountId(PublicKey::PublicKeyTypeEd25519(Uint256(key.verifying_key().to_bytes())));
        Self { key, id }
    }

    pub fn address(&self) -> ScAddress {
        ScAddress::Account(self.id.clone())
    }

    /// Signs in the name of `owner`. The host refuses that unless the two are one account.
    pub fn authorize(
        &self,
        owner: &Self,
        invocation: SorobanAuthorizedInvocation,
        nonce: i64,
        mutation: Option<Mutation>,
    ) -> Result<SorobanAuthorizationEntry> {
        let preimage = HashIdPreimage::SorobanAuthorization(HashIdPreimageSorobanAuthorization {
            network_id: <_>::default(),
            nonce,
            signature_expiration_ledger: SIGNATURES_EXPIRE_AT_LEDGER,
            invocation: invocation.clone(),
        });
        let signature = self.key.sign(&Sha256::digest(xdr(&preimage)?)).to_bytes();
        let signature =
            mutation.map_or_else(|| signature.to_vec(), |mutation| mutation.apply(&signature));
        let signed: ScVal = map([
            ("public_key", bytes(self.key.verifying_key().as_bytes())?),
            ("signature", bytes(&signature)?),
        ])?;
        let credentials = SorobanCredentials::Address(SorobanAddressCredentials {
            address: owner.address(),
            nonce,
            signature_expiration_ledger: SIGNATURES_EXPIRE_AT_LEDGER,
            signature: vector([signed])?,
        });
        Ok(SorobanAuthorizationEntry { credentials, root_invocation: invocation })
    }
}

/// Every account exists from genesis, with public funds in every asset.
pub fn funded_entry(key: &LedgerKey) -> Option<LedgerEntry> {
    match key {
        LedgerKey::Account(key) => Some(entry(LedgerEntryData::Account(AccountEntry {
            account_id: key.account_id.clone(),
            thresholds: Thresholds([1; 4]),
            ..<_>::default()
        }))),
        LedgerKey::Trustline(key) => Some(trustline(key, PUBLIC_FUNDS as i64)),
        _ => None,
    }
}

pub fn trustline(key: &LedgerKeyTrustLine, balance: i64) -> LedgerEntry {
    entry(LedgerEntryData::Trustline(TrustLineEntry {
        account_id: key.account_id.clone(),
        asset: key.asset.clone(),
        balance,
        limit: i64::MAX,
        flags: TrustLineFlags::AuthorizedFlag as u32,
        ext: <_>::default(),
    }))
}

fn entry(data: LedgerEntryData) -> LedgerEntry {
    LedgerEntry { data, ..<_>::default() }
}
