//! The SDK's encryption, with seeds in place of the system's entropy.

use aes_gcm_siv::aead::Aead;
use aes_gcm_siv::{Aes128GcmSiv, KeyInit};
use crun_core::Result;
use crun_core::seed::Seed;
use crun_token::Amount;
use curve25519_dalek::{RistrettoPoint, Scalar};
use solana_zk_sdk::encryption::auth_encryption::AeCiphertext;
use solana_zk_sdk::encryption::elgamal::{ElGamalCiphertext, ElGamalKeypair};
use solana_zk_sdk::encryption::pedersen::PedersenOpening;
use solana_zk_sdk_pod::encryption::auth_encryption::PodAeCiphertext;
use spl_token_confidential_transfer_proof_generation::TRANSFER_AMOUNT_LO_BITS;

use crate::broke;

pub fn elgamal_keys(seed: Seed) -> ElGamalKeypair {
    ElGamalKeypair::new(Scalar::from_bytes_mod_order(seed.0).into())
}

pub fn opening(seed: Seed) -> PedersenOpening {
    PedersenOpening::new(Scalar::from_bytes_mod_order(seed.0))
}

/// The owner's note of a balance, which the program stores and never checks.
pub fn decryptable(key: Seed, nonce: Seed, balance: u64) -> Result<PodAeCiphertext> {
    let (cipher, nonce) = (Aes128GcmSiv::new(key.0[..16].into()), &nonce.0[..12]);
    let sealed = cipher.encrypt(nonce.into(), &balance.to_le_bytes()[..]).map_err(broke)?;
    let note = AeCiphertext::from_bytes(&[nonce, &sealed].concat());
    note.map(Into::into).ok_or_else(|| broke("a malformed decryptable balance"))
}

/// One ciphertext from those of an amount's low and high bits. Doubling is several times quicker
/// than the SDK's constant-time product.
pub fn combine(low: ElGamalCiphertext, high: ElGamalCiphertext) -> ElGamalCiphertext {
    low + (0..TRANSFER_AMOUNT_LO_BITS).fold(high, |sum, _| sum + sum)
}

/// Checks a known value, which unlike decryption needs no discrete logarithm.
pub fn opens_to(keys: &ElGamalKeypair, ciphertext: &ElGamalCiphertext, value: Amount) -> bool {
    let (secret, handle) = (keys.secret().get_scalar(), ciphertext.handle.get_point());
    RistrettoPoint::vartime_double_scalar_mul_basepoint(secret, handle, &value.into())
        == *ciphertext.commitment.get_point()
}
