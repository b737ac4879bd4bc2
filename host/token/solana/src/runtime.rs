//! Runs one transaction. The runtime keeps nothing: each call hands it only the accounts and the
//! history that the transaction can touch, so a call costs the same on a large ledger.

use std::cell::{LazyCell, RefCell};

use crun_core::Result;
use crun_core::hash::Digest;
use crun_core::hooks::Mutation;
use litesvm::LiteSVM;
use solana_account::{Account, ReadableAccount};
use solana_address::Address;
use solana_instruction::Instruction;
use solana_keypair::Keypair;
use solana_signer::Signer;
use solana_transaction::{Signature, Transaction};
use solana_transaction_error::TransactionError;
use spl_token_2022_interface::ID as TOKEN_PROGRAM;

use crate::broke;
use crate::prover::Prover;

/// Covers any rent and any fee. Lamports are no part of a token's state.
const LAMPORTS: u64 = 1_000_000_000;

/// An account of the token program, by its address and its data.
pub type Row = (Address, Vec<u8>);

pub struct Execution {
    pub logs: Vec<String>,
    /// The token program's writable accounts, as the transaction left them.
    pub result: Result<Vec<Row>, TransactionError>,
}

type Runtime = LazyCell<RefCell<LiteSVM>>;

thread_local! {
    static WITH_DOUBLE: Runtime = Runtime::new(|| start(Prover::Fixture).into());
    static WITH_PROOF_PROGRAM: Runtime = Runtime::new(|| start(Prover::Real).into());
}

pub fn start(prover: Prover) -> LiteSVM {
    // Blockhashes are not checked, so a signed call never expires.
    let mut svm = LiteSVM::default()
        .with_mainnet_features()
        .with_builtins()
        .with_sysvars()
        .with_default_programs()
        .with_sigverify(true);
    prover.load_verifier(&mut svm);
    svm
}

/// The signer pays the fee. Another `blockhash` makes another transaction of the same call.
pub fn sign(
    instructions: &[Instruction],
    signer: &Keypair,
    blockhash: Digest,
    mutation: Option<Mutation>,
) -> Result<Transaction> {
    let mut transaction = Transaction::new_with_payer(instructions, Some(&signer.pubkey()));
    transaction.try_sign(&[signer], blockhash.0.into()).map_err(broke)?;
    if let Some(mutation) = mutation {
        let signature = &mut transaction.signatures[0];
        let mut damaged = mutation.apply(signature.as_ref());
        // The wire has no shorter signature.
        damaged.resize(size_of::<Signature>(), 0);
        *signature = Signature::try_from(damaged).map_err(broke)?;
    }
    Ok(transaction)
}

/// `history` holds the signatures of processed transactions that this one could repeat.
pub fn execute(
    prover: Prover,
    transaction: &Transaction,
    rows: Vec<Row>,
    history: Option<Signature>,
) -> Result<Execution> {
    let funded = Account { lamports: LAMPORTS, ..Account::default() };
    let accounts = rows
        .into_iter()
        .map(|(address, data)| (address, Account { data, owner: TOKEN_PROGRAM, ..funded.clone() }))
        .chain([(transaction.message.account_keys[0], funded.clone())]);
    let runtime = match prover {
        Prover::Fixture => &WITH_DOUBLE,
        Prover::Real => &WITH_PROOF_PROGRAM,
    };
    let outcome = runtime.with(|svm| {
        let mut svm = svm.borrow_mut();
        let mut loaded = Vec::new();
        for (address, account) in accounts {
            svm.set_account(address, account).map_err(broke)?;
            loaded.push(address);
        }
        let processed = history.into_iter().map(|signature| (signature, Ok(<_>::default())));
        svm.restore_transaction_history(processed.collect(), 1);
        let outcome = svm.simulate_transaction(transaction.clone());
        for address in loaded {
            svm.set_account(address, Account::default()).map_err(broke)?;
        }
        Result::<_>::Ok(outcome)
    })?;
    Ok(match outcome {
        Ok(done) => {
            let written = done.post_accounts.iter();
            let rows = written
                .filter(|(_, account)| *account.owner() == TOKEN_PROGRAM)
                .map(|(address, account)| (*address, account.data().to_vec()));
            Execution { result: Ok(rows.collect()), logs: done.meta.logs }
        }
        Err(failed) => Execution { logs: failed.meta.logs, result: Err(failed.err) },
    })
}
