//! Runs one scenario so that it can be paused, on an engine of its own.
//!
//! A [`Call`] tells the [`Debugger`] of each operation and frame. `marks` and `frames` follow the
//! script meanwhile, so that a [`Pause`] knows its lines and variables.

mod breakpoints;
mod describe;
mod evaluator;
mod frames;
mod marks;
mod pause;
mod session;

pub use breakpoints::Breakpoint;
pub(crate) use marks::marked;
pub use pause::{Pause, Reason, Resume};

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crun_core::hooks::{Passage, Point, Wire};
use crun_core::outcome::Outcome;
use crun_core::step::Step;
use crun_core::{Name, Result, interrupt};

use crate::api::outcome::OutcomeHandle;
use crate::call::Call;
use crate::scene::Scene;
use breakpoints::Breakpoints;
use evaluator::Evaluator;
use frames::Frames;

/// Talks to the user for as long as a pause lasts.
pub type Prompt = Box<dyn FnMut(&Pause) -> Resume>;

/// The frame that a domain's own queue will take next, as selectors see it.
pub struct Upcoming {
    pub points: &'static [Point],
    pub fields: Vec<(&'static str, Name)>,
    /// In virtual milliseconds.
    pub time: u64,
}

type Performed = Result<(Outcome, Option<Rc<dyn Any>>)>;

pub(crate) struct Debugger {
    prompt: RefCell<Prompt>,
    /// What the user last asked for.
    pace: Cell<Resume>,
    /// What runs meanwhile was typed at the prompt, and is neither followed nor paused.
    is_paused: Cell<bool>,
    frames: RefCell<Frames>,
    breakpoints: RefCell<Breakpoints>,
    evaluator: RefCell<Evaluator>,
    /// A handle of its own, so that looking at a refusal does not count as the script reading it.
    last: RefCell<Option<(String, OutcomeHandle)>>,
    finished_steps: Cell<u64>,
    /// Kept for the pause after the scenario's end.
    scene: RefCell<Option<Rc<Scene>>>,
}

impl Debugger {
    fn new(prompt: Prompt, pace: Resume) -> Self {
        Self {
            prompt: prompt.into(),
            pace: pace.into(),
            is_paused: Cell::new(false),
            frames: RefCell::default(),
            breakpoints: RefCell::default(),
            evaluator: RefCell::default(),
            last: RefCell::default(),
            finished_steps: Cell::new(0),
            scene: RefCell::default(),
        }
    }

    #[cold]
    pub fn operate(
        &self,
        call: &Call,
        step: &Step,
        perform: Box<dyn FnOnce(&Wire) -> Performed + '_>,
    ) -> Performed {
        self.arrive(call, self.is_due(call), None, || describe::step(step))?;
        let observer = |passage: &Passage| {
            self.arrive(call, false, Some(passage), || describe::passage(passage))
        };
        let (outcome, detail) =
            call.with_wire(|wire| perform(&Wire { observer: Some(&observer), ..*wire }))?;
        self.finished(call, step, &outcome, detail.clone());
        Ok((outcome, detail))
    }

    #[cold]
    pub fn before_frame(&self, call: &Call, next: Option<Upcoming>) -> Result<()> {
        let Some(Upcoming { points, fields, time }) = next else { return Ok(()) };
        let frame = Vec::from_iter(fields.iter().map(|(key, value)| (*key, value.as_str())));
        let passage = Passage { points, frame: &frame, time };
        self.arrive(call, self.is_due(call), Some(&passage), || describe::passage(&passage))
    }

    #[cold]
    pub fn finished(
        &self,
        call: &Call,
        step: &Step,
        outcome: &Outcome,
        detail: Option<Rc<dyn Any>>,
    ) {
        if !self.is_paused.get() && !call.scene.watching.get() {
            let handle = OutcomeHandle::new(outcome.clone(), detail);
            self.last.replace(Some((describe::step(step), handle)));
            self.finished_steps.update(|steps| steps + 1);
        }
    }

    /// Steps pass over what invariants do.
    fn is_due(&self, call: &Call) -> bool {
        !call.scene.watching.get()
            && match self.pace.get() {
                Resume::Step => true,
                Resume::Next => !call.is_campaign() && self.frames.borrow().has_moved_on,
                Resume::Continue | Resume::Finish | Resume::Quit => false,
            }
    }

    fn arrive(
        &self,
        call: &Call,
        is_due: bool,
        passage: Option<&Passage>,
        what: impl Fn() -> String,
    ) -> Result<()> {
        if self.is_paused.get() {
            return Ok(());
        }
        let hit = passage.and_then(|passage| self.breakpoints.borrow_mut().first_hit(passage));
        if !is_due && hit.is_none() {
            return Ok(());
        }
        self.frames.borrow_mut().keep_below(call.context.call_level());
        let what = describe::sensitive(call.scene, |_| what());
        self.pause(call, Reason::Before { what, breakpoint: hit })
    }

    fn pause(&self, call: &Call, reason: Reason) -> Result<()> {
        if !matches!(self.pace.get(), Resume::Finish | Resume::Quit) {
            self.follow_scene(call.host);
            self.is_paused.set(true);
            let pause = Pause { reason, debugger: self, call };
            self.pace.set(call.host.meter.aside(|| (self.prompt.borrow_mut())(&pause)));
            self.is_paused.set(false);
            self.frames.borrow_mut().has_moved_on = false;
        }
        if self.pace.get() == Resume::Quit { Err(interrupt::fault()) } else { Ok(()) }
    }

    /// False outside a scenario.
    fn follow_scene(&self, host: &crate::Host) -> bool {
        let scene = host.scene.borrow().clone();
        scene.map(|scene| self.scene.replace(Some(scene))).is_some()
    }
}
