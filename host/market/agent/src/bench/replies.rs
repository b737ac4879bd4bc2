//! Which file holds a model's replies, during a run and after it.

use std::fs;
use std::path::{Path, PathBuf};

use crun_core::files::unwritable;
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
    /// Where a run that asks a provider leaves its replies once it is scored.
    whole: Option<PathBuf>,
}

impl<'a> Subject<'a> {
    pub fn of(model: &'a Model, prompt: &'a str, play: &'a Play, options: &'a Options) -> Self {
        let rules = options.rules.as_deref().unwrap_or(Rules::STANDARD.name);
        let (scenario, fingerprint) = (play.scenario, play.venue.own_data(play.scenario));
        Self { model, prompt, rules, scenario, fingerprint }
    }

    pub fn is_recorded_in(&self, folder: &Path) -> bool {
        self.file_in(folder, true).path.exists()
    }

    pub fn file_in(&self, folder: &Path, offline: bool) -> RepliesFile {
        let named = |fingerprint: Option<Digest>| {
            let mut hasher = Hasher::new("crun recording 1");
            hasher.text(self.scenario).text(self.rules).text(&self.model.name).text(self.prompt);
            fingerprint.iter().for_each(|fingerprint| _ = hasher.raw(&fingerprint.0));
            folder.join(format!("{}-{:.12}.jsonl", self.model.slug(), hasher.finish().to_string()))
        };
        // The next run goes on from the partial file, if this one leaves it behind.
        let extension = if offline { "jsonl" } else { "partial.jsonl" };
        let [own, by_id] = [self.fingerprint, None].map(|key| named(key).with_extension(extension));
        // A stored recording may be named by the id alone. A reply to other prices is never used.
        let path = if !own.exists() && by_id.exists() { by_id } else { own };
        RepliesFile { path, whole: (!offline).then(|| named(self.fingerprint)) }
    }
}

impl RepliesFile {
    /// Gives the file its final name, if the run came to an end.
    pub fn close(&mut self, fault: Option<FaultKind>) -> Result<()> {
        let Some(whole) = self.whole.take().filter(|_| self.path.exists()) else { return Ok(()) };
        let ended = match fault {
            None => whole,
            // These must not replace the replies of a run that was scored.
            Some(FaultKind::Failed) => whole.with_extension("failed.jsonl"),
            Some(_) => return Ok(()),
        };
        fs::rename(&self.path, &ended).map_err(|error| unwritable(&ended, &error))?;
        self.path = ended;
        Ok(())
    }
}
