//! The files that a project keeps, and those that shards hand to the merge.

use std::collections::BTreeMap;
use std::io;

use crun_core::campaign::Regressions;
use crun_core::files::Staged;
use crun_core::hash::Hasher;
use crun_core::transcript::Transcript;
use crun_fuzz::Case;
use crun_report::html::Exhibits;
use crun_report::{Format, diff, merge, read_json};
use crun_token::Fixture;
use serde_json::{Deserializer, Value};

use crate::{placed, sample};

pub const TRANSCRIPT: &str = sample!("samples/shard-1.jsonl");

pub const FIXTURES: [&str; 3] = [
    sample!("../../packs/fixtures/commitments.json"),
    sample!("../../packs/fixtures/postures.json"),
    sample!("../../packs/fixtures/brim.json"),
];

/// Each value of a transcript that a comparison vouches for, under its pack and scenario.
fn meaning(text: &str) -> BTreeMap<String, Vec<Value>> {
    let (mut found, mut pack, mut scenario) =
        (BTreeMap::<_, Vec<_>>::new(), Value::Null, Value::Null);
    let blanks = ['\u{feff}', '\u{c}', ' ', '\t', '\r'];
    let text = String::from_iter(text.lines().map(|line| line.trim_matches(blanks)));
    for line in Deserializer::from_str(&text).into_iter::<Value>().map(Result::unwrap) {
        let has = |key| !line[key].is_null();
        let values = if has("crun_transcript") {
            ["backend", "prover", "seed"].map(|key| line[key].clone()).into()
        } else if has("pack") || has("eof") {
            pack = line["pack"].clone();
            continue;
        } else if has("end") {
            vec![line["end"].clone()]
        } else {
            scenario = line.get("scenario").cloned().unwrap_or(scenario);
            vec![line]
        };
        found.entry(format!("{pack} {scenario}")).or_default().extend(values);
    }
    found
}

/// Two transcripts compare equal only if they say the same.
pub fn changed_transcript(case: &Case) -> bool {
    let original = Transcript::open(&case.beside("original.jsonl", case.sample)).unwrap();
    let Some(changed) = placed(Transcript::open(&case.path)) else { return false };
    for (expected, actual) in [(&original, &changed), (&changed, &original)] {
        if placed(diff::transcripts(expected, actual, "it", &mut Exhibits::new(true)))
            .is_some_and(|found| found.is_empty())
        {
            assert_eq!(meaning(&case.text()), meaning(case.sample));
        }
    }
    true
}

/// Gives each scenario its right digest, so that the damage gets further than that check.
fn resealed(text: &str) -> String {
    let (mut sealed, mut block) = (String::new(), String::new());
    for line in text.lines() {
        let status = line.strip_prefix(r#"{"end":""#).and_then(|rest| rest.split('"').next());
        if let Some(status) = status {
            let digest =
                Hasher::new("crun/transcript/1").raw(block.as_bytes()).text(status).finish();
            sealed += &format!("{{\"end\":\"{status}\",\"digest\":\"{digest}\"}}\n");
            continue;
        }
        if line.starts_with(r#"{"scenario":"#) {
            block.clear();
        }
        [&mut sealed, &mut block].into_iter().for_each(|text| text.extend([line, "\n"]));
    }
    sealed
}

/// What the merge writes is a whole transcript.
pub fn merged_transcript(case: &Case) -> bool {
    let files = [
        case.beside("1.jsonl", resealed(&case.text())),
        case.beside("2.jsonl", sample!("samples/shard-2.jsonl")),
    ];
    let shards = files.iter().map(|file| Transcript::open(file)).collect();
    let Some::<Vec<_>>(shards) = placed(shards) else { return false };
    let target = Staged::create(&case.folder().join("all.jsonl")).unwrap();
    let merged = merge::transcripts(&shards, Some(target), &mut Exhibits::new(true));
    let Ok((report, Some(merged))) = merged else { return false };
    Format::Html.write(&report, &mut io::sink()).unwrap();
    let merged = Transcript::open(merged.path()).unwrap();
    assert!(merged.packs.iter().flat_map(|pack| &pack.blocks).all(|block| block.intact));
    true
}

/// What merges can be written as each kind of report.
pub fn merged_report(case: &Case) -> bool {
    let other = case.beside("2.json", sample!("samples/shard-2.json"));
    let Some(report) = placed(read_json(&case.path)) else { return false };
    let shards = vec![(&*case.path, report), (&*other, read_json(&other).unwrap())];
    let Ok(whole) = merge::reports(shards) else { return false };
    for format in Format::ALL {
        format.write(&whole, &mut io::sink()).unwrap();
    }
    true
}

/// What was read survives being written.
pub fn regressions(case: &Case) -> bool {
    let Some(read) = placed(Regressions::load(&case.path)) else { return false };
    let written = case.beside("again.json", serde_json::to_vec(&read).unwrap());
    assert_eq!(Regressions::load(&written).unwrap().campaigns, read.campaigns);
    true
}

pub fn fixture(case: &Case) -> bool {
    placed(Fixture::load(&case.path)).is_some()
}
