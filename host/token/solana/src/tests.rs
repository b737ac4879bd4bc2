//! The backend through the token contract, under both provers.

use crun_core::FaultKind;
use crun_core::outcome::{Code, Stage};
use crun_token::{Envelope, Kind, Operation};

use super::*;
use crate::calls::Order;
use crate::ledger::SolanaLedger;

const PROVERS: [Prover; 2] = [Prover::Fixture, Prover::Real];

fn own(kind: Kind, actor: &str, amount: u128) -> Operation {
    Operation::new(kind, actor, "usd", amount)
}

fn payment(amount: u128) -> Operation {
    Operation::transfer("alice", "bob", "usd", amount)
}

/// Alice can spend 900,000 and Bob is registered.
fn funded(seed: u8, prover: Prover) -> SolanaLedger {
    let mut ledger = SolanaLedger::new(Seed([seed; 32]), &Fixture::default(), prover).unwrap();
    let operations = [
        own(Kind::Register, "alice", 0),
        own(Kind::Register, "bob", 0),
        own(Kind::Deposit, "alice", 900_000),
        own(Kind::Merge, "alice", 0),
    ];
    for (operation, nonce) in operations.iter().zip(1..) {
        ledger.perform(operation, nonce).unwrap().unwrap();
    }
    ledger
}

#[test]
fn the_engine_line_names_what_is_linked() {
    let manifest = include_str!("../Cargo.toml");
    let pinned = manifest.split("litesvm = { version = \"=").nth(1).unwrap().split('"').next();
    let svm = runtime::start(Prover::Real);
    let program = svm.accounts_db().try_program_elf_bytes(&spl_token_2022_interface::ID).unwrap();
    let text = String::from_utf8_lossy(program);
    let release = text.split("source_release\0program@v").nth(1).unwrap().split('\0').next();
    assert_eq!(ENGINE, format!("Token-2022 {} on litesvm {}", release.unwrap(), pinned.unwrap()));
}

#[test]
fn the_root_depends_on_the_seed_and_not_on_the_prover() {
    let roots = |seed, prover| {
        let mut ledger = funded(seed, prover);
        [payment(417_233), own(Kind::Merge, "bob", 0), own(Kind::Withdraw, "bob", 9)].map(|step| {
            ledger.perform(&step, 9).unwrap().unwrap();
            ledger.root().unwrap()
        })
    };
    assert_eq!(roots(1, Prover::Fixture), roots(1, Prover::Real));
    assert_ne!(roots(1, Prover::Fixture), roots(2, Prover::Fixture));
}

#[test]
fn neither_prover_proves_a_false_statement() {
    for prover in PROVERS {
        let mut ledger = funded(1, prover);
        let alice = ledger.holder("alice", "usd").unwrap();
        let mut account = accounts::TokenAccount::read(
            ledger.world.account(&alice).unwrap().data.clone(),
            <_>::default(),
        )
        .unwrap();
        let mut prove = |believed, amount| {
            account.view.spendable = believed;
            let order = Order {
                kind: Kind::Withdraw,
                actor: &alice,
                recipient: None,
                amount,
                claimed: None,
            };
            prover.prove(&alice, &order.build(&account).unwrap()).is_ok()
        };
        assert!(prove(900_000, 900_000));
        assert!(!prove(900_000, 900_001));
        assert!(!prove(900_001, 1));
    }
}

#[test]
fn no_byte_of_a_proof_goes_unchecked() {
    // A real proof is a row of 32-byte points and scalars: one flip in each.
    for (prover, stride) in [(Prover::Fixture, 7), (Prover::Real, 32)] {
        let mut ledger = funded(1, prover);
        for operation in
            [own(Kind::Register, "carol", 0), payment(5), own(Kind::Withdraw, "alice", 5)]
        {
            let draft = ledger.draft(&operation).unwrap().unwrap();
            let proof = ledger.prove(&operation, &draft).unwrap().unwrap();
            let mut send = |proof: &[u8]| {
                ledger.submit(&operation, &draft, &Envelope::honest(9, proof)).unwrap()
            };
            for index in (0..proof.len()).rev().step_by(stride) {
                let mut tampered = proof.clone();
                tampered[index] ^= 1;
                let refusal = send(&tampered).err().unwrap();
                let expected = (Code::Text("InvalidInstructionData".into()), Stage::Engine);
                assert_eq!((refusal.code, refusal.stage), expected);
            }
            assert!(send(&proof).is_ok());
        }
    }
}

#[test]
fn each_verifier_refuses_the_other_provers_proof() {
    for (maker, checker) in [(Prover::Fixture, Prover::Real), (Prover::Real, Prover::Fixture)] {
        let (mut maker, operation) = (funded(1, maker), payment(5));
        let draft = maker.draft(&operation).unwrap().unwrap();
        let proof = maker.prove(&operation, &draft).unwrap().unwrap();
        let envelope = Envelope::honest(9, &proof);
        assert!(funded(1, checker).submit(&operation, &draft, &envelope).unwrap().is_err());
        assert!(maker.submit(&operation, &draft, &envelope).unwrap().is_ok());
    }
}

#[test]
fn a_wallet_that_the_ciphertexts_contradict_gives_no_balance() {
    for unreal in [own(Kind::Deposit, "alice", 1), own(Kind::Withdraw, "alice", 1)] {
        let mut ledger = funded(1, Prover::Fixture);
        assert_eq!(ledger.balances("alice", "usd").unwrap().unwrap().spendable, 900_000);
        let alice = ledger.holder("alice", "usd").unwrap();
        let unchanged = ledger.world.account(&alice).unwrap().data.clone();
        ledger.world.commit(&alice, unchanged, &unreal).unwrap();
        assert_eq!(ledger.balances("alice", "usd").err().unwrap().kind, FaultKind::Failed);
    }
}

#[test]
fn a_fork_keeps_the_history_and_then_goes_its_own_way() {
    let mut ledger = funded(1, Prover::Fixture);
    let deposit = own(Kind::Deposit, "bob", 7);
    ledger.perform(&deposit, 5).unwrap().unwrap();
    let mut fork = ledger.fork().unwrap();
    assert_eq!(fork.perform(&deposit, 5).unwrap().err().unwrap().reason, "replayed");
    fork.perform(&deposit, 6).unwrap().unwrap();
    assert_ne!(fork.root(), ledger.root());
    ledger.perform(&deposit, 6).unwrap().unwrap();
    assert_eq!(fork.root(), ledger.root());
}
