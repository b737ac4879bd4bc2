//! `crun lint`

use std::path::PathBuf;

use crun_core::Result;
use crun_report::{Console, Exit, count};
use crun_runner::Linted;

use super::definitions;
use crate::{Crun, discover};

pub fn execute(crun: Crun, paths: &[PathBuf]) -> Result<Exit> {
    let scripts = Vec::from_iter(discover::packs(paths)?.into_iter().map(|pack| pack.path));
    let Linted { findings, files } = definitions::api(crun).lint(&scripts);
    let (checked, found) = (count(files, "file"), count(findings.len(), "problem"));
    let (summary, exit) = match (files, findings.len()) {
        (0, _) => ("nothing was checked: no `.rhai` file is there".into(), Exit::NothingRan),
        (_, 0) => (format!("no problem in {checked}"), Exit::Passed),
        _ => (format!("\n{found} in {checked}"), Exit::BadInput),
    };
    let mut console = Console::new(false);
    findings.into_iter().for_each(|finding| console.fault(finding));
    summary.split('\n').for_each(|line| console.line(line));
    console.flush();
    Ok(exit)
}
