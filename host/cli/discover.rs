//! Turns the paths on the command line into a list of packs.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use crun_core::files::unreadable;
use crun_core::{Fault, Place, Result, vocabulary};
use walkdir::{DirEntry, WalkDir};

use crate::options::Options;

pub const DEFAULT_FOLDER: &str = "packs";

pub struct PackFile {
    pub path: String,
    pub stem: String,
    /// What a transcript calls it: the stem, with `#2` and so on for a second of the same name.
    pub name: String,
}

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rhai"))
}

/// `NAME.d.rhai` declares functions for editors, and is no script.
fn is_definitions(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().ends_with(b".d"))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn or_default(paths: &[PathBuf]) -> Vec<PathBuf> {
    if paths.is_empty() { vec![DEFAULT_FOLDER.into()] } else { paths.to_vec() }
}

/// Everything at or below `path`, without what editors, Cargo and npm leave there.
fn walk(path: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_ours = |entry: &DirEntry| {
        let path = entry.path();
        let is_cache = entry.file_type().is_dir()
            && (path.ends_with("node_modules") || path.join("CACHEDIR.TAG").exists());
        entry.depth() == 0 || !(is_hidden(path) || is_cache)
    };
    WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_ours)
}

pub fn folders_below(path: &Path) -> impl Iterator<Item = PathBuf> {
    walk(path).flatten().filter(|entry| entry.file_type().is_dir()).map(DirEntry::into_path)
}

pub fn files_below(path: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    walk(path).filter_map(move |entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) => {
            let at = error.path().unwrap_or(path).to_owned();
            // A dangling link matters only if it stands for a pack. Emacs locks files with hidden ones.
            let matters = is_script(&at) || at.exists() && error.loop_ancestor().is_none();
            (matters && (error.depth() == 0 || !is_hidden(&at)))
                .then(|| Err(unreadable(&at, &error.into())))
        }
    })
}

/// The files below each folder of `paths`, and in the folder called `beside` next to each pack
/// there. A shell's `packs/*.rhai` names no folder, and must not hide what a removed pack left.
pub fn files_around(paths: &[PathBuf], beside: &str) -> Result<Vec<PathBuf>> {
    let folder = |path: PathBuf| if path.is_dir() { path } else { path.with_file_name(beside) };
    let folders: BTreeSet<PathBuf> = or_default(paths).into_iter().map(folder).collect();
    folders.iter().filter(|folder| folder.is_dir()).flat_map(|folder| files_below(folder)).collect()
}

/// In one order however the paths were given, and each pack once.
pub fn packs(paths: &[PathBuf]) -> Result<Vec<PackFile>> {
    let mut found = BTreeMap::new();
    for path in &or_default(paths) {
        let is_folder = path.metadata().map_err(|error| not_there(path, &error))?.is_dir();
        if !is_folder && !is_script(path) {
            return Err(Fault::input("a pack's name ends in `.rhai`").at(Place::new(
                path.display(),
                0,
                0,
            )));
        }
        for file in files_below(path) {
            let file = file?;
            if is_script(&file) && !is_definitions(&file) {
                found
                    .entry(file.canonicalize().map_err(|error| unreadable(&file, &error))?)
                    .or_insert(file);
            }
        }
    }
    let (mut namesakes, mut names) = (HashMap::new(), HashSet::new());
    let describe = |file: PathBuf| {
        let not_text = || Fault::input("the path is not UTF-8").in_file(&file);
        let path = file.to_str().ok_or_else(not_text)?.to_owned();
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let count = namesakes.entry(stem.clone()).or_insert(1);
        let mut name = stem.clone();
        // A file can itself be called `p#2.rhai`.
        while !names.insert(name.clone()) {
            *count += 1;
            name = format!("{stem}#{count}");
        }
        Ok(PackFile { path, stem, name })
    };
    found.into_values().map(describe).collect()
}

fn not_there(path: &Path, error: &std::io::Error) -> Fault {
    let typed = path.to_string_lossy();
    let command = Options::command();
    let mut fault = crun_core::files::missing(path, &typed, error);
    if let Some(name) =
        vocabulary::nearest(&typed, command.get_subcommands().map(clap::Command::get_name))
    {
        fault.help =
            Some(format!("did you mean `crun {name}`? A subcommand comes before any option"));
    } else if typed == DEFAULT_FOLDER {
        fault.help =
            Some("name a pack or a folder of packs, or start a project with `crun init`".into());
    }
    fault
}
