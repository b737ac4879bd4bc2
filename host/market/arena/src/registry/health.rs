//! Whether the registry can store runs. An operator learns of a failure here, and not from agents.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use crun_core::{Fault, Result};
use rusqlite::ErrorCode;

use super::Registry;

/// Each agent's every call may fail, and the log may be on the disk that is full.
const LOG_INTERVAL: Duration = Duration::from_secs(60);

/// More than a tick needs, so that a disk with a few free pages does not pass for a mended one.
const TRIAL_WRITE: &str = "CREATE TABLE IF NOT EXISTS trial AS SELECT zeroblob(262144) AS filler";

pub(super) struct Health {
    /// A program that embeds the arena shows each failure itself.
    logs: bool,
    /// When a failure was last logged, until a trial write succeeds.
    logged_at: Mutex<Option<Instant>>,
}

impl Health {
    pub fn new(logs: bool) -> Self {
        Self { logs, logged_at: Mutex::new(None) }
    }

    pub fn failed(&self, error: &rusqlite::Error) -> Fault {
        let message = format!("the arena's registry failed: {}", cause(error));
        let mut since = self.logged_at();
        if since.is_none_or(|since| since.elapsed() >= LOG_INTERVAL) {
            *since = Some(Instant::now());
            self.log(&format!("error: {message}"));
        }
        Fault::harness(message)
    }

    fn logged_at(&self) -> MutexGuard<'_, Option<Instant>> {
        self.logged_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn log(&self, line: &str) {
        if self.logs {
            let now = humantime::format_rfc3339_seconds(SystemTime::now());
            let _ = writeln!(io::stderr(), "{now} {line}");
        }
    }
}

impl Registry {
    /// After a failure, tries a write: nothing else may, while a proxy keeps agents away.
    pub fn check_health(&self) -> Result<()> {
        if self.health.logged_at().is_none() {
            return Ok(());
        }
        self.write(|change| change.execute_batch("DROP TABLE IF EXISTS trial"))?;
        self.write(|change| change.execute_batch(TRIAL_WRITE))?;
        self.write(|change| change.execute_batch("DROP TABLE IF EXISTS trial"))?;
        if self.health.logged_at().take().is_some() {
            self.health.log("the arena's registry can be written again");
        }
        Ok(())
    }
}

pub(super) fn is_of_the_disk(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
}

/// SQLite calls a write past a quota or a size limit only "disk I/O error".
pub(super) fn cause(error: &rusqlite::Error) -> String {
    if error.sqlite_error_code() == Some(ErrorCode::SystemIoFailure) {
        format!("{error}; the disk may be full or failing, or a quota or `ulimit -f` reached")
    } else {
        error.to_string()
    }
}
