//! The JSON report, which `crun merge` also reads. docs/reports.md lists its fields.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use crun_core::campaign::{Campaign, Counterexample, SavedStep, Tally};
use crun_core::fault::Comparison;
use crun_core::limits::REPORT_BYTES;
use crun_core::result::{Attachment, Ending, IR_FILE, ScenarioResult, Status};
use crun_core::shard::ShardLabel;
use crun_core::transcript::Setup;
use crun_core::{Fault, FaultKind, Result, files};
use serde::{Deserialize, Serialize};

use crate::report::Report;

const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Document {
    crun_report: u64,
    status: String,
    exit_code: u8,
    #[serde(flatten)]
    setup: Setup,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shard: Option<ShardLabel>,
    totals: BTreeMap<String, usize>,
    scenarios: Vec<Scenario>,
    problems: Vec<Problem>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    notices: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Scenario {
    name: String,
    status: String,
    backend: String,
    prover: String,
    file: String,
    line: usize,
    tags: Vec<String>,
    operations: u64,
    checks: u64,
    seconds: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lacks: Option<Vec<String>>,
    failure: Option<Problem>,
    /// The failure is a difference from a transcript, and the scenario's own checks held.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    changed: bool,
    /// Of a scenario that has a failure of its own too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    difference: Option<Problem>,
    #[serde(flatten)]
    campaign: Option<CampaignFields>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ir: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
struct CampaignFields {
    #[serde(flatten)]
    tally: Tally,
    counterexample: Option<Vec<SavedStep>>,
    /// The seed and the index of the counterexample's run.
    found_in: Option<(u64, u64)>,
}

#[derive(Serialize, Deserialize)]
struct Problem {
    kind: FaultKind,
    message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    after: Vec<String>,
    expected: Option<String>,
    actual: Option<String>,
    help: Option<String>,
    stack: Vec<Place>,
}

#[derive(Serialize, Deserialize)]
struct Place {
    file: String,
    line: Option<usize>,
    function: Option<String>,
}

/// Version 1 has four statuses, and a tool that reads it must take a changed scenario for a failure.
pub fn stored_status(status: Status) -> &'static str {
    if status == Status::Changed { Status::Fail.name() } else { status.name() }
}

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut totals = BTreeMap::new();
    for status in Status::ALL {
        *totals.entry(stored_status(*status).into()).or_default() += report.count(*status);
    }
    let document = Document {
        crun_report: FORMAT_VERSION,
        status: report.verdict().into(),
        exit_code: report.exit() as u8,
        setup: report.setup.clone(),
        shard: report.shard.clone(),
        totals,
        scenarios: report
            .scenarios
            .iter()
            .map(|result| Scenario::new(&report.setup, result))
            .collect(),
        problems: report.stored_problems().iter().map(Problem::from).collect(),
        notices: report.notices.clone(),
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

pub fn read_json(path: &Path) -> Result<Report> {
    let text = files::read_text(path, REPORT_BYTES)?;
    let document: Document = serde_json::from_str(&text).map_err(|error| {
        let fault = files::bad_json("this is neither a transcript nor a JSON report", path, &error);
        files::blame_typography(fault, &text)
    })?;
    let refuse = |message: String| Fault::input(message).in_file(path);
    if document.crun_report != FORMAT_VERSION {
        return Err(refuse(format!("the report has format version {}", document.crun_report)));
    }
    let mut report = Report::new(document.setup);
    report.shard = document.shard;
    report.notices = document.notices;
    for scenario in document.scenarios {
        let (name, status) = (scenario.name.clone(), scenario.status.clone());
        let result = ScenarioResult::from(scenario);
        if stored_status(result.status()) != status {
            return Err(refuse(format!("the status of `{name}` does not fit its failure")));
        }
        report.scenarios.push(result);
    }
    // That one shard had nothing to run is no problem of the whole.
    if document.exit_code != crate::Exit::NothingRan as u8 {
        report.add_problems(document.problems.into_iter().map(Fault::from));
    }
    if report.exit() as u8 != document.exit_code {
        return Err(refuse(
            "the report's exit code does not fit its scenarios and problems".into(),
        ));
    }
    Ok(report)
}

impl Scenario {
    fn new(setup: &Setup, result: &ScenarioResult) -> Self {
        let lacks = match &result.ending {
            Ending::Skipped(lacking) => Some(lacking.clone()),
            Ending::Passed | Ending::Stopped(_) => None,
        };
        let campaign = result.campaign.as_ref().map(|campaign| CampaignFields {
            tally: campaign.tally.clone(),
            counterexample: campaign.counterexample.as_ref().map(|found| found.steps.clone()),
            found_in: campaign.counterexample.as_ref().map(|found| (found.seed, found.run)),
        });
        Self {
            name: result.name.clone(),
            status: stored_status(result.status()).into(),
            backend: setup.backend.clone(),
            prover: setup.prover.clone(),
            file: result.file.clone(),
            line: result.line,
            tags: result.tags.clone(),
            operations: result.operations,
            checks: result.checks,
            seconds: result.duration.as_micros() as f64 / 1e6,
            lacks,
            failure: result.failure().map(|failure| (&failure.stored).into()),
            changed: result.status() == Status::Changed,
            difference: result.further_difference().map(|found| (&found.stored).into()),
            campaign,
            ir: result.attachment(IR_FILE).map(|ir| ir.content.clone()),
        }
    }
}

impl From<Scenario> for ScenarioResult {
    fn from(scenario: Scenario) -> Self {
        let Scenario {
            name,
            file,
            line,
            tags,
            operations,
            checks,
            seconds,
            lacks,
            failure,
            changed,
            difference,
            campaign,
            ir,
            ..
        } = scenario;
        let (failure, difference) = if changed { (None, failure) } else { (failure, difference) };
        let ending = match (failure, lacks) {
            (Some(failure), _) => Ending::Stopped(Fault::from(failure).into()),
            (None, Some(lacks)) => Ending::Skipped(lacks),
            (None, None) => Ending::Passed,
        };
        let campaign = campaign.map(|CampaignFields { tally, counterexample, found_in }| {
            let counterexample = counterexample
                .zip(found_in)
                .map(|(steps, (seed, run))| Counterexample { seed, run, steps });
            Box::new(Campaign { tally, counterexample, ..Campaign::default() })
        });
        let duration = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        Self {
            attachments: Vec::from_iter(ir.map(|content| Attachment { name: IR_FILE, content })),
            difference: difference.map(|difference| Fault::from(difference).into()),
            line,
            tags,
            operations,
            checks,
            duration,
            campaign,
            ..Self::new(file, name, ending)
        }
    }
}

impl From<&Fault> for Problem {
    fn from(fault: &Fault) -> Self {
        let places = fault.stack.iter().map(|place| Place {
            file: place.file.clone(),
            line: Some(place.line).filter(|line| *line > 0),
            function: place.function.clone(),
        });
        let (expected, actual) =
            fault.comparison.clone().map(|sides| (sides.expected, sides.actual)).unzip();
        Self {
            kind: fault.kind,
            message: fault.message.clone(),
            after: fault.context.clone(),
            expected,
            actual,
            help: fault.help.clone(),
            stack: places.collect(),
        }
    }
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        let mut fault = Self::new(problem.kind, problem.message);
        fault.comparison = problem
            .expected
            .zip(problem.actual)
            .map(|(expected, actual)| Comparison { expected, actual });
        fault.context = problem.after;
        fault.help = problem.help;
        fault.stack.extend(problem.stack.into_iter().map(|Place { file, line, function }| {
            crun_core::Place { function, ..crun_core::Place::new(file, line.unwrap_or(0), 0) }
        }));
        fault
    }
}
