//! What the queue carries.

use std::collections::VecDeque;

use crun_core::Name;
use crun_core::hooks::Point;

use super::Config;
use crate::names::{LocalCall, Score, Store};
use crate::protocol::Bytes;
use crate::rounds::Round;

#[derive(Clone)]
pub enum Kind {
    Start,
    Timeout,
    /// With the reason of an `abort-session`.
    Call(LocalCall, Name),
    Egress(Letter),
    Ingress(Letter),
    Disconnect,
    Reconnect,
    Restart(Vec<Store>),
}

/// The network vouches for all of it but the payload's meaning, unless it is `forged`.
#[derive(Clone)]
pub struct Letter {
    pub from: usize,
    pub to: usize,
    /// The session and attempt in which it was made, and that session's score.
    pub stamp: (usize, u32, Score),
    pub payload: Bytes,
    /// Its sender lies.
    pub altered: bool,
    pub forged: bool,
}

#[derive(Clone)]
pub struct Frame {
    pub kind: Kind,
    /// From 1; 0 for a peer-lifecycle frame.
    pub session: usize,
    pub peer: Option<usize>,
    /// From 1, with what it is called.
    pub round: Option<(usize, &'static Round)>,
    /// The hooks have seen it.
    pub passed: bool,
    pub muted: bool,
}

pub const WIRE_KINDS: [&str; 2] = ["round", "result"];

/// All that outputs show of a frame.
#[derive(Clone, Copy)]
pub struct Header {
    pub frame_type: &'static str,
    pub kind: &'static str,
    pub session: usize,
    pub peer: Option<usize>,
    pub route: Option<(usize, usize)>,
    pub round: Option<(usize, &'static Round)>,
}

impl Frame {
    pub fn new(kind: Kind, session: usize, peer: Option<usize>) -> Self {
        Self { kind, session, peer, round: None, passed: false, muted: false }
    }

    pub fn of_peer(kind: Kind, peer: usize) -> Self {
        Self::new(kind, 0, Some(peer))
    }

    pub fn letter(&self) -> Option<&Letter> {
        match &self.kind {
            Kind::Egress(letter) | Kind::Ingress(letter) => Some(letter),
            _ => None,
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, Kind::Call(..))
    }

    /// Where the hooks see it: nowhere once it has passed them.
    pub fn points(&self) -> &'static [Point] {
        match (&self.kind, self.round) {
            _ if self.passed => &[],
            (Kind::Call(..), Some(_)) => &[Point::Call, Point::Site],
            (Kind::Call(..), None) => &[Point::Call],
            (Kind::Egress(_), _) => &[Point::Egress],
            (Kind::Ingress(_), _) => &[Point::Ingress],
            _ => &[],
        }
    }

    pub fn header(&self) -> Header {
        let wire_kind =
            WIRE_KINDS[usize::from(self.round.is_some_and(|(_, round)| round.is_result()))];
        let (frame_type, kind) = match &self.kind {
            Kind::Start => ("run", "start"),
            Kind::Timeout => ("run", "timeout"),
            Kind::Call(call, _) => ("local-call", call.name()),
            Kind::Egress(_) => ("egress", wire_kind),
            Kind::Ingress(_) => ("ingress", wire_kind),
            Kind::Disconnect => ("peer-lifecycle", "disconnect"),
            Kind::Reconnect => ("peer-lifecycle", "reconnect"),
            Kind::Restart(_) => ("peer-lifecycle", "restart"),
        };
        let route = self.letter().map(|letter| (letter.from, letter.to));
        let Self { session, peer, round, .. } = *self;
        Header { frame_type, kind, session, peer, route, round }
    }
}

impl Header {
    /// The least that tells it from the other frames of an attempt.
    pub fn address<'a>(&self, config: &'a Config) -> Vec<(&'static str, &'a str)> {
        let mut fields = Vec::with_capacity(8);
        match self.route {
            Some((from, to)) => {
                fields.extend([("from", config.alias(from)), ("to", config.alias(to))]);
            }
            None => fields.extend(self.peer.map(|peer| ("peer", config.alias(peer)))),
        }
        fields.extend(self.round.map(|(_, round)| ("phase", round.phase)));
        fields
    }
}

/// Frames in the order of their due times, and first come, first served within one.
#[derive(Clone, Default)]
pub struct Queue {
    pub now: u64,
    due: VecDeque<(u64, Frame)>,
    parked: Vec<Frame>,
}

impl Queue {
    pub fn head(&self) -> Option<(u64, &Frame)> {
        self.due.front().map(|(time, frame)| (*time, frame))
    }

    pub fn take(&mut self) -> Option<Frame> {
        let (time, frame) = self.due.pop_front()?;
        self.now = time;
        Some(frame)
    }

    pub fn append(&mut self, frame: Frame) {
        self.append_in(0, frame);
    }

    pub fn append_in(&mut self, ms: u64, frame: Frame) {
        let time = self.now.saturating_add(ms);
        self.due.insert(self.due.partition_point(|(due, _)| *due <= time), (time, frame));
    }

    pub fn in_front<const N: usize>(&mut self, frames: [Frame; N]) {
        frames.into_iter().rev().for_each(|frame| self.due.push_front((self.now, frame)));
    }

    pub fn park(&mut self, frame: Frame) {
        self.parked.push(Frame { passed: true, ..frame });
    }

    pub fn unpark(&mut self, peer: usize) {
        let frames: Vec<_> = self.parked.extract_if(.., |frame| frame.peer == Some(peer)).collect();
        frames.into_iter().for_each(|frame| self.append(frame));
    }

    pub fn remove(&mut self, unwanted: impl Fn(&Frame) -> bool) {
        self.due.retain(|(_, frame)| !unwanted(frame));
        self.parked.retain(|frame| !unwanted(frame));
    }
}
