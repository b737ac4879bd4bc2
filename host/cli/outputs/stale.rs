//! Removes an earlier run's report or transcript from where this one is to write its own. However
//! this run ends, be it by a usage error or a kill, nothing can then take the old for the new.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crun_core::files::{Destination, head, identity};
use crun_core::vocabulary::nearest;
use crun_report::Format;

use super::bundle::index_path;
use super::kind_of_input;
use crate::golden::is_golden_path;
use crate::options::arguments::Arguments;
use crate::options::values;

const TRANSCRIPT: &str = "{\"crun_transcript\":";

/// How each kind of output begins, and what soon follows.
const SIGNS: [(&str, &str); 7] = [
    ("{", "\"crun_report\":"),
    ("{", "\"crun_bench\":"),
    ("{", "\"crun_bundle\":"),
    (TRANSCRIPT, ""),
    ("<?xml", "<testsuites name=\"crun"),
    ("<!DOCTYPE html>", "<title>crun"),
    ("# crun: ", ""),
];

/// What marks a shard's JSON report, and its transcript.
const SHARD_MARKS: [&str; 2] = ["\"shard\": {", "\"shard\":{"];

/// The subcommands that read an earlier run's files.
const READERS: [&str; 3] = ["merge", "diff", "replay"];

type Target = fn(&str) -> PathBuf;

const OPTIONS: [(&str, Target); 3] = [
    ("report", |value| value.split_once('=').map_or(value, |(_, file)| file).into()),
    ("bundle", |folder| index_path(Path::new(folder))),
    ("transcript", |file| file.into()),
];

/// On a command line that did not parse, a misspelt option counts too: it may be the mistake.
pub fn discard(arguments: &Arguments, has_parsed: bool) {
    let mut outputs = Vec::new();
    for (option, target) in OPTIONS {
        let is_meant =
            |typed: &str| typed == option || !has_parsed && nearest(typed, [option]).is_some();
        outputs
            .extend(arguments.values_where(is_meant).map(|(index, value)| (index, target(value))));
    }
    let is_output = |index| outputs.iter().any(|(named_at, _)| *named_at == index);
    let others = arguments.0.iter().enumerate().filter(|(index, _)| !is_output(*index));
    let others = others.map(|(_, word)| word);
    let is_reader = |word: &str| nearest(word, READERS).is_some();
    let may_read = arguments.values("shard").next().is_none()
        && others.clone().filter_map(|word| word.to_str()).any(is_reader);
    let is_merge = arguments.0.first().is_some_and(|word| word == "merge");
    for (_, file) in &outputs {
        let head = head(file);
        let head = String::from_utf8_lossy(&head);
        // In `crun replay --transcript FILE`, the option is the mistake and the file is an input.
        let is_readable = SHARD_MARKS.iter().any(|mark| head.contains(mark))
            || head.starts_with(TRANSCRIPT) && !is_merge;
        let is_input = || {
            may_read && is_readable
                || is_golden_path(file)
                || others.clone().any(|word| identity(Path::new(word)) == identity(file))
        };
        if SIGNS.iter().any(|(start, sign)| head.starts_with(start) && head.contains(sign))
            && Destination::of(file) == Destination::File
            && !is_input()
        {
            remove(file);
        }
    }
    if arguments.values("shard").next().is_some() {
        reserve_shard_files(arguments);
    }
}

/// Leaves an empty file, which the merge refuses, until the shard has written its own. The folder
/// may hold all of an earlier run's shards under other names, and those would merge.
fn reserve_shard_files(arguments: &Arguments) {
    let transcripts = arguments.values("transcript").map(|(_, file)| file);
    let reports = arguments.values("report").filter_map(|(_, value)| {
        let (format, file) = values::report(value).ok()?;
        (format == Format::Json).then_some(file)
    });
    // What follows an option whose value is missing is the next option.
    let files = transcripts.filter(|file| !file.starts_with('-')).map(PathBuf::from).chain(reports);
    for file in files.filter(|file| kind_of_input(file).is_none()) {
        // It fails if the file is there, or its folder is not. Nothing needs hiding then.
        let _ = File::create_new(file);
    }
}

/// A link stays, and its file is emptied. A file that cannot be removed cannot be replaced either,
/// and that is reported when it is tried.
fn remove(file: &Path) {
    let _ = if file.is_symlink() { File::create(file).map(drop) } else { fs::remove_file(file) };
}
