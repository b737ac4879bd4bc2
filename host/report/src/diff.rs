//! Compares two transcripts, and names the first differing step of each scenario.

use std::collections::VecDeque;

use crun_core::transcript::{Block, Pack, Setup, Transcript};
use crun_core::{Fault, Place, Result};

use crate::html::{Column, Exhibits};
use crate::window::{shared_chars, window};

const CONTEXT_LINES: usize = 3;
const SHOWN_CHARS: usize = 400;

/// A pack as one transcript has it, or lacks it.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub transcript: &'a Transcript,
    pub pack: Option<&'a Pack>,
    /// What messages call the transcript.
    pub label: &'a str,
}

impl<'a> Side<'a> {
    fn blocks(&self) -> &'a [Block] {
        self.pack.map_or(&[], |pack| &pack.blocks)
    }

    fn block(&self, name: &str) -> Option<&'a Block> {
        self.pack?.block(name)
    }

    fn column(&self, block: Option<&'a Block>) -> Column<'a> {
        Column { label: self.label, transcript: self.transcript, block }
    }

    fn place(&self, line: usize) -> Place {
        Place::new(self.transcript.path.display(), line, 0)
    }
}

/// Every difference between two whole transcripts.
pub fn transcripts(
    expected: &Transcript,
    actual: &Transcript,
    actual_label: &str,
    exhibits: &mut Exhibits,
) -> Result<Vec<Fault>> {
    let expected_label = expected.path.display().to_string();
    let mut differences = Vec::from_iter(setups(expected, &actual.setup));
    let added = actual.packs.iter().filter(|pack| expected.pack(&pack.name).is_none());
    for name in expected.packs.iter().chain(added).map(|pack| &pack.name) {
        let side = |transcript, label| Side {
            transcript,
            pack: Transcript::pack(transcript, name),
            label,
        };
        differences.extend(packs(
            name,
            side(expected, &expected_label),
            side(actual, actual_label),
            |_| true,
            exhibits,
        )?);
    }
    Ok(differences)
}

/// Whether two runs should take the same steps. An engine's version has no say in that: the steps
/// themselves show whether an upgrade changed anything.
pub fn are_comparable(one: &Setup, other: &Setup) -> bool {
    (&one.backend, &one.prover, one.seed) == (&other.backend, &other.prover, other.seed)
}

pub fn setups(expected: &Transcript, actual: &Setup) -> Option<Fault> {
    (!are_comparable(&expected.setup, actual)).then(|| {
        Fault::failed("the transcripts were made with different set-ups")
            .comparing(expected.setup.to_string(), actual.to_string())
            .at(Place::new(expected.path.display(), 1, 0))
    })
}

/// A notice, if the set-ups differ in the engine's version alone.
pub fn engine_change(expected: &Setup, actual: &Setup) -> Option<String> {
    (are_comparable(expected, actual) && expected.engine != actual.engine).then(|| {
        format!("the engine's version changed from `{}` to `{}`", expected.engine, actual.engine)
    })
}

/// A scenario that only `expected` has is a difference if `is_orphan` says so of its name.
pub fn packs(
    pack: &str,
    expected: Side,
    actual: Side,
    is_orphan: impl Fn(&str) -> bool,
    exhibits: &mut Exhibits,
) -> Result<Vec<Fault>> {
    let mut differences = Vec::new();
    let mut differs = |fault: Fault, old, new| -> Result<()> {
        exhibits.add_difference(&fault, [expected.column(old), actual.column(new)])?;
        differences.push(fault);
        Ok(())
    };
    for block in actual.blocks() {
        let name = &block.name;
        match expected.block(name) {
            None => {
                let message = format!(
                    "{pack}: `{name}` is in {} and not in {}",
                    actual.label, expected.label
                );
                differs(Fault::failed(message), None, Some(block))?;
            }
            Some(old) if old.digest != block.digest => {
                let fault = first_difference(pack, (expected, old), (actual, block))?;
                differs(fault, Some(old), Some(block))?;
            }
            Some(old) => {
                expected.transcript.require_intact(old)?;
                actual.transcript.require_intact(block)?;
            }
        }
    }
    for orphan in expected
        .blocks()
        .iter()
        .filter(|block| actual.block(&block.name).is_none() && is_orphan(&block.name))
    {
        let message = format!(
            "{pack}: the orphan `{}` is in {} and not in {}",
            orphan.name, expected.label, actual.label
        );
        differs(Fault::failed(message).at(expected.place(orphan.first_line)), Some(orphan), None)?;
    }
    Ok(differences)
}

fn first_difference(
    pack: &str,
    (expected, old): (Side, &Block),
    (actual, new): (Side, &Block),
) -> Result<Fault> {
    let mut context = VecDeque::new();
    let pairs = expected.transcript.lines(old)?.zip(actual.transcript.lines(new)?);
    // The line that opens the scenario is step 0.
    for (step, (old_line, new_line)) in pairs.enumerate() {
        let ((line, old_text), (_, new_text)) = (old_line?, new_line?);
        if old_text == new_text {
            if context.len() == CONTEXT_LINES {
                context.pop_front();
            }
            context.extend((step > 0).then_some(old_text));
            continue;
        }
        let mut message = format!("{pack}: `{}` differs at step {step}", old.name);
        if old.status != new.status {
            message += &format!(", and went from {} to {}", old.status.name(), new.status.name());
        }
        let shared = shared_chars(&old_text, &new_text);
        let [old_part, new_part] =
            [old_text, new_text].map(|text| window(&text, shared, SHOWN_CHARS));
        let mut fault = Fault::failed(message).comparing(old_part, new_part);
        fault.context = context.iter().map(|text| window(text, 0, SHOWN_CHARS)).collect();
        fault.help = [(expected, old), (actual, new)].iter().find(|(_, block)| !block.intact).map(
            |(side, _)| {
                format!(
                    "these lines of {} do not match their digest: the file was edited or damaged",
                    side.label
                )
            },
        );
        return Ok(fault.at(expected.place(line)));
    }
    Err(Fault::harness("a transcript changed while it was being compared")
        .at(expected.place(old.first_line)))
}
