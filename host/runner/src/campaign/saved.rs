//! Steps in the form that outlives a run: by name and by value, so that they survive edits.

use std::rc::Rc;

use crun_core::campaign::{Counterexample, SavedStep};
use crun_core::{Fault, Result, vocabulary};

use super::action::{Arguments, Move, Spec};
use super::play::{Play, Played};
use super::stage::{RunId, Stage};
use crate::scene::Scene;
use crate::value::{Reveal, from_json, to_json};

pub(super) fn save(id: RunId, moves: &[Move], played: &Played) -> Result<Counterexample> {
    let step = |next: &Move| {
        let spec = &played.specs[next.action];
        let args = named(spec, &next.arguments(spec))?;
        let draw = played.drew.contains(&next.origin).then_some(next.origin);
        Ok(SavedStep { action: spec.name.to_string(), args, draw })
    };
    let steps = moves.iter().take(played.steps()).map(step).collect::<Result<_>>()?;
    Ok(Counterexample { seed: id.seed, run: id.run, steps })
}

impl Stage<'_> {
    /// The outer error says that the steps no longer fit the campaign.
    pub(super) fn replay_saved(&self, saved: &Counterexample) -> Result<Played> {
        self.replay_pausing(saved, |_, _| Ok(()))
    }

    /// Calls `before` with each step's index. Returns the run's scene, and what stopped it.
    pub fn step_through(
        &self,
        saved: &Counterexample,
        before: impl Fn(&Scene, usize) -> Result<()>,
    ) -> Result<(Rc<Scene>, Option<Fault>)> {
        self.replay_pausing(saved, before).map(|played| (played.scene, played.fault))
    }

    fn replay_pausing(
        &self,
        saved: &Counterexample,
        before: impl Fn(&Scene, usize) -> Result<()>,
    ) -> Result<Played> {
        let mut misfit = None;
        let played = self.play(RunId { seed: saved.seed, run: saved.run }, |play| {
            let steps: Result<Vec<_>> = saved.steps.iter().map(|step| fit(play, step)).collect();
            let steps = steps.inspect_err(|fault| misfit = Some(fault.clone()))?;
            steps.iter().enumerate().try_for_each(|(index, (action, arguments, origin))| {
                before(&play.scene, index)?;
                play.step(*action, arguments, *origin)
            })
        });
        misfit.map_or(Ok(played), Err)
    }
}

/// The steps that ran, with the arguments that they ran with.
pub(super) fn as_played(saved: &Counterexample, played: &Played) -> Result<Counterexample> {
    let mut fitted = saved.clone();
    fitted.steps.truncate(played.steps());
    for step in &mut fitted.steps {
        let spec = played.specs.iter().find(|spec| spec.name == step.action);
        if let Some(spec) = spec {
            step.args = named(spec, &saved_arguments(spec, step))?;
        }
    }
    Ok(fitted)
}

fn named<T: FromIterator<(String, serde_json::Value)>>(
    spec: &Spec,
    arguments: &Arguments,
) -> Result<T> {
    let pairs = spec.parameters.iter().zip(arguments);
    pairs.map(|((name, _), value)| Ok((name.to_string(), to_json(value, Reveal::No)?))).collect()
}

/// A saved value is used even if its generator has changed. A new parameter takes its simplest
/// value, and one that is gone is left out.
fn saved_arguments(spec: &Spec, step: &SavedStep) -> Arguments {
    let arguments = spec.parameters.iter().map(|(name, generator)| {
        step.args
            .get(name.as_str())
            .map_or_else(|| generator.value(generator.simplest()), from_json)
    });
    arguments.collect()
}

fn fit(play: &Play, step: &SavedStep) -> Result<(usize, Arguments, u32)> {
    let Some(action) = play.specs.iter().position(|spec| spec.name == step.action) else {
        let nearest =
            vocabulary::nearest(&step.action, play.specs.iter().map(|spec| spec.name.as_str()));
        let renamed = nearest.map_or_else(|| "its new name".into(), |name| format!("`{name}`"));
        let message =
            format!("a saved counterexample uses the action `{}`, which is gone", step.action);
        return Err(Fault::input(message)
            .help(format!("change it to {renamed} in that file, or delete the entry")));
    };
    let parameters = &play.specs[action].parameters;
    let gained = parameters.iter().find(|(name, _)| !step.args.contains_key(name.as_str()));
    let lost =
        step.args.keys().find(|saved| parameters.iter().all(|(name, _)| name.as_str() != *saved));
    // Most likely a renaming, and the simplest value would quietly test something else.
    if let Some(((gained, _), lost)) = gained.zip(lost) {
        let message = format!(
            "a saved counterexample gives `{}` the argument `{lost}`, which is gone, and not `{gained}`",
            step.action
        );
        return Err(
            Fault::input(message).help("rename the argument in that file, or delete it there")
        );
    }
    Ok((action, saved_arguments(&play.specs[action], step), step.draw.unwrap_or(0)))
}
