//! `--watch`: each run is a child process, which says what it read. The next begins when any of
//! that differs, so crun's own outputs start none, and a save during a run is not lost.

mod inputs;
mod waker;

use std::env;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use crun_core::files::Staged;
use crun_core::output::to_stdout;
use crun_core::{Fault, Result, interrupt, reads};
use crun_report::{Exit, printable};

use super::run;
use crate::options::Run;
use crate::{Crun, discover};
use inputs::Inputs;
use waker::Waker;

/// Names the file in which a child lists what it read.
const LOG_VARIABLE: &str = "CRUN_WATCHED_READS";

/// An editor may save in several writes, and a checkout changes many files.
const SETTLE: Duration = Duration::from_millis(50);
const POLL: Duration = Duration::from_millis(10);

/// How long a run gets to end by itself after Ctrl-C.
const GRACE: Duration = Duration::from_secs(2);

pub fn execute(crun: Crun, options: &Run) -> Result<Exit> {
    if let Some(log) = env::var_os(LOG_VARIABLE) {
        reads::log_to(Path::new(&log))?;
        return run::execute(crun, options);
    }
    // No save would mend these.
    crun.choose(&options.engine, options.run_options.budget())?;
    let roots = discover::or_default(&options.selection.paths);
    discover::packs(&roots)?;

    let (mut command, mut waker) = (super::this_program()?, Waker::new()?);
    command.args(env::args_os().skip(1));
    loop {
        let mut inputs = Inputs::before_run(&roots);
        let log = Staged::create(&env::temp_dir().join("crun-reads"))?;
        run_once(command.env(LOG_VARIABLE, log.path()))?;
        inputs.add(reads::logged_in(log.path())?);
        drop(log);
        if interrupt::is_requested() {
            return Ok(Exit::Interrupted);
        }
        // Output that nobody reads any more is the end of a pipeline.
        if to_stdout("\nwatching for changes; Ctrl-C ends this\n").is_err() {
            return Ok(Exit::Interrupted);
        }
        let Some(changed) = wait_for_change(&inputs, &mut waker)? else {
            return Ok(Exit::Interrupted);
        };
        let _ = to_stdout(&format!("\n--- {} changed ---\n\n", printable(&changed)));
    }
}

fn run_once(command: &mut Command) -> Result<()> {
    let broke = |error| Fault::harness(format!("cannot run crun again: {error}"));
    let (mut child, mut interrupted) = (command.spawn().map_err(broke)?, None);
    while child.try_wait().map_err(broke)?.is_none() {
        // A terminal signals the child too, and `kill` does not.
        if interrupt::is_requested()
            && interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE
        {
            child.kill().map_err(broke)?;
        }
        thread::sleep(POLL);
    }
    Ok(())
}

/// The name of a file that changed, or `None` after Ctrl-C.
fn wait_for_change(inputs: &Inputs, waker: &mut Waker) -> Result<Option<String>> {
    loop {
        // Watching begins before the comparison, so no change falls between the two.
        waker.watch(inputs.folders())?;
        if let Some(changed) = inputs.first_change() {
            inputs.wait_until_still(SETTLE);
            return Ok(Some(changed.display().to_string()));
        }
        if !waker.wait() {
            return Ok(None);
        }
        thread::sleep(SETTLE);
    }
}
