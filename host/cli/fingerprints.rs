//! What a shard used besides its scripts, so that the merge can tell if another's differed.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crun_core::files::decoded;
use crun_core::hash::Hasher;
use crun_core::shard::Inputs;
use crun_runner::DataFile;
use crun_service::Program;

use crate::discover::PackFile;

/// Enough to tell an accident.
const DIGITS: usize = 16;

pub fn of_data_files(files: &[DataFile], packs: &[PackFile]) -> Inputs {
    let entry = |file: &DataFile| {
        let pack = packs.iter().find(|pack| Path::new(&pack.path) == file.pack)?;
        Some((format!("`{}` of the pack `{}`", file.name, pack.name), of_file(&file.path)?))
    };
    files.iter().filter_map(entry).collect()
}

/// The rest of a command is left out, because each shard may need a port or a folder of its own.
pub fn of_program(program: &Program) -> (String, String) {
    let code = program.code().and_then(|file| of_file(&file));
    (program.label().into(), code.unwrap_or_else(|| shorten(hasher().text(&program.name()))))
}

/// Line ends and encodings may differ from machine to machine.
fn of_file(path: &Path) -> Option<String> {
    let (mut file, mut hasher) = (BufReader::new(decoded(File::open(path).ok()?)), hasher());
    while let bytes @ [_, ..] = file.fill_buf().ok()? {
        bytes.split(|byte| *byte == b'\r').for_each(|part| _ = hasher.raw(part));
        let read = bytes.len();
        file.consume(read);
    }
    Some(shorten(&mut hasher))
}

fn hasher() -> Hasher {
    Hasher::new("crun/input")
}

fn shorten(hasher: &mut Hasher) -> String {
    hasher.finish().to_string()[..DIGITS].into()
}
