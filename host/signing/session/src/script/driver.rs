//! A script's handle on a world: takes each step past the hooks, and keeps the record of it.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::rc::Rc;

use crun_core::hooks::{Action, Hook, Passage, Selector};
use crun_core::outcome::{Code, Outcome, Refusal, Stage};
use crun_core::step::{Argument, Step};
use crun_core::{Fault, Result};
use crun_runner::debugging::Upcoming;
use crun_runner::{Call, Restore, System};
use serde_json::Value;

use super::coverage::{Coverage, note_campaign_duty};
use super::dossier::Cast;
use super::formal::Formal;
use super::{PEER_FILTERS, ROUND_FILTERS, frame_kinds};
use crate::documents::Entry;
use crate::names::{Effect, Score};
use crate::world::{Frame, Interception, World};

#[derive(Clone)]
pub struct Handle(pub Rc<Driver>);

pub struct Driver {
    /// Among the scenario's worlds, from 1.
    pub number: usize,
    pub address: u64,
    pub cast: Rc<Cast>,
    pub world: RefCell<World>,
    pub log: RefCell<Log>,
    pub in_callback: Cell<bool>,
    /// `world` holds a sweep's copy, for the script's invariants to read.
    pub shows_copy: Cell<bool>,
}

#[derive(Default)]
pub struct Log {
    pub journal: Vec<Entry>,
    pub hooks: Vec<Armed>,
    pub directives: Vec<Value>,
    pub formal: Formal,
    pub coverage: Coverage,
    /// The step before which `run_until` last stopped, and at what.
    pub paused: Option<(usize, Selector)>,
    /// How many sessions have ended and met the standard invariants.
    pub verified: usize,
}

pub struct Armed {
    pub hook: Rc<Hook>,
    pub at: usize,
    pub off_at: Option<usize>,
}

#[derive(Clone)]
pub struct SessionHandle {
    pub handle: Handle,
    pub number: usize,
}

impl System for Handle {
    const NAME: &str = "World";

    fn checkpoint(&self) -> Option<Restore> {
        let (handle, world, log) = (self.clone(), self.world().clone(), self.log());
        let (steps, hooks) = (log.journal.len(), log.hooks.len());
        let (paused, verified, coverage) = (log.paused.clone(), log.verified, log.coverage.clone());
        Some(Box::new(move || {
            handle.0.world.replace(world.clone());
            handle.0.in_callback.set(false);
            let mut log = handle.log();
            log.journal.truncate(steps);
            log.hooks.truncate(hooks);
            log.coverage.clone_from(&coverage);
            (log.paused, log.verified) = (paused.clone(), verified);
        }))
    }
}

impl System for SessionHandle {
    const NAME: &str = "Session";

    fn checkpoint(&self) -> Option<Restore> {
        self.handle.checkpoint()
    }
}

/// Puts a line in the transcript for something that is no step of the queue.
pub fn record(call: &Call, step: &Step) -> Result<()> {
    call.end_step(step, &Outcome::accepted(Vec::new()))
}

/// Takes the first frame of the queue, if there is one, and gives the journal's entry for it.
pub fn take_step(world: &mut World, interception: Option<Interception>) -> Result<Option<Entry>> {
    let Some((time, frame)) = world.queue.head() else { return Ok(None) };
    let (header, hook) = (frame.header(), interception.as_ref().map(|it| it.action.clone()));
    let happening = world.step(interception)?;
    let view = |number| world.session(number).view(&world.config);
    let views = match header.session {
        0 => world.live().map(view).collect(),
        number => vec![view(number)],
    };
    Ok(Some(Entry { time, header, hook, happening, views }))
}

/// What selectors see of a frame.
fn fields<'a>(world: &'a World, frame: &Frame) -> Vec<(&'static str, &'a str)> {
    let (header, config) = (frame.header(), &world.config);
    let mut fields = vec![("kind", header.kind)];
    // A change of peers belongs to no session.
    fields.extend(
        (frame.session > 0).then(|| ("op", world.session(frame.session).plan.score.name())),
    );
    fields.extend(header.peer.map(|peer| ("peer", config.alias(peer))));
    if let Some((from, to)) = header.route {
        fields.extend([("from", config.alias(from)), ("to", config.alias(to))]);
    }
    if let Some((_, round)) = header.round {
        fields.extend(ROUND_FILTERS.map(|(key, field)| (key, field(round))));
    }
    fields
}

impl Handle {
    pub fn world(&self) -> Ref<'_, World> {
        self.0.world.borrow()
    }

    pub fn log(&self) -> RefMut<'_, Log> {
        self.0.log.borrow_mut()
    }

    pub fn steps(&self) -> usize {
        self.0.log.borrow().journal.len()
    }

    pub fn is_idle(&self) -> bool {
        self.world().queue.head().is_none()
    }

    /// What an invariant did to a sweep's copy would be in the transcript, and not in the world.
    pub fn require_no_copy(&self) -> Result<()> {
        if self.0.shows_copy.get() {
            return Err(Fault::input("an invariant cannot change the world that it reads"));
        }
        Ok(())
    }

    pub fn latest(&self) -> Result<SessionHandle> {
        match self.world().sessions.len() {
            0 => Err(Fault::input("the world has no session yet").help("begin one with `score`")),
            number => Ok(SessionHandle { handle: self.clone(), number }),
        }
    }

    pub fn head_matches(&self, selector: &Selector) -> bool {
        let world = self.world();
        let head = world.queue.head().filter(|(_, frame)| !frame.points().is_empty());
        head.is_some_and(|(time, frame)| {
            selector.matches(&Passage {
                points: frame.points(),
                frame: &fields(&world, frame),
                time,
            })
        })
    }

    fn upcoming(&self) -> Option<Upcoming> {
        let world = self.world();
        let (time, frame) = world.queue.head()?;
        let fields = fields(&world, frame).into_iter().map(|(key, value)| (key, value.into()));
        Some(Upcoming { points: frame.points(), fields: fields.collect(), time })
    }

    /// Takes note of the hooks that were armed or turned off since the last step.
    pub fn review_hooks(&self, call: &Call) -> Result<()> {
        let log = &mut *self.log();
        let at = log.journal.len();
        for (hook, place) in call.hooks_after(log.hooks.len()) {
            self.0
                .cast
                .admit(&hook.selector, Some(&hook.action))
                .map_err(|fault| fault.at(place))?;
            log.hooks.push(Armed { hook, at, off_at: None });
        }
        for armed in log.hooks.iter_mut().filter(|armed| !armed.hook.armed.get()) {
            armed.off_at.get_or_insert(at);
        }
        Ok(())
    }

    /// Takes the first frame of the queue. `injected` stands in for the hooks.
    pub fn step(&self, call: &Call, injected: Option<Interception>) -> Result<()> {
        self.require_no_copy()?;
        self.log().coverage.is_before_step = true;
        call.begin_step()?;
        self.log().coverage.is_before_step = false;
        call.announce(|| self.upcoming())?;
        self.review_hooks(call)?;
        let mut world = self.0.world.borrow_mut();
        let Some((time, frame)) = world.queue.head() else { return Ok(()) };
        let (firing, seen) = call.with_wire(|wire| {
            if wire.hooks.is_empty() || frame.points().is_empty() || injected.is_some() {
                return Ok::<_, Fault>((None, Vec::new()));
            }
            let fields = fields(&world, frame);
            let passage = Passage { points: frame.points(), frame: &fields, time };
            let firing = wire.intercept(&passage, self.0.address, &Rc::new(frame.clone()))?;
            let seen = fields.iter().filter(|_| firing.is_some());
            let seen = seen.map(|(key, value)| (*key, value.to_string())).collect();
            Ok((firing, seen))
        })?;
        let interception = injected.or(firing.as_ref().map(|firing| Interception {
            action: &firing.hook.action,
            earlier: firing.earlier.as_deref().cloned(),
        }));
        let action = interception.as_ref().map(|interception| interception.action);
        let Some(entry) = take_step(&mut world, interception)? else { return Ok(()) };
        call.excuse_time();
        self.transcribe(call, &world, &entry)?;
        if let Effect::Published | Effect::Aborted = entry.happening.effect {
            let session = world.session(entry.header.session);
            let is_met = entry.happening.effect == Effect::Published
                || self.log().coverage.of(entry.header.session).has_aborted(session);
            note_campaign_duty(call, session.plan.score, is_met)?;
        }
        self.log().journal.push(entry);
        drop(world);

        if let Some(Action::Then(callback)) = action {
            let seen = Vec::from_iter(seen.iter().map(|(key, value)| (*key, value.as_str())));
            let shape = self.0.cast.shape(&PEER_FILTERS).with("kind", "kind", &frame_kinds());
            let shape = shape.with("op", "score", Score::NAMES);
            self.0.in_callback.set(true);
            call.call_back(*callback, &seen, |frame| shape.mark(call, frame))?;
            self.0.in_callback.set(false);
        }
        Ok(())
    }

    pub fn new_step<'a>(&self, name: &'a str) -> Step<'a> {
        let mut step = Step::new(name);
        if self.0.number > 1 {
            step.add("world", Argument::Count(self.0.number as u64));
        }
        step
    }

    fn transcribe(&self, call: &Call, world: &World, entry: &Entry) -> Result<()> {
        let Entry { time, header, happening, .. } = entry;
        let mut step = self.new_step(header.route.map_or(header.kind, |_| header.frame_type));
        step.add("ms", Argument::Count(*time));
        if header.session != 0 {
            step.add("session", Argument::Count(header.session as u64));
        }
        for (key, value) in header.address(&world.config) {
            step.add(key, Argument::Text(value));
        }
        step.add("effect", Argument::Text(happening.effect.name()));
        let outcome = match (&happening.reason, happening.effect) {
            (Some(reason), Effect::Rejected | Effect::Refused | Effect::Abort) => {
                let code = Code::Text(reason.clone());
                Outcome::rejected(Refusal { reason: reason.clone(), code, stage: Stage::Engine })
            }
            (reason, _) => Outcome {
                value: reason.as_deref().map(|reason| Box::new(reason.into())),
                ..Outcome::accepted(Vec::new())
            },
        };
        call.end_step(&step, &outcome)
    }
}
