//! The command line.

pub mod arguments;
mod start;
pub mod values;

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ColorChoice, Parser, Subcommand};
use crun_core::limits::Budget;
use crun_core::shard::Shard;
use crun_report::Format;

use crate::commands;
pub use start::read_command_line;
use values::{limit, report, service, shard};

pub const DEFAULT_BACKEND: &str = "double";
pub const DEFAULT_PROVER: &str = "fixture";
pub const REAL_PROVER: &str = "real";
pub const PROVERS: [&str; 2] = [DEFAULT_PROVER, REAL_PROVER];
pub const DEFAULT_SEED: u64 = 0;

/// More would only reserve stack.
const MOST_THREADS: usize = 256;

const EXIT_CODES: &str = "Exit codes:
  0  at least one scenario ran and all passed
  1  a scenario failed, or a transcript differs
  2  bad usage, script, fixture or other input, a limit included
  3  the harness or a backend broke
  4  nothing ran: no scenario, no match, or all skipped
130  interrupted before any failure";

/// Runs scenario packs against a test double or a real engine, and records transcripts for CI.
#[derive(Parser)]
#[command(name = "crun", version, args_conflicts_with_subcommands = true, after_help = EXIT_CODES)]
pub struct Options {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: Run,
    // Read by `start`, which needs it before the rest is known to parse.
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value_t, display_order = 900)]
    color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a project: a pack, its golden transcript, crun.toml and a CI workflow
    Init(commands::init::Options),
    /// Step through one scenario, or a campaign's counterexample
    Debug(commands::debug::Options),
    /// Find mistakes in scripts without running them
    Lint {
        /// Scripts, or folders to search for *.rhai [default: packs/]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Write definition files for editors, or print the API reference
    Definitions(commands::definitions::Options),
    /// List the scenarios that would run
    List {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        engine: Engine,
    },
    /// Print each signing scenario as one line of canonical JSON
    Ir {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        engine: Engine,
        /// The program that service(NAME) talks to; may repeat
        #[arg(long = "service", value_name = "NAME=CMD", value_parser = service)]
        services: Vec<(String, String)>,
    },
    /// Name the first differing step of each scenario in two transcripts
    Diff {
        expected: PathBuf,
        actual: PathBuf,
        /// Write the differences side by side
        #[arg(long = "report", value_name = "html=FILE", value_parser = report)]
        reports: Vec<(Format, PathBuf)>,
    },
    /// Rerun a transcript's scenarios with its seed, backend and prover, then compare
    Replay {
        transcript: PathBuf,
        /// Packs, or folders of them [default: a golden transcript's own pack, or else packs/]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// The program, if the transcript was made with `--backend exec:CMD`
        #[arg(long, value_name = "exec:CMD")]
        backend: Option<String>,
        #[command(flatten)]
        run_options: RunOptions,
    },
    /// Join the transcripts and JSON reports of a run's shards
    Merge {
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Write the joined transcript
        #[arg(long, value_name = "FILE")]
        transcript: Option<PathBuf>,
        /// Write a report of the whole run: json, junit, markdown or html; may repeat
        #[arg(long = "report", value_name = "KIND=FILE", value_parser = report)]
        reports: Vec<(Format, PathBuf)>,
    },
    /// Install the prover that `--backend stellar --prover real` needs; takes Node, npm and Cargo
    Setup,
    /// Print a script that has a shell complete crun's commands and options
    Completions { shell: clap_complete::Shell },
    #[cfg(feature = "market")]
    #[command(flatten)]
    Agent(Box<crun_agent::Command>),
    #[cfg(feature = "arena")]
    #[command(flatten)]
    Arena(Box<crun_arena::Command>),
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub engine: Engine,
    /// Write this run's transcript
    #[arg(long, value_name = "FILE")]
    pub transcript: Option<PathBuf>,
    /// Write each signing scenario's IR, frame journal, diagnostics, formal terms and claims
    #[arg(long, value_name = "DIR")]
    pub bundle: Option<PathBuf>,
    /// Compare with the golden transcripts in transcripts/ beside each pack
    #[arg(long, conflicts_with = "bless")]
    pub check: bool,
    /// Write the golden transcripts, if the run passes
    #[arg(long)]
    pub bless: bool,
    /// Run again whenever a pack, or a file that the run read, is saved
    #[arg(long, conflicts_with_all = ["bless", "shard"])]
    pub watch: bool,
    /// Give each campaign this many runs
    #[arg(long, value_name = "N", conflicts_with_all = ["check", "bless"])]
    pub runs: Option<NonZeroU64>,
    /// Give each campaign this long, such as 30s or 10m
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, conflicts_with_all = ["check", "bless"])]
    pub time: Option<Duration>,
    /// Fail the run if a scenario is skipped
    #[arg(long)]
    pub forbid_skips: bool,
    #[command(flatten)]
    pub run_options: RunOptions,
}

#[derive(Args, Default)]
pub struct Selection {
    /// Packs, or folders to search for *.rhai [default: packs/]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only scenarios whose name contains TEXT; may repeat
    #[arg(short = 'k', value_name = "TEXT", allow_hyphen_values = true)]
    pub names: Vec<String>,
    /// Make -k match the whole name
    #[arg(long, requires = "names")]
    pub exact: bool,
    /// Only scenarios with this tag; may repeat
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Only the I-th of N parts of the scenarios and of each campaign's runs, from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
}

#[derive(Args)]
pub struct Engine {
    /// Token backend: double (a test double), stellar (also called real), solana or exec:CMD.
    /// A list such as double,stellar runs them in lockstep
    #[arg(long, value_name = "NAME", default_value = DEFAULT_BACKEND)]
    pub backend: String,
    /// Proof provider: fixture (a double of the proof system) or real
    #[arg(long, value_name = "NAME", default_value = DEFAULT_PROVER)]
    pub prover: String,
    /// Run seed; each scenario's own derives from it and the scenario's name
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    pub seed: u64,
}

/// How to run and what to show.
#[derive(Args, Default)]
pub struct RunOptions {
    /// Threads [default: all cores]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Write a report: json, junit, markdown or html; may repeat
    #[arg(long = "report", value_name = "KIND=FILE", value_parser = report)]
    pub reports: Vec<(Format, PathBuf)>,
    /// The program that service(NAME) talks to; may repeat
    #[arg(long = "service", value_name = "NAME=CMD", value_parser = service)]
    pub services: Vec<(String, String)>,
    /// Change a limit: operations, calls, memory (MiB), seconds, reply or proof (both seconds); may repeat
    #[arg(long = "limit", value_name = "NAME=N", value_parser = limit)]
    pub limits: Vec<(String, u64)>,
    /// Show private values on the console [default: only on a terminal outside CI]
    #[arg(long)]
    pub reveal: bool,
    /// Show what passing scenarios log, too
    #[arg(short, long, conflicts_with = "quiet")]
    pub verbose: bool,
    /// Leave out the scenarios that pass
    #[arg(short, long)]
    pub quiet: bool,
}

impl RunOptions {
    pub fn budget(&self) -> Budget {
        let mut budget = Budget::default();
        // Each name was checked when it was parsed.
        self.limits.iter().for_each(|(name, value)| _ = budget.set(name, *value));
        budget
    }

    pub fn thread_count(&self) -> usize {
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok());
        threads.map_or(1, NonZeroUsize::get).min(MOST_THREADS)
    }

    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.budget().reply_seconds)
    }
}
