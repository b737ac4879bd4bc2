//! Gives the engine's errors their provider-neutral reasons. Any other error is a harness fault,
//! so that a broken call can never pass for a refusal.

use crun_core::outcome::{Code, Refusal, Stage};
use crun_core::{Fault, Result};
use crun_token::{Kind, Reason};
use soroban_sdk::Error;
use soroban_sdk::xdr::{ScErrorCode, ScErrorType};
use stellar_confidential::ConfidentialTokenError as TokenError;
use stellar_confidential::compliance::ComplianceError;

const ALREADY_REGISTERED: u32 = TokenError::AccountAlreadyRegistered as u32;
const NOT_REGISTERED: u32 = TokenError::AccountNotRegistered as u32;
const INVALID_PROOF: u32 = TokenError::InvalidProof as u32;
const FROZEN: u32 = ComplianceError::AccountFrozen as u32;

/// The host's built-in asset contract does not export its codes.
const ASSET_BALANCE_OUT_OF_RANGE: u32 = 10;
const ASSET_OVERFLOW: u32 = 12;

pub fn refusal(kind: Kind, error: Error) -> Result<Refusal> {
    let own_name = || format!("{error:?}");
    let unexpected = || Fault::harness(format!("the Stellar engine failed with {}", own_name()));
    let (reason, code) = if error.is_type(ScErrorType::Contract) {
        let reason = match error.get_code() {
            ALREADY_REGISTERED => Reason::AlreadyRegistered,
            NOT_REGISTERED => Reason::NotRegistered,
            INVALID_PROOF => Reason::InvalidProof,
            FROZEN => Reason::Frozen,
            ASSET_BALANCE_OUT_OF_RANGE if kind == Kind::Deposit => Reason::InsufficientBalance,
            ASSET_BALANCE_OUT_OF_RANGE | ASSET_OVERFLOW => Reason::Overflow,
            _ => return Err(unexpected()),
        };
        (reason, Code::Number(error.get_code().into()))
    } else if error == (ScErrorType::Auth, ScErrorCode::InvalidAction).into() {
        (Reason::Unauthorized, Code::Text(own_name().into()))
    } else if error == (ScErrorType::Auth, ScErrorCode::ExistingValue).into() {
        (Reason::Replayed, Code::Text(own_name().into()))
    } else {
        return Err(unexpected());
    };
    Ok(Refusal { code, ..reason.at(Stage::Engine) })
}

#[cfg(test)]
mod tests {
    use crun_core::FaultKind;

    use super::*;

    #[test]
    fn an_error_outside_the_vocabulary_is_no_refusal() {
        let undecodable = Error::from_contract_error(TokenError::InvalidData as u32);
        for error in [undecodable, (ScErrorType::WasmVm, ScErrorCode::InvalidAction).into()] {
            assert_eq!(refusal(Kind::Transfer, error).unwrap_err().kind, FaultKind::Harness);
        }
        let frozen = refusal(Kind::Transfer, Error::from_contract_error(3601)).unwrap();
        assert_eq!((frozen.reason.as_str(), frozen.code), ("frozen", Code::Number(3601)));
    }
}
