//! The runs of one campaign, shared among threads. The result is what one thread would have found.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crun_core::campaign::{Campaign, Counterexample, Origin, Regressions, Tally};
use crun_core::result::{Ending, Failure, ScenarioResult};
use crun_core::shard::Shard;
use crun_core::transcript::{Record, Recorder};
use crun_core::{Fault, FaultKind, Place, Result, interrupt};

use super::Progress;
use super::play::Played;
use super::stage::{RunId, Stage};
use super::verdict::Found;
use crate::host::Config;
use crate::pack::{CampaignSize, Declaration};
use crate::suite::{Job, PackListing};

/// So many runs on an outside program are played twice even if they pass, to see that it repeats.
const RUNS_CONFIRMED: u64 = 4;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);

/// Work is numbered in turns: first the saved counterexamples, then this shard's runs.
pub(crate) struct Search<'a> {
    config: &'a Config,
    declaration: &'a Declaration,
    saved: &'a [Counterexample],
    depth: u64,
    /// How many runs this shard has. `None` when only time ends them.
    runs: Option<u64>,
    started: OnceLock<Instant>,
    next_turn: AtomicU64,
    /// The lowest turn that is known to fail. No later one matters.
    failing_turn: AtomicU64,
    /// The threads' places in the queue that have yet to be given up.
    tickets: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Of every turn before `due`.
    total: Counts,
    due: u64,
    waiting: BTreeMap<u64, Counts>,
    found: Option<(u64, Found)>,
    shown_at: Duration,
}

#[derive(Default)]
struct Counts {
    tally: Tally,
    operations: u64,
    checks: u64,
}

impl Counts {
    fn of(played: &Played) -> Self {
        Self {
            tally: played.tally.clone(),
            operations: played.scene.operations.get(),
            checks: played.scene.checks.get(),
        }
    }
}

impl<'a> Search<'a> {
    pub fn new(
        config: &'a Config,
        listing: &'a PackListing,
        declaration: &'a Declaration,
        size: CampaignSize,
        tickets: usize,
    ) -> Self {
        let settings = &config.campaigns;
        let Shard { number, count } = settings.shard.unwrap_or(Shard::WHOLE);
        let runs = settings.runs.or(settings.time.is_none().then_some(size.runs));
        Self {
            config,
            declaration,
            saved: listing.regressions.campaigns.get(&declaration.name).map_or(&[], Vec::as_slice),
            depth: size.depth,
            runs: runs.map(|runs| runs.saturating_sub(number as u64 - 1).div_ceil(count as u64)),
            started: OnceLock::new(),
            next_turn: AtomicU64::new(0),
            failing_turn: AtomicU64::new(u64::MAX),
            tickets: AtomicUsize::new(tickets),
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_begun(&self) -> bool {
        self.started.get().is_some()
    }

    fn elapsed(&self) -> Duration {
        self.started.get_or_init(Instant::now).elapsed()
    }

    fn is_wanted(&self, turn: u64) -> bool {
        let run = turn.checked_sub(self.saved.len() as u64);
        let elapsed = self.elapsed();
        // However short the time, the saved steps and one run are played.
        let out_of_time =
            self.config.campaigns.time.is_some_and(|time| run > Some(0) && elapsed >= time);
        let out_of_runs = run.zip(self.runs).is_some_and(|(run, runs)| run >= runs);
        !(out_of_time || out_of_runs || self.is_moot(turn))
    }

    #[inline]
    fn is_moot(&self, turn: u64) -> bool {
        turn > self.failing_turn.load(Relaxed) || interrupt::is_requested()
    }

    pub fn is_exhausted(&self) -> bool {
        !self.is_wanted(self.next_turn.load(Relaxed))
    }

    pub fn work(&self, stage: Stage) -> Result<()> {
        loop {
            let turn = self.next_turn.fetch_add(1, Relaxed);
            if !self.is_wanted(turn) {
                return Ok(());
            }
            match self.saved.get(turn as usize) {
                Some(saved) => self.replay(&stage, turn, saved)?,
                None => self.explore(&stage, turn)?,
            }
        }
    }

    fn replay(&self, stage: &Stage, turn: u64, saved: &Counterexample) -> Result<()> {
        let file = Regressions::path_of(&stage.pack.files.pack().to_string_lossy());
        let (played, saved) = stage
            .replay_saved(saved)
            .map_err(|fault| fault.at(Place::new(file.display(), 0, 0)))?;
        match played.fault.clone() {
            // One that now passes is not counted, so that keeping it changes no transcript.
            None => self.add(turn, Counts::default()),
            Some(fault) if fault.kind == FaultKind::Interrupted => Ok(()),
            Some(fault) => {
                self.report(turn, stage.found(fault, &played, Some(saved), Origin::Saved));
                self.add(turn, Counts::of(&played))
            }
        }
    }

    fn explore(&self, stage: &Stage, turn: u64) -> Result<()> {
        let Shard { number, count } = self.config.campaigns.shard.unwrap_or(Shard::WHOLE);
        let run = (turn - self.saved.len() as u64) * count as u64 + number as u64 - 1;
        let id = RunId { seed: self.config.seed, run };
        let stop = || if self.is_moot(turn) { Err(interrupt::fault()) } else { Ok(()) };
        let (played, mut moves) = stage.generate(id, self.depth, false, stop);
        let counts = Counts::of(&played);

        let found = match played.fault.clone() {
            Some(fault) if fault.kind == FaultKind::Interrupted => return Ok(()),
            Some(fault) => {
                self.failing_turn.fetch_min(turn, Relaxed);
                if moves.len() < played.steps() {
                    moves = stage.generate(id, played.steps() as u64, true, || Ok(())).1;
                }
                Some(stage.conclude(id, fault, played, moves, || self.is_moot(turn))?)
            }
            None if run < RUNS_CONFIRMED
                && played.is_external()
                && moves.len() == played.steps() =>
            {
                stage.confirm(id, &played, &moves)?
            }
            None => None,
        };
        found.into_iter().for_each(|found| self.report(turn, found));
        self.add(turn, counts)
    }

    fn report(&self, turn: u64, found: Found) {
        self.failing_turn.fetch_min(turn, Relaxed);
        let mut state = self.state();
        if state.found.as_ref().is_none_or(|(first, _)| turn < *first) {
            state.found = Some((turn, found));
        }
    }

    /// Ends the campaign with a fault that belongs to no run.
    pub fn abandon(&self, failure: Failure) {
        self.report(0, Found { failure, notes: Vec::new(), campaign: Campaign::default() });
    }

    /// Counts are added in the order of the turns, and stop at the failing one.
    fn add(&self, turn: u64, counts: Counts) -> Result<()> {
        let state = &mut *self.state();
        state.waiting.insert(turn, counts);
        while state.due <= self.failing_turn.load(Relaxed)
            && let Some(counts) = state.waiting.remove(&state.due)
        {
            state.total.tally.add(&counts.tally)?;
            state.total.operations += counts.operations;
            state.total.checks += counts.checks;
            state.due += 1;
        }
        let elapsed = self.elapsed();
        if let Some(show) =
            self.config.campaigns.progress.filter(|_| elapsed >= state.shown_at + PROGRESS_EVERY)
        {
            state.shown_at = elapsed;
            let Tally { runs, steps, .. } = state.total.tally;
            show(&Progress {
                name: &self.declaration.name,
                runs,
                planned_runs: self.runs,
                steps,
                elapsed,
            });
        }
        Ok(())
    }

    /// Gives up one ticket. The thread that gives up the last gets the result.
    pub fn leave(&self, job: Job, listing: &PackListing) -> Option<(ScenarioResult, Record)> {
        if self.tickets.fetch_sub(1, Relaxed) > 1 {
            return None;
        }
        let State { total: Counts { mut tally, operations, checks }, found, .. } =
            std::mem::take(&mut *self.state());
        // Another shard may meet a duty, so the merge needs them all.
        if found.is_some() || !self.is_one_of_several_shards() {
            tally.drop_implied_duties(found.is_some());
        }
        let (failure, notes, recorded) = match found {
            Some((_, Found { failure, notes, campaign })) => (Some(failure), notes, campaign),
            None => {
                let fault =
                    self.judge(&tally).err().map(|fault| fault.at(self.declaration.place.clone()));
                (
                    fault.map(Failure::from),
                    Vec::new(),
                    Campaign { tally: tally.clone(), ..Campaign::default() },
                )
            }
        };
        let mut recorder = Recorder::new(self.config.record);
        let failure = recorded.record(&mut recorder).err().map(Failure::from).or(failure);
        let result = ScenarioResult {
            operations,
            checks,
            notes,
            campaign: Some(Box::new(Campaign { tally, ..recorded })),
            ..listing.result(job, failure.map_or(Ending::Passed, Ending::Stopped), self.elapsed())
        };
        Some((result, recorder.finish()))
    }

    fn is_one_of_several_shards(&self) -> bool {
        self.config.campaigns.shard.is_some_and(|shard| shard.count > 1)
    }

    fn judge(&self, tally: &Tally) -> Result<(), Fault> {
        if interrupt::is_requested() {
            return Err(interrupt::fault());
        }
        if self.is_one_of_several_shards() { Ok(()) } else { tally.require_meaning() }
    }
}
