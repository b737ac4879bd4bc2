//! Reads an amount as the auditor does: from the published instruction, with the auditor's key and
//! nothing that a wallet knows.

use std::iter::successors;
use std::rc::Rc;
use std::sync::LazyLock;

use bytemuck::Pod;
use crun_core::{Fault, Result};
use crun_token::{Amount, Kind};
use curve25519_dalek::ristretto::CompressedRistretto;
use curve25519_dalek::{RistrettoPoint, Scalar};
use foldhash::HashMap;
use spl_token_2022_interface::extension::confidential_transfer::instruction::{
    DepositInstructionData, TransferInstructionData, WithdrawInstructionData,
};
use spl_token_2022_interface::instruction::decode_instruction_data;
use spl_token_confidential_transfer_proof_generation::{
    TRANSFER_AMOUNT_HI_BITS, TRANSFER_AMOUNT_LO_BITS,
};

use crate::mint::Mint;

/// How many multiples of the base point are looked up rather than searched.
const STRIDE: u64 = 1 << 13;

/// How many points share one field inversion.
const BATCH: u64 = 64;

pub struct Published {
    pub kind: Kind,
    pub mint: Rc<Mint>,
    /// Of the token program's instruction.
    pub data: Vec<u8>,
}

impl Published {
    pub fn audit(&self) -> Result<Amount> {
        let amount = match self.kind {
            Kind::Deposit => self.decode().map(|it: &DepositInstructionData| it.amount.into()),
            Kind::Withdraw => self.decode().map(|it: &WithdrawInstructionData| it.amount.into()),
            Kind::Transfer => self.decode().and_then(|transfer| self.decrypt(transfer)),
            _ => None,
        };
        amount.map(Amount::from).ok_or_else(|| {
            Fault::failed("the auditor cannot read the amount in the program's instruction")
        })
    }

    fn decode<T: Pod>(&self) -> Option<&T> {
        // The first byte names the extension.
        decode_instruction_data(self.data.get(1..)?).ok()
    }

    fn decrypt(&self, transfer: &TransferInstructionData) -> Option<u64> {
        let part = |ciphertext, bits| {
            let ciphertext = TryFrom::try_from(ciphertext).ok()?;
            logarithm(self.mint.auditor.secret().decrypt(&ciphertext).target, bits)
        };
        let low = part(transfer.transfer_amount_auditor_ciphertext_lo, TRANSFER_AMOUNT_LO_BITS)?;
        let high = part(transfer.transfer_amount_auditor_ciphertext_hi, TRANSFER_AMOUNT_HI_BITS)?;
        Some(low + (high << TRANSFER_AMOUNT_LO_BITS))
    }
}

fn multiple(count: u64) -> RistrettoPoint {
    RistrettoPoint::mul_base(&Scalar::from(count))
}

/// A key for each of the first `count` points, a multiple of `BATCH`, from `start` by `step`.
fn walk(
    start: RistrettoPoint,
    step: RistrettoPoint,
    count: u64,
) -> impl Iterator<Item = CompressedRistretto> {
    let mut points = successors(Some(start), move |point| Some(point + step));
    (0..count.div_ceil(BATCH)).flat_map(move |_| {
        let batch: Vec<_> = points.by_ref().take(BATCH as usize).collect();
        RistrettoPoint::double_and_compress_batch(&batch)
    })
}

/// Searches from zero up. The SDK's search always covers all 32 bits, which takes a tenth of a second.
fn logarithm(target: RistrettoPoint, bits: usize) -> Option<u64> {
    static TABLE: LazyLock<HashMap<CompressedRistretto, u64>> =
        LazyLock::new(|| walk(multiple(0), multiple(1), STRIDE).zip(0..).collect());
    let strides = walk(target, -multiple(STRIDE), (1 << bits) / STRIDE);
    let found = strides.zip(0..).find_map(|(key, stride)| Some(stride * STRIDE + TABLE.get(&key)?));
    found.filter(|value| value >> bits == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_exactly_the_values_in_range() {
        for value in [0, 1, STRIDE - 1, STRIDE, STRIDE * BATCH, (1 << 20) - 1] {
            assert_eq!(logarithm(multiple(value), 20), Some(value));
        }
        assert_eq!(logarithm(multiple(1 << 20), 20), None);
        assert_eq!(logarithm(multiple(1 << 16), 16), None);
        assert_eq!(logarithm(-multiple(1), 16), None);
    }
}
