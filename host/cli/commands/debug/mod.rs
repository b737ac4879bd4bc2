//! `crun debug PACK -k NAME`

mod command;
mod input;
mod prompt;

use std::cell::Cell;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::rc::Rc;

use crun_core::{Fault, FaultKind, Result};
use crun_report::{Console, Exit};
use crun_runner::{CampaignSettings, Job, PackListing};

use crate::options::{Engine, RunOptions, Selection, values};
use crate::session::{Session, Stop};
use crate::{Crun, discover};
use prompt::Prompt;

const NAMES_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    /// A pack, or a folder of them [default: packs/]
    #[arg(value_name = "PACK")]
    pack: Option<PathBuf>,
    /// The scenario's name, or a part that no other has
    #[arg(short = 'k', value_name = "TEXT", allow_hyphen_values = true)]
    name: Option<String>,
    /// Make -k match the whole name
    #[arg(long, requires = "name")]
    exact: bool,
    #[command(flatten)]
    engine: Engine,
    /// Give a campaign this many runs to find its counterexample
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroU64>,
    /// The program that service(NAME) talks to; may repeat
    #[arg(long = "service", value_name = "NAME=CMD", value_parser = values::service)]
    services: Vec<(String, String)>,
    /// Change a limit, as for a run; may repeat
    #[arg(long = "limit", value_name = "NAME=N", value_parser = values::limit)]
    limits: Vec<(String, u64)>,
    /// Show private values [default: only on a terminal outside CI]
    #[arg(long)]
    reveal: bool,
}

pub fn execute(crun: Crun, options: &Options) -> Result<Exit> {
    let (services, limits) = (options.services.clone(), options.limits.clone());
    let run_options =
        RunOptions { services, limits, reveal: options.reveal, ..RunOptions::default() };
    let mut session = Session::new(crun, &options.engine, &run_options)?;
    let has_shown_failure = Rc::new(Cell::new(false));
    let result = debug(&mut session, options, has_shown_failure.clone());
    let has_quit = session.report.exit() == Exit::Interrupted;
    if result.is_ok() && (has_shown_failure.get() || has_quit) {
        session.console.flush();
        return Ok(session.report.exit());
    }
    Ok(session.finish(result))
}

fn debug(
    session: &mut Session,
    options: &Options,
    has_shown_failure: Rc<Cell<bool>>,
) -> Result<(), Stop> {
    let selection = Selection {
        paths: Vec::from_iter(options.pack.clone()),
        names: Vec::from_iter(options.name.clone()),
        exact: options.exact,
        ..Selection::default()
    };
    let campaigns = CampaignSettings { runs: options.runs.map(Into::into), ..<_>::default() };
    let suite = session.load(&discover::packs(&selection.paths)?, false, campaigns)?;
    let Some(jobs) = session.choose(&selection, suite) else { return Ok(()) };
    let job = only_one(jobs, &suite.packs, options.name.as_deref())?;

    let declared = &suite.packs[job.pack].scenarios[job.scenario];
    session.console.line(&format!("debugging `{}`; `help` lists the commands", declared.name));
    session.console.flush();
    let mut prompt = Prompt::new(Console::new(options.reveal), has_shown_failure)?;
    let result = suite.debug(job, Box::new(move |pause| prompt.converse(pause)))?;
    match result.ending.failure().map(|failure| failure.stored.kind) {
        Some(FaultKind::Interrupted) => session.console.line("stopped before a verdict"),
        _ => session.console.scenario(&result),
    }
    if result.campaign.as_ref().is_some_and(|campaign| campaign.counterexample.is_none()) {
        session.console.line("the campaign has no counterexample to step through");
    }
    session.report.scenarios.push(result);
    Ok(())
}

/// A whole name wins over the longer ones that contain it.
fn only_one(mut jobs: Vec<Job>, packs: &[PackListing], typed: Option<&str>) -> Result<Job> {
    let declared = |job: &Job| &packs[job.pack].scenarios[job.scenario];
    let is_named = |job: &Job| Some(declared(job).name.as_str()) == typed;
    if jobs.iter().any(is_named) {
        jobs.retain(is_named);
    }
    if let [job] = jobs[..] {
        return Ok(job);
    }
    let mut fault =
        Fault::input(format!("`crun debug` takes one scenario, and {} match", jobs.len()));
    let listed = jobs.iter().take(NAMES_LISTED).map(declared);
    fault.output.extend(listed.map(|each| format!("{}: {}", each.place, each.name)));
    Err(fault.help("name its pack, and choose it with `-k NAME`"))
}
