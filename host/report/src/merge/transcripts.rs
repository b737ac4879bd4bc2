//! Joins the shards' transcripts.

use std::cmp::Reverse;
use std::collections::HashSet;

use crun_core::campaign::Campaign;
use crun_core::files::Staged;
use crun_core::result::{Ending, ScenarioResult, Status};
use crun_core::shard::{ShardFaults, ShardProblem};
use crun_core::transcript::{Block, Recorder, Transcript, Writer};
use crun_core::{Fault, FaultKind, Place, Result};

use super::join;
use crate::html::Exhibits;
use crate::report::Report;
use crate::window::window;

// These keep a transcript's last line within the limit on a line. Its report has the rest.
const MOST_PROBLEMS: usize = 50;
const MESSAGE_CHARS: usize = 1000;
const MOST_HARNESS_ERRORS: usize = 10_000;

type Stored<'a> = Option<(&'a Transcript, &'a Block)>;

/// Returns what can be told from transcripts alone, and `target` with the joined transcript in it.
pub fn transcripts(
    shards: &[Transcript],
    target: Option<Staged>,
    exhibits: &mut Exhibits,
) -> Result<(Report, Option<Staged>)> {
    let reports = shards.iter().map(|shard| Ok((shard.path.as_path(), report_of(shard)?)));
    let (report, sources) = join(reports.collect::<Result<_>>()?)?;
    let stored = report.scenarios.iter().zip(sources).map(|(result, source)| -> Stored {
        let shard = &shards[source?];
        Some((shard, shard.pack(&result.file)?.block(&result.name)?))
    });
    let stored = Vec::from_iter(stored);
    for (result, lines) in report.scenarios.iter().zip(&stored) {
        exhibits.add_stored(result, *lines)?;
    }
    let written = target.map(|target| write(&report, &stored, target)).transpose()?;
    Ok((report, written))
}

fn write(report: &Report, stored: &[Stored], target: Staged) -> Result<Staged> {
    let mut writer = Writer::new(target, &report.setup, None)?;
    let mut open_pack = None;
    for (result, lines) in report.scenarios.iter().zip(stored) {
        if open_pack.replace(&result.file) != Some(&result.file) {
            writer.pack(&result.file)?;
        }
        if let Some((shard, block)) = lines {
            writer.copy(shard, block)?;
        } else if let Some(campaign) = &result.campaign {
            let mut recorder = Recorder::new(true);
            campaign.record(&mut recorder)?;
            let mut record = recorder.finish();
            writer.scenario(&result.name, &mut record, result.ending.status())?;
        }
    }
    writer.finish()
}

/// What a shard's transcript must add to its lines, for the merge to reach the same verdict.
pub fn shard_faults(report: &Report) -> ShardFaults {
    let mut problems = Vec::from_iter(report.problems.iter().map(|problem| &problem.stored));
    problems.sort_by_key(|problem| Reverse(problem.kind));
    let problems = problems.iter().take(MOST_PROBLEMS).map(|problem| ShardProblem {
        kind: problem.kind,
        message: window(&problem.to_string(), 0, MESSAGE_CHARS),
    });
    let harness_errors = report.scenarios.iter().enumerate().filter_map(|(index, scenario)| {
        (scenario.failure()?.stored.kind == FaultKind::Harness).then_some(index)
    });
    ShardFaults {
        problems: problems.collect(),
        harness_errors: harness_errors.take(MOST_HARNESS_ERRORS).collect(),
    }
}

fn report_of(transcript: &Transcript) -> Result<Report> {
    let mut report = Report::new(transcript.setup.clone());
    report.shard.clone_from(&transcript.shard);
    let ShardFaults { problems, harness_errors } = &transcript.shard_faults;
    report.add_problems(problems.iter().map(|problem| Fault::new(problem.kind, &problem.message)));
    let harness_errors: HashSet<&usize> = harness_errors.iter().collect();
    for (pack, block) in
        transcript.packs.iter().flat_map(|pack| pack.blocks.iter().map(move |block| (pack, block)))
    {
        transcript.require_intact(block)?;
        let stopped = |kind| {
            let fault = Fault::new(kind, "it did not pass in its shard, whose report says why");
            Ending::Stopped(
                fault.at(Place::new(transcript.path.display(), block.first_line, 0)).into(),
            )
        };
        let ending = match block.status {
            Status::Pass => Ending::Passed,
            Status::Skip => Ending::Skipped(vec!["a capability".into()]),
            Status::Fail | Status::Changed => stopped(FaultKind::Failed),
            Status::Error if harness_errors.contains(&report.scenarios.len()) => {
                stopped(FaultKind::Harness)
            }
            Status::Error => stopped(FaultKind::Input),
        };
        report.scenarios.push(ScenarioResult {
            campaign: Campaign::read(transcript, block)?.map(Box::new),
            ..ScenarioResult::new(pack.name.clone(), block.name.clone(), ending)
        });
    }
    Ok(report)
}
