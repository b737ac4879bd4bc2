//! Who makes proofs, and the proof program that goes with them.
//!
//! A proof here is only the proof bytes of a call's proof instructions, end to end. Their
//! statements belong to the call, so another call's proof cannot bring its own along.

mod fixture;
mod real;

use crun_core::Result;
use crun_token::Proof;
use litesvm::LiteSVM;
use solana_zk_elgamal_proof_interface::instruction::ProofInstruction;
use solana_zk_elgamal_proof_interface::proof_data::{
    BatchedGroupedCiphertext3HandlesValidityProofContext, BatchedRangeProofContext,
    CiphertextCommitmentEqualityProofContext, PubkeyValidityProofContext,
};

use crate::calls::Call;
use crate::directory::Holder;

#[derive(Clone, Copy, Default)]
pub enum Prover {
    #[default]
    Fixture,
    Real,
}

impl Prover {
    pub fn load_verifier(self, svm: &mut LiteSVM) {
        match self {
            Self::Fixture => fixture::replace_proof_program(svm),
            // It is one of the runtime's builtins.
            Self::Real => {}
        }
    }

    /// A statement that is false is a harness fault: the caller has refused those that a script
    /// can cause.
    pub fn prove(self, owner: &Holder, call: &Call) -> Result<Proof> {
        match self {
            Self::Fixture => fixture::prove(owner, call),
            Self::Real => real::prove(owner, call).map_err(crate::broke),
        }
    }
}

/// Where the proof starts in a proof instruction's data, after the tag and the statement.
pub fn proof_offset(data: &[u8]) -> Option<usize> {
    let statement = match ProofInstruction::instruction_type(data)? {
        ProofInstruction::VerifyPubkeyValidity => size_of::<PubkeyValidityProofContext>(),
        ProofInstruction::VerifyCiphertextCommitmentEquality => {
            size_of::<CiphertextCommitmentEqualityProofContext>()
        }
        ProofInstruction::VerifyBatchedGroupedCiphertext3HandlesValidity => {
            size_of::<BatchedGroupedCiphertext3HandlesValidityProofContext>()
        }
        ProofInstruction::VerifyBatchedRangeProofU64
        | ProofInstruction::VerifyBatchedRangeProofU128 => size_of::<BatchedRangeProofContext>(),
        _ => return None,
    };
    Some(1 + statement)
}
