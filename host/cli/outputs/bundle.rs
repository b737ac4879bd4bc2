//! `--bundle DIR`: a folder for each scenario's attachments, and an index of them.

use std::io::Write;
use std::path::{Path, PathBuf};

use crun_core::Result;
use crun_core::hash::Hasher;
use crun_core::result::ScenarioResult;
use crun_report::{Report, stored_status};
use serde_json::{Value, json};

use crate::discover::PackFile;
use crate::outputs;

const FORMAT_VERSION: u64 = 1;
const SLUG_CHARS: usize = 60;

pub fn index_path(folder: &Path) -> PathBuf {
    folder.join("index.json")
}

/// The index comes last, and lists only what this run wrote.
pub fn write(folder: &Path, report: &Report, packs: &[PackFile]) -> Result<()> {
    let mut listed = Vec::new();
    for scenario in report.scenarios.iter().filter(|scenario| !scenario.attachments.is_empty()) {
        let pack = packs.iter().find(|pack| pack.path == scenario.file);
        let pack = pack.map_or("", |pack| &pack.name);
        let place = folder_name(pack, scenario);
        for file in &scenario.attachments {
            save(&folder.join(&place).join(file.name), &file.content)?;
        }
        let failure = scenario.failure().map(|failure| failure.stored.to_string());
        listed.push(json!({
            "pack": pack,
            "scenario": scenario.name,
            "status": stored_status(scenario.status()),
            "failure": failure,
            "folder": place,
            "files": Vec::from_iter(scenario.attachments.iter().map(|file| file.name)),
        }));
    }
    let index =
        json!({ "crun_bundle": FORMAT_VERSION, "setup": report.setup, "scenarios": listed });
    save(&index_path(folder), &index)
}

/// Safe on any file system, and apart from that of a scenario with a similar name.
fn folder_name(pack: &str, scenario: &ScenarioResult) -> String {
    let words = [pack, &scenario.name].into_iter();
    let words = words.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
    let mut slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-").to_lowercase();
    slug.truncate(SLUG_CHARS);
    let digest = Hasher::new("crun/bundle").text(pack).text(&scenario.name).finish();
    format!("{slug}-{}", &digest.to_string()[..8])
}

fn save(path: &Path, content: &Value) -> Result<()> {
    outputs::write(path, |file| match content {
        Value::String(text) => file.write_all(text.as_bytes()),
        document => writeln!(file, "{document:#}"),
    })
}
