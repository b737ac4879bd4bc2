//! One run of a campaign: executes its steps, checks after each, and counts.

use std::rc::Rc;

use crun_core::campaign::{ActionCounts, Tally};
use crun_core::hash::Hasher;
use crun_core::{Fault, Result};
use rhai::{Array, Dynamic};

use super::action::{Action, ActionBody, Move, Spec};
use super::attempts::Successes;
use super::stage::{RunId, Stage};
use super::step_generator::StepGenerator;
use super::{Fuzzing, Phase};
use crate::api::hooks::HookHandle;
use crate::call::Call;
use crate::callback::Role;
use crate::errors;
use crate::scene::Scene;
use crate::value::{Reveal, to_literal};

pub(super) struct Play<'a> {
    stage: &'a Stage<'a>,
    pub scene: Rc<Scene>,
    actions: Vec<Action>,
    pub specs: Rc<[Rc<Spec>]>,
    tally: Tally,
    hasher: Hasher,
    set_up_checks: u64,
    /// With the action that armed each, and its place among that step's hooks.
    hooks: Vec<(Option<usize>, usize, HookHandle)>,
    trail: Vec<String>,
    /// The origins of the steps that called `random`.
    drew: Vec<u32>,
    /// The indices of the steps that `assume` discarded.
    discarded: Vec<usize>,
    /// For each action.
    successes: Vec<Successes>,
    /// What each source of a generator held after the set-up.
    source_items: Vec<Array>,
}

/// A run that is over.
pub(super) struct Played {
    pub scene: Rc<Scene>,
    pub specs: Rc<[Rc<Spec>]>,
    pub tally: Tally,
    pub fault: Option<Fault>,
    /// The fault came before the first step could be tried.
    pub in_set_up: bool,
    pub met_limit: bool,
    /// What an outside program answered in the set-up and then in each step.
    pub trail: Vec<String>,
    pub drew: Vec<u32>,
    pub discarded: Vec<usize>,
}

impl Played {
    pub fn is_external(&self) -> bool {
        fuzzing(&self.scene).external.get()
    }

    pub fn steps(&self) -> usize {
        self.tally.steps as usize
    }
}

pub(super) fn fuzzing(scene: &Scene) -> &Fuzzing {
    scene.fuzzing.as_ref().expect("a campaign's scene is made with it")
}

impl Stage<'_> {
    /// Runs the set-up, then `steps`, with the invariants before, between and after.
    pub(super) fn play(&self, id: RunId, steps: impl FnOnce(&mut Play) -> Result<()>) -> Played {
        let (mut play, set_up) = self.start(id);
        let in_set_up = set_up.is_err();
        let result = set_up
            .and_then(|()| play.check(None, false))
            .and_then(|()| steps(&mut play))
            .and_then(|()| play.require_whole_generators())
            .and_then(|()| play.check(None, true));
        play.end(result.err(), in_set_up)
    }

    /// A generated run. Its moves are kept if `keep`, or if it may not repeat.
    pub(super) fn generate(
        &self,
        id: RunId,
        depth: u64,
        keep: bool,
        stop: impl Fn() -> Result<()>,
    ) -> (Played, Vec<Move>) {
        let mut moves = Vec::new();
        let played = self.play(id, |play| {
            let (scene, specs) = (play.scene.clone(), play.specs.clone());
            let fuzzing = fuzzing(&scene);
            let mut step_generator =
                StepGenerator::new(fuzzing.run_seed, id.run, &specs, self.literals());
            // A program that the set-up did not start may yet be started by an action.
            let keep = keep || fuzzing.external.get() || depth <= KEPT_ANYWAY;
            (0..depth).try_for_each(|origin| {
                stop()?;
                let next = step_generator.next(origin as u32, &mut fuzzing.seen.borrow_mut());
                let result =
                    play.step(next.action, &next.arguments(&specs[next.action]), next.origin);
                moves.extend(keep.then_some(next));
                result
            })
        });
        (played, moves)
    }

    pub(super) fn replay(&self, id: RunId, moves: &[Move]) -> Played {
        self.play(id, |play| {
            moves.iter().try_for_each(|next| {
                let spec = play
                    .specs
                    .get(next.action)
                    .ok_or_else(|| Fault::input("the set-up declared fewer actions this time"))?;
                play.step(next.action, &next.arguments(spec), next.origin)
            })
        })
    }
}

/// A longer run is drawn again if it fails, so that its memory does not grow with its moves.
const KEPT_ANYWAY: u64 = 10_000;

impl<'a> Play<'a> {
    pub fn new(stage: &'a Stage<'a>, scene: Rc<Scene>) -> Self {
        let actions = fuzzing(&scene).actions.borrow().clone();
        let specs: Rc<[_]> = actions.iter().map(|action| action.spec.clone()).collect();
        let counts = |spec: &Rc<Spec>| ActionCounts {
            name: spec.name.clone(),
            optional: spec.optional.get(),
            ..<_>::default()
        };
        let tally =
            Tally { runs: 1, actions: specs.iter().map(counts).collect(), ..Tally::default() };
        let hasher = Hasher::new("crun/campaign/run");
        let source_items = fuzzing(&scene).sources.borrow().iter().map(|it| it.items()).collect();
        Self {
            stage,
            source_items,
            successes: vec![Successes::default(); actions.len()],
            discarded: vec![],
            set_up_checks: scene.checks.get(),
            scene,
            actions,
            specs,
            tally,
            hasher,
            hooks: vec![],
            trail: vec![],
            drew: vec![],
        }
    }

    #[inline]
    pub fn step(&mut self, index: usize, arguments: &[Dynamic], origin: u32) -> Result<()> {
        let (stage, scene) = (self.stage, &*self.scene);
        let fuzzing = fuzzing(scene);
        fuzzing.phase.set(Phase::Action);
        fuzzing.origin.set(origin);
        scene.rng.take();
        stage.host.meter.next_step();

        let Action { spec, body } = &self.actions[index];
        let result = match body {
            ActionBody::Native(body) => self.with_call(|call| body(call, arguments)),
            ActionBody::Script { body, takes_args } => {
                fuzzing.attempts.are_watched.set(!spec.optional.get());
                let returned = match takes_args {
                    true => stage.pack.call(stage.engine, body, [spec.named(arguments).into()]),
                    false => stage.pack.call(stage.engine, body, []),
                };
                match fuzzing.discarded.get() {
                    true => {
                        stage.host.take_fault();
                        Ok(())
                    }
                    false => errors::settle(stage.host, stage.engine, returned)
                        .and_then(|returned| stage.host.heed(body, &returned, Role::Action)),
                }
            }
        };

        let armed_a_hook = scene.hook_handles.borrow().len() > self.hooks.len();
        fuzzing.attempts.close(&mut self.successes[index], armed_a_hook);

        self.hasher.raw(&(index as u32).to_be_bytes());
        for argument in arguments {
            match argument.as_int() {
                Ok(number) => self.hasher.raw(&number.to_be_bytes()),
                Err(_) => match argument.as_immutable_string_ref() {
                    Ok(text) => self.hasher.text(&text),
                    Err(_) if argument.is_variant() => {
                        self.hasher.text(&to_literal(argument, Reveal::No)?)
                    }
                    Err(_) => self.hasher.text(&argument.to_string()),
                },
            };
        }
        self.tally.steps += 1;
        let counts = &mut self.tally.actions[index];
        let discarded = fuzzing.discarded.take();
        self.discarded.extend(discarded.then_some(self.tally.steps as usize - 1));
        match (discarded, fuzzing.was_accepted.take(), fuzzing.was_refused.take()) {
            (true, ..) => counts.discarded += 1,
            (_, false, true) => counts.rejected += 1,
            (_, accepted, _) => {
                counts.accepted += 1;
                counts.idle += u64::from(!accepted);
            }
        }
        let result = match result {
            // What the action left half-done is not checked, and not held against it.
            Ok(()) if discarded => {
                scene.forget_unfinished();
                self.close_step(Some(index));
                Ok(())
            }
            Ok(()) => self.check(Some(index), false),
            Err(fault) => {
                self.close_step(Some(index));
                Err(fault)
            }
        };
        if self.scene.rng.borrow().is_some() {
            self.drew.push(origin);
        }
        result
    }

    #[inline]
    fn with_call<T>(&self, act: impl FnOnce(&Call) -> T) -> T {
        let Stage { host, engine, pack, .. } = *self.stage;
        act(&Call { host, context: &pack.context(engine), scene: &self.scene, pack: Some(pack) })
    }

    fn require_whole_generators(&self) -> Result<()> {
        let sources = fuzzing(&self.scene).sources.borrow();
        sources
            .iter()
            .zip(&self.source_items)
            .try_for_each(|(source, before)| source.require_no_growth(before))
    }

    /// Evaluates the invariants after the set-up, after `action`, or at the end.
    #[inline]
    fn check(&mut self, action: Option<usize>, at_end: bool) -> Result<()> {
        fuzzing(&self.scene).phase.set(Phase::Invariants);
        if action.is_none() {
            self.stage.host.meter.next_step();
            self.scene.rng.take();
            fuzzing(&self.scene).origin.set(u32::MAX);
        }
        let result =
            self.with_call(|call| call.watch(at_end)).and_then(|()| self.scene.require_finished());
        self.close_step(action);
        result.and_then(|()| self.scene.first_unread_refusal().map_or(Ok(()), Err))?;
        self.scene.unread.borrow_mut().clear();
        Ok(())
    }

    #[inline]
    fn close_step(&mut self, action: Option<usize>) {
        let fuzzing = fuzzing(&self.scene);
        let mut answers = fuzzing.answers.borrow_mut();
        // The digest must not depend on a secret, which may differ from one machine to the next.
        if self.scene.secrets.has_private_text() {
            *answers = self.scene.secrets.mask(&answers);
        }
        self.hasher.text(&answers);
        if fuzzing.external.get() {
            self.trail.resize(self.tally.steps as usize + 1, String::new());
            self.trail[self.tally.steps as usize].push_str(&answers);
        }
        answers.clear();
        let armed = self.scene.hook_handles.borrow();
        let new = armed[self.hooks.len()..].iter().enumerate();
        self.hooks.extend(new.map(|(place, hook)| (action, place, hook.clone())));
    }

    fn end(mut self, fault: Option<Fault>, in_set_up: bool) -> Played {
        let tally = &mut self.tally;
        tally.digest = self.hasher.finish().into();
        tally.note_duty(
            "it checked nothing after its set-up",
            self.scene.checks.get() > self.set_up_checks,
        );
        for invariant in self.scene.invariants.borrow().iter() {
            tally.note_duty(&invariant.unchecked_message(), invariant.has_checked.get());
        }
        for (unmet, met) in fuzzing(&self.scene).duties.take() {
            tally.note_duty(&unmet, met);
        }
        for (unmet, met) in fuzzing(&self.scene).implied_duties.take() {
            tally.note_implied_duty(&unmet, met);
        }
        for (spec, successes) in self.specs.iter().zip(&self.successes) {
            for (operation, met) in &successes.0 {
                let unmet = format!(
                    "`{operation}` in `{}` was always refused, and no check such as `.rejected()` expects that",
                    spec.name
                );
                tally.note_implied_duty(&unmet, *met);
            }
        }
        for (action, place, hook) in &self.hooks {
            let owner = action.map_or_else(
                || "the set-up".into(),
                |index| format!("`{}`", self.specs[index].name),
            );
            let unmet =
                format!("hook {} of {owner}, a `{}`, never fired", place + 1, hook.action_name());
            tally.note_duty(&unmet, hook.did_its_duty());
        }
        let Self { stage, scene, specs, tally, trail, drew, discarded, .. } = self;

        let met_limit = stage.host.meter.was_overrun();
        Played { scene, specs, tally, fault, in_set_up, met_limit, trail, drew, discarded }
    }
}
