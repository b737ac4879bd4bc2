//! One token: a mint with an issuer and an auditor. It is the same in every scenario, so each
//! thread has the program initialise it once.

use std::cell::RefCell;
use std::rc::Rc;

use crun_core::hash::Digest;
use crun_core::seed::Seed;
use crun_core::{Name, Result};
use foldhash::HashMap;
use solana_address::Address;
use solana_keypair::Keypair;
use solana_signer::Signer;
use solana_zk_sdk::encryption::elgamal::ElGamalKeypair;
use spl_token_2022_interface::extension::ExtensionType;
use spl_token_2022_interface::extension::confidential_transfer::instruction::initialize_mint;
use spl_token_2022_interface::instruction::initialize_mint2;
use spl_token_2022_interface::{ID as TOKEN_PROGRAM, state};

use crate::prover::Prover;
use crate::{broke, crypto, runtime};

pub const DECIMALS: u8 = 0;

pub struct Mint {
    pub name: Name,
    pub address: Address,
    /// No operation writes to it.
    pub data: Vec<u8>,
    pub issuer: Keypair,
    pub auditor: ElGamalKeypair,
}

thread_local! {
    static MINTS: RefCell<HashMap<Name, Rc<Mint>>> = RefCell::default();
}

impl Mint {
    /// `prover` only chooses which runtime does the work.
    pub fn of(name: &Name, prover: Prover) -> Result<Rc<Self>> {
        MINTS.with_borrow_mut(|mints| {
            if !mints.contains_key(name) {
                mints.insert(name.clone(), Rc::new(Self::initialize(name, prover)?));
            }
            Ok(mints[name].clone())
        })
    }

    fn initialize(name: &Name, prover: Prover) -> Result<Self> {
        let seed = Seed::default().child("solana mint").child(name);
        let address = Address::from(seed.child("address").0);
        let issuer = Keypair::new_from_array(seed.child("issuer").0);
        let auditor = crypto::elgamal_keys(seed.child("auditor"));

        let (authority, auditor_key) = (issuer.pubkey(), auditor.pubkey_owned().into());
        let instructions = [
            initialize_mint(&TOKEN_PROGRAM, &address, None, true, Some(auditor_key))
                .map_err(broke)?,
            initialize_mint2(&TOKEN_PROGRAM, &address, &authority, Some(&authority), DECIMALS)
                .map_err(broke)?,
        ];
        let extensions = [ExtensionType::ConfidentialTransferMint];
        let length =
            ExtensionType::try_calculate_account_len::<state::Mint>(&extensions).map_err(broke)?;
        let transaction = runtime::sign(&instructions, &issuer, Digest::default(), None)?;
        let blank = vec![(address, vec![0; length])];
        let mut rows =
            runtime::execute(prover, &transaction, blank, None)?.result.map_err(broke)?;
        let (_, data) = rows.pop().ok_or_else(|| broke("no mint"))?;
        Ok(Self { name: name.clone(), address, data, issuer, auditor })
    }
}
