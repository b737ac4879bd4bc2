//! The Markdown report, for a pull request or a CI summary page.

use std::io::{self, Write};

use crun_core::result::{Ending, IR_FILE, Status};

use crate::report::Report;
use crate::text::{plain, plain_failure, printable, skip_reason};
use crate::{campaign, ir};

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "# crun: {}\n", report.verdict())?;
    writeln!(out, "{}, on {}.", report.totals(), inline(&report.setup.to_string()))?;
    for notice in &report.notices {
        writeln!(out, "\nNote: {}.", inline(notice))?;
    }

    for fault in report.stored_problems() {
        section(out, "Problem", &plain(&fault, None))?;
    }
    for (scenario, _) in report.failures() {
        let what = if scenario.status() == Status::Changed { "Changed" } else { "Failed" };
        section(out, &format!("{what}: {}", inline(&scenario.name)), &plain_failure(scenario))?;
    }
    for scenarios in report.scenarios.chunk_by(|a, b| a.file == b.file) {
        writeln!(out, "\n## {}\n", inline(&scenarios[0].file))?;
        writeln!(out, "| Scenario | Status | Operations | Checks |\n|---|---|--:|--:|")?;
        for scenario in scenarios {
            let status = match &scenario.ending {
                _ if scenario.failure().is_some() => format!("**{}**", scenario.status().name()),
                Ending::Skipped(lacking) => format!("skip: {}", inline(&skip_reason(lacking))),
                _ => "pass".to_owned(),
            };
            let name = inline(&scenario.name);
            writeln!(out, "| {name} | {status} | {} | {} |", scenario.operations, scenario.checks)?;
        }
    }
    for (name, campaign) in report
        .scenarios
        .iter()
        .filter_map(|scenario| Some((&scenario.name, scenario.campaign.as_ref()?)))
    {
        let title = format!("Campaign: {} ({})", inline(name), campaign::size(campaign));
        section(out, &title, &campaign::counts(campaign).join("\n"))?;
    }
    for scenario in &report.scenarios {
        if let Some(document) = scenario.attachment(IR_FILE) {
            let title = format!("World: {}", inline(&scenario.name));
            section(out, &title, &ir::outline(&document.content).join("\n"))?;
        }
    }
    Ok(())
}

/// Indented, because no text can close an indented block.
fn section(out: &mut impl Write, title: &str, text: &str) -> io::Result<()> {
    writeln!(out, "\n## {title}\n")?;
    text.lines().try_for_each(|line| writeln!(out, "    {line}"))
}

/// Text that stays text inside a heading or a table cell.
fn inline(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '!' | '$' | '@' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}
