//! `crun PATH...`

use std::collections::HashSet;
use std::path::Path;

use crun_core::files::Staged;
use crun_core::result::{Keep, Status};
use crun_core::shard::ShardLabel;
use crun_core::transcript::Transcript;
use crun_core::{Fault, Result, interrupt};
use crun_report::{Exit, count};
use crun_runner::{CampaignSettings, Job, PackListing};

use crate::discover::{self, PackFile};
use crate::golden::{self, Golden, Scope};
use crate::options::{Run, Selection};
use crate::outputs::{self, bundle};
use crate::session::{Session, Stop, scratch_transcript};
use crate::{Crun, regressions, select};

pub fn execute(crun: Crun, options: &Run) -> Result<Exit> {
    let mut session = Session::new(crun, &options.engine, &options.run_options)?;
    let index = options.bundle.as_deref().map(bundle::index_path);
    let targets = options.transcript.iter().chain(&index).map(|path| path.as_path());
    outputs::check_targets(session.report_paths().map(|path| path as &_).chain(targets), &[])?;
    if options.bundle.is_some() {
        session.keep = Keep::Everything;
    }
    session.checks_goldens = options.check;
    session.report.shard = options.selection.shard.map(|shard| ShardLabel {
        shard,
        plan: String::new(),
        needs_report: options.check,
        whole_campaigns: options.uses_goldens(),
        inputs: <_>::default(),
    });

    let mut transcript = None;
    let packs = discover::packs(&options.selection.paths);
    let result = packs.map_err(Stop::from).and_then(|packs| {
        let result = run(&mut session, options, &packs, &mut transcript);
        if let Some(folder) = &options.bundle {
            let written = bundle::write(folder, &session.report, &packs);
            session.report.add_problems(written.err());
        }
        result
    });
    match (&options.transcript, &session.report.shard) {
        // A shard that did not run says so, where that replaces nothing.
        (Some(path), Some(label))
            if transcript.is_some() || is_vacant(path) && !interrupt::is_requested() =>
        {
            session.shard_transcript =
                Some(outputs::shard::transcript(path, label.clone(), transcript));
        }
        (Some(_), None) => {
            session.report.add_problems(transcript.and_then(|file| file.commit().err()))
        }
        _ => {}
    }
    Ok(session.finish(result))
}

fn is_vacant(path: &Path) -> bool {
    !path.exists() || outputs::is_empty_file(path)
}

impl Run {
    fn uses_goldens(&self) -> bool {
        self.check || self.bless
    }

    fn scope(&self) -> Scope {
        match self.selection.shard {
            _ if self.selection.is_filtered() => Scope::Filtered,
            Some(_) => Scope::Shard,
            None => Scope::Whole,
        }
    }
}

/// Leaves the run's transcript in `transcript` once that is whole, whatever goes wrong after.
fn run(
    session: &mut Session,
    options: &Run,
    packs: &[PackFile],
    transcript: &mut Option<Staged>,
) -> Result<(), Stop> {
    let Run { selection, check, bless, .. } = options;
    let uses_goldens = options.uses_goldens();
    let campaigns = CampaignSettings {
        runs: options.runs.map(Into::into),
        time: options.time,
        // A golden transcript has a campaign whole, so there each goes to one shard.
        shard: selection.shard.filter(|_| !uses_goldens),
        progress: None,
    };
    let suite = session.load(packs, uses_goldens || options.transcript.is_some(), campaigns)?;
    session.report.add_problems(regressions::orphans(&selection.paths, &suite.packs)?);
    let Some(mut jobs) = session.choose(selection, suite) else { return Ok(()) };
    let all_skip = jobs.iter().all(|job| suite.skips(*job));
    if let Some(ShardLabel { shard, plan, .. }) = &mut session.report.shard {
        let Run { runs, time, forbid_skips, .. } = options;
        let options = format!("{runs:?} {time:?} {check} {bless} {forbid_skips}");
        *plan = select::plan(&jobs, packs, suite, &options);
        jobs = select::deal(*shard, &jobs, &suite.packs, !uses_goldens);
        // It still writes its files, which the merge needs.
        session.report.nothing_chosen =
            jobs.is_empty().then(|| format!("shard {} is empty", shard.number));
    }
    let goldens = open_goldens(session, options, packs)?;
    let baselines = Vec::from_iter(goldens.iter().filter(|_| *check).map(Golden::baseline));

    let file = match &options.transcript {
        Some(path) => Some(Staged::create(path)?),
        None => bless.then(scratch_transcript).transpose()?,
    };
    *transcript = session.run(suite, packs, &jobs, &baselines, file)?;

    if options.forbid_skips && session.report.count(Status::Skip) > 0 {
        let fault = Fault::failed("`--forbid-skips` allows no scenario to be skipped");
        session.report.add_problems([fault]);
    }
    if *check {
        check_goldens(session, selection, &goldens, packs, &suite.packs, &jobs)?;
    } else if *bless && let Some(file) = transcript {
        let outcome = match session.report.exit() {
            Exit::NothingRan if all_skip => "nothing was blessed, because no scenario ran".into(),
            // A shard may have been dealt only the scenarios that skip.
            Exit::Passed | Exit::NothingRan => {
                let this_run = Transcript::open(file.path())?;
                let written = golden::bless(&goldens, &suite.packs, &this_run, options.scope())?;
                format!("blessed {}", count(written, "golden transcript"))
            }
            _ => "nothing was blessed, because the run did not pass".into(),
        };
        session.console.line("");
        session.console.line(&outcome);
    }
    Ok(())
}

/// One for each pack, or none if the run has no use for them.
fn open_goldens<'a>(
    session: &Session,
    options: &Run,
    packs: &'a [PackFile],
) -> Result<Vec<Golden<'a>>> {
    if !options.uses_goldens() {
        return Ok(Vec::new());
    }
    let (setup, to_replace) =
        (&session.report.setup, options.bless && options.scope() == Scope::Whole);
    golden::require_apart(packs, setup)?;
    packs.iter().map(|pack| Golden::open(pack, setup, to_replace)).collect()
}

/// The part of `--check` that is about no one scenario of the run.
fn check_goldens(
    session: &mut Session,
    selection: &Selection,
    goldens: &[Golden],
    packs: &[PackFile],
    listings: &[PackListing],
    jobs: &[Job],
) -> Result<()> {
    let (report, finds_orphans) = (&mut session.report, !selection.is_filtered());
    let have_run: HashSet<usize> = jobs.iter().map(|job| job.pack).collect();
    for (index, (golden, listing)) in goldens.iter().zip(listings).enumerate() {
        golden.check(report, have_run.contains(&index), finds_orphans.then_some(listing))?;
    }
    if finds_orphans {
        report.add_problems(golden::orphans(&selection.paths, packs, &report.setup)?);
    }
    if report.exit() == Exit::Passed {
        session.console.line("");
        session.console.line("the golden transcripts match");
    }
    Ok(())
}
