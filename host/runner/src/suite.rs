//! Loads a set of packs and spreads their scenarios over threads.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crun_core::campaign::Regressions;
use crun_core::result::{Ending, ScenarioResult};
use crun_core::transcript::Record;
use crun_core::{Fault, Result};

use crate::domain::shut_down_all;
use crate::host::{Config, Shared};
use crate::pack::Declaration;
use crate::queue::Queue;
use crate::sandbox::{affordable_threads, spawn_on_script_stack};
use crate::sources::DataFile;
use crate::worker::Worker;

pub struct PackListing {
    pub file: String,
    pub scenarios: Vec<Declaration>,
    pub regressions: Regressions,
    load_time: Duration,
}

impl PackListing {
    /// A result with nothing counted yet.
    pub(crate) fn result(&self, job: Job, ending: Ending, duration: Duration) -> ScenarioResult {
        let Declaration { name, tags, place, .. } = &self.scenarios[job.scenario];
        ScenarioResult {
            line: place.line,
            tags: tags.clone(),
            duration,
            ..ScenarioResult::new(self.file.clone(), name.clone(), ending)
        }
    }
}

/// One scenario of a suite, by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    pub pack: usize,
    pub scenario: usize,
}

/// Every scenario, in the order of the packs and of their declarations.
pub fn all_jobs(packs: &[PackListing]) -> impl Iterator<Item = (Job, &Declaration)> + Clone {
    packs.iter().enumerate().flat_map(|(pack, listing)| {
        listing
            .scenarios
            .iter()
            .enumerate()
            .map(move |(scenario, declared)| (Job { pack, scenario }, declared))
    })
}

pub struct Suite {
    pub packs: Vec<PackListing>,
    pub(crate) worker: Worker,
}

impl Suite {
    /// Runs the top level of every pack. Call it inside [`on_script_stack`](crate::on_script_stack).
    pub fn load(config: Config, files: &[String]) -> Result<Self, Vec<Fault>> {
        let shared = Shared::new(config);
        let mut worker = Worker::new(Arc::new(shared));

        let (mut packs, mut faults) = (Vec::new(), Vec::new());
        worker.host.echoes.set(true);
        for (index, file) in files.iter().enumerate() {
            let started = Instant::now();
            let listing = worker.load(index, file).and_then(|(_, scenarios)| {
                let path = Regressions::path_of(file);
                let has_campaign = scenarios.iter().any(|declared| declared.campaign.is_some());
                let regressions = match Regressions::load(&path) {
                    // Beside a pack with no campaign, a file of that name may be anything.
                    Err(_) if !has_campaign && !Regressions::is_one(&path) => {
                        Regressions::default()
                    }
                    loaded => loaded?,
                };
                Ok(PackListing {
                    file: file.clone(),
                    scenarios,
                    regressions,
                    load_time: started.elapsed(),
                })
            });
            match listing {
                Ok(listing) => packs.push(listing),
                Err(fault) => faults.push(fault),
            }
        }
        worker.host.echoes.set(false);
        if faults.is_empty() { Ok(Self { packs, worker }) } else { Err(faults) }
    }

    /// Has domains draw, into each result's `figures`.
    pub fn keep_figures(&mut self) {
        self.worker.keeps_figures = true;
    }

    /// Hands each result to `sink` in the order of `jobs`, whichever thread made it and when.
    /// A suite runs once. An error from `sink` ends the run, and so does an interrupt.
    /// A finished run returns what went wrong as its systems shut down, if anything did.
    pub fn run(
        &mut self,
        jobs: &[Job],
        threads: usize,
        sink: impl FnMut(Job, ScenarioResult, Record) -> Result<()> + Send,
    ) -> Result<Option<Fault>> {
        let Self { packs, worker } = self;
        let shared = worker.host.shared.clone();
        let threads = affordable_threads(threads);
        let queue = Queue::new(jobs, packs, &shared, threads, sink);
        // Another thread must load a pack again. That pays only once the work has outlasted it.
        let head_start = jobs.first().map_or(Duration::ZERO, |job| packs[job.pack].load_time);
        let keeps_figures = worker.keeps_figures;
        let help = || {
            thread::park_timeout(head_start);
            if queue.waiting_tasks() > 0 {
                let mut helper = Worker::new(shared.clone());
                helper.keeps_figures = keeps_figures;
                queue.drain(&mut helper);
            }
        };
        thread::scope(|scope| {
            // A thread that the system refuses only makes the run slower.
            let helpers: Vec<_> = (1..threads.min(queue.waiting_tasks()))
                .map_while(|_| spawn_on_script_stack(scope, help).ok())
                .collect();
            queue.drain(worker);
            helpers.iter().for_each(|helper| helper.thread().unpark());
        });
        let ended = shut_down_all(shared.config.domains.iter().map(|domain| domain.shut_down()));
        queue.finish().map(|()| ended.err())
    }

    /// Whether the backend lacks a capability that the scenario needs.
    pub fn skips(&self, job: Job) -> bool {
        let needs = &self.packs[job.pack].scenarios[job.scenario].needs;
        !self.worker.host.shared.vocabulary.lacking(needs).is_empty()
    }

    /// The files that the scenarios have named so far.
    pub fn data_files(&self) -> Vec<DataFile> {
        self.worker.host.shared.sources.data_files().iter().cloned().collect()
    }

    /// The text of every script that loading has read.
    pub fn sources(&self) -> Vec<Arc<str>> {
        self.worker.host.shared.sources.all()
    }
}
