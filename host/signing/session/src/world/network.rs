//! Frames between peers, the guard at their arrival, and peers that come and go.

use crun_core::{Fault, Result};
use serde_json::json;

use super::frame::Letter;
use super::session::Stage;
use super::{Flaw, Frame, Happening, Kind, World};
use crate::names::{Class, Effect, Lifecycle, LocalCall, Rejection, Store};

const LATENCY_MS: u64 = 10;
const MOST_ATTEMPTS: u32 = 1000;

impl World {
    pub(super) fn egress(&mut self, frame: &Frame, letter: &Letter) -> Happening {
        if letter.altered {
            self.note(frame, Class::Equivocation, letter.from, None);
            self.session_mut(frame.session).seats[letter.from].has_lied = true;
        }
        let ingress = Frame::new(Kind::Ingress(letter.clone()), frame.session, Some(letter.to));
        self.queue.append_in(LATENCY_MS, Frame { round: frame.round, ..ingress });
        Effect::Sent.into()
    }

    pub(super) fn ingress(&mut self, frame: &Frame, letter: &Letter) -> Happening {
        let sent_in = frame.round.map_or(1, |(round, _)| round);
        if let Some(rejection) = self.guard(frame.session, sent_in, letter) {
            self.note(frame, Class::InvalidIngress, letter.from, Some(rejection.name()));
            return Effect::Rejected.because(rejection.name());
        }
        let session = self.session_mut(frame.session);
        let Letter { from, to, stamp: (stamped, attempt, _), .. } = *letter;
        let stage = session.seats[to].stage;
        let round = match stage {
            Stage::Waiting(awaited) => awaited.max(sent_in),
            _ => sent_in,
        };
        let belongs = (stamped, attempt, sent_in) == (frame.session, session.attempt, round);
        let slot = session.slot_mut(round, to, from);
        let was_empty = slot.is_empty();
        if !belongs {
            slot.clear();
        }
        slot.push(letter.payload.clone());
        session.accepted += 1;
        session.seats[from].has_lied |= letter.altered;
        if was_empty && session.is_complete(round, to) {
            if round == session.result_round() {
                session.lifecycle = Lifecycle::AwaitingGate;
                let gate = session.call(LocalCall::PublishGate, to, Some(round));
                self.queue.append(gate);
            } else if stage == Stage::Waiting(round) {
                let advance = session.call(LocalCall::AdvanceStep, to, Some(round));
                self.queue.append(advance);
            }
        }
        Effect::Accepted.into()
    }

    fn guard(&self, number: usize, round: usize, letter: &Letter) -> Option<Rejection> {
        let (session, (stamped, attempt, score)) = (self.session(number), letter.stamp);
        // A result goes to no library, so nothing else would judge it.
        let is_on = self.config.guard || round == session.result_round();
        let takes_no_more = matches!(session.seats[letter.to].stage, Stage::Done | Stage::Failed);
        let is_filled = !session.slot(round, letter.to, letter.from).is_empty()
            && !self.config.is_flawed(Flaw::AcceptsDuplicates);
        let reasons = [
            (Rejection::Forged, letter.forged),
            (Rejection::Closed, !session.lifecycle.is_live()),
            (Rejection::Misrouted, score != session.plan.score),
            (Rejection::Replayed, is_on && stamped != number),
            (Rejection::Stale, is_on && attempt != session.attempt),
            (Rejection::Duplicate, (is_on || takes_no_more) && is_filled),
        ];
        reasons.into_iter().find(|(_, applies)| *applies).map(|(reason, _)| reason)
    }

    pub(super) fn change_peer(&mut self, peer: usize, change: &Kind) -> Result<()> {
        self.reachable[peer] = matches!(change, Kind::Reconnect);
        match change {
            Kind::Reconnect => self.queue.unpark(peer),
            Kind::Restart(preserved) => self.restart(peer, preserved)?,
            _ => {}
        }
        Ok(())
    }

    fn restart(&mut self, peer: usize, preserved: &[Store]) -> Result<()> {
        if let Some(program) = &self.config.peers[peer].program {
            let names = Vec::from_iter(preserved.iter().map(|store| store.name()));
            program.tell("restart", &json!({ "preserve": names }))?;
        }
        self.has_share[peer] &= preserved.contains(&Store::Keyshare);
        if Store::ALL.iter().all(|store| preserved.contains(store)) {
            return Ok(());
        }
        for number in Vec::from_iter(self.live()) {
            let session = self.session_mut(number);
            if !session.plan.parties.contains(&peer) && session.plan.coordinator != peer {
                continue;
            }
            if session.attempt == MOST_ATTEMPTS {
                return Err(Fault::input(format!(
                    "session {number} passed the limit of {MOST_ATTEMPTS} attempts"
                ))
                .help("give the hook that restarts a peer an `nth`"));
            }
            if !preserved.contains(&Store::Vault) {
                session.seats[peer].binding = None;
            }
            session.attempt += 1;
            self.queue.remove(|frame| frame.session == number && frame.is_call());
            self.begin_attempt(number);
        }
        Ok(())
    }
}
