//! Sleeps until something happens in a set of folders.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crun_core::{Fault, Result, interrupt};
use notify::{ErrorKind, Event, RecommendedWatcher, RecursiveMode, Watcher};

const LOOK_FOR_CTRL_C: Duration = Duration::from_millis(100);

pub struct Waker {
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    woken: Receiver<()>,
}

impl Waker {
    pub fn new() -> Result<Self> {
        // One waiting event says as much as many.
        let (wake, woken) = mpsc::sync_channel(1);
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = wake.try_send(());
            }
        });
        Ok(Self { watcher: watcher.map_err(cannot_watch)?, folders: BTreeSet::new(), woken })
    }

    /// A known folder is watched anew: it may have been deleted and made again.
    pub fn watch(&mut self, folders: BTreeSet<PathBuf>) -> Result<()> {
        for folder in self.folders.difference(&folders) {
            let _ = self.watcher.unwatch(folder);
        }
        for folder in &folders {
            match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                    return Err(cannot_watch(error));
                }
                // One that is gone or closed to us holds nothing that a run could read.
                _ => {}
            }
        }
        self.folders = folders;
        Ok(())
    }

    /// False after Ctrl-C.
    pub fn wait(&self) -> bool {
        while !interrupt::is_requested() {
            if self.woken.recv_timeout(LOOK_FOR_CTRL_C).is_ok() {
                return true;
            }
        }
        false
    }
}

fn cannot_watch(error: notify::Error) -> Fault {
    Fault::harness(format!("cannot watch for changes: {error}"))
}
