//! Steps in the form that outlives a run: by name and by value, so that they survive edits.

use std::rc::Rc;

use crun_core::campaign::{Counterexample, SavedStep};
use crun_core::result::Sensitive;
use crun_core::{Fault, Result, vocabulary};

use super::action::{Arguments, Move};
use super::play::{Play, Played, fuzzing};
use super::references::References;
use super::stage::{RunId, Stage};
use crate::scene::Scene;
use crate::value::{Reveal, to_json};

/// A step with its action's index, its arguments and its origin.
type Fitted = (usize, Arguments, u32);

/// The masked view names each secret by reference, and is the one that is stored.
pub(super) type Saved = Sensitive<Counterexample>;

impl Stage<'_> {
    pub(super) fn save(&self, id: RunId, moves: &[Move], played: &Played) -> Result<Saved> {
        let fitted =
            |next: &Move| (next.action, next.arguments(&played.specs[next.action]), next.origin);
        self.save_steps(id, moves.iter().map(fitted), played)
    }

    fn save_steps(
        &self,
        RunId { seed, run }: RunId,
        steps: impl Iterator<Item = Fitted>,
        played: &Played,
    ) -> Result<Saved> {
        let references = self.references(&played.scene, fuzzing(&played.scene));
        let empty = Counterexample { seed, run, steps: Vec::new() };
        let mut saved = Sensitive { revealed: empty.clone(), masked: empty };
        for (index, (action, arguments, origin)) in steps.take(played.steps()).enumerate() {
            let spec = &played.specs[action];
            let mut revealed = SavedStep {
                action: spec.name.to_string(),
                args: <_>::default(),
                draw: played.drew.contains(&origin).then_some(origin),
                discarded: played.discarded.binary_search(&index).is_ok(),
            };
            let mut masked = revealed.clone();
            for ((name, generator), value) in spec.parameters.iter().zip(&arguments) {
                revealed.args.insert(name.to_string(), to_json(value, Reveal::Yes)?);
                masked.args.insert(name.to_string(), references.save(name, generator, value)?);
            }
            saved.revealed.steps.push(revealed);
            saved.masked.steps.push(masked);
        }
        Ok(saved)
    }

    /// With the steps that ran, and the arguments that they ran with. An error says that the steps
    /// no longer fit the campaign.
    pub(super) fn replay_saved(&self, saved: &Counterexample) -> Result<(Played, Saved)> {
        let (played, steps) = self.replay_pausing(saved, |_, _| Ok(()))?;
        let is_new = |index: &&usize| !saved.steps[**index].discarded;
        if played.fault.is_none()
            && let Some(index) = played.discarded.iter().find(is_new)
        {
            return Err(Fault::input(format!(
                "a saved counterexample can no longer be replayed: `assume` discards its step {}, `{}`",
                index + 1,
                saved.steps[*index].action
            ))
            .help("change the steps in that file so that they run, or delete the entry"));
        }
        let id = RunId { seed: saved.seed, run: saved.run };
        self.save_steps(id, steps.into_iter(), &played).map(|saved| (played, saved))
    }

    /// Calls `before` with each step's index. Returns the run's scene, and what stopped it.
    pub fn step_through(
        &self,
        saved: &Counterexample,
        before: impl Fn(&Scene, usize) -> Result<()>,
    ) -> Result<(Rc<Scene>, Option<Fault>)> {
        self.replay_pausing(saved, before).map(|(played, _)| (played.scene, played.fault))
    }

    fn replay_pausing(
        &self,
        saved: &Counterexample,
        before: impl Fn(&Scene, usize) -> Result<()>,
    ) -> Result<(Played, Vec<Fitted>)> {
        let mut fitted = Ok(Vec::new());
        let played = self.play(RunId { seed: saved.seed, run: saved.run }, |play| {
            let references = self.references(&play.scene, fuzzing(&play.scene));
            fitted = saved.steps.iter().map(|step| fit(play, &references, step)).collect();
            let steps = fitted.as_ref().map_err(Fault::clone)?;
            steps.iter().enumerate().try_for_each(|(index, (action, arguments, origin))| {
                before(&play.scene, index)?;
                play.step(*action, arguments, *origin)
            })
        });
        fitted.map(|steps| (played, steps))
    }
}

/// A new parameter takes its simplest value, and one that is gone is left out.
fn fit(play: &Play, references: &References, step: &SavedStep) -> Result<Fitted> {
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
    let arguments = parameters.iter().map(|(name, generator)| match step.args.get(name.as_str()) {
        Some(saved) => references.load(name, generator, saved),
        None => Ok(generator.value(generator.simplest())),
    });
    Ok((action, arguments.collect::<Result<_>>()?, step.draw.unwrap_or(0)))
}
