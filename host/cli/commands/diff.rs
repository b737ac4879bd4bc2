//! `crun diff EXPECTED ACTUAL`

use std::path::{Path, PathBuf};

use crun_core::transcript::Transcript;
use crun_core::{Fault, Result};
use crun_report::html::{Comparison, Exhibits, write_comparison};
use crun_report::{Console, Exit, Format, count, diff};

use crate::outputs;

pub fn execute(expected: &Path, actual: &Path, reports: &[(Format, PathBuf)]) -> Result<Exit> {
    if let Some((format, _)) = reports.iter().find(|(format, _)| *format != Format::Html) {
        return Err(Fault::input(format!("`crun diff` writes no {} report", format.name()))
            .help("it runs no scenario; ask for `--report html=FILE`, or use `crun replay`"));
    }
    outputs::check_targets(reports.iter().map(|(_, path)| path.as_path()), &[expected, actual])?;
    let (expected, actual) = (&Transcript::open(expected)?, &Transcript::open(actual)?);
    let exhibits = &mut Exhibits::new(!reports.is_empty());
    let label = actual.path.display().to_string();
    let differences = diff::transcripts(expected, actual, &label, exhibits)?;
    let scenarios = actual.packs.iter().map(|pack| pack.blocks.len()).sum();

    let (exit, verdict) = &match (differences.len(), scenarios) {
        (0, 0) => {
            (Exit::NothingRan, "nothing was compared: the transcripts hold no scenario".into())
        }
        (0, _) => {
            (Exit::Passed, format!("the transcripts match in {}", count(scenarios, "scenario")))
        }
        (found, _) => {
            (Exit::Failed, format!("the transcripts differ: {}", count(found, "difference")))
        }
    };
    let comparison =
        Comparison { expected, actual, exit: *exit, verdict, differences: &differences, exhibits };
    for (_, path) in reports {
        outputs::write(path, |file| write_comparison(&comparison, file))?;
    }
    let mut console = Console::new(false);
    console.start(&actual.setup);
    differences.into_iter().for_each(|difference| console.fault(difference));
    console.line("");
    if let Some(change) = diff::engine_change(&expected.setup, &actual.setup) {
        console.notice(&change);
    }
    console.line(verdict);
    console.flush();
    Ok(*exit)
}
