//! Which file holds a model's replies, during a run and after it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crun_core::files::{folder_of, unwritable};
use crun_core::hash::{Digest, Hasher};
use crun_core::{FaultKind, Result};
use crun_market::Rules;
use crun_model::Model;

use super::Options;
use super::play::Play;

/// What tells one recording from another.
pub struct Subject<'a> {
    model: &'a Model,
    prompt: &'a str,
    rules: &'a str,
    scenario: &'a str,
    /// Of a scenario from the user's files, whose id another file may have too.
    fingerprint: Option<Digest>,
}

pub struct RepliesFile {
    pub path: PathBuf,
    /// Present while the run may add replies.
    claim: Option<Claim>,
}

/// Keeps another process from adding to a partial file, and from taking it for an abandoned one.
struct Claim {
    /// Where the run leaves its replies once it is scored.
    scored: PathBuf,
    lock_path: PathBuf,
    _lock: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        // One that stays behind holds no lock, and does no harm.
        let _ = fs::remove_file(&self.lock_path);
    }
}

impl<'a> Subject<'a> {
    pub fn of(model: &'a Model, prompt: &'a str, play: &'a Play, options: &'a Options) -> Self {
        let rules = options.rules.as_deref().unwrap_or(Rules::STANDARD.name);
        let (scenario, fingerprint) = (play.scenario, play.arena.own_data(play.scenario));
        Self { model, prompt, rules, scenario, fingerprint }
    }

    pub fn is_recorded_in(&self, folder: &Path) -> bool {
        self.scored_in(folder).path.exists()
    }

    /// The replies of the last run that was scored.
    pub fn scored_in(&self, folder: &Path) -> RepliesFile {
        RepliesFile { path: self.find(folder, "jsonl"), claim: None }
    }

    /// The file for a run that asks a provider. It holds what an unfinished run left behind.
    pub fn begin_in(&self, folder: &Path) -> Result<RepliesFile> {
        fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
        let (mut extension, mut number) = (String::from("partial.jsonl"), 1);
        loop {
            let path = self.find(folder, &extension);
            let lock_path = path.with_extension("lock");
            let lock = File::create(&lock_path).map_err(|error| unwritable(&lock_path, &error))?;
            // A file system with no locks must not stop the run.
            if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
                let scored = self.name(folder, self.fingerprint);
                return Ok(RepliesFile {
                    path,
                    claim: Some(Claim { scored, lock_path, _lock: lock }),
                });
            }
            number += 1;
            extension = format!("partial-{number}.jsonl");
        }
    }

    /// A stored recording may be named by the id alone. A reply to other prices is never used.
    fn find(&self, folder: &Path, extension: &str) -> PathBuf {
        let [own, by_id] =
            [self.fingerprint, None].map(|key| self.name(folder, key).with_extension(extension));
        if !own.exists() && by_id.exists() { by_id } else { own }
    }

    fn name(&self, folder: &Path, fingerprint: Option<Digest>) -> PathBuf {
        let mut hasher = Hasher::new("crun recording 1");
        hasher.text(self.scenario).text(self.rules).text(&self.model.name).text(self.prompt);
        if let Some(fingerprint) = fingerprint {
            hasher.raw(&fingerprint.0);
        }
        self.model.hash_choices(&mut hasher);
        folder.join(format!("{}-{:.12}.jsonl", self.model.slug(), hasher.finish().to_string()))
    }
}

impl RepliesFile {
    /// Gives the file its final name, if the run came to an end.
    pub fn close(&mut self, fault: Option<FaultKind>) -> Result<()> {
        let Some(claim) = self.claim.take().filter(|_| self.path.exists()) else { return Ok(()) };
        let ended = match fault {
            None => claim.scored.clone(),
            // `--offline` must go on replaying the run that was scored.
            Some(FaultKind::Failed) => claim.scored.with_extension("failed.jsonl"),
            Some(_) => return Ok(()),
        };
        rename_keeping(&self.path, &ended).map_err(|error| unwritable(&ended, &error))?;
        self.path = ended;
        Ok(())
    }
}

/// Replies were paid for, so a file that has the name already gets the first free number.
fn rename_keeping(from: &Path, to: &Path) -> io::Result<()> {
    // Runs that end together take turns.
    let turn = File::create(folder_of(to).join(".lock"))?;
    let _ = turn.lock();
    if to.exists() {
        let numbered = |number: u32| to.with_extension(format!("{number}.jsonl"));
        if let Some(free) = (1..u32::MAX).map(numbered).find(|path| !path.exists()) {
            fs::rename(to, free)?;
        }
    }
    fs::rename(from, to)
}
