//! Joins the shards of one run into what a single run would have given.

mod order;
mod transcripts;

use std::collections::HashSet;
use std::path::Path;

use crun_core::campaign::{Campaign, Merged};
use crun_core::result::{Ending, ScenarioResult, Status};
use crun_core::shard::interleave;
use crun_core::{Fault, FaultKind, Place, Result};

use self::order::order;
pub use self::transcripts::{shard_faults, transcripts};
use crate::html::Exhibits;
use crate::report::Report;

const LACKS_FIGURES: &str = "This page was merged from shards, whose files hold no sequence \
    diagram, equity curve or side-by-side difference. Each shard's own HTML report has them.";
const LACKS_TRANSCRIPTS: &str = "It has no steps, because no transcripts were merged.";
const LACKS_REPORTS: &str = "It has no tags, times, places or reasons for failures, because no \
    JSON reports were merged.";

/// Each report comes with the file that it was read from.
pub fn reports(shards: Vec<(&Path, Report)>) -> Result<Report> {
    join(shards).map(|(report, _)| report)
}

/// The run as the joined reports and the joined transcripts tell it together.
pub fn whole(
    of_reports: Option<Report>,
    of_transcripts: Option<Report>,
    mut exhibits: Exhibits,
) -> Result<Report> {
    exhibits.lack(LACKS_FIGURES);
    let mut report = match (of_reports, of_transcripts) {
        (Some(one), Some(other)) if !statuses(&one).eq(statuses(&other)) => {
            return Err(different_runs());
        }
        // A report says more than a transcript does, but may not hide a graver problem.
        (Some(mut report), Some(other)) => {
            let gravest = report.problems.iter().map(|problem| problem.stored.kind).max();
            let graver = other.problems.into_iter().filter(|own| Some(own.stored.kind) > gravest);
            report.problems.extend(graver);
            report
        }
        (Some(report), None) => {
            exhibits.lack(LACKS_TRANSCRIPTS);
            report
        }
        (None, Some(report)) => {
            exhibits.lack(LACKS_REPORTS);
            report
        }
        (None, None) => return Err(Fault::input("there is nothing to merge")),
    };
    exhibits.add_outlines(&report.scenarios)?;
    report.exhibits = exhibits;
    Ok(report)
}

pub fn different_runs() -> Fault {
    Fault::input("the reports and the transcripts are from different runs")
}

fn statuses(report: &Report) -> impl Iterator<Item = (&str, Status)> {
    report.scenarios.iter().map(|scenario| (&*scenario.name, scenario.ending.status()))
}

/// Beside each scenario: which of `shards` has its lines, or `None` if they are a sum.
fn join(shards: Vec<(&Path, Report)>) -> Result<(Report, Vec<Option<usize>>)> {
    let order = order(&shards)?;
    let mut whole = Report::new(shards[0].1.setup.clone());
    let mut parts: Vec<Vec<(usize, ScenarioResult)>> = order.iter().map(|_| Vec::new()).collect();
    let mut known = HashSet::new();
    let cause = shards.iter().filter_map(|(path, shard)| stopped(path, shard, "finish"));
    let cause = cause.max_by_key(|fault| fault.kind);
    for (index, (_, report)) in shards.into_iter().enumerate() {
        whole.notices.extend(report.notices);
        let problems = report.problems.into_iter();
        whole.problems.extend(problems.filter(|problem| known.insert(problem.stored.clone())));
        parts[order[index]] = report.scenarios.into_iter().map(|result| (index, result)).collect();
    }
    // Scenarios that do not fit together are most likely those of a shard that stopped half-way.
    let explain = |fault| cause.clone().unwrap_or(fault);
    let groups = interleave(parts, |(_, a), (_, b)| (&a.file, &a.name) == (&b.file, &b.name));
    let groups = groups.map_err(explain)?;
    let sources;
    (sources, whole.scenarios) = groups.into_iter().map(join_parts).collect::<Result<_>>()?;
    require_one_run(&whole.scenarios).map_err(explain)?;
    if whole.scenarios.is_empty() {
        whole.nothing_chosen = Some("no shard chose a scenario".into());
    }
    Ok((whole, sources))
}

/// Says that a shard did not run, or did not finish, because of its gravest problem.
fn stopped(path: &Path, report: &Report, verb: &str) -> Option<Fault> {
    let shard = report.shard.as_ref()?.shard;
    let problems = report.problems.iter().map(|problem| &problem.stored);
    // Of several that are as grave, the first is the cause.
    let cause = problems.rev().max_by_key(|problem| problem.kind)?;
    let message = format!("shard {}/{} did not {verb}: {cause}", shard.number, shard.count);
    Some(Fault::new(cause.kind.max(FaultKind::Input), message).in_file(path))
}

/// Shards that know a pack by different paths leave the parts of its campaigns apart, and unjudged.
fn require_one_run(scenarios: &[ScenarioResult]) -> Result<()> {
    let (mut files, mut names) = (HashSet::new(), HashSet::new());
    for pack in scenarios.chunk_by(|a, b| a.file == b.file) {
        let is_unjudged = |scenario: &ScenarioResult| {
            let passed =
                scenario.campaign.as_ref().filter(|_| scenario.ending.status() == Status::Pass);
            passed.is_some_and(|campaign| campaign.tally.require_meaning().is_err())
        };
        let file = &pack[0].file;
        if !files.insert(file)
            || pack
                .iter()
                .any(|scenario| !names.insert((file, &scenario.name)) || is_unjudged(scenario))
        {
            return Err(Fault::input(format!(
                "the shards do not agree on the scenarios of `{file}`"
            ))
            .help("give each shard the same relative paths"));
        }
    }
    Ok(())
}

/// Of one scenario, or of the parts of a campaign. Each comes with the index of its shard.
fn join_parts(mut group: Vec<(usize, ScenarioResult)>) -> Result<(Option<usize>, ScenarioResult)> {
    let campaigns = group.iter().filter_map(|(_, part)| {
        Some((part.campaign.as_deref()?, part.ending.status() == Status::Pass))
    });
    let merged = (group.len() > 1 && campaigns.clone().count() == group.len())
        .then(|| Campaign::merge(campaigns))
        .transpose()?;
    let part = match merged {
        Some(Merged::Failed { part, .. }) => part,
        _ => group
            .iter()
            .position(|(_, part)| matches!(part.ending, Ending::Stopped(_)))
            .unwrap_or(0),
    };
    let (shard, mut result) = group.swap_remove(part);
    let source = (!matches!(merged, Some(Merged::Whole { .. }))).then_some(shard);
    for (_, other) in group {
        result.difference = result.difference.or(other.difference);
        result.operations = result.operations.saturating_add(other.operations);
        result.checks = result.checks.saturating_add(other.checks);
    }
    if let (Some(merged), Some(campaign)) = (merged, &mut result.campaign) {
        campaign.tally = match merged {
            Merged::Failed { tally, .. } | Merged::Whole { tally, vacuous: None } => tally,
            Merged::Whole { tally, vacuous: Some(fault) } => {
                result.ending =
                    Ending::Stopped(fault.at(Place::new(&result.file, result.line, 0)).into());
                tally
            }
        };
    }
    Ok((source, result))
}
