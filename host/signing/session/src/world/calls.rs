//! The five local calls.

use std::rc::Rc;

use crun_core::hash::Hasher;
use crun_core::{Fault, Name, Result};

use super::commit::{Commit, Node, replay};
use super::frame::Letter;
use super::session::Stage;
use super::{Evidence, Flaw, Frame, Happening, Key, Kind, World};
use crate::names::{Class, Effect, Lifecycle, LocalCall, Publication, Role, Score};
use crate::protocol::{Bytes, Step, Verdict, outside};

/// The entropy of a party itself, as against its fork's.
const OWN: &str = "own";

impl World {
    pub(super) fn call(
        &mut self,
        frame: &Frame,
        peer: usize,
        call: LocalCall,
        reason: &Name,
    ) -> Result<Happening> {
        let session = self.session(frame.session);
        let (seat, is_running) = (&session.seats[peer], session.lifecycle == Lifecycle::Running);
        let round = frame.round.map_or(0, |(round, _)| round);
        match call {
            LocalCall::BindDecision if is_running && seat.binding.is_none() => {
                Ok(self.bind(frame, peer))
            }
            LocalCall::PrepareStep
                if is_running && seat.binding.is_some() && seat.stage == Stage::Idle =>
            {
                if session.plan.score != Score::Keygen && !self.has_share[peer] {
                    return Ok(self.fail(frame, peer, "keyshare-lost"));
                }
                let node = self.first_step(frame.session, peer)?;
                self.commit(frame, peer, 1, node)
            }
            LocalCall::AdvanceStep
                if let Some(last) = &seat.last_step
                    && seat.stage == Stage::Waiting(round)
                    && session.is_complete(round, peer) =>
            {
                let mail = session.mail(&self.config, round, peer);
                let node =
                    last.after(mail, || self.steps_afresh(frame.session, peer, OWN, round))?;
                self.commit(frame, peer, round + 1, node)
            }
            LocalCall::PublishGate if session.lifecycle == Lifecycle::AwaitingGate => {
                self.session_mut(frame.session).has_passed_gate = true;
                Ok(self.publish(frame))
            }
            LocalCall::AbortSession if !session.lifecycle.has_ended() => {
                self.end(frame.session, Lifecycle::Aborted, Publication::Withheld, Some(reason));
                Ok(Effect::Aborted.because(reason))
            }
            _ => Ok(Effect::Ignored.into()),
        }
    }

    /// Appends what the rule of `cause` gives rise to.
    fn follow(&mut self, cause: &Frame, frame: Frame) {
        if !cause.muted {
            self.queue.append(frame);
        }
    }

    pub(super) fn note(&mut self, frame: &Frame, class: Class, peer: usize, reason: Option<&str>) {
        let by = frame.letter().map_or(frame.peer.unwrap_or(peer), |letter| letter.to);
        let (round, reason) = (frame.round.map(|(_, round)| round), reason.map(Into::into));
        self.session_mut(frame.session).evidence.push(Evidence { class, peer, by, round, reason });
    }

    fn bind(&mut self, frame: &Frame, peer: usize) -> Happening {
        let config = self.config.clone();
        let session = self.session_mut(frame.session);
        let seat = &mut session.seats[peer];
        seat.times_bound += 1;
        let mut binding = Hasher::new("crun/signing/binding");
        binding.text(config.alias(peer)).text(&config.key).text(&config.lane);
        binding.raw(&session.plan.seed.numbered(seat.times_bound).child("binding").0);
        seat.binding = Some(binding.raw(&session.plan.payload).finish());
        let prepare = session.call(LocalCall::PrepareStep, peer, Some(1));
        if config.peers[peer].has(Role::Mobile) {
            self.note(frame, Class::MobileNodeReceipt, peer, None);
        }
        self.follow(frame, prepare);
        Effect::Bound.into()
    }

    /// A party's steps from its seed, up to the one that sends `round`.
    pub(super) fn steps_afresh(
        &self,
        number: usize,
        peer: usize,
        copy: &str,
        round: usize,
    ) -> Step {
        let (session, config) = (self.session(number), &self.config);
        let task = session.task(config, peer, copy);
        let first = match &config.peers[peer].program {
            Some(program) => outside::begin(program.clone(), task, number),
            None => config.protocol.begin(task),
        };
        replay(first, (1..round).map(|round| session.mail(config, round, peer)))
    }

    fn first_step(&self, number: usize, peer: usize) -> Result<Rc<Node>> {
        let session = self.session(number);
        let (turn, share) = ((peer, session.attempt), session.share(&self.config, peer));
        let mut taken = session.first_steps.borrow_mut();
        let same = taken.iter().find(|(taken, with, _)| {
            *taken == turn && with.iter().zip(&share).all(|(with, share)| with.is(share))
        });
        if let Some((.., node)) = same {
            return Ok(node.clone());
        }
        let node = Node::new(self.steps_afresh(number, peer, OWN, 1))?;
        taken.push((turn, share, node.clone()));
        Ok(node)
    }

    /// Acts on the commit of the step that leads into `round`.
    fn commit(
        &mut self,
        frame: &Frame,
        peer: usize,
        round: usize,
        node: Rc<Node>,
    ) -> Result<Happening> {
        let session = self.session_mut(frame.session);
        session.seats[peer].last_step = Some(node.clone());
        match (&node.commit, round == session.result_round()) {
            (Commit::Pending { mail, nonce }, false) => {
                session.seats[peer].stage = Stage::Waiting(round);
                let advance = session.call(LocalCall::AdvanceStep, peer, Some(round));
                let is_complete = session.is_complete(round, peer);
                nonce.iter().try_for_each(|nonce| self.spend_nonce(peer, nonce))?;
                for (index, payload) in mail {
                    let to = self.config.holder(*index);
                    to.into_iter().for_each(|to| self.send(frame, round, peer, to, payload));
                }
                if is_complete {
                    self.follow(frame, advance);
                }
                Ok(Effect::Pending.into())
            }
            (Commit::Done { result, .. }, true) => {
                session.seats[peer].stage = Stage::Done;
                let coordinator = session.plan.coordinator;
                self.send(frame, round, peer, coordinator, result);
                let cid = Hasher::new("crun/signing/cid").raw(result).finish();
                Ok(Happening { cid: Some(cid), ..Effect::Done.into() })
            }
            (Commit::Abort(Verdict { code, blames }), _) => {
                let blamed: Vec<_> =
                    blames.iter().filter_map(|at| self.config.holder(*at)).collect();
                self.note(frame, Class::LibraryVerdict, peer, Some(code));
                blamed.iter().for_each(|peer| self.note(frame, Class::Blame, *peer, Some(code)));
                Ok(Happening { verdict: Some(blamed), ..self.fail(frame, peer, code) })
            }
            _ => Err(Fault::harness(format!(
                "`{}` did not finish after exactly the {} rounds of its protocol",
                self.config.alias(peer),
                self.session(frame.session).result_round() - 1
            ))),
        }
    }

    /// A second use can give the key away, so no scenario goes on after one.
    fn spend_nonce(&mut self, peer: usize, nonce: &[u8]) -> Result<()> {
        let fingerprint = Hasher::new("crun/signing/nonce").raw(nonce).finish();
        match Rc::make_mut(&mut self.nonces).insert(fingerprint.0) {
            true => Ok(()),
            false => {
                Err(Fault::failed(format!("`{}` used a nonce twice", self.config.alias(peer))))
            }
        }
    }

    fn send(&mut self, cause: &Frame, round: usize, from: usize, to: usize, payload: &Bytes) {
        let session = self.session(cause.session);
        let stamp = (cause.session, session.attempt, session.plan.score);
        let letter =
            Letter { from, to, stamp, payload: payload.clone(), altered: false, forged: false };
        let frame = Frame::new(Kind::Egress(letter), cause.session, Some(from));
        self.follow(cause, Frame { round: Some(session.round(round)), ..frame });
    }

    fn fail(&mut self, frame: &Frame, peer: usize, reason: &str) -> Happening {
        let session = self.session_mut(frame.session);
        session.seats[peer].stage = Stage::Failed;
        let abort = session.abort(peer, reason.into());
        self.follow(frame, abort);
        Effect::Abort.because(reason)
    }

    /// What the gate does once nothing has denied it.
    pub(super) fn publish(&mut self, frame: &Frame) -> Happening {
        let (number, config) = (frame.session, self.config.clone());
        let session = self.session_mut(number);
        let plan = session.plan.clone();
        let results = session.mail(&config, session.result_round(), plan.coordinator);
        let result = results[0].1.clone();
        let is_valid = |key: &Key| config.verifies(&key[0], &plan.payload, &result);
        let objection = if results.iter().any(|(_, other)| *other != result) {
            Some("results-differ")
        } else if plan.score == Score::Sign && !session.key.as_ref().is_some_and(is_valid) {
            Some("invalid-signature")
        } else {
            None
        };
        if let Some(reason) = objection.filter(|_| !config.is_flawed(Flaw::SkipsVerification)) {
            self.note(frame, Class::LibraryVerdict, plan.coordinator, Some(reason));
            self.end(number, Lifecycle::Aborted, Publication::Denied, Some(reason));
            return Happening { verdict: Some(Vec::new()), ..Effect::Refused.because(reason) };
        }
        if plan.score == Score::Sign {
            session.signature = Some(result);
        } else {
            let steps = session.seats.iter().filter_map(|seat| seat.last_step.as_ref());
            let shares = steps.filter_map(|node| match &node.commit {
                Commit::Done { share, .. } => share.clone(),
                _ => None,
            });
            session.key = Some(shares.collect());
            self.key = session.key.clone();
        }
        if plan.score == Score::Keygen {
            plan.parties.iter().for_each(|holder| self.has_share[*holder] = true);
        }
        self.end(number, Lifecycle::Published, Publication::Published, None);
        Effect::Published.into()
    }
}
