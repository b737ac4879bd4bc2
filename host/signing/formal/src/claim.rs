//! What the model says of a scenario.

use crun_core::Fault;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Compare,
    Execution,
    Negative,
    Check,
}

/// Ordered by gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Held,
    Unknown,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Claim {
    pub kind: Kind,
    pub name: &'static str,
    pub status: Status,
    /// What the claim was tried on. It says nothing beyond that.
    pub bound: String,
    pub message: String,
    /// Where the model and the session part, if they do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<u64>,
}

impl Claim {
    pub(crate) fn new(
        kind: Kind,
        name: &'static str,
        bound: &str,
        (status, message): (Status, String),
    ) -> Self {
        Self { kind, name, status, bound: bound.into(), message, step: None }
    }

    fn describe(&self) -> String {
        let Self { name, message, .. } = self;
        let subject = match self.kind {
            Kind::Compare if self.status == Status::Failed => return message.clone(),
            Kind::Compare => format!("the comparison on `{name}`"),
            Kind::Execution => "the run on the model".into(),
            Kind::Negative => format!("the negative `{name}`"),
            Kind::Check => format!("the check `{name}`"),
        };
        let verb = if self.status == Status::Unknown { "is unknown" } else { "fails" };
        format!("{subject} {verb}: {message}")
    }
}

#[derive(Clone, Debug)]
pub struct Report {
    pub claims: Vec<Claim>,
    /// The model's own journal. Null if the claim `execution` is unknown.
    pub journal: Value,
}

impl Report {
    /// `None` only if every claim held. Of several divergences, it tells of the earliest.
    pub fn fault(&self) -> Option<Fault> {
        let open = self.claims.iter().filter(|claim| claim.status != Status::Held);
        let first = open.clone().min_by_key(|claim| {
            (std::cmp::Reverse(claim.status), claim.step.unwrap_or(u64::MAX))
        })?;
        let rest = open.filter(|claim| *claim != first).map(|claim| format!("`{}`", claim.name));
        let mut help = format!("bound: {}", first.bound);
        if rest.clone().next().is_some() {
            help += &format!("; these did not hold either: {}", Vec::from_iter(rest).join(", "));
        }
        let fault = if first.status == Status::Failed { Fault::failed } else { Fault::harness };
        Some(fault(first.describe()).help(help))
    }
}
