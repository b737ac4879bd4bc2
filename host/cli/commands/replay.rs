//! `crun replay TRANSCRIPT [PATH]...`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crun_core::campaign::Campaign;
use crun_core::transcript::{Setup, Transcript};
use crun_core::{Fault, Place, Result};
use crun_report::Exit;
use crun_report::diff::{self, Side};
use crun_runner::{CampaignSettings, Job, Suite, all_jobs};

use crate::backends::EXEC;
use crate::baseline::Baseline;
use crate::discover::PackFile;
use crate::options::{Engine, RunOptions};
use crate::session::{Session, Stop};
use crate::{Crun, discover, golden, outputs};

pub fn execute(
    crun: Crun,
    transcript: &Path,
    paths: &[PathBuf],
    program: Option<&str>,
    run_options: &RunOptions,
) -> Result<Exit> {
    let recorded = Transcript::open(transcript)?;
    let at_header = |fault: Fault| fault.at(Place::new(transcript.display(), 1, 0));
    let Setup { backend, prover, seed, .. } = recorded.setup.clone();
    // A transcript names no command, so that opening one never runs anything of its choosing.
    let backend = match program {
        Some(program) if backend.rsplit(',').next() == Some(EXEC) => {
            backend.trim_end_matches(EXEC).to_owned() + program
        }
        None if !backend.contains(':') => backend,
        _ => {
            return Err(at_header(Fault::input(format!(
                "the transcript was made on `{backend}`, not on a program of yours"
            ))));
        }
    };
    let engine = Engine { backend, prover, seed };
    let mut session = Session::new(crun, &engine, run_options).map_err(at_header)?;
    outputs::check_targets(session.report_paths(), &[transcript])?;

    let own_pack = golden::pack_of(transcript, &recorded.setup).filter(|_| paths.is_empty());
    let paths = own_pack.map_or_else(|| paths.to_vec(), |pack| vec![pack]);
    let result = replay(&mut session, &recorded, &paths);
    Ok(session.finish(result))
}

/// Only what was recorded runs again, so the transcript of a filtered run replays too.
fn replay(session: &mut Session, recorded: &Transcript, paths: &[PathBuf]) -> Result<(), Stop> {
    let packs = recorded_packs(recorded, discover::packs(paths)?)?;
    let shard =
        recorded.shard.as_ref().filter(|label| !label.whole_campaigns).map(|label| label.shard);
    session.report.shard.clone_from(&recorded.shard);
    let suite = session.load(&packs, true, CampaignSettings { shard, ..<_>::default() })?;

    let mut jobs: Vec<Job> = all_jobs(&suite.packs).map(|(job, _)| job).collect();
    let mut faults = Vec::new();
    jobs.retain(|job| {
        let declared = &mut suite.packs[job.pack].scenarios[job.scenario];
        let Some(block) =
            recorded.pack(&packs[job.pack].name).and_then(|pack| pack.block(&declared.name))
        else {
            return false;
        };
        // `--runs` or `--time` may have given a campaign another size than its own.
        match (Campaign::read(recorded, block), &mut declared.campaign) {
            (Ok(Some(campaign)), Some(size)) => {
                size.runs = campaign.runs_needed(shard).unwrap_or(size.runs)
            }
            (read, _) => faults.extend(read.err()),
        }
        true
    });
    if !faults.is_empty() {
        return Err(Stop(faults));
    }
    if jobs.is_empty() {
        session.report.nothing_chosen =
            Some("the packs have none of the transcript's scenarios; name the right PATH".into());
        return Ok(());
    }

    compare(session, recorded, suite, &packs, &jobs)?;
    Ok(())
}

fn compare(
    session: &mut Session,
    recorded: &Transcript,
    suite: &mut Suite,
    packs: &[PackFile],
    jobs: &[Job],
) -> Result<()> {
    let engine_change = diff::engine_change(&recorded.setup, &session.report.setup);
    let cause = match engine_change {
        Some(_) => "the engine's new version behaves differently".to_owned(),
        None => format!("the system is nondeterministic under seed {}", recorded.setup.seed),
    };
    session.report.notices.extend(engine_change);
    session.report.add_problems(diff::setups(recorded, &session.report.setup));

    let help = format!("if the packs are as they were, {cause}");
    let label = recorded.path.display().to_string();
    let baseline = |pack| {
        let expected = Side { transcript: recorded, pack: recorded.pack(pack), label: &label };
        Baseline { pack, expected, run_label: "the replay", help: &help, helps_failures: true }
    };
    let baselines = Vec::from_iter(packs.iter().map(|pack| Some(baseline(&pack.name))));
    session.run(suite, packs, jobs, &baselines, None)?;

    let declared = |job: &Job| &*suite.packs[job.pack].scenarios[job.scenario].name;
    let replayed: HashSet<(&str, &str)> =
        jobs.iter().map(|job| (&*packs[job.pack].name, declared(job))).collect();
    let report = &mut session.report;
    for pack in &recorded.packs {
        let is_orphan = |name: &str| !replayed.contains(&(&*pack.name, name));
        let orphans = baseline(&pack.name).orphans(is_orphan, &mut report.exhibits)?;
        report.add_problems(orphans);
    }
    if report.problems.is_empty() && report.scenarios.iter().all(|each| each.difference.is_none()) {
        session.console.line("");
        session.console.line("the replay matches the transcript");
    }
    Ok(())
}

/// A transcript has no paths, so it cannot tell apart packs of one name unless it has them all.
fn recorded_packs(recorded: &Transcript, mut packs: Vec<PackFile>) -> Result<Vec<PackFile>> {
    let is_recorded = |pack: &PackFile| recorded.pack(&pack.name).is_some();
    for left_out in packs.iter().filter(|pack| !is_recorded(pack) && pack.name != pack.stem) {
        if let Some(first) =
            packs.iter().find(|pack| pack.name == left_out.stem && is_recorded(pack))
        {
            let message = format!(
                "the transcript's pack `{}` could be {} or {}",
                first.name, first.path, left_out.path
            );
            return Err(Fault::input(message).help("name the right PATH"));
        }
    }
    packs.retain(is_recorded);
    Ok(packs)
}
