//! What crun.toml says: which program each service is, and what packs may read of the environment.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crun_core::files::{blame_typography, folder_of, read_text};
use crun_core::limits::SOURCE_BYTES;
use crun_core::{Fault, Place, Result};
use crun_service::{Environment, Program};
use serde::Deserialize;

use crate::discover::PackFile;

pub const SETTINGS_FILE: &str = "crun.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    env: Vec<String>,
    #[serde(default)]
    services: BTreeMap<String, String>,
}

/// A command from crun.toml runs in that file's folder, and one from an option in this one.
pub fn programs(
    options: &[(String, String)],
    packs: &[PackFile],
    patience: Duration,
) -> Result<BTreeMap<String, Program>> {
    let program = |name: &str, command: &str, folder: &Path| {
        Program::new(format!("the service `{name}`"), command, folder.into(), patience)
    };
    let folders: BTreeSet<&Path> =
        packs.iter().map(|pack| folder_of(Path::new(&pack.path))).collect();
    let files: BTreeSet<PathBuf> = folders.into_iter().filter_map(settings_file).collect();
    let (mut programs, mut named_in) = (BTreeMap::new(), BTreeMap::new());
    for file in &files {
        let place = || Place::new(file.display(), 0, 0);
        for (name, command) in read(file)?.services {
            let is_overridden = options.iter().any(|(given, _)| *given == name);
            if let Some(other) = named_in.insert(name.clone(), file).filter(|_| !is_overridden) {
                return Err(Fault::input(format!(
                    "{} names a service `{name}` too",
                    other.display()
                ))
                .help("run each project's packs on their own, or rename one of the services")
                .at(place()));
            }
            let program =
                program(&name, &command, folder_of(file)).map_err(|fault| fault.at(place()))?;
            programs.insert(name, program);
        }
    }
    for (name, command) in options {
        programs.insert(name.clone(), program(name, command, Path::new("."))?);
    }
    Ok(programs)
}

/// Each pack may read only what its own project lists.
pub fn environment(packs: &[PackFile]) -> Result<Environment> {
    let mut of_folder = BTreeMap::<&Path, Vec<String>>::new();
    let mut of_file = BTreeMap::<PathBuf, Vec<String>>::new();
    let mut of_pack = BTreeMap::new();
    for pack in packs {
        let folder = folder_of(Path::new(&pack.path));
        if !of_folder.contains_key(folder) {
            let names = match settings_file(folder).map(|file| of_file.entry(file)) {
                Some(Entry::Occupied(known)) => known.get().clone(),
                Some(Entry::Vacant(new)) => {
                    let names = read(new.key())?.env;
                    new.insert(names).clone()
                }
                None => Vec::new(),
            };
            of_folder.insert(folder, names);
        }
        of_pack.insert(PathBuf::from(&pack.path), of_folder[folder].clone());
    }
    Ok(Environment(of_pack))
}

/// The nearest to a folder of packs, or else above the folder that crun runs in.
fn settings_file(folder: &Path) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let starts = folder.canonicalize().into_iter().chain([here.clone()]);
    let mut files = starts.flat_map(|start| {
        start.ancestors().map(|folder| folder.join(SETTINGS_FILE)).collect::<Vec<_>>()
    });
    let file = files.find(|file| file.is_file())?;
    Some(file.strip_prefix(here).map_or_else(|_| file.clone(), Path::to_owned))
}

fn read(file: &Path) -> Result<Settings> {
    let text = read_text(file, SOURCE_BYTES)?;
    toml::from_str(&text).map_err(|error| {
        let line = error.span().map_or(0, |span| {
            text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1
        });
        let mut fault = Fault::input(format!("bad settings: {}", error.message()));
        let is_env = |line: &str| line.split('=').next().is_some_and(|key| key.trim() == "env");
        if text.lines().nth(line.wrapping_sub(1)).is_some_and(is_env) {
            fault.help =
                Some("write `env = [\"NAME\"]` at the top of the file, above `[services]`".into());
        }
        blame_typography(fault.at(Place::new(file.display(), line, 0)), &text)
    })
}
