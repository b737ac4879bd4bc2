//! An operation as instructions: one for the token program, then one for each proof that it cites.

use std::num::NonZeroI8;

use bytemuck::{Zeroable, bytes_of};
use crun_core::Result;
use crun_core::hash::Hasher;
use crun_core::seed::Seed;
use crun_token::Kind;
use solana_address::Address;
use solana_instruction::Instruction;
use solana_zk_elgamal_proof_interface::proof_data::{
    BatchedGroupedCiphertext3HandlesValidityProofData as Validity, BatchedRangeProofU64Data,
    BatchedRangeProofU128Data, CiphertextCommitmentEqualityProofData as Equality,
    PubkeyValidityProofContext, PubkeyValidityProofData,
};
use spl_token_2022_interface::ID as PROGRAM;
use spl_token_2022_interface::extension::confidential_transfer::{
    ConfidentialTransferAccount, DEFAULT_MAXIMUM_PENDING_BALANCE_CREDIT_COUNTER as MOST_CREDITS,
    DecryptableBalance, instruction as confidential,
};
use spl_token_2022_interface::instruction::{freeze_account, thaw_account};
use spl_token_confidential_transfer_proof_extraction::instruction::ProofLocation;

use crate::accounts::TokenAccount;
use crate::directory::Holder;
use crate::mint::DECIMALS;
use crate::prover::proof_offset;
use crate::statement::{Funds, Spend};
use crate::{broke, crypto};

/// Where the auditor is among a transfer's readers.
const AUDITOR: usize = 2;

/// Stands for the authority until the call has a signer.
const UNSIGNED: &Address = &Address::new_from_array([0; 32]);

pub struct Order<'a> {
    pub kind: Kind,
    pub actor: &'a Holder,
    pub recipient: Option<&'a Holder>,
    pub amount: u64,
    /// A balance that the wallet makes up, in place of the account's.
    pub claimed: Option<u64>,
}

pub struct Call {
    /// With blanks for the proofs.
    instructions: Vec<Instruction>,
    pub spend: Option<Spend>,
}

fn cited<const OFFSET: i8, T>(proof: &T) -> ProofLocation<'_, T> {
    ProofLocation::InstructionOffset(const { NonZeroI8::new(OFFSET).unwrap() }, proof)
}

impl Order<'_> {
    /// A wallet's randomness depends on its account and its call alone, so no other call shifts it.
    fn seed(&self, stored: &ConfidentialTransferAccount) -> Seed {
        let mut hasher = Hasher::new("crun/solana/call");
        hasher.raw(&self.actor.seed.0).raw(bytes_of(stored)).raw(&self.amount.to_be_bytes());
        hasher.text(self.kind.name()).text(self.recipient.map_or("", |to| &to.name));
        Seed(hasher.finish().0)
    }

    fn funds(&self, account: &TokenAccount, seed: Seed) -> Result<Funds> {
        Ok(match self.claimed {
            Some(value) => {
                let opening = crypto::opening(seed.child("claim"));
                Funds { ciphertext: self.actor.keys.pubkey().encrypt_with(value, &opening), value }
            }
            None => {
                let stored = account.confidential.unwrap_or_default().available_balance;
                let value = account.view.spendable.try_into().map_err(broke)?;
                Funds { ciphertext: stored.try_into().map_err(broke)?, value }
            }
        })
    }

    pub fn build(&self, account: &TokenAccount) -> Result<Call> {
        let Self { actor, recipient, amount, .. } = *self;
        let (address, mint) = (&actor.address, &actor.mint.address);
        let stored = account.confidential.unwrap_or_default();
        let seed = self.seed(&stored);
        let note =
            |balance| crypto::decryptable(actor.seed.child("notes"), seed.child("note"), balance);
        let alone = |instruction| vec![instruction];

        let mut spend = None;
        let instructions = match self.kind {
            Kind::Register => {
                let context =
                    PubkeyValidityProofContext { pubkey: actor.keys.pubkey_owned().into() };
                let key = PubkeyValidityProofData { context, ..Zeroable::zeroed() };
                let (zero, key) = (&note(0)?, cited::<1, _>(&key));
                confidential::configure_account(
                    &PROGRAM,
                    address,
                    mint,
                    zero,
                    MOST_CREDITS,
                    UNSIGNED,
                    &[],
                    key,
                )
            }
            Kind::Deposit => {
                confidential::deposit(&PROGRAM, address, mint, amount, DECIMALS, UNSIGNED, &[])
                    .map(alone)
            }
            Kind::Merge => {
                let credits = stored.pending_balance_credit_counter.into();
                let total = account.view.spendable + account.view.pending;
                let total = &note(total.try_into().map_err(broke)?)?;
                confidential::apply_pending_balance(
                    &PROGRAM,
                    address,
                    credits,
                    total,
                    UNSIGNED,
                    &[],
                )
                .map(alone)
            }
            Kind::Freeze => freeze_account(&PROGRAM, address, mint, UNSIGNED, &[]).map(alone),
            Kind::Thaw => thaw_account(&PROGRAM, address, mint, UNSIGNED, &[]).map(alone),
            Kind::Transfer | Kind::Withdraw => {
                let funds = self.funds(account, seed)?;
                let spend = spend.insert(Spend::new(actor, recipient, funds, amount, seed)?);
                Ok(self.spending(spend, &note(spend.left.value)?)?)
            }
        };
        Ok(Call { instructions: instructions.map_err(broke)?, spend })
    }

    fn spending(&self, spend: &Spend, left: &DecryptableBalance) -> Result<Vec<Instruction>> {
        let (address, mint) = (&self.actor.address, &self.actor.mint.address);
        let equality = Equality { context: spend.equality(self.actor), ..Zeroable::zeroed() };
        let Some((recipient, payment)) = self.recipient.zip(spend.payment.as_ref()) else {
            let range = BatchedRangeProofU64Data { context: spend.range(), ..Zeroable::zeroed() };
            let (equality, range) = (cited::<1, _>(&equality), cited::<2, _>(&range));
            return confidential::withdraw(
                &PROGRAM,
                address,
                mint,
                self.amount,
                DECIMALS,
                left,
                UNSIGNED,
                &[],
                equality,
                range,
            )
            .map_err(broke);
        };
        let context = payment.validity();
        confidential::transfer(
            &PROGRAM,
            address,
            mint,
            &recipient.address,
            left,
            &context.grouped_ciphertext_lo.try_extract_ciphertext(AUDITOR).map_err(broke)?,
            &context.grouped_ciphertext_hi.try_extract_ciphertext(AUDITOR).map_err(broke)?,
            UNSIGNED,
            &[],
            cited::<1, _>(&equality),
            cited::<2, _>(&Validity { context, ..Zeroable::zeroed() }),
            cited::<3, _>(&BatchedRangeProofU128Data {
                context: spend.range(),
                ..Zeroable::zeroed()
            }),
        )
        .map_err(broke)
    }
}

impl Call {
    /// Each proof instruction's statement, and the blank for its proof.
    pub fn blanks(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let data = self.instructions[1..].iter().map(|instruction| &instruction.data);
        data.filter_map(|data| data.split_at_checked(proof_offset(data)?))
    }

    /// Without a proof there is no proof instruction. The wire gives each proof one length, so
    /// one of another length is cut or padded with zeros, and still meets the verifier.
    pub fn complete(&self, authority: Address, proof: &[u8]) -> Vec<Instruction> {
        let mut call = self.instructions[0].clone();
        if let Some(last) = call.accounts.last_mut() {
            last.pubkey = authority;
        }
        let mut bytes = proof.iter().copied().chain(std::iter::repeat(0));
        let proofs = self.instructions[1..].iter().zip(self.blanks()).filter(|_| !proof.is_empty());
        let filled = proofs.map(|(instruction, (statement, blank))| {
            let data = statement.iter().copied().chain(bytes.by_ref().take(blank.len())).collect();
            Instruction { program_id: instruction.program_id, accounts: Vec::new(), data }
        });
        [call].into_iter().chain(filled).collect()
    }
}
