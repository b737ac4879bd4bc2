//! A token account: the engine's bytes, and beside them what its owner knows.

use std::cell::Cell;

use crun_core::{Fault, Result};
use crun_token::Balances;
use crun_token::fixture::PUBLIC_FUNDS;
use solana_signer::Signer;
use solana_zk_sdk::encryption::elgamal::ElGamalCiphertext;
use spl_token_2022_interface::extension::confidential_transfer::ConfidentialTransferAccount;
use spl_token_2022_interface::extension::{
    BaseStateWithExtensions, BaseStateWithExtensionsMut, ExtensionType, PodStateWithExtensions,
    PodStateWithExtensionsMut,
};
use spl_token_2022_interface::pod::PodAccount;
use spl_token_2022_interface::state::AccountState;

use crate::directory::Holder;
use crate::{broke, crypto};

pub struct TokenAccount {
    pub data: Vec<u8>,
    pub public: u64,
    pub is_frozen: bool,
    /// `None` until the owner registers.
    pub confidential: Option<ConfidentialTransferAccount>,
    /// The wallet's view.
    pub view: Balances,
    /// Whether the ciphertexts have been found to open to `view`.
    is_checked: Cell<bool>,
}

impl TokenAccount {
    pub fn read(data: Vec<u8>, view: Balances) -> Result<Self> {
        let state = PodStateWithExtensions::<PodAccount>::unpack(&data).map_err(broke)?;
        Ok(Self {
            public: state.base.amount.into(),
            is_frozen: state.base.is_frozen(),
            confidential: state.get_extension().ok().copied(),
            view,
            is_checked: false.into(),
            data,
        })
    }

    /// Every actor has an ordinary account from genesis, with public funds and room to register.
    pub fn at_genesis(holder: &Holder) -> Result<Self> {
        let extensions = [ExtensionType::ConfidentialTransferAccount];
        let length = ExtensionType::try_calculate_account_len::<PodAccount>(&extensions);
        let mut data = vec![0; length.map_err(broke)?];
        let mut state = PodStateWithExtensionsMut::<PodAccount>::unpack_uninitialized(&mut data)
            .map_err(broke)?;
        *state.base = PodAccount {
            mint: holder.mint.address,
            owner: holder.owner.pubkey(),
            amount: (PUBLIC_FUNDS as u64).into(),
            state: AccountState::Initialized.into(),
            ..PodAccount::default()
        };
        state.init_account_type().map_err(broke)?;
        Self::read(data, Balances::default())
    }

    pub fn with_public_funds(&self, amount: u64) -> Result<Self> {
        let mut data = self.data.clone();
        let state = PodStateWithExtensionsMut::<PodAccount>::unpack(&mut data).map_err(broke)?;
        state.base.amount = amount.into();
        Self::read(data, self.view)
    }

    /// The wallet's view, once it has opened the engine's ciphertexts.
    pub fn balances(&self, holder: &Holder) -> Result<Option<Balances>> {
        let Some(stored) = &self.confidential else { return Ok(None) };
        if !self.is_checked.get() {
            let read = |stored| ElGamalCiphertext::try_from(stored).map_err(broke);
            let pending =
                crypto::combine(read(stored.pending_balance_lo)?, read(stored.pending_balance_hi)?);
            if !crypto::opens_to(&holder.keys, &pending, self.view.pending)
                || !crypto::opens_to(
                    &holder.keys,
                    &read(stored.available_balance)?,
                    self.view.spendable,
                )
            {
                return Err(Fault::failed(format!(
                    "the program's ciphertexts for `{}` do not open to the wallet's balances",
                    holder.name
                )));
            }
            self.is_checked.set(true);
        }
        Ok(Some(self.view))
    }
}
