//! Holds the native journal against the model's, step by step.

use serde_json::{Map, Value, json};

use crate::claim::{Claim, Kind, Status};
use crate::plan::Axis;

pub fn compare(
    scenario: &str,
    axis: Axis,
    bound: &str,
    native: &[Value],
    model: &[Value],
) -> Claim {
    let claim = |verdict| Claim::new(Kind::Compare, axis.name(), bound, verdict);
    let length = native.len().max(model.len());
    for (step, index) in (1..).zip(0..length) {
        let [ours, theirs] =
            [native, model].map(|steps| steps.get(index).map(|one| view(axis, one)));
        let difference = match (ours, theirs) {
            (Some(ours), Some(theirs)) => difference(&ours, &theirs),
            (None, _) => Some("the session has no such step".into()),
            (_, None) => Some("the model has no such step".into()),
        };
        if let Some(difference) = difference {
            let name = axis.name();
            let message = format!(
                "`{scenario}` diverges from the model on `{name}` at step {step}: {difference}"
            );
            return Claim { step: Some(step), ..claim((Status::Failed, message)) };
        }
    }
    claim(match length {
        0 => (Status::Unknown, "the scenario took no step, so there is nothing to compare".into()),
        _ => (Status::Held, "the session and the model agree".into()),
    })
}

/// What `axis` sees of a step, under the names that a message uses.
fn view(axis: Axis, step: &Value) -> Map<String, Value> {
    let (of_step, of_session): (&[&str], &[&str]) = match axis {
        Axis::PublicObservation => (
            &["time", "type", "kind", "session", "peer", "result"],
            &["attempt", "lifecycle", "terminal", "artifacts"],
        ),
        Axis::PublicationFrontier => (&[], &["publication"]),
        Axis::PendingFrontier => (&[], &["pending"]),
        Axis::EvidenceClass => (&[], &["evidence"]),
        Axis::AcceptedIngress if step["type"] == "ingress" => {
            (&["from", "to", "round", "result", "reason"], &["accepted"])
        }
        Axis::AcceptedIngress => (&[], &["accepted"]),
    };
    let mut seen =
        Map::from_iter(of_step.iter().map(|key| (format!("`{key}`"), step[key].clone())));
    for session in step["sessions"].as_array().into_iter().flatten() {
        let mut see = |what: &str, value| {
            seen.insert(format!("{what} of session {}", session["session"]), value);
        };
        for key in of_session {
            see(&format!("`{key}`"), session[key].clone());
        }
        if axis == Axis::PublicationFrontier {
            see("awaiting the gate", json!(session["lifecycle"] == "AwaitingGate"));
        }
    }
    seen
}

fn difference(native: &Map<String, Value>, model: &Map<String, Value>) -> Option<String> {
    let key = native.keys().chain(model.keys()).find(|key| native.get(*key) != model.get(*key))?;
    let [native, model] =
        [native, model].map(|view| view.get(key).map_or("absent".into(), Value::to_string));
    Some(format!("{key} is {native} in the session and {model} in the model"))
}
