//! `crun diff EXPECTED ACTUAL`

use std::path::{Path, PathBuf};

use crun_core::transcript::Transcript;
use crun_core::{Fault, Result};
use crun_report::diff::{self, Comparison};
use crun_report::html::{Exhibits, write_comparison};
use crun_report::{Console, Exit, Format};

use crate::outputs;
use crate::outputs::publish::{Output, publish};

pub fn execute(expected: &Path, actual: &Path, reports: &[(Format, PathBuf)]) -> Result<Exit> {
    if let Some((format, _)) = reports.iter().find(|(format, _)| *format != Format::Html) {
        return Err(Fault::input(format!("`crun diff` writes no {} report", format.name()))
            .help("it runs no scenario; ask for `--report html=FILE`, or use `crun replay`"));
    }
    outputs::check_targets(reports.iter().map(|(_, path)| path.as_path()), &[expected, actual])?;
    let (expected, actual) = (&Transcript::open(expected)?, &Transcript::open(actual)?);
    let mut exhibits = Exhibits::new(!reports.is_empty());
    let label = actual.path.display().to_string();
    let differences = diff::transcripts(expected, actual, &label, &mut exhibits)?;
    let mut comparison =
        Comparison { expected, actual, differences, problems: Vec::new(), exhibits };
    let pages = reports.iter().map(|(_, path)| -> Output<Comparison> {
        Box::new(|comparison| outputs::draft(path, |file| write_comparison(comparison, file)))
    });
    publish(&mut comparison, pages.collect(), |comparison, fault| comparison.problems.push(fault));

    let mut console = Console::new(false);
    console.start(&actual.setup);
    for fault in comparison.differences.iter().chain(&comparison.problems) {
        console.fault(fault.clone());
    }
    console.line("");
    if let Some(change) = diff::engine_change(&expected.setup, &actual.setup) {
        console.notice(&change);
    }
    console.line(&comparison.verdict());
    console.flush();
    Ok(comparison.exit())
}
