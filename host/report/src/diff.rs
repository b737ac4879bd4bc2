//! Compares two transcripts, and names the first differing step of each scenario.

use std::collections::VecDeque;

use crun_core::transcript::{Block, Pack, Setup, Transcript};
use crun_core::{Fault, Place, Result};

use crate::html::{Column, Exhibits};
use crate::report::Exit;
use crate::text::count;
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

    pub fn block(&self, name: &str) -> Option<&'a Block> {
        self.pack?.block(name)
    }

    fn column(&self, block: Option<&'a Block>) -> Column<'a> {
        Column { label: self.label, lines: block.map(|block| (self.transcript, block)) }
    }

    fn place(&self, line: usize) -> Place {
        Place::new(self.transcript.path.display(), line, 0)
    }
}

/// What `crun diff` found, and the verdict on it.
pub struct Comparison<'a> {
    pub expected: &'a Transcript,
    pub actual: &'a Transcript,
    pub differences: Vec<Fault>,
    /// What went wrong with the command itself.
    pub problems: Vec<Fault>,
    pub exhibits: Exhibits,
}

impl Comparison<'_> {
    fn scenarios(&self) -> usize {
        self.actual.packs.iter().map(|pack| pack.blocks.len()).sum()
    }

    pub fn exit(&self) -> Exit {
        match self.differences.iter().chain(&self.problems).map(|fault| fault.kind).max() {
            Some(kind) => kind.into(),
            None if self.scenarios() == 0 => Exit::NothingRan,
            None => Exit::Passed,
        }
    }

    pub fn verdict(&self) -> String {
        let found = match (self.differences.len(), self.scenarios()) {
            (0, 0) => "nothing was compared: the transcripts hold no scenario".into(),
            (0, compared) => format!("the transcripts match in {}", count(compared, "scenario")),
            (found, _) => format!("the transcripts differ: {}", count(found, "difference")),
        };
        match self.problems.len() {
            0 => found,
            problems => format!("the command met {}; {found}", count(problems, "problem")),
        }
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
        let (expected, actual) = (side(expected, &expected_label), side(actual, actual_label));
        for block in actual.blocks() {
            differences.extend(scenario(name, expected, (actual, block), exhibits)?);
        }
        let is_orphan = |name: &str| actual.block(name).is_none();
        differences.extend(orphans(name, expected, actual.label, is_orphan, exhibits)?);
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

/// How one scenario of `actual` differs from its namesake in `expected`, if it does.
pub fn scenario(
    pack: &str,
    expected: Side,
    (actual, new): (Side, &Block),
    exhibits: &mut Exhibits,
) -> Result<Option<Fault>> {
    let old = expected.block(&new.name);
    let fault = match old {
        None => Fault::failed(format!(
            "{pack}: `{}` is in {} and not in {}",
            new.name, actual.label, expected.label
        )),
        Some(old) if old.digest != new.digest => {
            first_difference(pack, (expected, old), (actual, new))?
        }
        Some(old) => {
            expected.transcript.require_intact(old)?;
            actual.transcript.require_intact(new)?;
            return Ok(None);
        }
    };
    exhibits.add_difference(&fault, [expected.column(old), actual.column(Some(new))])?;
    Ok(Some(fault))
}

/// A difference for each scenario of `expected` whose name `is_orphan` picks.
pub fn orphans(
    pack: &str,
    expected: Side,
    actual_label: &str,
    is_orphan: impl Fn(&str) -> bool,
    exhibits: &mut Exhibits,
) -> Result<Vec<Fault>> {
    let mut differences = Vec::new();
    for orphan in expected.blocks().iter().filter(|block| is_orphan(&block.name)) {
        let message = format!(
            "{pack}: the orphan `{}` is in {} and not in {actual_label}",
            orphan.name, expected.label
        );
        let fault = Fault::failed(message).at(expected.place(orphan.first_line));
        let absent = Column { label: actual_label, lines: None };
        exhibits.add_difference(&fault, [expected.column(Some(orphan)), absent])?;
        differences.push(fault);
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
