//! Reads a Crucible scenario folder.

use std::path::Path;

use crun_core::files::{blame_typography, json_cause, read_text};
use crun_core::limits::MIB;
use crun_core::{Fault, Place, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::UserMessageFormatter;

use crate::scenario::{FILE_BYTES, MOST_TICKS};
use crate::{Manifest, Scenario, Tick};

pub const BUNDLE_FILES: [&str; 4] =
    ["manifest.yaml", "starting_state.json", "ticks.jsonl", "news.jsonl"];

#[derive(Deserialize)]
struct Length {
    duration_ticks: usize,
}

pub fn read(folder: &Path) -> Result<Scenario> {
    let [manifest_file, start_file, ticks_file, news_file] =
        BUNDLE_FILES.map(|file| folder.join(file));
    let text = read_text(&manifest_file, MIB)?;
    let manifest: Manifest = yaml(&manifest_file, &text)?;
    let Length { duration_ticks } = yaml(&manifest_file, &text)?;

    let start = json("a starting state in JSON", &start_file, 0, &read_text(&start_file, MIB)?)?;
    let ticks: Vec<Tick> = lines("a tick as one line of JSON", &ticks_file)?;
    if ticks.len() != duration_ticks {
        let message =
            format!("`duration_ticks` is {duration_ticks}, but ticks.jsonl has {}", ticks.len());
        return Err(Fault::input(message).in_file(&manifest_file));
    }
    let news = lines("a news item as one line of JSON", &news_file)?;
    Scenario::new(manifest, start, ticks, news).map_err(|fault| fault.in_file(folder))
}

fn yaml<T: DeserializeOwned>(file: &Path, text: &str) -> Result<T> {
    serde_saphyr::from_str(text).map_err(|error| {
        let cause = error.without_snippet().render_with_formatter(&UserMessageFormatter);
        let message = format!("not a scenario manifest: {cause}");
        let line = error.location().map_or(0, |at| at.line() as usize);
        blame_typography(Fault::input(message).at(Place::new(file.display(), line, 0)), text)
    })
}

fn lines<T: DeserializeOwned>(what: &str, file: &Path) -> Result<Vec<T>> {
    let text = read_text(file, FILE_BYTES)?;
    let rows = || text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    if rows().nth(MOST_TICKS).is_some() {
        return Err(Fault::input(format!("the limit is {MOST_TICKS} lines")).in_file(file));
    }
    let parsed = rows().map(|(lines_before, line)| json(what, file, lines_before, line));
    parsed.collect::<Result<_>>().map_err(|fault| blame_typography(fault, &text))
}

fn json<T: DeserializeOwned>(
    what: &str,
    file: &Path,
    lines_before: usize,
    text: &str,
) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let place = Place::new(file.display(), lines_before + error.line(), error.column());
        Fault::input(format!("not {what}: {}", json_cause(&error))).at(place)
    })
}
