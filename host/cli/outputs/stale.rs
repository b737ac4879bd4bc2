//! Removes what an earlier run wrote where this one is to write. However this run ends, be it by
//! a usage error or a kill, CI cannot then take the old file for its result.

use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use crun_core::files::{head, identity};

use super::bundle::index_path;
use crate::golden::is_golden_path;
use crate::options::Options;
use crate::options::arguments::Arguments;

/// How each of crun's outputs begins, and what soon follows.
const SIGNS: [(&str, &str); 7] = [
    ("{", "\"crun_transcript\":"),
    ("{", "\"crun_report\":"),
    ("{", "\"crun_bench\":"),
    ("{", "\"crun_bundle\":"),
    ("<?xml", "<testsuites name=\"crun"),
    ("<!DOCTYPE html>", "<title>crun"),
    ("# crun: ", ""),
];

type Target = fn(&str) -> Option<PathBuf>;

const OPTIONS: [(&str, Target); 3] = [
    ("transcript", |file| Some(file.into())),
    ("report", |value| Some(value.split_once('=')?.1.into())),
    ("bundle", |folder| Some(index_path(Path::new(folder)))),
];

/// A file that cannot be removed cannot be replaced either, and that is reported when it is tried.
pub fn discard(arguments: &Arguments) {
    for (option, target) in OPTIONS {
        for (index, value) in arguments.values(option) {
            if let Some(file) = target(value)
                && is_earlier_output(&file)
                && !is_input(&file, index, arguments)
                && takes(option, arguments)
            {
                let _ = fs::remove_file(file);
            }
        }
    }
}

/// A link is left alone: it may be `/dev/stdout`.
fn is_earlier_output(file: &Path) -> bool {
    let head = head(file);
    let head = String::from_utf8_lossy(&head);
    !file.is_symlink()
        && SIGNS.iter().any(|(start, sign)| head.starts_with(start) && head.contains(sign))
        && !is_golden_path(file)
}

fn is_input(file: &Path, named_at: usize, arguments: &Arguments) -> bool {
    let file = identity(file);
    let others = arguments.0.iter().enumerate().filter(|(index, _)| *index != named_at);
    others.into_iter().any(|(_, word)| identity(Path::new(word)) == file)
}

/// Whoever types `crun replay --transcript FILE` means the file to be read.
fn takes(option: &str, arguments: &Arguments) -> bool {
    let crun = Options::command();
    let words = arguments.0.iter().take_while(|word| *word != "-k" && *word != "--tag");
    let named = words.into_iter().find_map(|word| crun.find_subcommand(word));
    named.unwrap_or(&crun).get_arguments().any(|known| known.get_long() == Some(option))
}
