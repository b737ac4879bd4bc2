//! One row of the page, which opens: a scenario or a problem.

use std::time::Duration;

use crun_core::hash::Hasher;
use crun_core::result::{Ending, ScenarioResult};
use crun_core::{Fault, FaultKind};
use maud::{Markup, html};

use super::exhibits::{Exhibit, Exhibits};
use super::{campaign, text};
use crate::text::{count, skip_reason, stack_line};

const STACK_PLACES: usize = 12;

pub(super) fn scenario(
    result: &ScenarioResult,
    index: usize,
    exhibits: &Exhibits,
    open: bool,
) -> Markup {
    let ScenarioResult { file, line, name, operations, checks, duration, .. } = result;
    let (status, id) = (result.status().name(), anchor(file, name));
    let shown = exhibits.of_scenario(index);
    let difference = result.difference.as_ref().map(|difference| &difference.stored);
    let failure = result.ending.failure().map(|failure| &failure.stored);
    let size = match &result.campaign {
        Some(campaign) => Some(crate::campaign::size(campaign)),
        None => (*operations > 0 || *checks > 0).then(|| {
            let operations = count(*operations as usize, "operation");
            format!("{operations}, {}", count(*checks as usize, "check"))
        }),
    };
    html! { details id=(id) data-status=(status) open[open] {
        summary {
            b { (status) } " " span { (text(name)) }
            @for tag in &result.tags { " " i { (text(tag)) } }
            @if result.campaign.is_some() { " " em { "campaign" } }
            @if !duration.is_zero() { " " small { (time(*duration)) } }
        }
        p.place {
            code { (text(file)) @if *line > 0 { ":" (line) } }
            @if let Some(size) = size { " · " (size) }
            " · " a href={ "#" (id) } { "link" }
        }
        @if let Ending::Skipped(lacking) = &result.ending {
            p.message { "Skipped: " (text(&skip_reason(lacking))) "." }
        }
        @if let Some(fault) = failure {
            div.fault { p.message { (prose(&fault.message)) } (evidence(fault)) (whence(fault)) }
        }
        @if let Some(fault) = difference {
            p.message { (prose(&fault.message)) }
            (sides_or_evidence(fault, exhibits.of_difference(fault)))
        }
        @if let Some(found) = &result.campaign { (campaign::show(found)) }
        (shown.figures.or_gap("Its figures are")) (shown.steps.or_gap("Its steps are"))
    } }
}

pub(super) fn problem(fault: &Fault, sides: &Exhibit, open: bool) -> Markup {
    let id = anchor("", &fault.to_string());
    let status = if fault.kind == FaultKind::Failed { "fail" } else { "error" };
    html! { details id=(id) data-status=(status) open[open] {
        summary { b { (status) } " " span { (prose(&fault.message)) } }
        p.place { a href={ "#" (id) } { "link" } }
        (sides_or_evidence(fault, sides))
    } }
}

fn sides_or_evidence(fault: &Fault, sides: &Exhibit) -> Markup {
    html! {
        @if !matches!(sides, Exhibit::Shown(_)) { (evidence(fault)) }
        (sides.or_gap("The steps side by side are"))
        (whence(fault))
    }
}

/// The same in every run, so that a link outlives the report.
fn anchor(file: &str, name: &str) -> String {
    format!("s{:.12}", Hasher::new("crun/anchor").text(file).text(name).finish().to_string())
}

/// A message quotes names between backticks.
pub(super) fn prose(message: &str) -> Markup {
    let message = text(message);
    if !message.matches('`').count().is_multiple_of(2) {
        return html! { (message) };
    }
    html! { @for (part, is_quoted) in message.split('`').zip([false, true].into_iter().cycle()) {
        @if is_quoted { code { (part) } } @else { (part) }
    } }
}

fn evidence(fault: &Fault) -> Markup {
    html! { @if let Some(sides) = &fault.comparison { dl.evidence {
        dt { "expected" } dd.expected { (text(&sides.expected)) }
        dt { "actual" } dd.actual { (text(&sides.actual)) }
    } } }
}

/// Where it happened, and what to do about it.
fn whence(fault: &Fault) -> Markup {
    let deeper = fault.stack.len().saturating_sub(STACK_PLACES);
    html! {
        @if !fault.stack.is_empty() { ul.stack {
            @for place in fault.stack.iter().take(STACK_PLACES) { li { (text(&stack_line(place))) } }
            @if deeper > 0 { li { "and " (count(deeper, "more call")) } }
        } }
        @if let Some(help) = &fault.help { p.help { "Help: " (prose(help)) } }
    }
}

pub(super) fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.1} s"),
        seconds @ 0.001.. => format!("{:.0} ms", seconds * 1e3),
        _ => "<1 ms".into(),
    }
}
