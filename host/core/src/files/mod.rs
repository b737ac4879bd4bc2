//! Paths, and what to say when a file cannot be read or written.

mod destination;
mod draft;
mod staged;
mod text;
mod ulimit;

pub use destination::Destination;
pub use staged::Staged;
pub use text::{BYTE_ORDER_MARK, blame_typography, decoded, not_utf8, read_text, typography};
pub use ulimit::{allow_open_files, outlive_file_size_limit};

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Fault, Place, vocabulary};

const HEAD_BYTES: u64 = 4096;

pub fn unreadable(path: &Path, error: &io::Error) -> Fault {
    Fault::input(format!("cannot read the file: {error}")).in_file(path)
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The same for two spellings of one path, also if the file is not there yet.
pub fn identity(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

/// Enough of a file's start to tell its kind. Empty for a pipe, and for what cannot be read.
pub fn head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    }
    head
}

/// For a path that the user wrote as `typed`. Suggests the nearest name in its folder.
pub fn missing(path: &Path, typed: &str, error: &io::Error) -> Fault {
    let entries = fs::read_dir(folder_of(path)).into_iter().flatten().flatten();
    let names: Vec<String> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let wanted = path.file_name().unwrap_or_default().to_string_lossy();
    let mut fault = Fault::input(format!("cannot read `{typed}`: {error}"));
    let nearest = vocabulary::nearest(&wanted, names.iter().map(String::as_str));
    fault.help = nearest.map(|name| format!("did you mean `{name}`?"));
    fault
}

/// A wrong path is the user's to fix; a full or failing disk is not.
pub fn unwritable(path: &Path, error: &io::Error) -> Fault {
    use io::ErrorKind::{
        AlreadyExists, InvalidFilename, IsADirectory, NotADirectory, NotFound, PermissionDenied,
        ReadOnlyFilesystem,
    };
    let message = format!("cannot write the file: {error}");
    let fault = match error.kind() {
        AlreadyExists | InvalidFilename | IsADirectory | NotADirectory | NotFound
        | PermissionDenied | ReadOnlyFilesystem => Fault::input(message),
        _ => Fault::harness(message),
    };
    fault.in_file(path)
}

/// What a JSON error says, without its position.
pub fn json_cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).to_owned()
}

pub fn bad_json(what: &str, path: &Path, error: &serde_json::Error) -> Fault {
    let place = Place::new(path.display(), error.line(), error.column());
    Fault::input(format!("{what}: {}", json_cause(error))).at(place)
}
