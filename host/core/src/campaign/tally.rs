//! The counts of a campaign's runs. They add up in any order, so threads and shards can share them.

use serde::{Deserialize, Serialize};

use crate::hash::Digest;
use crate::{Fault, Name, Result};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub runs: u64,
    pub steps: u64,
    pub digest: Sum,
    pub actions: Vec<ActionCounts>,
    /// Sorted by text.
    pub duties: Vec<Duty>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ActionCounts {
    pub name: Name,
    /// Steps in which a backend accepted something, or none was called.
    pub accepted: u64,
    pub rejected: u64,
    pub discarded: u64,
    /// The accepted steps that called no backend.
    pub idle: u64,
    pub optional: bool,
}

/// Something that must happen in at least one run, such as a hook firing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Duty {
    /// What to say if it never does.
    pub unmet: Name,
    pub met: bool,
    /// crun sets it of its own accord, so it is shown only if the whole campaign leaves it unmet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub implied: bool,
}

/// The sum of the runs' digests.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Sum([u128; 2]);

impl From<Digest> for Sum {
    fn from(digest: Digest) -> Self {
        let (halves, _) = digest.0.as_chunks();
        Self([u128::from_be_bytes(halves[0]), u128::from_be_bytes(halves[1])])
    }
}

impl From<Sum> for String {
    fn from(Sum([high, low]): Sum) -> Self {
        format!("{high:032x}{low:032x}")
    }
}

impl TryFrom<String> for Sum {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::FromHex::from_hex(text).map(|bytes| Digest(bytes).into())
    }
}

impl Tally {
    pub fn add(&mut self, other: &Self) -> Result<()> {
        if self.runs == 0 {
            self.clone_from(other);
        } else if other.runs > 0 {
            if !self
                .actions
                .iter()
                .map(|own| &own.name)
                .eq(other.actions.iter().map(|their| &their.name))
            {
                return Err(Fault::input(
                    "the campaign's set-up declared different actions in different runs",
                ));
            }
            // The counts may come from a damaged file.
            let add = |sum: &mut u64, more| *sum = sum.saturating_add(more);
            add(&mut self.runs, other.runs);
            add(&mut self.steps, other.steps);
            self.digest.0 =
                [0, 1].map(|half| self.digest.0[half].wrapping_add(other.digest.0[half]));
            for (own, their) in self.actions.iter_mut().zip(&other.actions) {
                add(&mut own.accepted, their.accepted);
                add(&mut own.rejected, their.rejected);
                add(&mut own.discarded, their.discarded);
                add(&mut own.idle, their.idle);
            }
            other.duties.iter().for_each(|duty| self.note(&duty.unmet, duty.met, duty.implied));
        }
        Ok(())
    }

    pub fn note_duty(&mut self, unmet: &str, met: bool) {
        self.note(unmet, met, false);
    }

    pub fn note_implied_duty(&mut self, unmet: &str, met: bool) {
        self.note(unmet, met, true);
    }

    /// Call it once all runs are counted. If one of them `failed`, the counts are not judged.
    pub fn drop_implied_duties(&mut self, failed: bool) {
        self.duties.retain(|duty| !duty.implied || !duty.met && !failed);
    }

    fn note(&mut self, unmet: &str, met: bool, implied: bool) {
        match self.duties.binary_search_by(|duty| duty.unmet.as_str().cmp(unmet)) {
            Ok(index) => self.duties[index].met |= met,
            Err(index) => self.duties.insert(index, Duty { unmet: unmet.into(), met, implied }),
        }
    }

    /// Fails a campaign that passed only because it never did what it set out to do.
    pub fn require_meaning(&self) -> Result<()> {
        let mut gaps: Vec<String> = self.actions.iter().filter_map(ActionCounts::gap).collect();
        gaps.extend(self.duties.iter().filter(|duty| !duty.met).map(|duty| duty.unmet.to_string()));
        gaps.extend((self.runs == 0).then(|| "no run finished".into()));
        let discarded =
            self.actions.iter().map(|action| action.discarded).fold(0, u64::saturating_add);
        gaps.extend(
            (gaps.is_empty() && discarded == self.steps).then(|| "every step was discarded".into()),
        );
        if gaps.is_empty() {
            return Ok(());
        }
        Err(Fault::failed(format!("the campaign is vacuous: {}", gaps.join("; ")))
            .help("fix the set-up or the generators; an action or a hook can also be marked `.optional()`"))
    }
}

impl ActionCounts {
    fn gap(&self) -> Option<String> {
        let Self { name, accepted, rejected, discarded, idle, optional } = self;
        let what = match (accepted, rejected, discarded) {
            _ if *optional => return None,
            (0, 0, 0) => "was never chosen",
            (0, 0, _) => "was always discarded",
            (_, 1.., _) if accepted == idle => "was never accepted",
            _ => return None,
        };
        Some(format!(
            "`{name}` {what} ({} accepted, {rejected} rejected, {discarded} discarded)",
            accepted.saturating_sub(*idle)
        ))
    }
}
