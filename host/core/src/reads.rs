//! Tells a watching process which files this one read, and how each was at that moment.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use crate::Result;
use crate::files::{unreadable, unwritable};

static LOG: OnceLock<Mutex<(File, HashSet<PathBuf>)>> = OnceLock::new();

/// When a file was last written, and its size. `None` while there is no such file.
pub type Stamp = Option<(SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// From now on, [`note`] adds to this file.
pub fn log_to(path: &Path) -> Result<()> {
    let file = File::options().append(true).open(path).map_err(|error| unwritable(path, &error))?;
    LOG.get_or_init(|| Mutex::new((file, HashSet::new())));
    Ok(())
}

/// Call it before reading `path`, or looking for it.
pub fn note(path: &Path) {
    let Some(log) = LOG.get() else { return };
    let (file, noted) = &mut *log.lock().unwrap_or_else(PoisonError::into_inner);
    if noted.insert(path.to_owned())
        && let Ok(line) = serde_json::to_string(&(path, stamp(path)))
    {
        // Written at once, so that a run which is cut short has still said what it read.
        let _ = file.write_all((line + "\n").as_bytes());
    }
}

/// What a process that has ended wrote to its log.
pub fn logged_in(path: &Path) -> Result<Vec<(PathBuf, Stamp)>> {
    let log = fs::read(path).map_err(|error| unreadable(path, &error))?;
    Ok(serde_json::Deserializer::from_slice(&log).into_iter().map_while(Result::ok).collect())
}
