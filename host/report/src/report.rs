//! A finished run, and the verdict on it.

use std::collections::BTreeSet;

use crun_core::result::{Failure, ScenarioResult, Status};
use crun_core::shard::ShardLabel;
use crun_core::transcript::Setup;
use crun_core::{Fault, FaultKind};

use crate::html::Exhibits;

/// The verdict on a command, as its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    Broke = 3,
    NothingRan = 4,
    Interrupted = 130,
}

impl From<FaultKind> for Exit {
    fn from(kind: FaultKind) -> Self {
        match kind {
            FaultKind::Interrupted => Self::Interrupted,
            FaultKind::Failed => Self::Failed,
            FaultKind::Input => Self::BadInput,
            FaultKind::Harness => Self::Broke,
        }
    }
}

/// All that a run's verdict rests on. The exit code, the console, every file and a merge take the
/// verdict from [`Report::exit`], and each scenario's status from [`ScenarioResult::status`].
pub struct Report {
    pub setup: Setup,
    pub shard: Option<ShardLabel>,
    pub scenarios: Vec<ScenarioResult>,
    /// What went wrong outside any scenario: a pack that does not load, a file not written.
    pub problems: Vec<Failure>,
    /// What is worth knowing and has no part in the verdict, such as an engine's new version.
    pub notices: BTreeSet<String>,
    /// Why no scenario was chosen, if none was.
    pub nothing_chosen: Option<String>,
    pub exhibits: Exhibits,
}

impl Report {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            shard: None,
            scenarios: Vec::new(),
            problems: Vec::new(),
            notices: BTreeSet::new(),
            nothing_chosen: None,
            exhibits: Exhibits::default(),
        }
    }

    pub fn add_problems(&mut self, faults: impl IntoIterator<Item = Fault>) {
        self.problems.extend(faults.into_iter().map(Failure::from));
    }

    pub fn count(&self, status: Status) -> usize {
        self.scenarios.iter().filter(|scenario| scenario.status() == status).count()
    }

    /// The scenarios that failed, broke or changed.
    pub fn failures(&self) -> impl Iterator<Item = (&ScenarioResult, &Failure)> {
        self.scenarios.iter().filter_map(|scenario| Some((scenario, scenario.failure()?)))
    }

    pub fn exit(&self) -> Exit {
        let failures = self.failures().map(|(_, failure)| failure).chain(&self.problems);
        match failures.map(|failure| failure.stored.kind).max() {
            Some(kind) => kind.into(),
            None if self.count(Status::Pass) == 0 => Exit::NothingRan,
            None => Exit::Passed,
        }
    }

    /// The problems, and the lack of any scenario to judge by, as files may hold them.
    pub fn stored_problems(&self) -> Vec<Fault> {
        let stored = self.problems.iter().map(|problem| problem.stored.clone());
        stored.chain(self.why_nothing_ran().map(Fault::input)).collect()
    }

    pub fn why_nothing_ran(&self) -> Option<String> {
        let why = self.nothing_chosen.as_deref().unwrap_or("every scenario was skipped");
        (self.exit() == Exit::NothingRan).then(|| format!("nothing ran: {why}"))
    }

    /// Errors count as failures.
    pub fn totals(&self) -> String {
        let (passed, skipped) = (self.count(Status::Pass), self.count(Status::Skip));
        let failed = self.count(Status::Fail) + self.count(Status::Error);
        let changed = match self.count(Status::Changed) {
            0 => String::new(),
            changed => format!("{changed} changed, "),
        };
        format!("{passed} passed, {failed} failed, {changed}{skipped} skipped")
    }

    pub fn verdict(&self) -> &'static str {
        match self.exit() {
            Exit::Passed => "pass",
            Exit::Failed => "fail",
            Exit::BadInput | Exit::Broke | Exit::NothingRan | Exit::Interrupted => "error",
        }
    }
}
