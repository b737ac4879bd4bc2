//! Runs and their traces in SQLite. Several processes may share one file.

mod health;
mod queue;
mod reading;
mod writing;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use crun_core::{Fault, Result};
use rusqlite::{Connection, Transaction, TransactionBehavior};

use health::Health;
use queue::Queue;
pub use reading::{Entry, Status};
pub use writing::{NewStep, OPEN_RUNS, OPEN_RUNS_PER_TOKEN};

/// "crun", which tells this database from any other.
const APPLICATION_ID: i32 = 0x6372_756e;
const FORMAT_VERSION: i32 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// What a commit outlasts.
#[derive(Clone, Copy)]
pub enum Survives {
    Kill,
    PowerLoss,
}

pub struct Registry {
    connection: Arc<Mutex<Connection>>,
    /// Present if each commit waits for the disk.
    queue: Option<Queue>,
    health: Arc<Health>,
}

pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

impl Registry {
    pub fn open(path: &Path, survives: Survives) -> Result<Self> {
        let refuse = |message: String| Fault::input(message).in_file(path);
        let unusable = |error: rusqlite::Error| {
            let message = format!("cannot open the registry: {}", health::cause(&error));
            if health::is_of_the_disk(&error) {
                Fault::harness(message).in_file(path)
            } else {
                refuse(message)
            }
        };
        let mut connection = Connection::open(path).map_err(unusable)?;
        match identify(&mut connection).map_err(unusable)? {
            (APPLICATION_ID, FORMAT_VERSION) => {}
            (APPLICATION_ID, version) => {
                let fault = refuse(format!("the registry has format version {version}"));
                return Err(fault.help("upgrade crun to open it"));
            }
            _ => return Err(refuse("the file is another program's database".into())),
        }
        configure(&connection, survives).map_err(unusable)?;
        connection.execute_batch(include_str!("derived.sql")).map_err(unusable)?;
        let connection = Arc::new(Mutex::new(connection));
        let health = Arc::new(Health::new(matches!(survives, Survives::PowerLoss)));
        let queue = match survives {
            Survives::Kill => None,
            Survives::PowerLoss => Some(Queue::start(Self {
                connection: connection.clone(),
                queue: None,
                health: health.clone(),
            })?),
        };
        Ok(Self { connection, queue, health })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&mut self.connection.lock().unwrap_or_else(PoisonError::into_inner))
            .map_err(|error| self.health.failed(&error))
    }

    fn write<T>(&self, work: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.with(|connection| {
            let change = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let done = work(&change)?;
            change.commit().map(|()| done)
        })
    }
}

/// The file's application id and format version. An empty file becomes a registry.
fn identify(connection: &mut Connection) -> rusqlite::Result<(i32, i32)> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    let change = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if !change.prepare("SELECT 1 FROM sqlite_schema")?.exists([])? {
        change.execute_batch(include_str!("schema.sql"))?;
        change.pragma_update(None, "application_id", APPLICATION_ID)?;
        change.pragma_update(None, "user_version", FORMAT_VERSION)?;
    }
    let read = |name| change.pragma_query_value(None, name, |row| row.get(0));
    let identity = (read("application_id")?, read("user_version")?);
    change.commit().map(|()| identity)
}

fn configure(connection: &Connection, survives: Survives) -> rusqlite::Result<()> {
    // The switch does not wait for other processes. One of those that start together makes it.
    let in_log_mode = connection.pragma_update(None, "journal_mode", "wal").is_ok();
    let quick = in_log_mode && matches!(survives, Survives::Kill);
    connection.pragma_update(None, "synchronous", if quick { "normal" } else { "full" })
}
