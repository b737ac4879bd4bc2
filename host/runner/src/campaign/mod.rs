//! Campaigns: random sequences of a script's actions, searched on every thread and then shrunk.
//!
//! [`Search`] deals out the runs. A thread's [`Stage`] starts each from the set-up, a
//! `StepGenerator` makes up its steps and a `Play` executes them. `verdict` confirms and shrinks a
//! failure.

mod action;
mod attempts;
mod fuzzing;
mod literals;
mod play;
mod references;
mod saved;
mod search;
mod shrink;
mod sources;
mod stage;
mod step_generator;
mod verdict;

pub(crate) use action::{ActionBody, Spec};
pub use action::{Generator, NativeAction};
pub(crate) use fuzzing::{Fuzzing, Phase};
pub(crate) use search::Search;
pub(crate) use stage::Stage;

use std::time::Duration;

use crun_core::shard::Shard;

#[derive(Default)]
pub struct CampaignSettings {
    /// In place of each campaign's own number of runs.
    pub runs: Option<u64>,
    /// How long each campaign goes on. Without `runs`, only this ends it.
    pub time: Option<Duration>,
    /// Present when other processes do the other runs. The counts are then judged at the merge.
    pub shard: Option<Shard>,
    /// Called about once a second during a long campaign.
    pub progress: Option<fn(&Progress)>,
}

pub struct Progress<'a> {
    pub name: &'a str,
    pub runs: u64,
    /// `None` when only time ends the campaign.
    pub planned_runs: Option<u64>,
    pub steps: u64,
    pub elapsed: Duration,
}
