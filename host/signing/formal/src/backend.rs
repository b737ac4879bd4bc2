//! From a scenario's IR and journal to its claims.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crun_core::{Fault, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::claim::{Claim, Kind, Report, Status};
use crate::compare::compare;
use crate::ir::{Ir, World, check_version};
use crate::judge::{self, Answer, Clause, Search};
use crate::maude::{self, Maude, MaudeError};
use crate::plan::{Mode, Plan};
use crate::terms::{Commands, MODEL};

/// A search depends on the shape of a world and not on its scenario, so many scenarios share one.
pub type Searches = Mutex<BTreeMap<String, Arc<Mutex<Option<Search>>>>>;

#[derive(Deserialize)]
struct Execution {
    steps: Vec<Value>,
    /// Why the model could not take the next step.
    halt: Option<String>,
    clauses: Vec<Clause>,
}

/// The model and the scenario's commands, as a file that Maude runs. It does not need Maude.
pub fn terms(ir: &Value) -> Result<String> {
    let (ir, plan) = read(ir)?;
    let legend = (1..).zip(&ir.world.peers).map(|(number, peer): (u64, _)| {
        format!("--- peer {number} is \"{}\"\n", peer.alias.escape_default())
    });
    let model = format!("{MODEL}\n{}", String::from_iter(legend));
    Ok(maude::script(&model, Commands::new(&ir, &plan)?.all()))
}

/// Runs the scenario on the model and judges what its `formal` asks for.
pub fn run(ir: &Value, journal: &Value) -> Result<Report> {
    static SEARCHES: Searches = Mutex::new(BTreeMap::new());
    run_on("maude", MODEL, &SEARCHES, ir, journal)
}

pub fn run_on(
    program: &str,
    model: &str,
    searches: &Searches,
    ir: &Value,
    journal: &Value,
) -> Result<Report> {
    let (ir, plan) = read(ir)?;
    check_version(journal, "crun_journal")?;
    let native = journal["steps"].as_array().filter(|steps| steps.len() as u64 == ir.steps);
    let native = native.ok_or_else(|| Fault::harness("the journal lacks the steps of its IR"))?;
    let maude = Maude { program, model, seconds: plan.seconds };
    report(&maude, searches, &ir, &plan, native).map_err(|error| match error {
        MaudeError::Unknown(why) => Fault::harness(why),
        MaudeError::Fault(fault) => fault,
    })
}

fn read(ir: &Value) -> Result<(Ir, Plan)> {
    let ir = Ir::read(ir)?;
    let only_execute = json!({ "mode": "execute", "checks": [] });
    let plan = Plan::parse(ir.formal.as_ref().unwrap_or(&only_execute), &ir.world.engine)?;
    Ok((ir, plan))
}

/// No answer makes claims unknown, and the others are still judged.
fn answered<T>(reply: Result<T, MaudeError>) -> Result<Answer<T>, MaudeError> {
    match reply {
        Err(MaudeError::Unknown(why)) => Ok(Err(why)),
        reply => reply.map(Ok),
    }
}

fn search(maude: &Maude, searches: &Searches, command: &str) -> Result<Search, MaudeError> {
    let mut all = searches.lock().unwrap_or_else(PoisonError::into_inner);
    let slot = all.entry(command.into()).or_default().clone();
    drop(all);
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    match &*slot {
        Some(search) => Ok(search.clone()),
        None => Ok(slot.insert(maude.reduce(command)?).clone()),
    }
}

fn report(
    maude: &Maude,
    searches: &Searches,
    ir: &Ir,
    plan: &Plan,
    native: &[Value],
) -> Result<Report, MaudeError> {
    let commands = Commands::new(ir, plan).map_err(MaudeError::Fault)?;
    let mut execution: Answer<Execution> = answered(maude.reduce(&commands.execution))?;
    for step in execution.iter_mut().flat_map(|execution| &mut execution.steps) {
        restore_aliases(step, &ir.world);
    }
    let (mut tallies, mut found) = (Vec::new(), Vec::new());
    for (op, command) in &commands.negatives {
        tallies.push((*op, answered(maude.reduce(command))?));
    }
    for (op, command) in &commands.searches {
        found.push((*op, answered(search(maude, searches, command))?));
    }

    let this_run = format!("this scenario's {} steps", ir.steps);
    let mut claims = run_claims(ir, plan, &this_run, native, &execution);
    claims.extend(plan.negatives.iter().map(|&negative| {
        let bound = "each step of a session without faults in this world";
        Claim::new(Kind::Negative, negative.name(), bound, judge::stuck(negative, &tallies))
    }));
    claims.extend(plan.checks.iter().map(|&check| {
        let on_the_run = match &execution {
            Ok(execution) => judge::on_the_run(check, &execution.clauses),
            Err(why) => (Status::Unknown, why.clone()),
        };
        let on_the_run = Claim::new(Kind::Check, check.name(), &this_run, on_the_run);
        let verdict = judge::in_the_searches(check, &found);
        let searched = Claim::new(Kind::Check, check.name(), &search_bound(ir, plan), verdict);
        match plan.mode {
            Mode::Execute => on_the_run,
            Mode::Prove => searched,
            Mode::Both if on_the_run.status == Status::Failed => on_the_run,
            Mode::Both if on_the_run.status > searched.status => on_the_run,
            Mode::Both => searched,
        }
    }));
    let journal = execution.map_or(
        Value::Null,
        |execution| json!({ "crun_journal": 1, "scenario": ir.scenario, "steps": execution.steps }),
    );
    Ok(Report { claims, journal })
}

fn search_bound(ir: &Ir, plan: &Plan) -> String {
    format!(
        "every schedule of one session with {} parties, the guard {}, and at most {} fault{}",
        plan.parties,
        if ir.world.guard { "on" } else { "off" },
        plan.faults,
        if plan.faults == 1 { "" } else { "s" },
    )
}

/// The comparisons, and whether the model could take the scenario's steps at all.
fn run_claims(
    ir: &Ir,
    plan: &Plan,
    bound: &str,
    native: &[Value],
    execution: &Answer<Execution>,
) -> Vec<Claim> {
    let unknown = |why: &String| (Status::Unknown, why.clone());
    let mut claims = Vec::from_iter(plan.compare.iter().map(|&axis| match execution {
        Ok(model) => compare(&ir.scenario, axis, bound, native, &model.steps),
        Err(why) => Claim::new(Kind::Compare, axis.name(), bound, unknown(why)),
    }));
    let claim = |verdict| Claim::new(Kind::Execution, "execution", bound, verdict);
    claims.push(match execution {
        Err(why) => claim(unknown(why)),
        Ok(Execution { halt: Some(why), steps, .. }) => {
            let step = steps.len() as u64 + 1;
            let message = format!("`{}` cannot take step {step}: {why}", ir.scenario);
            Claim { step: Some(step), ..claim((Status::Failed, message)) }
        }
        Ok(_) if ir.steps == 0 && plan.checks.is_empty() && plan.negatives.is_empty() => {
            claim((Status::Unknown, "the scenario took no step".into()))
        }
        Ok(_) => claim((Status::Held, "the model took every step".into())),
    });
    claims
}

fn restore_aliases(value: &mut Value, world: &World) {
    let name = |peer: &mut Value| {
        if let Some(alias) = peer.as_u64().and_then(|number| world.alias(number)) {
            *peer = alias.into();
        }
    };
    for (key, field) in value.as_object_mut().into_iter().flatten() {
        match (key.as_str(), field) {
            ("peer" | "from" | "to", peer) => name(peer),
            ("missing", Value::Array(peers)) => peers.iter_mut().for_each(name),
            (_, Value::Array(items)) => {
                items.iter_mut().for_each(|item| restore_aliases(item, world));
            }
            _ => {}
        }
    }
}
