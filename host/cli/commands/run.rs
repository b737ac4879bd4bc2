//! `crun PATH...`

use crun_core::files::Staged;
use crun_core::result::{Keep, Status};
use crun_core::shard::ShardLabel;
use crun_core::transcript::Transcript;
use crun_core::{Fault, Result};
use crun_report::{Exit, count};
use crun_runner::CampaignSettings;

use crate::discover::{self, PackFile};
use crate::golden::{self, Golden};
use crate::options::Run;
use crate::outputs::{self, bundle};
use crate::session::{Session, Stop, scratch_transcript};
use crate::{Crun, select};

pub fn execute(crun: Crun, options: &Run) -> Result<Exit> {
    let mut session = Session::new(crun, &options.engine, &options.conduct)?;
    let index = options.bundle.as_deref().map(bundle::index_path);
    let targets = options.transcript.iter().chain(&index).map(|path| path.as_path());
    outputs::check_targets(session.report_paths().map(|path| path as &_).chain(targets), &[])?;
    if options.bundle.is_some() {
        session.keep = Keep::Everything;
    }
    session.report.shard = options.selection.shard.map(|shard| ShardLabel {
        shard,
        plan: String::new(),
        needs_report: options.check || options.bless || options.forbid_skips,
        inputs: <_>::default(),
    });
    let packs = discover::packs(&options.selection.paths);
    let result = packs.map_err(Stop::from).and_then(|packs| {
        let result = run(&mut session, options, &packs);
        if let Some(folder) = &options.bundle {
            let written = bundle::write(folder, &session.report, &packs);
            session.report.add_problems(written.err());
        }
        result
    });
    Ok(session.finish(result))
}

fn run(session: &mut Session, options: &Run, packs: &[PackFile]) -> Result<(), Stop> {
    let Run { selection, check, bless, .. } = options;
    let (uses_goldens, complete) =
        (*check || *bless, !selection.is_filtered() && selection.shard.is_none());
    // A golden transcript has a campaign whole, so there each goes to one shard.
    let shard = selection.shard.filter(|_| !uses_goldens);
    let campaigns = CampaignSettings {
        runs: options.runs.map(Into::into),
        time: options.time,
        shard,
        progress: None,
    };
    let suite = session.load(packs, uses_goldens || options.transcript.is_some(), campaigns)?;
    let Some(mut jobs) = session.choose(selection, suite) else { return Ok(()) };
    if let Some(ShardLabel { shard, plan, .. }) = &mut session.report.shard {
        let Run { runs, time, forbid_skips, .. } = options;
        let options = format!("{runs:?} {time:?} {check} {bless} {forbid_skips}");
        *plan = select::plan(&jobs, packs, suite, &options);
        jobs = select::deal(*shard, &jobs, &suite.packs, !uses_goldens);
        // It still writes its files, which the merge needs.
        session.report.nothing_chosen =
            jobs.is_empty().then(|| format!("shard {} is empty", shard.number));
    }
    let setup = session.report.setup.clone();
    let goldens = packs
        .iter()
        .filter(|_| uses_goldens)
        .map(|pack| Golden::open(pack, &setup, *bless && complete));
    let goldens: Vec<Golden> = goldens.collect::<Result<_>>()?;

    let file = match &options.transcript {
        Some(path) => Some(Staged::create(path)?),
        None => uses_goldens.then(scratch_transcript).transpose()?,
    };
    let file = session.run(suite, packs, &jobs, file)?;

    let skipped = session.report.count(Status::Skip);
    if options.forbid_skips && skipped > 0 {
        let message = format!("{} skipped under `--forbid-skips`", count(skipped, "scenario"));
        session.report.add_problems([Fault::failed(message)]);
    }
    let Some(file) = file else { return Ok(()) };
    let mut use_goldens = || -> Result<()> {
        let this_run = Transcript::open(file.path())?;
        if *check {
            for (golden, listing) in goldens.iter().zip(&suite.packs) {
                let listing = (!selection.is_filtered()).then_some(listing);
                let differences = golden.check(&this_run, listing, &mut session.report.exhibits)?;
                session.report.add_problems(differences);
                session.report.notices.extend(golden.engine_change(&setup));
            }
            if !selection.is_filtered() {
                session.report.add_problems(golden::orphans(&selection.paths, packs, &setup)?);
            }
            if session.report.problems.is_empty() {
                session.console.line("");
                session.console.line("the golden transcripts match");
            }
        } else if session.report.exit() == Exit::Passed {
            let written = golden::bless(&goldens, &suite.packs, &this_run, complete)?;
            session.console.line("");
            session.console.line(&format!("blessed {}", count(written, "golden transcript")));
        } else {
            session.console.line("");
            session.console.line("nothing was blessed, because the run did not pass");
        }
        Ok(())
    };
    let result = if uses_goldens { use_goldens() } else { Ok(()) };
    if options.transcript.is_some() {
        file.commit()?;
    }
    Ok(result?)
}
