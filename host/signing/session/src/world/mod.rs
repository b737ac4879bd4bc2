//! The virtual world: docs/signing-session.md, for every engine alike. It knows nothing of Rhai.

mod calls;
mod commit;
mod config;
mod faults;
mod first_key;
mod frame;
mod network;
mod reuse;
mod session;

use std::collections::BTreeSet;
use std::rc::Rc;

use crun_core::hash::Digest;
use crun_core::seed::Seed;
use crun_core::{Fault, Name, Result};
use sha2::{Digest as _, Sha256};

pub use self::config::{Config, Flaw, Key, Peer};
pub use self::faults::{Interception, stores};
pub use self::frame::{Frame, Header, Kind, Queue, WIRE_KINDS};
pub use self::reuse::Reuse;
use self::session::Plan;
pub use self::session::{Evidence, Session, View};
use crate::names::{Effect, Lifecycle, LocalCall, Publication, Role, Score};

const MOST_OPEN_SESSIONS: usize = 256;

/// What `sign` is asked to sign.
#[derive(Clone)]
pub enum Message {
    Bytes(Vec<u8>),
    Digest(Digest),
}

/// A clone is a snapshot: it shares every session until one of the two changes it.
#[derive(Clone)]
pub struct World {
    pub config: Rc<Config>,
    seed: Seed,
    pub queue: Queue,
    pub sessions: Vec<Rc<Session>>,
    /// The numbers of the sessions that have not ended.
    pub open: Vec<usize>,
    /// By peer.
    pub reachable: Vec<bool>,
    pub has_share: Vec<bool>,
    /// The last that a session published.
    key: Option<Key>,
    nonces: Rc<BTreeSet<[u8; 32]>>,
}

/// What one step did.
#[derive(Clone)]
pub struct Happening {
    pub effect: Effect,
    pub reason: Option<Name>,
    pub cid: Option<Digest>,
    /// Present if the library, or the gate's verification, refused: the peers that it blames.
    pub verdict: Option<Vec<usize>>,
}

impl From<Effect> for Happening {
    fn from(effect: Effect) -> Self {
        Self { effect, reason: None, cid: None, verdict: None }
    }
}

impl Effect {
    fn because(self, reason: &str) -> Happening {
        Happening { reason: Some(reason.into()), ..self.into() }
    }
}

impl World {
    pub fn new(config: Rc<Config>, seed: Seed) -> Self {
        Self {
            seed,
            queue: Queue::default(),
            sessions: Vec::new(),
            open: Vec::new(),
            reachable: vec![true; config.peers.len()],
            has_share: config.peers.iter().map(|peer| peer.index.is_some()).collect(),
            key: None,
            nonces: Rc::default(),
            config,
        }
    }

    /// A world with the same peers and key, in which nothing has happened.
    pub fn sibling(&self) -> Self {
        Self { key: self.key.clone(), ..Self::new(self.config.clone(), self.seed.child("sibling")) }
    }

    pub fn key(&self) -> Result<Key> {
        self.key.clone().map_or_else(|| self.config.first_key(), Ok)
    }

    pub fn session(&self, number: usize) -> &Session {
        &self.sessions[number - 1]
    }

    fn session_mut(&mut self, number: usize) -> &mut Session {
        Rc::make_mut(&mut self.sessions[number - 1])
    }

    pub fn live(&self) -> impl Iterator<Item = usize> {
        self.open.iter().copied().filter(|number| self.session(*number).lifecycle.is_live())
    }

    /// Creates a session, and returns its number.
    pub fn score(&mut self, score: Score, message: Option<Message>) -> Result<usize> {
        let Config { engine, signers, .. } = &*self.config;
        let rounds = engine.rounds(score).ok_or_else(|| {
            Fault::input(format!("the library of `{}` has no `{}`", engine.name(), score.name()))
        })?;
        if score != Score::Sign && self.config.has_outside_peer() {
            return Err(Fault::input("a world with an outside peer can only `sign`"));
        }
        if self.open.len() >= MOST_OPEN_SESSIONS {
            let message = format!("more than {MOST_OPEN_SESSIONS} sessions are open at once");
            return Err(Fault::input(message).help("run the world between scores"));
        }
        let digest = message.as_ref().map(|message| match message {
            Message::Bytes(bytes) => Digest(Sha256::digest(bytes).into()),
            Message::Digest(digest) => *digest,
        });
        let payload = match message {
            Some(Message::Bytes(bytes)) if engine.is_frost() => bytes.into(),
            _ => digest.iter().flat_map(|digest| digest.0).collect(),
        };
        let parties = match score {
            Score::Sign => signers.clone(),
            _ => self.config.with_role(Role::Signer).collect(),
        };
        let coordinator = self.config.with_role(Role::Aggregator).next().unwrap_or(parties[0]);
        let number = self.sessions.len() + 1;
        let seed = self.seed.numbered(number as u64);
        let plan = Plan { number, score, rounds, parties, coordinator, payload, digest, seed };
        self.sessions.push(Rc::new(Session::new(plan, &self.config)));
        self.open.push(number);
        self.queue_starts();
        Ok(number)
    }

    /// Takes the first frame. A hook's `interception` replaces the frame's own rule.
    pub fn step(&mut self, interception: Option<Interception>) -> Result<Happening> {
        let Some(frame) = self.queue.take() else { return Ok(Effect::Ignored.into()) };
        if let Some(interception) = interception {
            return self.intercept(frame, interception).map(|()| Effect::Hooked.into());
        }
        let Some(peer) = frame.peer else { return self.run(&frame) };
        if frame.session != 0 && !self.reachable[peer] {
            self.queue.park(frame);
            return Ok(Effect::Parked.into());
        }
        match &frame.kind {
            Kind::Call(call, reason) => self.call(&frame, peer, *call, reason),
            Kind::Egress(letter) => Ok(self.egress(&frame, letter)),
            Kind::Ingress(letter) => Ok(self.ingress(&frame, letter)),
            change => self.change_peer(peer, change).map(|()| Effect::Applied.into()),
        }
    }

    fn run(&mut self, frame: &Frame) -> Result<Happening> {
        let (number, session) = (frame.session, self.session(frame.session));
        match frame.kind {
            Kind::Start if session.lifecycle == Lifecycle::Created => {
                let key = (session.plan.score != Score::Keygen).then(|| self.key()).transpose()?;
                self.session_mut(number).key = key;
                self.begin_attempt(number);
                self.queue.append_in(self.config.timeout, Frame::new(Kind::Timeout, number, None));
                Ok(Effect::Started.into())
            }
            Kind::Timeout if session.lifecycle.is_live() => {
                let stall = session.stall(&self.config);
                self.end(number, Lifecycle::TimedOut, Publication::Withheld, Some(&stall));
                Ok(Effect::TimedOut.because(&stall))
            }
            _ => Ok(Effect::Ignored.into()),
        }
    }

    fn begin_attempt(&mut self, number: usize) {
        let session = Rc::make_mut(&mut self.sessions[number - 1]);
        session.lifecycle = Lifecycle::Running;
        session.forget_rounds();
        for &party in &session.plan.parties {
            self.queue.append(match session.seats[party].binding {
                Some(_) => session.call(LocalCall::PrepareStep, party, Some(1)),
                None => session.call(LocalCall::BindDecision, party, None),
            });
        }
    }

    fn end(&mut self, number: usize, end: Lifecycle, publication: Publication, why: Option<&str>) {
        let session = self.session_mut(number);
        (session.lifecycle, session.publication) = (end, publication);
        session.reason = why.map(Into::into);
        session.forget_rounds();
        (session.first_steps, session.common) = <_>::default();
        self.open.retain(|open| *open != number);
        self.queue.remove(|frame| frame.session == number && frame.letter().is_none());
        self.queue_starts();
    }

    /// No session starts while an earlier one may still change the key. A `keygen` waits for all
    /// earlier ones, in which its new shares would otherwise pass for lost ones of the old key.
    fn queue_starts(&mut self) {
        for &number in &self.open {
            let session = &mut self.sessions[number - 1];
            if session.plan.score == Score::Keygen && number != self.open[0] {
                break;
            }
            if !session.is_queued {
                Rc::make_mut(session).is_queued = true;
                self.queue.append(Frame::new(Kind::Start, number, None));
            }
            if session.plan.score != Score::Sign {
                break;
            }
        }
    }
}
