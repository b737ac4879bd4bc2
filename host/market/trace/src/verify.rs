//! Replays a trace and checks all that it claims. The caller decides whom to trust.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use alloy_primitives::Address;
use crun_core::files::unreadable;
use crun_core::{Fault, Place, Result, interrupt};
use crun_market::{Run, Scenario, Scorecard, json};
use crun_protocol::{TickArgs, nonce_at};
use serde::Serialize;
use serde_json::Value;

use crate::reader::{HEADER_BYTES, Reader, SAVED_AGAIN};
use crate::signatures::first_forged;
use crate::{Attestation, FORMAT_VERSION, Header, ScenarioLine, Step};

/// How many actions have their signatures checked together.
const BATCH: usize = 2048;
const FIRST_STEP_LINE: usize = 3;

#[derive(Debug)]
pub struct Verified {
    pub header: Header,
    pub scenario: Arc<Scenario>,
    /// From the replay.
    pub scorecard: Scorecard,
    pub attestation: Attestation,
    /// Every key that signed for the agent.
    pub signers: BTreeSet<Address>,
}

pub fn verify_file(path: &Path) -> Result<Verified> {
    let file = File::open(path).map_err(|error| unreadable(path, &error))?;
    verify(path, BufReader::with_capacity(1 << 16, file))
}

/// `name` is for the place of a fault.
pub fn verify(name: &Path, mut source: impl BufRead) -> Result<Verified> {
    let mut lines = Reader::new(name, &mut source);
    check(&mut lines).map_err(|fault| match fault.stack.is_empty() {
        true => fault.at(Place::new(name.display(), lines.number, 0)),
        false => fault,
    })
}

fn check(lines: &mut Reader) -> Result<Verified> {
    check_version(lines.advance("its header", HEADER_BYTES)?)?;
    let header: Header = lines.parse("a header")?;
    let start = header.start();
    let started = header.domain.is_signed(&start.message(), &start.signature, start.signer);
    require(started, "the signature that started the run is not its signer's")?;

    let scenario = lines.read::<ScenarioLine>("the scenario")?.into_scenario();
    require(scenario.id() == header.scenario_id, "this is not the scenario that the agent chose")?;

    let mut run = Run::new(scenario.clone(), header.rules);
    let mut signers = BTreeSet::from([header.signer]);
    while !run.is_done() {
        if interrupt::is_requested() {
            return Err(interrupt::fault());
        }
        let mut actions = Vec::new();
        let replayed = replay_batch(lines, &header, &mut run, &mut actions);
        // A changed action is the cause of what the replay finds on a later line.
        if let Some(forged) = first_forged(&header.domain, &actions) {
            lines.number = FIRST_STEP_LINE + forged.tick_id as usize;
            return Err(Fault::failed("the action is not what its signer signed"));
        }
        replayed?;
        signers.extend(actions.iter().map(|action| action.signer));
    }

    let attestation: Attestation = lines.read("the arena's attestation")?;
    let scorecard = run.scorecard();
    same("the score", &scorecard.published(), &attestation.scorecard)?;
    let whole = lines.above.clone().finish() == attestation.trace_hash;
    require(whole, "the lines above are not those that the arena signed")?;
    require(attestation.is_signed(&header), "the attestation is not what its arena signed")?;
    require(lines.is_at_end()?, "text follows the attestation")?;
    Ok(Verified { header, scenario, scorecard, attestation, signers })
}

/// Checks all but the signatures of the next steps, whose actions it leaves in `actions`.
fn replay_batch(
    lines: &mut Reader,
    header: &Header,
    run: &mut Run,
    actions: &mut Vec<TickArgs>,
) -> Result<()> {
    while let Some(observation) = run.observation().filter(|_| actions.len() < BATCH) {
        let index = observation.tick_id;
        let step: Step = lines.read(&format!("tick {index}"))?;
        let tick = step.arguments();
        if [step.tick_id, tick.tick_id].map(|id| id as usize) != [index; 2] {
            return Err(Fault::failed(format!("tick {index} is missing or out of order")));
        }
        require(tick.run_id == header.run_id, "the action belongs to another run")?;
        require(tick.nonce == nonce_at(tick.tick_id), "the nonce does not follow the last one")?;
        let order = tick.order();
        actions.push(tick);
        same("the observation", &observation, &step.observation)?;
        run.apply(order.map_err(|fault| Fault::failed(&fault.message))?)?;
    }
    Ok(())
}

fn check_version(line: &str) -> Result<()> {
    let header: Value = serde_json::from_str(line).unwrap_or_default();
    match header["crunTrace"].as_u64() {
        Some(version) if version > FORMAT_VERSION.into() => {
            let message = format!("the trace has format version {version}");
            Err(Fault::input(message).help("upgrade crun to read it"))
        }
        Some(1..) => Ok(()),
        _ => {
            let foreign = "`traceJsonl` and other servers' traces have no attestation to check";
            Err(Fault::failed("the file does not begin with the header of a signed trace")
                .help(if header.is_object() { foreign } else { SAVED_AGAIN }))
        }
    }
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Fault::failed(otherwise)) }
}

/// Compares the texts, since JSON has no word for a number that overflowed.
fn same<T: Serialize>(what: &str, replayed: &T, recorded: &T) -> Result<()> {
    let replayed = json::to_string(replayed);
    if json::is_text_of(&replayed, recorded) {
        return Ok(());
    }
    let fault = Fault::failed(format!("{what} is not what the replay gives"));
    Err(fault.comparing(replayed, json::to_string(recorded)))
}

#[cfg(test)]
mod tests;
