//! One module for each thing that `crun` can be told to do.

mod completions;
pub mod debug;
pub mod definitions;
mod diff;
pub mod init;
mod ir;
mod lint;
mod list;
mod merge;
mod replay;
mod run;
mod setup;
mod watch;

use std::{env, process};

use crun_core::{Fault, Result};
use crun_report::Exit;

use crate::Crun;
use crate::options::{Command, Options};

pub fn execute(crun: Crun, options: Options) -> Result<Exit> {
    match &options.command {
        None if options.run.watch => watch::execute(crun, &options.run),
        None => run::execute(crun, &options.run),
        Some(Command::Init(options)) => init::execute(crun, options),
        Some(Command::Debug(options)) => debug::execute(crun, options),
        Some(Command::Completions { shell }) => completions::execute(&crun, *shell),
        Some(Command::Lint { paths }) => lint::execute(crun, paths),
        Some(Command::Definitions(options)) => definitions::execute(crun, options),
        Some(Command::List { selection, engine }) => list::execute(crun, selection, engine),
        Some(Command::Ir { selection, engine, services }) => {
            ir::execute(crun, selection, engine, services)
        }
        Some(Command::Diff { expected, actual, reports }) => {
            diff::execute(expected, actual, reports)
        }
        Some(Command::Replay { transcript, paths, backend, run_options }) => {
            replay::execute(crun, transcript, paths, backend.as_deref(), run_options)
        }
        Some(Command::Merge { files, transcript, reports }) => {
            merge::execute(files, transcript.as_deref(), reports)
        }
        Some(Command::Setup) => setup::execute(&crun),
        #[cfg(feature = "market")]
        Some(Command::Agent(command)) => command.execute(),
        #[cfg(feature = "arena")]
        Some(Command::Arena(command)) => command.execute(),
    }
}

fn this_program() -> Result<process::Command> {
    let cannot = |error| Fault::harness(format!("cannot find crun's own executable: {error}"));
    env::current_exe().map(process::Command::new).map_err(cannot)
}
