//! An outcome as a script holds it. The handle knows whether the script ever looked.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use crun_core::outcome::{Code, Event, Outcome, Stage, Verdict};
use crun_core::step::Step;
use crun_core::{Fault, Name, Result, vocabulary};
use rhai::{Array, Dynamic, Engine, ImmutableString, Map};

use super::subject;
use crate::host::{Host, Site};
use crate::scene::Scene;
use crate::script_type;
use crate::value::from_json;

#[derive(Clone)]
pub struct OutcomeHandle(Rc<Held>);

/// The detail of an outcome whose reason can be any text.
pub struct OpenReasons;

type Confirm = dyn FnOnce(&[Event]) -> Result<()>;

struct Held {
    outcome: Outcome,
    detail: Option<Rc<dyn Any>>,
    was_read: Cell<bool>,
    /// A check has judged it, where reading may be just an `if`.
    was_checked: Cell<bool>,
    /// The operation that this is the first delivery of. To read one is to read the other.
    whole: Option<OutcomeHandle>,
    /// The refusal whose reply a hook dropped. To know of the loss is not to have read that.
    lost_refusal: Option<OutcomeHandle>,
    /// Why it was most likely refused for a slip of the script's.
    slip: Cell<Option<Fault>>,
    confirm_events: Cell<Option<Box<Confirm>>>,
}

impl OutcomeHandle {
    #[inline]
    pub(crate) fn new(outcome: Outcome, detail: Option<Rc<dyn Any>>) -> Self {
        Self::part_of(None, outcome, detail)
    }

    #[inline]
    fn part_of(whole: Option<Self>, outcome: Outcome, detail: Option<Rc<dyn Any>>) -> Self {
        let (was_read, was_checked) = (false.into(), false.into());
        let lost_refusal = match (&outcome.verdict, outcome.deliveries()) {
            (Verdict::Lost, [first, ..]) if first.refusal().is_some() => {
                Some(Self::new(first.clone(), detail.clone()))
            }
            _ => None,
        };
        let (slip, confirm_events) = (None.into(), None.into());
        Self(Rc::new(Held {
            outcome,
            detail,
            was_read,
            was_checked,
            whole,
            lost_refusal,
            slip,
            confirm_events,
        }))
    }

    /// This outcome if it is a refusal, or else the refusal that it lost.
    #[inline]
    pub(crate) fn refused(&self) -> Option<&Self> {
        if self.peek().refusal().is_some() { Some(self) } else { self.0.lost_refusal.as_ref() }
    }

    /// Says that the refusal is most likely for a misspelt name. Only a check that gives the reason
    /// then holds.
    pub fn suspect_slip(&self, slip: Fault) {
        self.0.slip.set(Some(slip));
    }

    /// For events that the system has not vouched for: `confirm` runs when a script first reads them.
    pub fn confirm_events_with(&self, confirm: impl FnOnce(&[Event]) -> Result<()> + 'static) {
        self.0.confirm_events.set(Some(Box::new(confirm)));
    }

    fn confirmed_events(&self) -> Result<Array> {
        let events = &self.peek().events;
        self.whole().confirm_events.take().map_or(Ok(()), |confirm| confirm(events))?;
        Ok(events_to_array(events))
    }

    pub(super) fn take_slip(&self) -> Option<Fault> {
        self.whole().slip.take()
    }

    #[inline]
    fn whole(&self) -> &Held {
        &self.0.whole.as_ref().unwrap_or(self).0
    }

    #[inline]
    pub(crate) fn check(&self) -> &Outcome {
        self.whole().was_checked.set(true);
        self.read()
    }

    pub(crate) fn was_checked(&self) -> bool {
        self.0.was_checked.get()
    }

    pub(crate) fn was_read(&self) -> bool {
        self.0.was_read.get()
    }

    pub(crate) fn forget_reading(&self) {
        self.0.was_read.set(false);
    }

    /// For a caller that acts on the verdict: a refusal then no longer fails the scenario.
    #[inline]
    pub fn read(&self) -> &Outcome {
        self.whole().was_read.set(true);
        &self.0.outcome
    }

    #[inline]
    pub fn peek(&self) -> &Outcome {
        &self.0.outcome
    }

    pub(crate) fn has_open_reasons(&self) -> bool {
        self.detail::<OpenReasons>().is_some()
    }

    /// What the domain attached to the outcome, if it is a `T`.
    pub fn detail<T: 'static>(&self) -> Option<Rc<T>> {
        self.0.detail.clone()?.downcast().ok()
    }
}

/// A refusal that the script has yet to read.
pub(crate) struct Unread {
    handle: OutcomeHandle,
    operation: Name,
    has_amount: bool,
    site: Site,
}

impl Unread {
    pub fn new(handle: &OutcomeHandle, step: &Step, site: Site) -> Self {
        Self {
            handle: handle.clone(),
            operation: step.name.into(),
            has_amount: step.has_amount,
            site,
        }
    }

    pub fn was_read(&self) -> bool {
        self.handle.was_read()
    }

    pub fn forget_reading(&self) {
        self.handle.forget_reading();
    }

    pub fn was_dropped(&self) -> bool {
        Rc::strong_count(&self.handle.0) == 1
    }

    #[cold]
    pub fn fault(&self) -> Fault {
        let Self { handle, operation, .. } = self;
        let verdict = &handle.peek().verdict;
        Fault::failed(format!("`{operation}` was {verdict}, and the script never read the outcome"))
            .help("if the refusal is meant, say so: `expect(...).rejected(reason)`")
            .private(self.has_amount)
            .at(self.site.place())
    }
}

/// Rhai's tag on a value marks these properties, so that comparing one with a misspelt name is
/// caught. Otherwise `outcome.reason != "frozn"` would always hold.
const REASON_TAG: i32 = -7001;
const STAGE_TAG: i32 = -7002;
const EVENT_TAG: i32 = -7003;

fn tagged(name: Option<&str>, tag: i32) -> Dynamic {
    let mut value = name.map_or(Dynamic::UNIT, Into::into);
    value.set_tag(tag);
    value
}

pub(crate) fn require_known_name(scene: &Scene, property: &Dynamic, other: &Dynamic) -> Result<()> {
    subject::require_known_names(scene, property, other)?;
    let Some(name) = other.read_lock::<ImmutableString>() else { return Ok(()) };
    match property.tag() {
        STAGE_TAG => Stage::parse(&name).map(drop),
        REASON_TAG if !scene.reasons.contains(&name.as_str()) => {
            Err(vocabulary::unknown("reason", &name, scene.reasons.iter().copied()))
        }
        EVENT_TAG if is_near_miss(property, &name, &scene.events) => {
            Err(vocabulary::unknown("event", &name, scene.events.iter().copied()))
        }
        _ => Ok(()),
    }
}

/// A domain need not list its events, so the `kind` in hand must be among the `known` too.
fn is_near_miss(kind: &Dynamic, name: &str, known: &[&str]) -> bool {
    !known.contains(&name)
        && kind.as_immutable_string_ref().is_ok_and(|kind| known.contains(&kind.as_str()))
        && vocabulary::nearest(name, known.iter().copied()).is_some()
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let h = host.clone();
    script_type! { engine, host, "Outcome", outcome: OutcomeHandle;
        /// The operation took effect. Exactly one of `accepted`, `rejected` and `lost` is true.
        "accepted" => outcome.read().verdict == Verdict::Accepted,
        /// It was refused.
        "rejected" => outcome.read().refusal().is_some(),
        /// A hook dropped the call or its reply.
        "lost" => outcome.peek().verdict == Verdict::Lost,
        /// Why it was refused, in words that every backend shares; otherwise `()`.
        "reason" => {
            let reason = outcome.read().refusal().map(|refusal| refusal.reason.as_str());
            tagged(reason, if outcome.has_open_reasons() { 0 } else { REASON_TAG })
        },
        /// Who refused: `wallet`, `prover`, `hook` or `engine`; otherwise `()`.
        "stage" => tagged(outcome.read().refusal().map(|refusal| refusal.stage.name()), STAGE_TAG),
        /// The refuser's own code, unchanged: an integer or a string; otherwise `()`.
        "code" => match outcome.read().refusal().map(|refusal| &refusal.code) {
            Some(Code::Number(number)) => (*number).into(),
            Some(Code::Text(text)) => text.as_str().into(),
            None => Dynamic::UNIT,
        },
        /// A service's reply; otherwise `()`.
        "value" => outcome.peek().value.as_deref().map_or(Dynamic::UNIT, from_json),
        /// What the operation emitted, as maps.
        "events" => outcome.confirmed_events().map_err(|fault| h.halt(fault)),
        /// An outcome for each copy that reached the engine: two under `duplicate`, none under
        /// `drop`.
        "deliveries" => deliveries(outcome),
    }
    for name in ["to_string", "to_debug"] {
        engine.register_fn(name, |handle: &mut OutcomeHandle| handle.peek().verdict.to_string());
    }
}

fn deliveries(handle: &OutcomeHandle) -> Array {
    // Only the first is sure to be this operation; the second may replay another.
    let (mut whole, mut detail) = (Some(handle.clone()), handle.0.detail.clone());
    let copy =
        |delivery: &Outcome| OutcomeHandle::part_of(whole.take(), delivery.clone(), detail.take());
    match handle.peek().deliveries() {
        [_] if let Some(refusal) = &handle.0.lost_refusal => vec![Dynamic::from(refusal.clone())],
        // That nothing arrived is all there is to read.
        [] => {
            handle.read();
            Array::new()
        }
        deliveries => deliveries.iter().map(copy).map(Dynamic::from).collect(),
    }
}

pub fn events_to_array(events: &[Event]) -> Array {
    let to_map = |event: &Event| {
        let fields = event.fields.iter().map(|(key, value)| ((*key).into(), value.as_str().into()));
        let kind = ("kind".into(), tagged(Some(event.kind), EVENT_TAG));
        [kind].into_iter().chain(fields).collect::<Map>().into()
    };
    events.iter().map(to_map).collect()
}
