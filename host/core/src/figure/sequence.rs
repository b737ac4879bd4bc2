//! What parties did, and sent each other, in the order of time.

use crate::excerpt::Excerpt;

#[derive(Clone, Debug)]
pub struct Sequence {
    pub lanes: Vec<Lane>,
    pub events: Excerpt<Event>,
}

#[derive(Clone, Debug)]
pub struct Lane {
    pub name: String,
    pub role: String,
}

#[derive(Clone, Debug)]
pub struct Event {
    /// In virtual milliseconds.
    pub time: u64,
    pub reach: Reach,
    pub label: String,
    /// What was done to it, or came of it.
    pub remark: String,
    /// A longer name, for whoever points at it.
    pub hint: &'static str,
    pub tone: Tone,
    /// The lanes that cannot be reached just after it.
    pub absent: Vec<usize>,
}

/// The lanes that an event concerns, by index.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    All,
    Lane(usize),
    Message { from: usize, to: usize, lost: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Success,
    /// The scenario brought it about.
    Fault,
    /// The system refused, or gave up.
    Refusal,
}
