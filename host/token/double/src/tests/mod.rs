//! Shows that the shipped packs have teeth: each fault planted here must fail a scenario that is
//! tagged with the threat that the fault stands for.

mod plant;

use std::path::Path;
use std::sync::Arc;

use crun_core::limits::Budget;
use crun_core::result::{Ending, ScenarioResult, Status};
use crun_runner::{Config, Job, Suite, on_script_stack};
use crun_token::TokenDomain;

use self::plant::Plant;

/// Each fault, and the tag of the scenarios that must catch it.
const PLANTS: [(Plant, &str); 25] = [
    (Plant::MissedNullifier, "double-spend"),
    (Plant::MergeMissesNullifiers, "nullifiers"),
    (Plant::AmountInEvent, "leakage"),
    (Plant::LittleEndianAmountInRecord, "leakage"),
    (Plant::RefusedAmountInRecord, "leakage"),
    (Plant::BalanceInRecord, "leakage"),
    (Plant::RollbackKeepsNullifiers, "rollback"),
    (Plant::RollbackKeepsEvents, "rollback"),
    (Plant::RollbackKeepsEscrow, "rollback"),
    (Plant::IgnoredProof, "proofs"),
    (Plant::ProofIgnoresAmount, "proofs"),
    (Plant::ProofIgnoresRecipient, "proofs"),
    (Plant::ProverProvesOverdrafts, "proofs"),
    (Plant::IgnoredSigner, "negative"),
    (Plant::IgnoredNonce, "double-spend"),
    (Plant::FrozenRecipientIsPaid, "negative"),
    (Plant::RefusalBurnsInputs, "negative"),
    (Plant::TransferMintsOne, "corruption"),
    (Plant::WithdrawalKeepsEscrow, "corruption"),
    (Plant::IncomingPaymentIsSpendable, "ordering"),
    (Plant::RootIgnoresAmounts, "determinism"),
    (Plant::RootDependsOnTheRun, "determinism"),
    (Plant::FixtureLosesFreezes, "fixtures"),
    (Plant::AuditorIsOffByOne, "audit"),
    (Plant::SelfTransferIsMisnamed, "divergence"),
];

const SCENARIO_PACKS: &[&str] =
    &["adversarial", "conformance", "divergence", "lifecycle", "negative", "privacy"];

fn run_shipped_packs(plant: Plant, packs: &[&str]) -> Vec<ScenarioResult> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../packs");
    let files: Vec<_> =
        packs.iter().map(|name| format!("{}/{name}.rhai", folder.display())).collect();
    let domains: Vec<Box<dyn crun_runner::Domain>> =
        vec![Box::new(TokenDomain(vec![("double", Arc::new(plant))]))];
    let config = Config {
        domains,
        library: crun_stdlib::MODULES,
        budget: Budget::default(),
        seed: 0,
        record: false,
        campaigns: <_>::default(),
    };
    let run = || {
        let mut suite = Suite::load(config, &files).map_err(|mut faults| faults.remove(0))?;
        let jobs: Vec<Job> = crun_runner::all_jobs(&suite.packs).map(|(job, _)| job).collect();
        let mut results = Vec::new();
        suite.run(&jobs, 1, |_, result, _| {
            results.push(result);
            Ok(())
        })?;
        Ok(results)
    };
    on_script_stack(run).flatten().unwrap()
}

#[test]
fn with_nothing_planted_every_scenario_passes() {
    let results = run_shipped_packs(Plant::Nothing, &[SCENARIO_PACKS, &["fuzz"]].concat());
    assert!(results.len() >= 60);
    assert!(results.iter().all(|result| result.ending.status() == Status::Pass));
}

#[test]
fn the_shipped_packs_catch_each_planted_fault() {
    let caught = |(plant, tag): &&(Plant, &str)| {
        // An error would be the harness tripping, not a check finding the fault.
        let failed = run_shipped_packs(*plant, SCENARIO_PACKS)
            .into_iter()
            .filter(|result| result.ending.status() == Status::Fail);
        failed.flat_map(|result| result.tags).any(|caught_by| caught_by == *tag)
    };
    let missed: Vec<_> = PLANTS.iter().filter(|plant| !caught(plant)).collect();
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn each_standard_invariant_and_attack_finds_its_fault_and_shrinks_it() {
    for (plant, message, most_steps) in [
        (Plant::TransferMintsOne, "`value is conserved`", 1),
        (Plant::WithdrawalKeepsEscrow, "`value is conserved`", 1),
        (Plant::MissedNullifier, "`the nullifiers are the consumed commitments`", 1),
        (Plant::CommitmentOutsideItsBalance, "`no commitment dangles`", 1),
        (Plant::AmountInEvent, "`events keep step with state`", 1),
        (Plant::RefusalBurnsInputs, "`a refusal never moves the root`", 1),
        (Plant::RollbackKeepsNullifiers, "`a rollback restores the root`", 3),
        (Plant::LittleEndianAmountInRecord, "`no amount leaks`", 1),
        (Plant::IgnoredSigner, "accepted another actor's signature", 1),
        (Plant::IgnoredProof, "accepted a bad proof", 1),
        (Plant::IgnoredNonce, "for the second time", 2),
    ] {
        let result = run_shipped_packs(plant, &["fuzz"]).remove(0);
        let Ending::Stopped(failure) = &result.ending else { panic!("{plant:?} was not found") };
        assert!(failure.stored.message.contains(message), "{plant:?}: {}", failure.stored);
        let steps = result.campaign.unwrap().counterexample.unwrap().steps;
        assert!(steps.len() <= most_steps, "{plant:?}: {steps:?}");
    }
}
