//! Carries a call past the hooks to its callee.

use std::cell::RefCell;
use std::rc::Rc;

use super::registry::Firing;
use super::{Action, Frame, Hooks, Mutation, Passage, Point};
use crate::outcome::{Answer, Code, DENIED, Outcome, Refusal, Stage};
use crate::transcript::Recorder;
use crate::{Fault, Result};

/// The receiving end of a call: an engine, a prover, a service.
pub trait Endpoint {
    type Message: 'static;
    type Reply;

    /// Tells apart the endpoints of one scenario, so that a replay goes where the original went.
    fn address(&self) -> u64;

    /// The fields of `message` that selectors see. Asked for only when a hook is armed.
    fn frame<'m>(&self, message: &'m Self::Message) -> Vec<(&'static str, &'m str)>;

    fn deliver(
        &self,
        message: &Self::Message,
        mutation: Option<Mutation>,
    ) -> Result<Answer<Self::Reply>>;
}

pub enum Sent<R> {
    Once(Answer<R>),
    /// The call's own answer, then the answer to the copy or the replay that followed it.
    Twice(Answer<R>, Answer<R>),
    /// With the answer that the caller never saw, if the call itself arrived.
    Lost(Option<Answer<R>>),
}

impl<R> Sent<R> {
    /// `accepted` turns each reply into an outcome, in the order of delivery.
    pub fn into_outcome(self, mut accepted: impl FnMut(R) -> Outcome) -> Outcome {
        let mut outcome = |answer: Answer<R>| answer.map_or_else(Outcome::rejected, &mut accepted);
        match self {
            Self::Once(answer) => outcome(answer),
            Self::Lost(answer) => Outcome::lost(answer.into_iter().map(outcome).collect()),
            Self::Twice(first, second) => {
                let first = outcome(first);
                Outcome { deliveries: Some(vec![first.clone(), outcome(second)]), ..first }
            }
        }
    }
}

pub struct Wire<'a> {
    pub hooks: &'a Hooks,
    pub recorder: &'a RefCell<Recorder>,
    /// Runs the callback of an [`Action::Then`].
    pub call_back: &'a dyn Fn(usize, &Frame) -> Result<()>,
    /// Sees each call of [`Self::send`] before the hooks do.
    pub observer: Option<Observer<'a>>,
}

type Observer<'a> = &'a dyn Fn(&Passage) -> Result<()>;

impl Wire<'_> {
    #[inline]
    pub fn send<E: Endpoint>(&self, to: &E, message: &Rc<E::Message>) -> Result<Sent<E::Reply>> {
        if self.hooks.is_empty() & self.observer.is_none() {
            return to.deliver(message, None).map(Sent::Once);
        }
        self.send_past_hooks(to, message)
    }

    /// The hook that decides what becomes of `message`, if any. Its firing is recorded.
    pub fn intercept<M: 'static>(
        &self,
        passage: &Passage,
        address: u64,
        message: &Rc<M>,
    ) -> Result<Option<Firing<M>>> {
        let firing = self.hooks.select(passage, address, message);
        if let Some(Firing { hook, .. }) = &firing {
            self.recorder.borrow_mut().hook(&hook.action, passage.frame)?;
        }
        Ok(firing)
    }

    fn send_past_hooks<E: Endpoint>(
        &self,
        to: &E,
        message: &Rc<E::Message>,
    ) -> Result<Sent<E::Reply>> {
        let frame = to.frame(message);
        let deliver = || to.deliver(message, None);
        let clock = &self.hooks.clock;
        let passage = Passage { points: &[Point::Call], frame: &frame, time: clock.get() };
        self.observer.map_or(Ok(()), |observer| observer(&passage))?;
        let Some(Firing { hook, earlier }) = self.intercept(&passage, to.address(), message)?
        else {
            return deliver().map(Sent::Once);
        };
        Ok(match &hook.action {
            Action::Deny(code) => Sent::Once(Err(Refusal {
                reason: DENIED.into(),
                code: Code::Text(code.clone()),
                stage: Stage::Hook,
            })),
            Action::Drop => Sent::Lost(None),
            Action::DropReply => Sent::Lost(Some(deliver()?)),
            Action::Duplicate => Sent::Twice(deliver()?, deliver()?),
            Action::Replay => {
                Sent::Twice(deliver()?, to.deliver(earlier.as_ref().unwrap_or(message), None)?)
            }
            Action::Equivocate(mutation) => Sent::Once(to.deliver(message, Some(*mutation))?),
            Action::Delay(ms) => {
                clock.update(|now| now.saturating_add(*ms));
                Sent::Once(deliver()?)
            }
            Action::Fork | Action::Disconnect(_) | Action::Reconnect(_) | Action::Restart(..) => {
                let name = hook.action.name();
                return Err(Fault::input(format!(
                    "this `{name}` hook acts on a peer, and it selected a call that has none"
                ))
                .help("narrow its selector to the frames of a world"));
            }
            Action::Then(callback) => {
                hook.busy.set(true);
                let result = (self.call_back)(*callback, &frame);
                hook.busy.set(false);
                result?;
                Sent::Once(deliver()?)
            }
        })
    }
}
