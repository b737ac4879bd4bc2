//! What a run reads. A script is read once, so every thread runs the same pack.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crun_core::limits::SOURCE_BYTES;
use crun_core::{Fault, Result, files};

/// A fixture or other file that a scenario named.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DataFile {
    pub pack: PathBuf,
    /// As the script wrote it.
    pub name: String,
    pub path: PathBuf,
}

pub(crate) struct Sources {
    texts: Mutex<BTreeMap<String, Arc<str>>>,
    data_files: Mutex<BTreeSet<DataFile>>,
}

impl Sources {
    pub fn new(library: &[(&str, &str)]) -> Self {
        let texts = library.iter().map(|(name, text)| ((*name).into(), (*text).into()));
        Self { texts: Mutex::new(texts.collect()), data_files: Mutex::default() }
    }

    fn texts(&self) -> MutexGuard<'_, BTreeMap<String, Arc<str>>> {
        self.texts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn data_files(&self) -> MutexGuard<'_, BTreeSet<DataFile>> {
        self.data_files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self, file: &str) -> Result<Arc<str>> {
        let mut texts = self.texts();
        if let Some(text) = texts.get(file) {
            return Ok(text.clone());
        }
        let text: Arc<str> = files::read_text(Path::new(file), SOURCE_BYTES)?.into();
        texts.insert(file.to_owned(), text.clone());
        Ok(text)
    }

    pub fn get(&self, file: &str) -> Option<Arc<str>> {
        self.texts().get(file).cloned()
    }

    pub fn all(&self) -> Vec<Arc<str>> {
        self.texts().values().cloned().collect()
    }

    /// Adds the source line to the innermost place that the user wrote.
    pub fn quote(&self, fault: &mut Fault, library: &[(&str, &str)]) {
        let in_library = |file: &str| library.iter().any(|(name, _)| *name == file);
        let Some(place) = fault.stack.iter_mut().find(|place| !in_library(&place.file)) else {
            return;
        };
        let line = |text: Arc<str>| Some(text.lines().nth(place.line.checked_sub(1)?)?.to_owned());
        place.source = self.get(&place.file).and_then(line);
    }
}
