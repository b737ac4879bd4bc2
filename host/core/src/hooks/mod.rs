//! Fault injection, written once for every domain.
//!
//! A domain describes each call as a [`Frame`] and sends it down a [`Wire`]; the first armed hook
//! that selects the frame decides what reaches the callee and what comes back. A domain that has a
//! queue of its own asks [`Wire::intercept`] instead, and carries out the action there.

mod registry;
mod wire;

pub use registry::{Firing, Hook, Hooks};
pub use wire::{Endpoint, Sent, Wire};

use serde_json::{Value, json};

use crate::{Name, Result, named_enum, vocabulary};

/// The fields of a call that selectors can filter on.
pub type Frame<'a> = [(&'static str, &'a str)];

named_enum! {
    /// Where a selector looks.
    pub enum Point as "selector" {
        Call = "call",
        Ingress = "ingress",
        Egress = "egress",
        Site = "site",
    }
}

/// A frame as it passes the hooks.
pub struct Passage<'a> {
    pub points: &'a [Point],
    pub frame: &'a Frame<'a>,
    /// In virtual milliseconds.
    pub time: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    pub point: Point,
    pub filters: Vec<(&'static str, Name)>,
    /// Counts the calls that pass the filters, from 1.
    pub nth: Option<u64>,
    /// The schedule: from `after` on, and short of `before`.
    pub after: Option<u64>,
    pub before: Option<u64>,
}

impl Selector {
    /// Whatever `nth` is.
    pub fn matches(&self, Passage { points, frame, time }: &Passage) -> bool {
        points.contains(&self.point)
            && self.filters.iter().all(|(key, value)| frame.contains(&(*key, value.as_str())))
            && self.after.is_none_or(|after| after <= *time)
            && self.before.is_none_or(|before| *time < before)
    }
}

named_enum! {
    /// How `equivocate` changes the bytes that vouch for a message.
    pub enum Mutation as "variant" {
        FlipBit = "flip-bit",
        Truncate = "truncate",
    }
}

impl Mutation {
    pub fn apply(self, bytes: &[u8]) -> Vec<u8> {
        match (self, bytes) {
            (_, []) => vec![1],
            (Self::FlipBit, [first, rest @ ..]) => [&[first ^ 1], rest].concat(),
            (Self::Truncate, _) => bytes[..bytes.len() / 2].to_vec(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Refuses the call with this code before the callee sees it.
    Deny(Name),
    Drop,
    DropReply,
    Duplicate,
    /// Delivers the call, then the previous one that passed the filters, or else this one, again.
    Replay,
    /// By this many virtual milliseconds.
    Delay(u64),
    Equivocate(Mutation),
    /// Equivocates with what a second, self-consistent copy of the sender would say.
    Fork,
    Disconnect(Name),
    Reconnect(Name),
    /// The peer, and what it preserves.
    Restart(Name, Vec<Name>),
    /// Runs the script's callback with this index, then delivers the call.
    Then(usize),
}

const FORK: &str = "fork";

impl Action {
    /// What `equivocate` takes.
    pub fn variants() -> Vec<&'static str> {
        [Mutation::NAMES, &[FORK]].concat()
    }

    pub fn equivocation(variant: &str) -> Result<Self> {
        match (variant, Mutation::parse(variant)) {
            (FORK, _) => Ok(Self::Fork),
            (_, Ok(mutation)) => Ok(Self::Equivocate(mutation)),
            _ => Err(vocabulary::unknown("variant", variant, Self::variants())),
        }
    }

    /// By name, in the order that a script gives them.
    pub fn arguments(&self) -> Vec<(&'static str, Value)> {
        match self {
            Self::Deny(code) => vec![("code", json!(code))],
            Self::Delay(ms) => vec![("ms", json!(ms))],
            Self::Equivocate(mutation) => vec![("variant", mutation.name().into())],
            Self::Fork => vec![("variant", FORK.into())],
            Self::Disconnect(peer) | Self::Reconnect(peer) => vec![("peer", json!(peer))],
            Self::Restart(peer, kept) => vec![("peer", json!(peer)), ("preserve", json!(kept))],
            Self::Drop | Self::DropReply | Self::Duplicate | Self::Replay | Self::Then(_) => vec![],
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Deny(_) => "deny",
            Self::Drop => "drop",
            Self::DropReply => "drop_reply",
            Self::Duplicate => "duplicate",
            Self::Replay => "replay",
            Self::Delay(_) => "delay",
            Self::Equivocate(_) | Self::Fork => "equivocate",
            Self::Disconnect(_) => "disconnect",
            Self::Reconnect(_) => "reconnect",
            Self::Restart(..) => "restart",
            Self::Then(_) => "then",
        }
    }
}
