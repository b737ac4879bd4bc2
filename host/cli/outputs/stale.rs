//! Removes an earlier run's report from where this one is to write its own. However this run ends,
//! be it by a usage error or a kill, CI cannot then take the old verdict for the new.

use std::fs;
use std::path::{Path, PathBuf};

use crun_core::files::{head, identity};

use super::bundle::index_path;
use crate::options::arguments::Arguments;

/// How each kind of report begins, and what soon follows.
const SIGNS: [(&str, &str); 6] = [
    ("{", "\"crun_report\":"),
    ("{", "\"crun_bench\":"),
    ("{", "\"crun_bundle\":"),
    ("<?xml", "<testsuites name=\"crun"),
    ("<!DOCTYPE html>", "<title>crun"),
    ("# crun: ", ""),
];

type Target = fn(&str) -> Option<PathBuf>;

const OPTIONS: [(&str, Target); 2] = [
    ("report", |value| Some(value.split_once('=')?.1.into())),
    ("bundle", |folder| Some(index_path(Path::new(folder)))),
];

/// A file that cannot be removed cannot be replaced either, and that is reported when it is tried.
pub fn discard(arguments: &Arguments) {
    let is_shard = arguments.values("shard").next().is_some();
    for (option, target) in OPTIONS {
        for (index, value) in arguments.values(option) {
            if let Some(file) = target(value)
                && is_earlier_report(&file, is_shard)
                && !is_input(&file, index, arguments)
            {
                let _ = fs::remove_file(file);
            }
        }
    }
}

/// A link may be `/dev/stdout`. To any run but a shard, a shard's report is a merge's input.
fn is_earlier_report(file: &Path, for_shard: bool) -> bool {
    let head = head(file);
    let head = String::from_utf8_lossy(&head);
    !file.is_symlink()
        && SIGNS.iter().any(|(start, sign)| head.starts_with(start) && head.contains(sign))
        && (for_shard || !head.contains("\"shard\": {"))
}

fn is_input(file: &Path, named_at: usize, arguments: &Arguments) -> bool {
    let file = identity(file);
    let mut others = arguments.0.iter().enumerate().filter(|(index, _)| *index != named_at);
    others.any(|(_, word)| identity(Path::new(word)) == file)
}
