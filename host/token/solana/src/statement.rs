//! What a wallet claims about a spend, with the secrets behind the claim.

use bytemuck::Zeroable;
use crun_core::Result;
use crun_core::seed::Seed;
use solana_zk_elgamal_proof_interface::proof_data::{
    BatchedGroupedCiphertext3HandlesValidityProofContext as ValidityContext,
    BatchedRangeProofContext, CiphertextCommitmentEqualityProofContext as EqualityContext,
};
use solana_zk_sdk::encryption::elgamal::{ElGamalCiphertext, ElGamalPubkey};
use solana_zk_sdk::encryption::grouped_elgamal::{GroupedElGamal, GroupedElGamalCiphertext};
use solana_zk_sdk::encryption::pedersen::{Pedersen, PedersenCommitment, PedersenOpening};
use spl_token_confidential_transfer_proof_generation::{
    REMAINING_BALANCE_BIT_LENGTH, TRANSFER_AMOUNT_HI_BITS, TRANSFER_AMOUNT_LO_BITS, try_split_u64,
};

use crate::directory::Holder;
use crate::{broke, crypto};

/// A range proof covers a power of two of bits, so a transfer's is padded with a zero this wide.
const PADDING_BITS: usize = 16;

/// A spendable balance, as the engine stores it and as the wallet reads it.
#[derive(Clone, Copy)]
pub struct Funds {
    pub ciphertext: ElGamalCiphertext,
    pub value: u64,
}

/// A committed value that is claimed to fit in `bits`.
pub struct Bounded {
    pub value: u64,
    pub bits: usize,
    pub opening: PedersenOpening,
    pub commitment: PedersenCommitment,
}

/// A transfer's amount, encrypted for the sender, the recipient and the auditor.
pub struct Payment {
    pub readers: [ElGamalPubkey; 3],
    /// Of its low and of its high bits.
    pub ciphertexts: [GroupedElGamalCiphertext<3>; 2],
    pub parts: [Bounded; 2],
    padding: Bounded,
}

pub struct Spend {
    /// The engine computes this too, and compares.
    pub ciphertext_left: ElGamalCiphertext,
    /// Wraps in an overdraft, which makes the statement false.
    pub left: Bounded,
    /// `None` in a withdrawal.
    pub payment: Option<Payment>,
}

impl Bounded {
    fn commit(value: u64, bits: usize, seed: Seed) -> Self {
        let opening = crypto::opening(seed);
        Self { value, bits, commitment: Pedersen::with(value, &opening), opening }
    }

    pub fn fits(&self) -> bool {
        u128::from(self.value) >> self.bits == 0
    }
}

impl Payment {
    fn new(sender: &Holder, recipient: &Holder, amount: u64, seed: Seed) -> Result<Self> {
        let readers =
            [&sender.keys, &recipient.keys, &sender.mint.auditor].map(|keys| keys.pubkey_owned());
        let encrypt = |value, bits, name| {
            let opening = crypto::opening(seed.child(name));
            let ciphertext = GroupedElGamal::encrypt_with(readers.each_ref(), value, &opening);
            (ciphertext, Bounded { value, bits, opening, commitment: ciphertext.commitment })
        };
        let (low, high) =
            try_split_u64(amount, TRANSFER_AMOUNT_LO_BITS).ok_or_else(|| broke("a bad split"))?;
        let low = encrypt(low, TRANSFER_AMOUNT_LO_BITS, "low");
        let high = encrypt(high, TRANSFER_AMOUNT_HI_BITS, "high");
        let padding = Bounded::commit(0, PADDING_BITS, seed.child("padding"));
        Ok(Self { readers, ciphertexts: [low.0, high.0], parts: [low.1, high.1], padding })
    }

    fn for_sender(&self) -> Result<ElGamalCiphertext> {
        let [low, high] = self.ciphertexts.map(|grouped| grouped.to_elgamal_ciphertext(0));
        Ok(crypto::combine(low.map_err(broke)?, high.map_err(broke)?))
    }

    pub fn validity(&self) -> ValidityContext {
        let [first_pubkey, second_pubkey, third_pubkey] = self.readers.map(Into::into);
        let [grouped_ciphertext_lo, grouped_ciphertext_hi] = self.ciphertexts.map(Into::into);
        ValidityContext {
            first_pubkey,
            second_pubkey,
            third_pubkey,
            grouped_ciphertext_lo,
            grouped_ciphertext_hi,
        }
    }
}

impl Spend {
    pub fn new(
        sender: &Holder,
        recipient: Option<&Holder>,
        funds: Funds,
        amount: u64,
        seed: Seed,
    ) -> Result<Self> {
        let payment = recipient.map(|to| Payment::new(sender, to, amount, seed)).transpose()?;
        let ciphertext_left = match &payment {
            Some(payment) => funds.ciphertext - payment.for_sender()?,
            None => funds.ciphertext.subtract_amount(amount),
        };
        let left = funds.value.wrapping_sub(amount);
        let left = Bounded::commit(left, REMAINING_BALANCE_BIT_LENGTH, seed.child("left"));
        Ok(Self { ciphertext_left, left, payment })
    }

    /// In the order that the program expects.
    pub fn bounded(&self) -> impl Iterator<Item = &Bounded> {
        let of_payment =
            self.payment.iter().flat_map(|paid| paid.parts.iter().chain([&paid.padding]));
        [&self.left].into_iter().chain(of_payment)
    }

    pub fn equality(&self, sender: &Holder) -> EqualityContext {
        EqualityContext {
            pubkey: sender.keys.pubkey_owned().into(),
            ciphertext: self.ciphertext_left.into(),
            commitment: self.left.commitment.into(),
        }
    }

    pub fn range(&self) -> BatchedRangeProofContext {
        let mut context = BatchedRangeProofContext::zeroed();
        for (index, bounded) in self.bounded().enumerate() {
            context.commitments[index] = bounded.commitment.into();
            context.bit_lengths[index] = bounded.bits as u8;
        }
        context
    }
}
