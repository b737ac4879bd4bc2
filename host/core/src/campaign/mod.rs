//! What a campaign found, in the form that transcripts, reports and regression files share.

mod reference;
mod regressions;
mod tally;

pub use reference::Reference;
pub use regressions::Regressions;
pub use tally::{ActionCounts, Duty, Tally};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::shard::Shard;
use crate::transcript::{Block, Recorder, Transcript};
use crate::{Fault, Result};

#[derive(Clone, Debug, Default)]
pub struct Campaign {
    pub tally: Tally,
    /// It names each secret by a [`Reference`].
    pub counterexample: Option<Counterexample>,
    /// The same with its secrets, for the console alone.
    pub revealed: Option<Counterexample>,
    pub origin: Origin,
}

/// Where a counterexample came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// As it happened. It ends in an error, or may not recur, so it is not worth saving.
    #[default]
    Observed,
    /// From a run of this many steps.
    Shrunk(usize),
    Saved,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Counterexample {
    /// The run seed and the run's index, which the set-up and `random` draw from.
    pub seed: u64,
    pub run: u64,
    pub steps: Vec<SavedStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedStep {
    pub action: String,
    pub args: Map<String, Value>,
    /// What `random` draws from in this step, if the step called it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draw: Option<u32>,
    /// An `assume` was false in it even when it was saved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub discarded: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Campaign { runs: u64, steps: u64, digest: tally::Sum },
    Action(ActionCounts),
    Duty(Duty),
    Counterexample { seed: u64, run: u64 },
    Step(SavedStep),
}

impl Campaign {
    pub fn record(&self, recorder: &mut Recorder) -> Result<()> {
        let Tally { runs, steps, digest, actions, duties } = self.tally.clone();
        let mut lines = vec![Line::Campaign { runs, steps, digest }];
        lines.extend(
            actions.into_iter().map(Line::Action).chain(duties.into_iter().map(Line::Duty)),
        );
        if let Some(Counterexample { seed, run, steps }) = self.counterexample.clone() {
            lines.push(Line::Counterexample { seed, run });
            lines.extend(steps.into_iter().map(Line::Step));
        }
        lines.iter().try_for_each(|line| recorder.serialized(line))
    }

    /// What [`Self::record`] wrote. `None` for the block of a plain scenario.
    pub fn read(transcript: &Transcript, block: &Block) -> Result<Option<Self>> {
        if !block.is_campaign {
            return Ok(None);
        }
        let mut campaign = Self::default();
        for line in transcript.lines(block)? {
            campaign.read_line(&line?.1);
        }
        Ok(Some(campaign))
    }

    /// How many runs the whole campaign needs for `shard` to record this again.
    pub fn runs_needed(&self, shard: Option<Shard>) -> Option<u64> {
        let Shard { number, count } = shard.unwrap_or(Shard::WHOLE);
        match &self.counterexample {
            Some(found) => found.run.checked_add(1),
            None => self
                .tally
                .runs
                .checked_sub(1)?
                .checked_mul(count as u64)?
                .checked_add(number as u64),
        }
    }

    fn read_line(&mut self, line: &str) {
        match serde_json::from_str(line) {
            Ok(Line::Campaign { runs, steps, digest }) => {
                self.tally = Tally { runs, steps, digest, ..Tally::default() }
            }
            Ok(Line::Action(counts)) => self.tally.actions.push(counts),
            Ok(Line::Duty(duty)) => self.tally.duties.push(duty),
            Ok(Line::Counterexample { seed, run }) => {
                self.counterexample = Some(Counterexample { seed, run, steps: Vec::new() });
            }
            Ok(Line::Step(step)) => {
                self.counterexample.iter_mut().for_each(|found| found.steps.push(step.clone()))
            }
            Err(_) => {}
        }
    }

    /// Joins the shards' parts of one campaign, each given with whether it passed.
    pub fn merge<'a>(parts: impl IntoIterator<Item = (&'a Self, bool)>) -> Result<Merged> {
        let (mut tally, mut first_failure) = (Tally::default(), None);
        for (index, (part, passed)) in parts.into_iter().enumerate() {
            tally.add(&part.tally)?;
            // A failure with no counterexample came before any run.
            let rank = (part.counterexample.as_ref().map(|found| found.run), index);
            if !passed && first_failure.is_none_or(|first| rank < first) {
                first_failure = Some(rank);
            }
        }
        tally.drop_implied_duties(first_failure.is_some());
        Ok(match first_failure {
            Some((_, part)) => Merged::Failed { part, tally },
            None => Merged::Whole { vacuous: tally.require_meaning().err(), tally },
        })
    }
}

pub enum Merged {
    /// This part has the failure that a single run would have met first.
    Failed { part: usize, tally: Tally },
    /// No run failed. Only now can the counts be judged.
    Whole { vacuous: Option<Fault>, tally: Tally },
}
