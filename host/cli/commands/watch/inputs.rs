//! The files that a run depended on, as they were when it looked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crun_core::campaign::Regressions;
use crun_core::files::{folder_of, identity};
use crun_core::reads::{Stamp, stamp};

use crate::discover::{self, is_script};
use crate::services::SETTINGS_FILE;

/// A file that never stops changing must not hold up the next run.
const MOST_PAUSES: usize = 20;

pub struct Inputs<'a> {
    roots: &'a [PathBuf],
    stamps: BTreeMap<PathBuf, Stamp>,
}

impl<'a> Inputs<'a> {
    /// The packs, and the likely places of a settings file that does not exist yet.
    pub fn before_run(roots: &'a [PathBuf]) -> Self {
        let mut inputs = Self { roots, stamps: BTreeMap::new() };
        let packs = inputs.packs();
        let folders = packs.iter().flat_map(|pack| pack.ancestors().skip(1).take(2));
        let settings = folders.chain([Path::new("")]).map(|folder| folder.join(SETTINGS_FILE));
        let files = packs.iter().cloned().chain(settings);
        inputs.stamps.extend(files.map(|file| (file.clone(), stamp(&file))));
        inputs
    }

    /// A run reads its regression files and then writes them, so those count as they are now.
    pub fn add(&mut self, read: Vec<(PathBuf, Stamp)>) {
        let packs = self.stamps.keys().filter(|file| is_script(file));
        let written =
            BTreeSet::from_iter(packs.map(|pack| Regressions::path_of(&pack.to_string_lossy())));
        for (file, then) in read {
            let known = if written.contains(&file) { stamp(&file) } else { then };
            self.stamps.entry(file).or_insert(known);
        }
    }

    pub fn first_change(&self) -> Option<PathBuf> {
        let changed = self.stamps.iter().find(|(file, then)| stamp(file) != **then);
        let added = || self.packs().into_iter().find(|pack| !self.stamps.contains_key(pack));
        changed.map(|(file, _)| file.clone()).or_else(added)
    }

    pub fn wait_until_still(&self, pause: Duration) {
        let look =
            || Vec::from_iter(self.stamps.keys().chain(&self.packs()).map(|file| stamp(file)));
        let mut before = look();
        for _ in 0..MOST_PAUSES {
            thread::sleep(pause);
            let now = look();
            if now == before {
                return;
            }
            before = now;
        }
    }

    /// Where a change could show. A file's own watch would not outlive a save by renaming.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        let files = self.stamps.keys().chain(self.roots);
        let with_link_targets = files.flat_map(|file| [file.clone(), identity(file)]);
        let around = with_link_targets.filter_map(|file| {
            // A missing folder is awaited in the one above it.
            file.ancestors().map(folder_of).find(|folder| folder.is_dir()).map(identity)
        });
        let below = self.roots.iter().flat_map(|root| discover::folders_below(root));
        around.chain(below.map(|folder| identity(&folder))).collect()
    }

    fn packs(&self) -> Vec<PathBuf> {
        let files = self.roots.iter().flat_map(|root| discover::files_below(root)).flatten();
        files.filter(|file| is_script(file)).collect()
    }
}
