//! The files that a run was asked to write.

pub mod bundle;
pub mod publish;
pub mod shard;
pub mod stale;
pub mod stdout;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crun_core::files::{Staged, decoded, head, identity, unwritable};
use crun_core::{Fault, Result};
use crun_runner::DataFile;
use crun_token::Fixture;

use crate::discover::is_script;
use crate::golden::is_golden_path;

const SETTINGS_FILES: [&str; 2] = ["crun.toml", "crucible.env"];

/// What marks the files which no run can make again.
const MARKS: [(&str, &str); 3] = [
    ("\"crun_regressions\":", "a regression file"),
    ("\"crun_reply\":", "a model's recorded replies"),
    ("{\"type\":\"meta\",", "a signed trace"),
];

/// Refuses, before anything runs, a target that cannot be written or would destroy an input.
pub fn check_targets<'a>(
    targets: impl IntoIterator<Item = &'a Path>,
    inputs: &[&Path],
) -> Result<()> {
    let mut taken: Vec<PathBuf> = Vec::new();
    for target in targets {
        if let Some(what) = kind_of_input(target) {
            return Err(would_replace(what, target));
        }
        drop(Staged::create_sparing(target, inputs)?);
        let file = identity(target);
        if taken.contains(&file) {
            return Err(Fault::input("two outputs go to this file").in_file(target));
        }
        taken.push(file);
    }
    Ok(())
}

/// Refuses, after the run, a target that turned out to be one of its data files.
pub fn spare(target: &Path, data_files: &[DataFile]) -> Result<()> {
    let file = identity(target);
    match data_files.iter().find(|read| identity(&read.path) == file) {
        Some(read) => {
            Err(would_replace(&format!("a file that {} reads", read.pack.display()), target))
        }
        None => Ok(()),
    }
}

/// The whole file, not yet committed.
pub fn draft(path: &Path, fill: impl FnOnce(&mut Staged) -> io::Result<()>) -> Result<Staged> {
    let mut file = Staged::create(path)?;
    fill(&mut file).and_then(|()| file.flush()).map_err(|error| unwritable(path, &error))?;
    Ok(file)
}

pub fn write(path: &Path, fill: impl FnOnce(&mut Staged) -> io::Result<()>) -> Result<()> {
    draft(path, fill)?.commit()
}

pub fn is_empty_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() == 0)
}

fn would_replace(what: &str, target: &Path) -> Fault {
    Fault::input(format!("this output would replace {what}")).in_file(target)
}

/// What `file` is, if some run may read it, though perhaps not this one.
fn kind_of_input(file: &Path) -> Option<&'static str> {
    if is_script(file) || is_script(&identity(file)) {
        return Some("a script");
    }
    if is_golden_path(file) {
        return Some("a golden transcript, which only `--bless` writes");
    }
    if SETTINGS_FILES.iter().any(|name| file.ends_with(name)) {
        return Some("a settings file");
    }
    let mut bytes = Vec::new();
    decoded(&head(file)[..]).read_to_end(&mut bytes).ok()?;
    let head = String::from_utf8_lossy(&bytes);
    if !head.trim_start().starts_with('{') {
        return None;
    }
    // An earlier output may be long, and need not be read to its end.
    if ["\"crun_report\":", "\"crun_transcript\":"].iter().any(|mark| head.contains(mark)) {
        return None;
    }
    let marked = MARKS.iter().find(|(mark, _)| head.contains(mark)).map(|(_, what)| *what);
    marked.or_else(|| Fixture::load(file).is_ok().then_some("a fixture"))
}
