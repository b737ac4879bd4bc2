//! The state of one session, and what can be seen of it.

use std::cell::RefCell;
use std::rc::Rc;

use crun_core::Name;
use crun_core::hash::Digest;
use crun_core::seed::Seed;

use super::commit::Node;
use super::{Config, Flaw, Frame, Key, Kind};
use crate::names::{Class, Lifecycle, LocalCall, Publication, Role, Score};
use crate::protocol::{Bytes, Common, Mail, Share, Task};
use crate::rounds::Round;

/// What a score fixed.
pub struct Plan {
    pub number: usize,
    pub score: Score,
    /// The last is the result's.
    pub rounds: &'static [Round],
    pub parties: Vec<usize>,
    pub coordinator: usize,
    pub payload: Bytes,
    pub digest: Option<Digest>,
    pub seed: Seed,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Idle,
    Waiting(usize),
    Done,
    Failed,
}

/// One peer in one session.
#[derive(Clone, Default)]
pub struct Seat {
    pub binding: Option<Digest>,
    pub times_bound: u64,
    pub stage: Stage,
    pub last_step: Option<Rc<Node>>,
    pub has_lied: bool,
}

#[derive(Clone)]
pub struct Evidence {
    pub class: Class,
    /// Whom it is about: the sender, the blamed, or the peer that refused or bound.
    pub peer: usize,
    /// Who saw it.
    pub by: usize,
    pub round: Option<&'static Round>,
    pub reason: Option<Name>,
}

/// The first step of each party in each attempt, with a share.
pub type FirstSteps = RefCell<Vec<((usize, u32), Option<Share>, Rc<Node>)>>;

#[derive(Clone)]
pub struct Session {
    pub plan: Rc<Plan>,
    pub lifecycle: Lifecycle,
    pub publication: Publication,
    /// Why it did not publish.
    pub reason: Option<Name>,
    pub attempt: u32,
    pub is_queued: bool,
    /// The key that it started on, or that it published.
    pub key: Option<Key>,
    /// By peer.
    pub seats: Vec<Seat>,
    /// By round, receiver and sender.
    slots: Vec<Vec<Bytes>>,
    pub accepted: u64,
    pub evidence: Vec<Evidence>,
    pub has_passed_gate: bool,
    pub signature: Option<Bytes>,
    /// Shared with every copy of the world.
    pub first_steps: Rc<FirstSteps>,
    pub common: Rc<Common>,
}

#[derive(Clone)]
pub struct Wait {
    pub peer: usize,
    pub round: usize,
    pub missing: Vec<usize>,
}

/// A session after one step. Its evidence only grows, so a count stands for it.
#[derive(Clone)]
pub struct View {
    pub session: usize,
    pub attempt: u32,
    pub lifecycle: Lifecycle,
    pub publication: Publication,
    pub pending: Vec<Wait>,
    pub evidence: usize,
    pub accepted: u64,
    /// Each mobile party, with its binding if it is bound.
    pub mobile_bindings: Vec<(usize, Option<Digest>)>,
}

impl Session {
    pub fn new(plan: Plan, config: &Config) -> Self {
        let plan = Rc::new(plan);
        Self {
            first_steps: config.known_steps(&plan),
            plan,
            lifecycle: Lifecycle::Created,
            publication: Publication::Pending,
            reason: None,
            attempt: 1,
            is_queued: false,
            key: None,
            seats: vec![Seat::default(); config.peers.len()],
            slots: Vec::new(),
            accepted: 0,
            evidence: Vec::new(),
            has_passed_gate: false,
            signature: None,
            common: Rc::default(),
        }
    }

    /// Until it has accepted a frame or ended, no party has judged anything of another's.
    pub fn has_made_progress(&self) -> bool {
        self.accepted > 0 || self.lifecycle.has_ended()
    }

    pub fn result_round(&self) -> usize {
        self.plan.rounds.len()
    }

    pub fn round(&self, number: usize) -> (usize, &'static Round) {
        (number, &self.plan.rounds[number - 1])
    }

    pub fn call(&self, call: LocalCall, peer: usize, round: Option<usize>) -> Frame {
        let frame = Frame::new(Kind::Call(call, Name::default()), self.plan.number, Some(peer));
        Frame { round: round.map(|round| self.round(round)), ..frame }
    }

    pub fn abort(&self, peer: usize, reason: Name) -> Frame {
        Frame::new(Kind::Call(LocalCall::AbortSession, reason), self.plan.number, Some(peer))
    }

    fn slot_index(&self, round: usize, to: usize, from: usize) -> usize {
        ((round - 1) * self.seats.len() + to) * self.seats.len() + from
    }

    pub fn slot(&self, round: usize, to: usize, from: usize) -> &[Bytes] {
        self.slots.get(self.slot_index(round, to, from)).map_or(&[], Vec::as_slice)
    }

    pub fn slot_mut(&mut self, round: usize, to: usize, from: usize) -> &mut Vec<Bytes> {
        let index = self.slot_index(round, to, from);
        self.slots.resize(self.slots.len().max(index + 1), Vec::new());
        &mut self.slots[index]
    }

    pub fn missing(&self, round: usize, to: usize) -> impl Iterator<Item = usize> {
        let sends = move |from: usize| from != to || round == self.result_round();
        let parties = self.plan.parties.iter().copied();
        parties.filter(move |from| sends(*from) && self.slot(round, to, *from).is_empty())
    }

    pub fn is_complete(&self, round: usize, to: usize) -> bool {
        self.missing(round, to).next().is_none()
    }

    pub fn mail(&self, config: &Config, round: usize, to: usize) -> Mail {
        let from_one = |from: &usize| {
            let index = config.index(*from);
            self.slot(round, to, *from).iter().map(move |payload| (index, payload.clone()))
        };
        self.plan.parties.iter().flat_map(from_one).collect()
    }

    /// Drops every slot and sigma.
    pub fn forget_rounds(&mut self) {
        self.slots = Vec::new();
        for seat in &mut self.seats {
            (seat.stage, seat.last_step) = (Stage::Idle, None);
        }
    }

    pub fn share(&self, config: &Config, party: usize) -> Option<Share> {
        self.key.as_ref().map(|key| key[usize::from(config.index(party)) - 1].clone())
    }

    /// `copy` tells a party's own entropy from its fork's.
    pub fn task(&self, config: &Config, peer: usize, copy: &str) -> Rc<Task> {
        let Plan { score, parties, payload, seed, .. } = &*self.plan;
        let attempt = seed.numbered(self.attempt.into());
        let entropy = if config.is_flawed(Flaw::ReusesNonces) { *seed } else { attempt };
        let index = config.index(peer);
        Rc::new(Task {
            score: *score,
            id: attempt.child("id").0,
            index,
            parties: parties.iter().map(|party| config.index(*party)).collect(),
            threshold: config.threshold,
            payload: payload.clone(),
            share: self.share(config, peer),
            seed: entropy.numbered(index.into()).child(copy),
            common: self.common.clone(),
        })
    }

    pub fn pending(&self) -> Vec<Wait> {
        let wait = |peer, round| Wait { peer, round, missing: self.missing(round, peer).collect() };
        let waiting = self.seats.iter().enumerate().filter_map(|(peer, seat)| match seat.stage {
            Stage::Waiting(round) => Some(wait(peer, round)),
            _ => None,
        });
        let collects = self.lifecycle == Lifecycle::Running
            && self.seats.iter().any(|seat| seat.stage == Stage::Done);
        waiting.chain(collects.then(|| wait(self.plan.coordinator, self.result_round()))).collect()
    }

    pub fn view(&self, config: &Config) -> View {
        let mobiles =
            config.with_role(Role::Mobile).filter(|peer| self.plan.parties.contains(peer));
        View {
            session: self.plan.number,
            attempt: self.attempt,
            lifecycle: self.lifecycle,
            publication: self.publication,
            pending: self.pending(),
            evidence: self.evidence.len(),
            accepted: self.accepted,
            mobile_bindings: mobiles.map(|peer| (peer, self.seats[peer].binding)).collect(),
        }
    }

    /// Who waited for what.
    pub fn stall(&self, config: &Config) -> String {
        let own = |peer, call: LocalCall| {
            format!("{} waited for its own {}", config.alias(peer), call.name())
        };
        let mut waits = Vec::new();
        for &peer in &self.plan.parties {
            match (self.seats[peer].stage, self.seats[peer].binding) {
                (Stage::Idle, None) => waits.push(own(peer, LocalCall::BindDecision)),
                (Stage::Idle, Some(_)) => waits.push(own(peer, LocalCall::PrepareStep)),
                (Stage::Failed, _) => waits.push(own(peer, LocalCall::AbortSession)),
                _ => {}
            }
        }
        for Wait { peer, round, missing } in self.pending() {
            let (alias, phase) = (config.alias(peer), self.round(round).1.phase);
            let senders: Vec<_> = missing.iter().map(|from| config.alias(*from)).collect();
            waits.push(match senders.is_empty() {
                true => own(peer, LocalCall::AdvanceStep),
                false => format!("{alias} waited for {phase} from {}", senders.join(", ")),
            });
        }
        if self.lifecycle == Lifecycle::AwaitingGate {
            waits.push(own(self.plan.coordinator, LocalCall::PublishGate));
        }
        waits.join("; ")
    }
}
