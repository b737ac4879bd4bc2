//! What became of an operation. A refusal is an outcome; a harness error never is.

use std::fmt;

use serde_json::Value;
use smallvec::SmallVec;

use crate::{Name, named_enum};

named_enum! {
    /// Who refused an operation.
    pub enum Stage as "stage" {
        Wallet = "wallet",
        Prover = "prover",
        Hook = "hook",
        Engine = "engine",
    }
}

/// The reason of an operation that a `deny` hook refused.
pub const DENIED: &str = "denied";
/// The reason of a refusal that the shared words do not cover.
pub const OTHER: &str = "other";

/// The refuser's own code, unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    Number(i64),
    Text(Name),
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Provider-neutral.
    pub reason: Name,
    pub code: Code,
    pub stage: Stage,
}

/// A callee's reply, or its refusal.
pub type Answer<T> = Result<T, Refusal>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    Rejected(Refusal),
    /// The call or its reply never arrived.
    Lost,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accepted => f.write_str("accepted"),
            Self::Lost => f.write_str("lost"),
            Self::Rejected(Refusal { reason, code, stage }) => {
                write!(f, "rejected with {reason} by the {}", stage.name())?;
                match code {
                    Code::Text(code) if code == reason => Ok(()),
                    _ => write!(f, " (code {code})"),
                }
            }
        }
    }
}

/// Names alone: an event has no room for a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub kind: &'static str,
    pub fields: SmallVec<(&'static str, Name), 3>,
}

impl Event {
    pub fn field(&self, key: &str) -> Option<&str> {
        self.fields.iter().find(|(name, _)| *name == key).map(|(_, value)| value.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub verdict: Verdict,
    pub events: Vec<Event>,
    /// The reply, from a system that gives one.
    pub value: Option<Box<Value>>,
    /// What the callee made of each copy that reached it, unless that was just this one call.
    pub deliveries: Option<Vec<Outcome>>,
}

impl Outcome {
    pub fn accepted(events: Vec<Event>) -> Self {
        Self { verdict: Verdict::Accepted, events, value: None, deliveries: None }
    }

    pub fn rejected(refusal: Refusal) -> Self {
        Self {
            verdict: Verdict::Rejected(refusal),
            events: Vec::new(),
            value: None,
            deliveries: None,
        }
    }

    pub fn lost(deliveries: Vec<Self>) -> Self {
        Self {
            verdict: Verdict::Lost,
            events: Vec::new(),
            value: None,
            deliveries: Some(deliveries),
        }
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        match &self.verdict {
            Verdict::Rejected(refusal) => Some(refusal),
            _ => None,
        }
    }

    pub fn deliveries(&self) -> &[Self] {
        match (&self.deliveries, self.refusal()) {
            (Some(deliveries), _) => deliveries,
            (None, Some(refusal)) if refusal.stage != Stage::Engine => &[],
            (None, _) => std::slice::from_ref(self),
        }
    }
}
