//! Writes the files that state a verdict, so that each states the one that the command exits with.
//!
//! A file that cannot be written changes the verdict. All are therefore drafted before any takes
//! its place, and after a failure the others are taken back and drafted again.

use std::fs;
use std::path::{Path, PathBuf};

use crun_core::files::{Destination, Staged};
use crun_core::{Fault, Result};
use crun_report::{Format, Report};

/// Drafts one file from the findings of a command, such as a [`Report`].
pub type Output<'a, T> = Box<dyn Fn(&T) -> Result<Staged> + 'a>;

pub fn report(format: Format, path: &Path) -> Output<'_, Report> {
    Box::new(move |report| super::draft(path, |file| format.write(report, file)))
}

/// Each output that fails is given up, and `add_problem` puts its fault among the findings.
/// Nothing may change them afterwards.
pub fn publish<T>(findings: &mut T, outputs: Vec<Output<T>>, add_problem: impl Fn(&mut T, Fault)) {
    let mut due: Vec<_> = outputs.into_iter().map(Some).collect();
    let mut placed = Vec::new();
    while let Err((index, fault)) = attempt(findings, &mut due, &mut placed) {
        due[index] = None;
        for file in placed.drain(..) {
            // If it cannot be removed it cannot be replaced either, which the next attempt reports.
            let _ = fs::remove_file(file);
        }
        add_problem(findings, fault);
    }
}

/// The error has the index of the output that failed.
fn attempt<T>(
    findings: &T,
    due: &mut [Option<Output<T>>],
    placed: &mut Vec<PathBuf>,
) -> Result<(), (usize, Fault)> {
    let mut drafts = Vec::new();
    for (index, output) in due.iter().enumerate() {
        if let Some(draft) = output {
            drafts.push((index, draft(findings).map_err(|fault| (index, fault))?));
        }
    }
    drafts.sort_by_key(|(_, draft)| draft.destination());
    for (index, draft) in drafts {
        let (target, destination) = (draft.target().to_owned(), draft.destination());
        draft.commit().map_err(|fault| (index, fault))?;
        if destination == Destination::File {
            placed.push(target);
        } else {
            due[index] = None;
        }
    }
    Ok(())
}
