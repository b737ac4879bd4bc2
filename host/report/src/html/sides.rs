//! Two transcripts' steps of one scenario, side by side.

use std::collections::VecDeque;

use crun_core::Result;
use crun_core::limits::MIB;
use crun_core::transcript::{Block, Transcript};
use maud::{Markup, html};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use super::step::Step;
use super::steps::inner_lines;
use super::text;
use crate::text::count;

const CONTEXT_STEPS: usize = 3;
/// How much of each side is aligned, from its first difference on.
const ALIGNED_STEPS: usize = 2000;
const ALIGNED_BYTES: usize = 8 * MIB;
const MOST_ROWS: usize = 120;

pub(crate) struct Column<'a> {
    pub label: &'a str,
    /// `None` if this side lacks the scenario.
    pub lines: Option<(&'a Transcript, &'a Block)>,
}

/// The lines of both sides, from shortly before they part.
struct Stretch {
    /// How many steps come before it.
    skipped: usize,
    sides: [Vec<String>; 2],
    /// There is more after it.
    is_cut: bool,
}

enum Row {
    Agreeing(usize),
    /// An index into each side.
    Pair([Option<usize>; 2], DiffTag),
}

pub(super) fn show(columns: [Column; 2]) -> Result<Markup> {
    let stretch = Stretch::read(&columns)?;
    let rows = stretch.rows();
    Ok(html! { table.sides {
        colgroup { col; col; col; col; }
        thead { tr { @for (word, column) in ["Expected", "Actual"].iter().zip(&columns) {
            th colspan="2" { (word) " " small { (text(column.label)) } }
        } } }
        tbody {
            @for row in rows.iter().take(MOST_ROWS) { @match row {
                Row::Agreeing(steps) => tr { td.gap colspan="4" { (count(*steps, "equal step")) } },
                Row::Pair(pair, tag) => (stretch.pair(*pair, *tag != DiffTag::Equal)),
            } }
            @if stretch.is_cut || rows.len() > MOST_ROWS {
                tr { td.gap colspan="4" { "The later steps are left out, and may differ too" } }
            }
        }
    } })
}

impl Column<'_> {
    /// Ends with the status alone: the digest beside it would differ every time.
    fn lines(&self) -> Result<impl Iterator<Item = Result<String>>> {
        let lines =
            self.lines.map(|(transcript, block)| inner_lines(transcript, block)).transpose()?;
        let end =
            self.lines.map(|(_, block)| Ok(format!(r#"{{"end":"{}"}}"#, block.status.name())));
        Ok(lines.into_iter().flatten().chain(end))
    }
}

impl Stretch {
    fn read([expected, actual]: &[Column; 2]) -> Result<Self> {
        let (mut old, mut new) = (expected.lines()?.peekable(), actual.lines()?.peekable());
        let (mut context, mut skipped) = (VecDeque::new(), 0);
        while let Some(line) = old.next_if(|line| Some(line) == new.peek()) {
            new.next();
            context.push_back(line?);
            if context.len() > CONTEXT_STEPS {
                context.pop_front();
                skipped += 1;
            }
        }
        let mut sides = [Vec::from(context.clone()), Vec::from(context)];
        for (side, lines) in sides.iter_mut().zip([&mut old, &mut new]) {
            let mut bytes = 0;
            while bytes < ALIGNED_BYTES
                && side.len() < ALIGNED_STEPS
                && let Some(line) = lines.next().transpose()?
            {
                bytes += line.len();
                side.push(line);
            }
        }
        Ok(Self { skipped, sides, is_cut: old.peek().is_some() || new.peek().is_some() })
    }

    fn rows(&self) -> Vec<Row> {
        let mut changes = capture_diff_slices(Algorithm::Myers, &self.sides[0], &self.sides[1]);
        let differs = |change: &DiffOp| change.tag() != DiffTag::Equal;
        // An added step pushes another over the cut, which is no difference.
        if self.is_cut && changes.iter().filter(|change| differs(change)).count() > 1 {
            changes.pop_if(|last| differs(last));
        }
        let mut rows = Vec::from_iter((self.skipped > 0).then_some(Row::Agreeing(self.skipped)));
        let mut shown_until = 0;
        for change in group_diff_ops(changes, CONTEXT_STEPS).iter().flatten() {
            let (tag, mut old, mut new) = change.as_tag_tuple();
            if tag == DiffTag::Equal && old.start > shown_until {
                rows.push(Row::Agreeing(old.start - shown_until));
            }
            shown_until = shown_until.max(old.end);
            while let pair @ ([Some(_), _] | [_, Some(_)]) = [old.next(), new.next()] {
                rows.push(Row::Pair(pair, tag));
            }
        }
        if !self.is_cut && shown_until < self.sides[0].len() {
            rows.push(Row::Agreeing(self.sides[0].len() - shown_until));
        }
        rows
    }

    fn pair(&self, pair: [Option<usize>; 2], differs: bool) -> Markup {
        let steps =
            [0, 1].map(|side| pair[side].map(|at| Step::parse(self.sides[side][at].as_bytes())));
        html! { tr { @for (side, class) in ["removed", "added"].into_iter().enumerate() {
            @if let Some((at, step)) = pair[side].zip(steps[side].as_ref()) {
                @let class = differs.then_some(class);
                th class=[class] { (self.skipped + at + 1) }
                td class=[class] { (step.show(steps[1 - side].as_ref())) }
            } @else { td.absent colspan="2" {} }
        } } }
    }
}
