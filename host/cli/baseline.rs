//! Holds each scenario to a stored transcript as it finishes, so that its status is final when it
//! is first shown.

use crun_core::result::ScenarioResult;
use crun_core::transcript::{Record, Transcript, Writer, digest_of};
use crun_core::{Fault, FaultKind, Result};
use crun_report::diff::{self, Side};
use crun_report::html::Exhibits;

use crate::session::scratch_transcript;

/// What one pack is expected to do: its golden transcript, or its part of one that is replayed.
pub struct Baseline<'a> {
    /// What messages call the pack.
    pub pack: &'a str,
    pub expected: Side<'a>,
    /// What messages call the run.
    pub run_label: &'a str,
    /// What to do about a difference.
    pub help: &'a str,
    /// Whether that is of any use for a scenario that fails, as a bless is not.
    pub helps_failures: bool,
}

impl Baseline<'_> {
    /// Gives `result` its difference, if it has one.
    pub fn judge(
        &self,
        result: &mut ScenarioResult,
        record: &mut Record,
        exhibits: &mut Exhibits,
    ) -> Result<()> {
        let (name, status) = (&result.name, result.ending.status());
        let stopped_by = result.ending.failure().map(|failure| failure.stored.kind);
        if stopped_by == Some(FaultKind::Interrupted) {
            return Ok(());
        }
        if let Some(block) = self.expected.block(name)
            && block.digest == digest_of(name, record, status)?
        {
            return self.expected.transcript.require_intact(block);
        }
        // The steps may not fit in memory, so they are compared from a file of their own.
        let mut writer = Writer::new(scratch_transcript()?, &self.expected.transcript.setup, None)?;
        writer.pack(self.pack)?;
        writer.scenario(name, record, status)?;
        let file = writer.finish()?;
        let transcript = &Transcript::open(file.path())?;
        let actual = Side { transcript, pack: transcript.packs.first(), label: self.run_label };
        let block = actual.block(name);
        let block = block.ok_or_else(|| Fault::harness("a temporary file lost its scenario"))?;
        let difference = diff::scenario(self.pack, self.expected, (actual, block), exhibits)?;
        let is_helped = stopped_by.is_none() || self.helps_failures;
        let difference = difference.map(|fault| if is_helped { self.advise(fault) } else { fault });
        result.difference = difference.map(Into::into);
        Ok(())
    }

    /// A problem for each stored scenario whose name `is_orphan` picks.
    pub fn orphans(
        &self,
        is_orphan: impl Fn(&str) -> bool,
        exhibits: &mut Exhibits,
    ) -> Result<Vec<Fault>> {
        let found = diff::orphans(self.pack, self.expected, self.run_label, is_orphan, exhibits)?;
        Ok(found.into_iter().map(|fault| self.advise(fault)).collect())
    }

    pub fn advise(&self, mut difference: Fault) -> Fault {
        difference.help.get_or_insert_with(|| self.help.into());
        difference
    }
}
