//! Gives the engine's errors their provider-neutral reasons. Any other error is a harness fault,
//! so that a broken call can never pass for a refusal.

use crun_core::Result;
use crun_core::outcome::{Code, Refusal, Stage};
use crun_token::{Kind, Reason};
use solana_instruction::error::InstructionError;
use solana_transaction::Transaction;
use solana_transaction_error::TransactionError;
use spl_token_2022_interface::error::TokenError;

use crate::broke;

fn token_reason(kind: Kind, code: u32) -> Option<Reason> {
    Some(match (TokenError::try_from(code).ok()?, kind) {
        (TokenError::OwnerMismatch, _) => Reason::Unauthorized,
        (TokenError::AccountFrozen, _) | (TokenError::InvalidState, Kind::Freeze) => Reason::Frozen,
        // The account is not frozen, for which the shared words have no name.
        (TokenError::InvalidState, Kind::Thaw) => Reason::Other,
        (TokenError::ExtensionAlreadyInitialized, Kind::Register) => Reason::AlreadyRegistered,
        (TokenError::ExtensionNotFound, _) => Reason::NotRegistered,
        (TokenError::ConfidentialTransferBalanceMismatch, _) => Reason::InvalidProof,
        // The subtraction from the public balance.
        (TokenError::Overflow, Kind::Deposit) => Reason::InsufficientBalance,
        (
            TokenError::Overflow
            | TokenError::MaximumDepositAmountExceeded
            | TokenError::MaximumPendingBalanceCreditCounterExceeded,
            _,
        ) => Reason::Overflow,
        _ => return None,
    })
}

/// The first instruction is the token program's, and any others are the proof program's.
pub fn refusal(kind: Kind, transaction: &Transaction, error: &TransactionError) -> Result<Refusal> {
    use TransactionError::InstructionError as At;

    let lacks_proof = kind.needs_proof() && transaction.message.instructions.len() == 1;
    let reason = match error {
        TransactionError::SignatureFailure => Some(Reason::Unauthorized),
        TransactionError::AlreadyProcessed => Some(Reason::Replayed),
        At(0, InstructionError::Custom(code)) => token_reason(kind, *code),
        At(0, InstructionError::InvalidArgument) if lacks_proof => Some(Reason::MissingProof),
        At(1.., InstructionError::InvalidInstructionData) => Some(Reason::InvalidProof),
        _ => None,
    };
    let code = match error {
        At(_, InstructionError::Custom(code)) => Code::Number((*code).into()),
        At(_, error) => Code::Text(format!("{error:?}").into()),
        error => Code::Text(format!("{error:?}").into()),
    };
    Ok(Refusal { code, ..reason.ok_or_else(|| broke(error))?.at(Stage::Engine) })
}

#[cfg(test)]
mod tests {
    use crun_core::FaultKind;

    use super::*;

    #[test]
    fn an_error_outside_the_vocabulary_is_no_refusal() {
        let judge = |error| refusal(Kind::Transfer, &Transaction::default(), &error);
        let at = TransactionError::InstructionError;
        for error in [
            TransactionError::AccountNotFound,
            at(0, InstructionError::Custom(TokenError::MintMismatch as u32)),
            at(0, InstructionError::Custom(TokenError::InvalidState as u32)),
            at(0, InstructionError::Custom(9999)),
            at(0, InstructionError::InvalidInstructionData),
            at(0, InstructionError::InvalidArgument),
            at(1, InstructionError::Custom(17)),
            at(3, InstructionError::ComputationalBudgetExceeded),
        ] {
            assert_eq!(judge(error).unwrap_err().kind, FaultKind::Harness);
        }
        let frozen = judge(at(0, InstructionError::Custom(17))).unwrap();
        assert_eq!((frozen.reason.as_str(), frozen.code), ("frozen", Code::Number(17)));
    }
}
