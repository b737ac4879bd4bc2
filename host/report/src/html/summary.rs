//! The top of a page: the verdict, the counts, and what the run was made with.

use std::time::Duration;

use crun_core::result::Status;
use crun_core::transcript::Setup;
use maud::{Markup, html};

use super::entry::{prose, time};
use super::{Exhibits, text};
use crate::diff::{Comparison, engine_change};
use crate::report::{Exit, Report};

pub(super) fn of_run(report: &Report, problems: usize) -> Markup {
    let exit = report.exit();
    let headline = match exit {
        Exit::Passed => "The run passed",
        Exit::Failed => "The run failed",
        Exit::BadInput => "The run met bad input",
        Exit::Broke => "The harness or a backend broke",
        Exit::NothingRan => "Nothing ran",
        Exit::Interrupted => "The run was interrupted",
    };
    let counts = [
        (Status::Pass, "passed"),
        (Status::Fail, "failed"),
        (Status::Error, "in error"),
        (Status::Changed, "changed"),
        (Status::Skip, "skipped"),
    ];
    let counts = counts.map(|(status, word)| (status, word, report.count(status)));
    let spent: Duration = report.scenarios.iter().map(|scenario| scenario.duration).sum();
    let shares = counts.map(|(status, _, number)| (status.name(), number as u64));
    html! { header {
        (verdict(exit, headline))
        p.counts {
            @for (status, word, number) in counts {
                @if number > 0 || !matches!(status, Status::Error | Status::Changed) {
                    span class=[(number > 0).then(|| status.name())] { b { (number) } " " (word) } " "
                }
            }
            @if problems > 0 {
                span.fail { b { (problems) } " problem" @if problems > 1 { "s" } } " "
            }
            @if !spent.is_zero() { span { b { (time(spent)) } " in scenarios" } }
        }
        (bar(&[&shares[..], &[("fail", problems as u64)]].concat()))
        dl.facts { (setup(&report.setup)) }
        @if let Some(label) = report.shard.as_ref().filter(|label| label.shard.count > 1) {
            p.notice {
                "This is shard " (label.shard.number) " of " (label.shard.count) ". "
                code { "crun merge" } " judges the whole run, and whether a campaign was vacuous."
            }
        }
        @for notice in &report.notices { (note(notice)) }
        (notices(&report.exhibits))
    } }
}

pub(super) fn of_comparison(comparison: &Comparison) -> Markup {
    let Comparison { expected, actual, exhibits, .. } = comparison;
    html! { header {
        (verdict(comparison.exit(), &comparison.verdict()))
        @for (side, transcript) in [("Expected", expected), ("Actual", actual)] {
            dl.facts.side {
                div { dt { (side) } dd { (text(&transcript.path.to_string_lossy())) } }
                (setup(&transcript.setup))
            }
        }
        @if let Some(change) = engine_change(&expected.setup, &actual.setup) { (note(&change)) }
        (notices(exhibits))
    } }
}

fn verdict(exit: Exit, headline: &str) -> Markup {
    let (class, sign) = if exit == Exit::Passed { ("pass", "✓") } else { ("fail", "✕") };
    html! {
        p.brand { "crun report" }
        h1 class=(class) { span aria-hidden="true" { (sign) } b { (headline) } }
    }
}

fn setup(Setup { backend, engine, prover, seed }: &Setup) -> Markup {
    let facts =
        [("Backend", backend), ("Engine", engine), ("Prover", prover), ("Seed", &seed.to_string())];
    html! { @for (name, value) in facts { div { dt { (name) } dd { (text(value)) } } } }
}

fn note(notice: &str) -> Markup {
    html! { p.notice { "Note: " (prose(notice)) "." } }
}

fn notices(exhibits: &Exhibits) -> Markup {
    html! { @for notice in exhibits.notices() { p.notice { (notice) } } }
}

/// The shares of a whole, each with its class. A share that is not zero never vanishes.
pub(super) fn bar(parts: &[(&str, u64)]) -> Markup {
    let total: f64 = parts.iter().map(|(_, size)| *size as f64).sum();
    let widths = parts.iter().filter(|(_, size)| *size > 0);
    let widths =
        widths.map(|(class, size)| (class, (*size as f64 / total * 1000.0).max(5.0).round()));
    let whole: f64 = widths.clone().map(|(_, width)| width).sum();
    let placed = widths.scan(0.0, |end, (class, width)| {
        *end += width;
        Some((class, *end - width, width))
    });
    html! { svg.bar viewBox={ "0 0 " (whole) " 1" } preserveAspectRatio="none" aria-hidden="true" {
        @for (class, x, width) in placed { rect class=(class) x=(x) width=(width) height="1" {} }
    } }
}
