//! A double of the proof system. The token program trusts the proofs to stop an overdraft, so this
//! proves no false statement and binds each proof to its statement. Anyone could forge one.

use crun_core::hash::Hasher;
use crun_core::{Fault, Result};
use crun_token::Proof;
use litesvm::LiteSVM;
use solana_instruction::error::InstructionError;
use solana_program_runtime::declare_process_instruction;
use solana_program_runtime::solana_sbpf::program::BuiltinFunctionDefinition;
use solana_zk_elgamal_proof_interface::instruction::ProofInstruction;
use solana_zk_elgamal_proof_interface::proof_data::CiphertextCommitmentEqualityProofData;

use super::proof_offset;
use crate::calls::Call;
use crate::crypto;
use crate::directory::Holder;
use crate::statement::Bounded;

/// The statement's hash, repeated to fill a real proof's place so that every byte is checked.
fn proof_of(statement: &[u8], length: usize) -> impl Iterator<Item = u8> + use<> {
    Hasher::new("crun/solana/proof").raw(statement).finish().0.into_iter().cycle().take(length)
}

pub fn prove(owner: &Holder, call: &Call) -> Result<Proof> {
    if let Some(spend) = &call.spend
        && !(spend.bounded().all(Bounded::fits)
            && crypto::opens_to(&owner.keys, &spend.ciphertext_left, spend.left.value.into()))
    {
        return Err(Fault::harness("the wallet asked for the proof of a false statement"));
    }
    Ok(call.blanks().flat_map(|(statement, blank)| proof_of(statement, blank.len())).collect())
}

/// The real program takes no equality proof about a ciphertext with the identity in it.
fn is_degenerate(data: &[u8]) -> bool {
    ProofInstruction::instruction_type(data)
        == Some(ProofInstruction::VerifyCiphertextCommitmentEquality)
        && ProofInstruction::proof_data::<CiphertextCommitmentEqualityProofData, _>(data)
            .is_none_or(|equality| equality.context.ciphertext.0.as_chunks().0.contains(&[0; 32]))
}

fn verifies(data: &[u8]) -> bool {
    let parts = proof_offset(data).and_then(|offset| data.split_at_checked(offset));
    parts.is_some_and(|(statement, proof)| {
        !proof.is_empty() && proof_of(statement, proof.len()).eq(proof.iter().copied())
    }) && !is_degenerate(data)
}

declare_process_instruction!(ProofProgramDouble, 1, |context| {
    let instruction = context.transaction_context.get_current_instruction_context()?;
    match verifies(instruction.get_instruction_data()) {
        true => Ok(()),
        false => Err(InstructionError::InvalidInstructionData),
    }
});

pub fn replace_proof_program(svm: &mut LiteSVM) {
    svm.add_builtin(solana_zk_elgamal_proof_interface::ID, ProofProgramDouble::register);
}
