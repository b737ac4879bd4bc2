//! The path that every run takes: choose a backend, load packs, run jobs, report.

use std::path::Path;

use crun_core::campaign::{Counterexample, Origin, Regressions};
use crun_core::files::Staged;
use crun_core::result::{Keep, ScenarioResult, Status};
use crun_core::shard::Shard;
use crun_core::transcript::Writer;
use crun_core::{Fault, Result, reads};
use crun_report::html::Exhibits;
use crun_report::{Console, Exit, Format, Report, progress};
use crun_runner::{CampaignSettings, Config, DataFile, Domain, Job, Suite};
use crun_token::TokenDomain;

use crate::baseline::Baseline;
use crate::discover::{self, PackFile};
use crate::options::{Engine, RunOptions, Selection};
use crate::outputs::publish::{self, Output, publish};
use crate::{Crun, backends, fingerprints, outputs, rerun, select, services};

/// What ends a run early. Every pack that fails to load is reported, not just the first.
pub struct Stop(pub Vec<Fault>);

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self(vec![fault])
    }
}

/// One command's run, from the choice of a backend to the verdict.
pub struct Session<'a> {
    pub report: Report,
    pub console: Console,
    pub keep: Keep,
    /// A file besides the reports that states the verdict.
    pub shard_transcript: Option<Output<'a, Report>>,
    /// The run is under `--check`, so a rerun of a changed scenario must be too.
    pub checks_goldens: bool,
    domains: Vec<Box<dyn Domain>>,
    engine: &'a Engine,
    widened: bool,
    data_files: Vec<DataFile>,
    run_options: &'a RunOptions,
}

impl<'a> Session<'a> {
    pub fn new(crun: Crun, engine: &'a Engine, run_options: &'a RunOptions) -> Result<Self> {
        let mut session = Self::silent(crun, engine, run_options)?;
        session.console.start(&session.report.setup);
        Ok(session)
    }

    /// For a command whose standard output is data.
    pub fn silent(crun: Crun, engine: &'a Engine, run_options: &'a RunOptions) -> Result<Self> {
        let (backends, setup) = crun.choose(engine, run_options.budget())?;
        let mut domains = crun.domains;
        domains.insert(0, Box::new(TokenDomain(backends)));
        let mut console = Console::new(run_options.reveal);
        (console.verbose, console.quiet) = (run_options.verbose, run_options.quiet);
        let formats = || run_options.reports.iter().map(|(format, _)| *format);
        let keep = if formats().any(Format::quotes_ir) { Keep::Ir } else { Keep::Nothing };
        let exhibits = Exhibits::new(formats().any(|format| format == Format::Html));
        Ok(Self {
            report: Report { exhibits, ..Report::new(setup) },
            console,
            keep,
            shard_transcript: None,
            checks_goldens: false,
            domains,
            engine,
            widened: false,
            data_files: Vec::new(),
            run_options,
        })
    }

    pub fn report_paths(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.run_options.reports.iter().map(|(_, path)| path.as_path())
    }

    pub fn load(
        &mut self,
        packs: &[PackFile],
        record: bool,
        mut campaigns: CampaignSettings,
    ) -> Result<&'static mut Suite, Stop> {
        let mut domains = std::mem::take(&mut self.domains);
        #[cfg(feature = "signing")]
        domains.push(Box::new(crun_signing::SigningDomain::new(self.keep)));
        let programs =
            services::programs(&self.run_options.services, packs, self.run_options.patience())?;
        let backend = backends::program(self.engine, self.run_options.budget())?;
        let code = programs.values().chain(&backend).filter_map(|program| program.code());
        code.for_each(|file| reads::note(&file));
        if let Some(label) = &mut self.report.shard {
            label.inputs =
                programs.values().chain(&backend).map(fingerprints::of_program).collect();
        }
        let environment = services::environment(packs)?;
        domains
            .push(Box::new(crun_service::ServiceDomain::with_environment(programs, environment)));
        self.widened = campaigns.runs.is_some() || campaigns.time.is_some();
        campaigns.progress = Some(|now| {
            progress::show_campaign(now.name, now.runs, now.planned_runs, now.steps, now.elapsed)
        });
        let (budget, seed) = (self.run_options.budget(), self.report.setup.seed);
        let record = record || self.report.exhibits.are_wanted();
        let config =
            Config { domains, library: crun_stdlib::MODULES, budget, seed, record, campaigns };
        let files: Vec<String> = packs.iter().map(|pack| pack.path.clone()).collect();
        // Never freed: taking the syntax trees apart takes a tenth of a short run.
        Ok(Box::leak(Box::new(Suite::load(config, &files).map_err(Stop)?)))
    }

    /// `None` if the selection chooses nothing, which the report then says.
    pub fn choose(&mut self, selection: &Selection, suite: &Suite) -> Option<Vec<Job>> {
        selection.choose(&suite.packs).map_err(|why| self.report.nothing_chosen = Some(why)).ok()
    }

    /// For a command that only looks: loads the selected packs, and chooses its shard's jobs.
    pub fn survey(
        &mut self,
        selection: &Selection,
        split_campaigns: bool,
    ) -> Result<Option<(&'static mut Suite, Vec<Job>)>, Stop> {
        let suite = self.load(&discover::packs(&selection.paths)?, false, <_>::default())?;
        let shard = selection.shard.unwrap_or(Shard::WHOLE);
        let jobs = self.choose(selection, suite);
        let jobs = jobs.map(|jobs| select::deal(shard, &jobs, &suite.packs, split_campaigns));
        Ok(jobs.map(|jobs| (suite, jobs)))
    }

    /// Streams the transcript into `transcript`, and returns it whole but not committed. A pack that
    /// has an entry in `baselines`, at its own index, is held to that.
    pub fn run(
        &mut self,
        suite: &mut Suite,
        packs: &[PackFile],
        jobs: &[Job],
        baselines: &[Option<Baseline>],
        transcript: Option<Staged>,
    ) -> Result<Option<Staged>> {
        let threads = self.run_options.thread_count();
        let mut writer = transcript
            .map(|file| Writer::new(file, &self.report.setup, self.report.shard.clone()))
            .transpose()?;
        let (console, scenarios) = (&mut self.console, &mut self.report.scenarios);
        let exhibits = &mut self.report.exhibits;
        if exhibits.are_wanted() {
            suite.keep_figures();
        }
        scenarios.reserve(jobs.len());
        // Shards may share a folder, and must not find each other's files half-way through.
        let saves = self.report.shard.is_none();
        let (mut open_pack, mut unsaved) = (None, Vec::new());
        let ran = suite.run(jobs, threads, |job, mut result, mut record| {
            if let Some(Some(baseline)) = baselines.get(job.pack) {
                baseline.judge(&mut result, &mut record, exhibits)?;
            }
            exhibits.add_run(&mut result, &mut record)?;
            if let Some(writer) = &mut writer {
                if open_pack.replace(job.pack) != Some(job.pack) {
                    writer.pack(&packs[job.pack].name)?;
                }
                writer.scenario(&result.name, &mut record, result.ending.status())?;
            }
            console.scenario(&result);
            if let Some(found) = worth_saving(&result).filter(|_| saves) {
                let path = Regressions::path_of(&result.file);
                match Regressions::save(&path, &result.name, found) {
                    Ok(()) => console.line(&format!(
                        "          the counterexample is saved in {}",
                        path.display()
                    )),
                    Err(fault) => unsaved.push(fault),
                }
            }
            scenarios.push(result);
            Ok(())
        });
        self.report.add_problems(unsaved);
        self.data_files = suite.data_files();
        if let Some(label) = &mut self.report.shard {
            label.inputs.extend(fingerprints::of_data_files(&self.data_files, packs));
        }
        self.report.add_problems(ran?);
        let file = writer.map(Writer::finish).transpose()?;
        file.map(|file| outputs::spare(file.target(), &self.data_files).map(|()| file)).transpose()
    }

    /// Reports are written whatever happened, so that no earlier one is taken for this run's.
    pub fn finish(mut self, result: Result<(), Stop>) -> Exit {
        if let Err(Stop(faults)) = result {
            self.report.add_problems(faults);
        }
        let mut files = Vec::from_iter(self.shard_transcript);
        for (format, path) in &self.run_options.reports {
            match outputs::spare(path, &self.data_files) {
                Ok(()) => files.push(publish::report(*format, path)),
                Err(fault) => self.report.add_problems([fault]),
            }
        }
        publish(&mut self.report, files, |report, fault| report.add_problems([fault]));
        let rerun = |scenario: &ScenarioResult| {
            let command = rerun::command(scenario, self.engine, self.run_options, self.widened);
            match scenario.status() {
                // On its own, it would pass.
                Status::Changed => self.checks_goldens.then(|| command + " --check"),
                _ => Some(command),
            }
        };
        self.console.finish(&self.report, rerun);
        self.report.exit()
    }
}

/// Where a transcript goes that is only compared.
pub fn scratch_transcript() -> Result<Staged> {
    Staged::create(&std::env::temp_dir().join("crun.jsonl"))
}

fn worth_saving(result: &ScenarioResult) -> Option<&Counterexample> {
    let campaign = result.campaign.as_ref().filter(|_| result.ending.status() == Status::Fail)?;
    campaign.counterexample.as_ref().filter(|_| matches!(campaign.origin, Origin::Shrunk(_)))
}
