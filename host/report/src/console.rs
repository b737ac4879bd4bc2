//! What a run prints as it goes and when it ends.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crun_core::output::{to_stderr, to_stdout};
use crun_core::result::{Ending, Failure, ScenarioResult, Status};
use crun_core::transcript::Setup;
use crun_core::{Fault, FaultKind, Place};

use crate::github::Annotator;
use crate::report::Report;
use crate::terminal::{has_colour, is_set};
use crate::text::{count, plain, plain_failure, printable, skip_reason};
use crate::{campaign, diagnostic, progress};

/// Lines are held back until the scenarios behind them took this long: a write costs more than a
/// small scenario does.
const FLUSH_AFTER: Duration = Duration::from_millis(20);

pub struct Console {
    reveal: bool,
    colour: bool,
    /// Standard output is for data.
    uses_stderr: bool,
    annotator: Option<Annotator>,
    pub verbose: bool,
    pub quiet: bool,
    pending: String,
    pending_for: Duration,
    file: String,
}

impl Console {
    /// Private values show with `reveal`, or on a terminal outside CI.
    pub fn new(reveal: bool) -> Self {
        Self {
            reveal: reveal || io::stdout().is_terminal() && !is_set("CI"),
            colour: has_colour(&io::stdout()),
            uses_stderr: false,
            annotator: Annotator::from_environment(),
            verbose: false,
            quiet: false,
            pending: String::new(),
            pending_for: Duration::ZERO,
            file: String::new(),
        }
    }

    pub fn use_stderr(&mut self) {
        (self.uses_stderr, self.colour) = (true, has_colour(&io::stderr()));
    }

    pub fn reveals(&self) -> bool {
        self.reveal
    }

    pub fn line(&mut self, text: &str) {
        self.pending.push_str(&printable(text));
        self.pending.push('\n');
    }

    pub fn start(&mut self, setup: &Setup) {
        self.line(&setup.to_string());
        self.flush();
    }

    pub fn scenario(&mut self, scenario: &ScenarioResult) {
        let status = scenario.status();
        if self.quiet && status == Status::Pass {
            return;
        }
        if self.file != scenario.file {
            self.file.clone_from(&scenario.file);
            self.line("");
            self.line(&scenario.file);
        }
        self.pending.push_str("  ");
        self.label(status);
        match &scenario.ending {
            Ending::Skipped(lacking) => {
                self.line(&format!("{} ({})", scenario.name, skip_reason(lacking)))
            }
            _ if let Some(campaign) = &scenario.campaign => {
                self.line(&format!("{} ({})", scenario.name, campaign::size(campaign)));
                campaign::counts(campaign)
                    .iter()
                    .for_each(|line| self.line(&format!("          {line}")));
            }
            _ => self.line(&scenario.name),
        }
        if self.verbose && status == Status::Pass {
            self.notes(scenario);
        }
        self.pending_for += scenario.duration;
        if self.pending_for >= FLUSH_AFTER {
            self.flush();
        }
    }

    /// `rerun` gives the command that runs just one scenario.
    pub fn finish(&mut self, report: &Report, rerun: impl Fn(&ScenarioResult) -> Option<String>) {
        for (scenario, failure) in report.failures() {
            self.line("");
            self.label(scenario.status());
            self.line(&scenario.name);
            self.failure(failure);
            let reveal = self.reveal;
            let steps =
                scenario.campaign.iter().flat_map(|it| campaign::counterexample(it, reveal));
            steps.for_each(|line| self.line(&format!("  {line}")));
            self.notes(scenario);
            if let Some(difference) = scenario.further_difference() {
                self.failure(difference);
            }
            if failure.stored.private && failure.stored.comparison.is_some() && !self.reveal {
                self.line("  note: private values are masked; `--reveal` shows them");
            }
            if let Some(command) = rerun(scenario) {
                self.line(&format!("  rerun: {command}"));
            }
            let title = match scenario.status() {
                Status::Changed => format!("{} (changed)", scenario.name),
                _ => scenario.name.clone(),
            };
            self.annotate(&title, &failure.stored, &plain_failure(scenario));
        }
        report.problems.iter().for_each(|problem| self.problem(problem));

        self.line("");
        for notice in &report.notices {
            self.notice(notice);
        }
        if report.shard.as_ref().is_some_and(|label| label.shard.count > 1) {
            self.line("this is one shard: `crun merge` judges the whole run, and whether a campaign was vacuous");
        }
        if !report.scenarios.is_empty() {
            self.line(&report.totals());
        }
        if let Some(why) = report.why_nothing_ran() {
            self.line(&why);
        }
        if !report.problems.is_empty() {
            self.line(&format!(
                "the run did not pass: see the {} above",
                count(report.problems.len(), "problem")
            ));
        }
        self.flush();
    }

    pub fn notice(&mut self, notice: &str) {
        self.line(&format!("note: {notice}"));
    }

    pub fn fault(&mut self, fault: Fault) {
        self.problem(&fault.into());
    }

    pub fn failure(&mut self, failure: &Failure) {
        self.pending += &diagnostic::draw(failure.console.view(self.reveal), self.colour);
    }

    /// With its line of source.
    pub fn place(&mut self, place: &Place) {
        let source = place.source.as_deref().unwrap_or_default().trim().replace('\t', " ");
        self.line(&format!("  {}:{}: {source}", place.file, place.line));
    }

    /// A finding belongs with the results; an error goes to standard error.
    fn problem(&mut self, problem: &Failure) {
        let stream = (self.uses_stderr, self.colour);
        if problem.stored.kind != FaultKind::Failed {
            self.flush();
            self.use_stderr();
        }
        self.line("");
        self.failure(problem);
        self.annotate("crun", &problem.stored, &plain(&problem.stored, None));
        if self.uses_stderr {
            self.flush();
        }
        (self.uses_stderr, self.colour) = stream;
    }

    /// The one kind of output that GitHub's runner is meant to obey.
    fn annotate(&mut self, title: &str, fault: &Fault, text: &str) {
        let Some(annotator) = &self.annotator else { return };
        let line = annotator.line(title, fault, text);
        self.flush();
        let _ = match self.uses_stderr {
            true => io::stderr().write_all(line.as_bytes()),
            false => io::stdout().write_all(line.as_bytes()),
        };
    }

    fn label(&mut self, status: Status) {
        let (label, colour) = match status {
            Status::Pass => ("pass ", "32"),
            Status::Skip => ("skip ", "33"),
            Status::Fail => ("FAIL ", "1;31"),
            Status::Error => ("ERROR", "1;31"),
            Status::Changed => ("CHANGED", "1;31"),
        };
        let _ = match self.colour {
            true => write!(self.pending, "\x1b[{colour}m{label}\x1b[0m "),
            false => write!(self.pending, "{label} "),
        };
    }

    fn notes(&mut self, scenario: &ScenarioResult) {
        for note in &scenario.notes {
            self.line(&format!("  log: {}", note.view(self.reveal)));
        }
    }

    /// A closed pipe must not change the verdict, so a failed write is dropped.
    pub fn flush(&mut self) {
        progress::clear();
        match self.uses_stderr {
            true => to_stderr(&self.pending),
            false => _ = to_stdout(&self.pending),
        }
        self.pending.clear();
        self.pending_for = Duration::ZERO;
    }
}
