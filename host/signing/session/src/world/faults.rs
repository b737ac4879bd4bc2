//! What each hook action does to the queue.

use crun_core::hooks::{Action, Mutation};
use crun_core::outcome::DENIED;
use crun_core::{Fault, Name, Result};

use super::frame::Letter;
use super::{Flaw, Frame, Kind, World};
use crate::names::{Class, Lifecycle, LocalCall, Publication, Store};
use crate::protocol::{Bytes, Progress};

const RESEND_MS: u64 = 100;
const REBOOT_MS: u64 = 100;

pub struct Interception<'a> {
    pub action: &'a Action,
    /// What `replay` sends again, if not the frame itself.
    pub earlier: Option<Frame>,
}

pub fn stores(names: &[Name]) -> Result<Vec<Store>> {
    names.iter().map(|name| Store::parse(name)).collect()
}

/// Damages the second half: a message's first bytes tend to be framing, which shows little.
fn damage(payload: &[u8], mutation: Mutation) -> Bytes {
    let (head, tail) = payload.split_at(payload.len() / 2);
    [head, &mutation.apply(tail)].concat().into()
}

impl World {
    pub(super) fn intercept(&mut self, frame: Frame, interception: Interception) -> Result<()> {
        let frame = Frame { passed: true, ..frame };
        let of_peer =
            |kind, alias: &str| self.config.peer(alias).map(|at| Frame::of_peer(kind, at));
        match interception.action {
            Action::Drop => {}
            Action::Deny(code) => self.deny(&frame, code),
            Action::Duplicate => self.queue.in_front([frame.clone(), frame]),
            Action::Replay => {
                let mut earlier = interception.earlier.unwrap_or_else(|| frame.clone());
                earlier.passed = true;
                if earlier.letter().is_some() {
                    earlier.session = frame.session;
                }
                self.queue.in_front([frame, earlier]);
            }
            Action::Delay(ms) => self.queue.append_in(*ms, frame),
            Action::DropReply if frame.is_call() => {
                self.queue.in_front([Frame { muted: true, ..frame }]);
            }
            Action::DropReply => {
                self.queue.append_in(RESEND_MS, frame.clone());
                self.queue.in_front([frame]);
            }
            Action::Equivocate(mutation) => self.equivocate(frame, Some(*mutation))?,
            Action::Fork => self.equivocate(frame, None)?,
            Action::Disconnect(peer) => {
                self.queue.in_front([of_peer(Kind::Disconnect, peer)?, frame])
            }
            Action::Reconnect(peer) => {
                self.queue.in_front([of_peer(Kind::Reconnect, peer)?, frame])
            }
            Action::Restart(peer, preserve) => {
                self.queue.append_in(REBOOT_MS, of_peer(Kind::Reconnect, peer)?);
                self.queue.in_front([of_peer(Kind::Restart(stores(preserve)?), peer)?, frame]);
            }
            Action::Then(_) => self.queue.in_front([frame]),
        }
        Ok(())
    }

    fn deny(&mut self, frame: &Frame, code: &str) {
        let publication = match &frame.kind {
            Kind::Ingress(letter) => {
                return self.note(frame, Class::InvalidIngress, letter.from, Some(DENIED));
            }
            Kind::Call(LocalCall::PublishGate, _) if self.config.is_flawed(Flaw::IgnoresDenial) => {
                self.publish(frame);
                return;
            }
            Kind::Call(LocalCall::PublishGate, _) => Publication::Denied,
            Kind::Call(call, _) if *call != LocalCall::AbortSession => Publication::Withheld,
            _ => return,
        };
        if self.session(frame.session).lifecycle.is_live() {
            self.end(frame.session, Lifecycle::Aborted, publication, Some(code));
        }
    }

    /// With no mutation, it forks the sender.
    fn equivocate(&mut self, mut frame: Frame, mutation: Option<Mutation>) -> Result<()> {
        let round = frame.round.map_or(1, |(round, _)| round);
        let letter = match &mut frame.kind {
            Kind::Egress(letter) => {
                letter.altered = true;
                letter
            }
            Kind::Ingress(letter) => {
                letter.forged = true;
                letter
            }
            _ => {
                return Err(Fault::input("a local call has no bytes for `equivocate` to change")
                    .help("select a frame with `on_egress` or `on_ingress`"));
            }
        };
        let forked = mutation.map_or_else(|| self.fork(letter, round), |_| None);
        letter.payload = forked
            .unwrap_or_else(|| damage(&letter.payload, mutation.unwrap_or(Mutation::FlipBit)));
        self.queue.in_front([frame]);
        Ok(())
    }

    /// What the sender would say had it drawn other entropy, if it could say anything else.
    fn fork(&self, letter: &Letter, round: usize) -> Option<Bytes> {
        let (number, attempt, _) = letter.stamp;
        // A recording's session is in no world.
        let session = self.sessions.get(number.checked_sub(1)?)?;
        let is_current = session.lifecycle.is_live() && session.attempt == attempt;
        if !is_current || self.config.peers[letter.from].program.is_some() {
            return None;
        }
        let payload = match self.steps_afresh(number, letter.from, "fork", round).ok()? {
            Progress::Done { result, .. } => result,
            Progress::Pending { mail, .. } => {
                mail.into_iter().find(|(to, _)| *to == self.config.index(letter.to))?.1
            }
        };
        (payload != letter.payload).then_some(payload)
    }
}
