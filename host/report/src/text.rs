//! Users' text made safe to show, and faults as plain text.

use std::borrow::Cow;
use std::fmt::Write;

use crun_core::campaign::Campaign;
use crun_core::result::ScenarioResult;
use crun_core::{Fault, Place};

use crate::campaign::counterexample;

/// Escapes what would steer a terminal, reorder a line or break XML.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    let escape = |c: char| if steers(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escape).collect::<String>().into()
}

/// "1 scenario", "2 scenarios".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn skip_reason(lacking: &[String]) -> String {
    format!("the backend lacks {}", lacking.join(", "))
}

pub(crate) fn stack_line(place: &Place) -> String {
    match &place.function {
        Some(function) => format!("at {place}, in {function}"),
        None => format!("at {place}"),
    }
}

/// The context of a difference, then what was expected and what came.
pub(crate) fn evidence(fault: &Fault) -> Vec<String> {
    let mut lines: Vec<String> =
        fault.context.iter().map(|line| format!("after:    {line}")).collect();
    if let Some(sides) = &fault.comparison {
        lines.push(format!("expected: {}", sides.expected));
        lines.push(format!("actual:   {}", sides.actual));
    }
    lines
}

/// All that a file may say of why a scenario failed or changed.
pub(crate) fn plain_failure(scenario: &ScenarioResult) -> String {
    let own = scenario.ending.failure();
    let own = own.map(|failure| plain(&failure.stored, scenario.campaign.as_deref()));
    let difference = scenario.difference.as_ref().map(|found| plain(&found.stored, None));
    own.into_iter().chain(difference).collect()
}

/// The whole fault, with nothing in it that needs care but its line ends.
pub(crate) fn plain(fault: &Fault, campaign: Option<&Campaign>) -> String {
    let lines = [fault.message.clone()].into_iter().chain(evidence(fault));
    let lines =
        lines.chain(campaign.into_iter().flat_map(|campaign| counterexample(campaign, false)));
    let lines = lines.chain(fault.stack.iter().map(stack_line));
    lines.chain(fault.help.iter().map(|help| format!("help: {help}"))).fold(
        String::new(),
        |mut text, line| {
            let _ = writeln!(text, "{}", printable(&line));
            text
        },
    )
}
