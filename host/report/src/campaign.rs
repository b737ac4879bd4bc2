//! A campaign's counts and counterexample as plain lines.

use crun_core::campaign::{Campaign, Counterexample, Origin, Reference, SavedStep};
use crun_core::private::MARKER;
use serde_json::Value;

use crate::text::{count, printable};

pub(crate) fn size(campaign: &Campaign) -> String {
    format!(
        "{}, {}",
        count(campaign.tally.runs as usize, "run"),
        count(campaign.tally.steps as usize, "step")
    )
}

pub(crate) fn counts(campaign: &Campaign) -> Vec<String> {
    let actions = &campaign.tally.actions;
    let names = actions.iter().map(|action| printable(&action.name).chars().count());
    let Some(width) = names.max().map(|longest| longest.max("action".len())) else {
        return Vec::new();
    };
    let row = |name: &str, [accepted, rejected, discarded]: [String; 3]| {
        format!("{:width$} {accepted:>10} {rejected:>10} {discarded:>10}", printable(name))
    };
    let rows = actions.iter().map(|action| {
        row(
            &action.name,
            [action.accepted, action.rejected, action.discarded].map(|count| count.to_string()),
        )
    });
    [row("action", ["accepted", "rejected", "discarded"].map(String::from))]
        .into_iter()
        .chain(rows)
        .collect()
}

/// The one place where generated amounts are shown.
pub(crate) fn counterexample(campaign: &Campaign, reveal: bool) -> Vec<String> {
    let revealed = campaign.revealed.as_ref().filter(|_| reveal);
    let Some(found) = revealed.or(campaign.counterexample.as_ref()) else { return Vec::new() };
    let steps = found.steps.iter().map(|step| format!("    {}", call(step)));
    [counterexample_title(found, campaign.origin) + ":"].into_iter().chain(steps).collect()
}

pub(crate) fn counterexample_title(found: &Counterexample, origin: Origin) -> String {
    let origin = match origin {
        Origin::Observed => String::new(),
        Origin::Shrunk(steps) => format!(", shrunk from {steps}"),
        Origin::Saved => ", saved earlier".into(),
    };
    let steps = count(found.steps.len(), "step");
    format!("counterexample from run {} with seed {}, {steps}{origin}", found.run, found.seed)
}

pub fn call(step: &SavedStep) -> String {
    let args =
        if step.args.is_empty() { String::new() } else { literal(&step.args.clone().into()) };
    format!("{}({args});", step.action)
}

fn literal(value: &Value) -> String {
    let is_word =
        |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    match value {
        _ if Reference::read(value).is_some() => MARKER.into(),
        Value::Null => "()".into(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let field = |(key, item): (&String, _)| match is_word(key) {
                true => format!("{key}: {}", literal(item)),
                false => format!("{}: {}", Value::from(key.as_str()), literal(item)),
            };
            format!("#{{ {} }}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}
