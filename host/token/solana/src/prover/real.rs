//! The SDK's sigma proofs and Bulletproofs. Their bytes are random, and reach no account.

use bytemuck::bytes_of;
use crun_token::Proof;
use solana_zk_sdk::zk_elgamal_proof_program::errors::ProofGenerationError;
use solana_zk_sdk::zk_elgamal_proof_program::{
    build_batched_grouped_ciphertext_3_handles_validity_proof_data as prove_validity,
    build_batched_range_proof_u64_data as prove_64_bits,
    build_batched_range_proof_u128_data as prove_128_bits,
    build_ciphertext_commitment_equality_proof_data as prove_equality,
    build_pubkey_validity_proof_data as prove_key,
};

use crate::calls::Call;
use crate::directory::Holder;
use crate::statement::{Bounded, Payment};

pub fn prove(owner: &Holder, call: &Call) -> Result<Proof, ProofGenerationError> {
    let Some(spend) = &call.spend else {
        return Ok(bytes_of(&prove_key(&owner.keys)?.proof).into());
    };
    let Bounded { value, opening, commitment, .. } = &spend.left;
    let equality =
        prove_equality(&owner.keys, &spend.ciphertext_left, commitment, opening, *value)?;
    let mut proof = Proof::from(bytes_of(&equality.proof));

    let (commitments, values, bits, openings) =
        spend.bounded().map(|it| (&it.commitment, it.value, it.bits, &it.opening)).collect();
    if let Some(Payment { readers, ciphertexts, parts: [low, high], .. }) = &spend.payment {
        let validity = prove_validity(
            &readers[0],
            &readers[1],
            &readers[2],
            &ciphertexts[0],
            &ciphertexts[1],
            low.value,
            high.value,
            &low.opening,
            &high.opening,
        )?;
        proof.extend(bytes_of(&validity.proof));
        proof.extend(bytes_of(&prove_128_bits(commitments, values, bits, openings)?.proof));
    } else {
        proof.extend(bytes_of(&prove_64_bits(commitments, values, bits, openings)?.proof));
    }
    Ok(proof)
}
