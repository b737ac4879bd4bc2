//! Why the arena turned a call down.

use std::fmt;

use crun_core::{Fault, FaultKind};
use crun_market::Observation;

pub type Answer<T> = Result<T, Refusal>;

#[derive(Clone, Debug)]
pub struct Refusal {
    /// The protocol's name for the error, where it has one.
    pub name: Option<&'static str>,
    pub detail: String,
    /// The tick that the run awaits, for a client that lost a reply.
    pub observation: Option<Box<Observation>>,
    kind: FaultKind,
}

impl Refusal {
    pub(crate) fn new(detail: impl Into<String>) -> Self {
        Self { name: None, detail: detail.into(), observation: None, kind: FaultKind::Input }
    }

    pub(crate) fn named(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name: Some(name), ..Self::new(detail) }
    }

    pub(crate) fn awaiting(self, observation: Observation) -> Self {
        Self { observation: Some(Box::new(observation)), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "{name}: {}", self.detail),
            None => f.write_str(&self.detail),
        }
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        let help = fault.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        Self { kind: fault.kind, ..Self::new(format!("{fault}{help}")) }
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.kind, refusal.to_string())
    }
}
