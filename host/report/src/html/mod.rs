//! The HTML report: one file that loads nothing. docs/reports.md says what it shows.
//!
//! [`Exhibits`] renders steps, figures and differences while their sources are at hand; the page
//! is put together when the run is over. Templates escape every text, and the script gets no data.

mod campaign;
pub mod chart;
mod entry;
mod exhibits;
mod figure;
mod page;
mod sequence;
mod sides;
mod step;
mod steps;
mod summary;

use std::collections::HashMap;
use std::io::{self, Write};

use crun_core::Fault;
use crun_core::result::{ScenarioResult, Status};
use maud::{Markup, html};

pub use exhibits::Exhibits;
pub use page::THEME;
pub(crate) use sides::Column;

use crate::diff::Comparison;
use crate::report::Report;
use crate::text::printable;
use crate::window::window;

/// Of each of: problems, failed scenarios, and the other scenarios.
const MOST_LISTED: usize = 20_000;
/// Of problems, and of failed scenarios. A browser lays out what is open.
const MOST_OPEN: usize = 25;
/// The style sheet knows the height of a batch.
const BATCH: usize = 100;
const TEXT_CHARS: usize = 2000;

type Numbered<'a> = (usize, &'a ScenarioResult);

/// How many of a pack's scenarios are at the top of the page, and not under the pack's heading.
#[derive(Clone, Copy, Default)]
struct ListedAbove {
    failed: usize,
    changed: usize,
}

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let (failed, others): (Vec<Numbered>, Vec<Numbered>) =
        report.scenarios.iter().enumerate().partition(|(_, each)| each.failure().is_some());
    let problems = report.stored_problems();
    let title = format!("{}: {}", report.verdict(), report.totals());
    let scenario =
        |(index, result): &Numbered, open| entry::scenario(result, *index, &report.exhibits, open);
    let mut listed_above = HashMap::<_, ListedAbove>::new();
    for (_, each) in &failed {
        let above = listed_above.entry(&each.file).or_default();
        match each.status() {
            Status::Changed => above.changed += 1,
            _ => above.failed += 1,
        }
    }
    let heading = match report.count(Status::Changed) {
        0 => "Failures",
        changed if changed == failed.len() => "Changes",
        _ => "Failures and changes",
    };
    let is_alone = report.scenarios.len() == 1;
    page::write(out, &title, summary::of_run(report, problems.len()), |out| {
        let entries = (0..).zip(&failed).map(|(place, each)| scenario(each, place < MOST_OPEN));
        section(out, html! { (heading) }, entries.take(MOST_LISTED))?;
        unlisted(out, failed.len(), "failed scenarios")?;
        list_problems(out, "Problems", &problems, &report.exhibits)?;
        let listed = &others[..others.len().min(MOST_LISTED)];
        for pack in listed.chunk_by(|(_, a), (_, b)| a.file == b.file) {
            let above = listed_above.get(&pack[0].1.file).copied().unwrap_or_default();
            let heading = pack_heading(pack, above);
            section(out, heading, pack.iter().map(|each| scenario(each, is_alone)))?;
        }
        unlisted(out, others.len(), "scenarios that passed or were skipped")
    })
}

/// The page of `crun diff`.
pub fn write_comparison(comparison: &Comparison, out: &mut impl Write) -> io::Result<()> {
    page::write(out, &comparison.verdict(), summary::of_comparison(comparison), |out| {
        list_problems(out, "Problems", &comparison.problems, &comparison.exhibits)?;
        list_problems(out, "Differences", &comparison.differences, &comparison.exhibits)
    })
}

fn list_problems(
    out: &mut impl Write,
    heading: &str,
    problems: &[Fault],
    exhibits: &Exhibits,
) -> io::Result<()> {
    let entries = (0..).zip(problems).map(|(place, problem)| {
        entry::problem(problem, exhibits.of_difference(problem), place < MOST_OPEN)
    });
    section(out, html! { (heading) }, entries.take(MOST_LISTED))?;
    unlisted(out, problems.len(), &heading.to_lowercase())
}

fn pack_heading(pack: &[Numbered], above: ListedAbove) -> Markup {
    let skipped = pack.iter().filter(|(_, each)| each.status() == Status::Skip).count();
    html! {
        code { (text(&pack[0].1.file)) } " "
        small {
            (pack.len() - skipped) " passed"
            @if skipped > 0 { ", " (skipped) " skipped" }
            @if above.failed > 0 { ", " span.down { (above.failed) " failed above" } }
            @if above.changed > 0 { ", " span.down { (above.changed) " changed above" } }
        }
    }
}

/// Each entry is written as it is made, so the page is never whole in memory.
fn section(
    out: &mut impl Write,
    heading: Markup,
    entries: impl Iterator<Item = Markup>,
) -> io::Result<()> {
    let mut entries = entries.peekable();
    if entries.peek().is_none() {
        return Ok(());
    }
    writeln!(out, "<section><h2>{}</h2><div>", heading.0)?;
    while entries.peek().is_some() {
        writeln!(out, "<div class=\"batch\">")?;
        entries.by_ref().take(BATCH).try_for_each(|entry| writeln!(out, "{}", entry.0))?;
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</div></section>")
}

fn unlisted(out: &mut impl Write, total: usize, what: &str) -> io::Result<()> {
    if total <= MOST_LISTED {
        return Ok(());
    }
    let notice = html! { p.notice {
        "Only the first " (MOST_LISTED) " of " (total) " " (what) " are listed."
    } };
    writeln!(out, "{}", notice.0)
}

/// A user's text, cut to a length that a page can bear.
fn text(text: &str) -> String {
    clipped(text, TEXT_CHARS)
}

fn clipped(text: &str, width: usize) -> String {
    printable(&window(text, 0, width)).into_owned()
}
