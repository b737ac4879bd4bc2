//! What a finished scenario hands to the reports.

use std::time::Duration;

use serde_json::Value;

use crate::campaign::Campaign;
pub use crate::failure::{Failure, Sensitive};
use crate::figure::Figures;
use crate::{FaultKind, named_enum};

named_enum! {
    /// How a scenario is listed and counted.
    pub enum Status as "status" {
        Pass = "pass",
        Fail = "fail",
        Skip = "skip",
        Error = "error",
        /// It passed or skipped, but not with the steps of the transcript that it was held to.
        Changed = "changed",
    }
}

/// One scenario's or campaign's part in a run.
#[derive(Clone, Debug)]
pub struct ScenarioResult {
    pub file: String,
    pub line: usize,
    pub name: String,
    pub tags: Vec<String>,
    pub ending: Ending,
    /// Where its steps depart from a golden or a replayed transcript.
    pub difference: Option<Failure>,
    pub operations: u64,
    pub checks: u64,
    /// The last notes that the scenario logged.
    pub notes: Vec<Sensitive<String>>,
    pub duration: Duration,
    pub campaign: Option<Box<Campaign>>,
    pub attachments: Vec<Attachment>,
    /// Present if the run was asked to keep figures.
    pub figures: Option<Box<Figures>>,
}

/// A file that a domain made of one scenario.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub name: &'static str,
    /// A JSON document, or a string for a file of plain text.
    pub content: Value,
}

/// The attachment that describes the scenario. Reports quote it.
pub const IR_FILE: &str = "ir.json";

/// Which attachments a run wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keep {
    #[default]
    Nothing,
    Ir,
    /// Nothing but the IR is wanted of the run, so no model need be run.
    OnlyIr,
    Everything,
}

impl ScenarioResult {
    /// With no tags, and nothing counted yet.
    pub fn new(file: String, name: String, ending: Ending) -> Self {
        Self {
            file,
            line: 0,
            name,
            tags: Vec::new(),
            ending,
            difference: None,
            operations: 0,
            checks: 0,
            notes: Vec::new(),
            duration: Duration::ZERO,
            campaign: None,
            attachments: Vec::new(),
            figures: None,
        }
    }

    pub fn status(&self) -> Status {
        match self.ending {
            Ending::Passed | Ending::Skipped(_) if self.difference.is_some() => Status::Changed,
            _ => self.ending.status(),
        }
    }

    /// What it is held against: the fault that stopped it, or else its difference.
    pub fn failure(&self) -> Option<&Failure> {
        self.ending.failure().or(self.difference.as_ref())
    }

    /// The difference of a scenario that has a fault of its own too.
    pub fn further_difference(&self) -> Option<&Failure> {
        self.ending.failure().and(self.difference.as_ref())
    }

    pub fn attachment(&self, name: &str) -> Option<&Attachment> {
        self.attachments.iter().find(|attachment| attachment.name == name)
    }
}

/// How a scenario's own run ended, which is what a transcript records.
#[derive(Clone, Debug)]
pub enum Ending {
    Passed,
    /// With the capabilities that the backend lacks.
    Skipped(Vec<String>),
    Stopped(Failure),
}

impl Ending {
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Stopped(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Passed => Status::Pass,
            Self::Skipped(_) => Status::Skip,
            Self::Stopped(failure) if failure.stored.kind == FaultKind::Failed => Status::Fail,
            Self::Stopped(_) => Status::Error,
        }
    }
}
