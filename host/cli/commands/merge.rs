//! `crun merge FILE...`

use std::path::{Path, PathBuf};

use crun_core::files::Staged;
use crun_core::transcript::Transcript;
use crun_core::{Fault, Result};
use crun_report::html::Exhibits;
use crun_report::{Console, Exit, Format, merge, read_json};

use crate::outputs;
use crate::outputs::publish::{self, publish};

pub fn execute(
    files: &[PathBuf],
    transcript: Option<&Path>,
    reports: &[(Format, PathBuf)],
) -> Result<Exit> {
    let inputs: Vec<&Path> = files.iter().map(PathBuf::as_path).collect();
    outputs::check_targets(
        reports.iter().map(|(_, path)| path.as_path()).chain(transcript),
        &inputs,
    )?;
    if let Some(file) = inputs.iter().find(|file| outputs::is_empty_file(file)) {
        return Err(Fault::input("the file is empty: its shard stopped before it could write it")
            .help("that shard's own output says why")
            .in_file(file));
    }
    let (transcripts, json): (Vec<&Path>, Vec<&Path>) =
        inputs.iter().partition(|file| Transcript::has_header(file));
    let json: Vec<_> =
        json.into_iter().map(|file| Ok((file, read_json(file)?))).collect::<Result<_>>()?;
    let transcripts: Vec<_> =
        transcripts.into_iter().map(Transcript::open).collect::<Result<_>>()?;
    if transcript.is_some() && transcripts.is_empty() {
        return Err(Fault::input("`--transcript` needs the shards' transcripts"));
    }
    if reports.iter().any(|(format, _)| *format != Format::Html) && json.is_empty() {
        return Err(Fault::input("`--report` needs the shards' JSON reports"));
    }
    let needs_report =
        transcripts.iter().flat_map(|each| &each.shard).any(|label| label.needs_report);
    if needs_report && json.is_empty() {
        return Err(Fault::input(
            "these shards were judged by more than their transcripts show, as under `--check`",
        )
        .help("give each shard `--report json=FILE`, and merge those too"));
    }
    let plan = |label: &Option<crun_core::shard::ShardLabel>| {
        label.as_ref().map(|label| (label.plan.clone(), label.shard.count))
    };
    let mixed = transcripts
        .first()
        .zip(json.first())
        .is_some_and(|(a, (_, b))| (&a.setup, plan(&a.shard)) != (&b.setup, plan(&b.shard)));

    let of_reports = (!json.is_empty()).then(|| merge::reports(json)).transpose()?;
    let mut exhibits = Exhibits::new(reports.iter().any(|(format, _)| *format == Format::Html));
    let target = transcript.map(Staged::create).transpose()?;
    let (of_transcripts, staged) = (!transcripts.is_empty())
        .then(|| merge::transcripts(&transcripts, target, &mut exhibits))
        .transpose()?
        .unzip();
    if mixed {
        return Err(merge::different_runs());
    }
    let mut report = merge::whole(of_reports, of_transcripts, exhibits)?;

    report.add_problems(staged.flatten().and_then(|file| file.commit().err()));
    let files = reports.iter().map(|(format, path)| publish::report(*format, path)).collect();
    publish(&mut report, files, |report, fault| report.add_problems([fault]));
    let mut console = Console::new(false);
    console.start(&report.setup);
    report.scenarios.iter().for_each(|scenario| console.scenario(scenario));
    console.finish(&report, |_| None);
    Ok(report.exit())
}
