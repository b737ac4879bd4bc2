//! A campaign's counts and counterexample.

use crun_core::campaign::{ActionCounts, Campaign};
use crun_core::excerpt::Excerpt;
use maud::{Markup, html};

use super::summary::bar;
use super::text;
use crate::campaign::{call, counterexample_title};
use crate::text::count;

pub(super) fn show(campaign: &Campaign) -> Markup {
    let actions = &campaign.tally.actions;
    html! {
        @if let Some(found) = &campaign.counterexample {
            @let steps: Excerpt<_> = found.steps.iter().collect();
            h3 { (counterexample_title(found, campaign.origin)) }
            pre.counterexample { @for step in steps.with_gap() {
                @if let Some(step) = step { (text(&call(step))) "\n" }
                @else { "// " (count(steps.left_out, "step")) " left out; the JSON report has all\n" }
            } }
        }
        @if !actions.is_empty() { div.scroll { table.actions {
            thead { tr {
                th { "Action" } th.pass { "Accepted" } th.skip { "Rejected" } th { "Discarded" } td {}
            } }
            tbody { @for action in actions { (row(action)) } }
        } } }
    }
}

fn row(
    ActionCounts { name, accepted, rejected, discarded, optional, .. }: &ActionCounts,
) -> Markup {
    html! { tr {
        th scope="row" { (text(name)) @if *optional { " " small { "optional" } } }
        td { (accepted) } td { (rejected) } td { (discarded) }
        td { (bar(&[("pass", *accepted), ("skip", *rejected), ("idle", *discarded)])) }
    } }
}
