//! Steps, frames and values in a line each.

use crun_core::amounts::mask_large_numbers;
use crun_core::hooks::Passage;
use crun_core::outcome::Outcome;
use crun_core::private::MARKER;
use crun_core::result::Sensitive;
use crun_core::step::{Argument, Step};
use rhai::{Dynamic, Engine};

use crate::api::outcome::OutcomeHandle;
use crate::scene::Scene;
use crate::value::{Reveal, abridge, to_literal};

/// Masked as a note is.
pub(super) fn sensitive(scene: &Scene, text: impl Fn(Reveal) -> String) -> Sensitive<String> {
    let masked = scene.secrets.mask(&text(Reveal::No));
    Sensitive { revealed: abridge(text(Reveal::Yes)), masked: abridge(masked) }
}

/// A plain number may be an amount that no operation has had yet, so each large one is masked.
pub(super) fn unvetted(scene: &Scene, text: impl Fn(Reveal) -> String) -> Sensitive<String> {
    let masked = mask_large_numbers(&scene.secrets.mask(&text(Reveal::No)));
    Sensitive { revealed: abridge(text(Reveal::Yes)), masked: abridge(masked) }
}

pub(super) fn step(step: &Step) -> String {
    let arguments = step.arguments.iter().map(|(key, argument)| match argument {
        Argument::Text(text) => format!("{key}: {text:?}"),
        Argument::Names(names) => format!("{key}: {names:?}"),
        Argument::Count(count) => format!("{key}: {count}"),
        Argument::Data(value) => format!("{key}: {value}"),
    });
    format!("{}({})", step.name, Vec::from_iter(arguments).join(", "))
}

/// As the selector that would choose it, ready to be copied.
pub(super) fn passage(Passage { points, frame, time }: &Passage) -> String {
    let fields = frame.iter().map(|(key, value)| format!("{key}: {value:?}"));
    let fields = Vec::from_iter(fields).join(", ");
    match points.first() {
        Some(point) => format!("on_{}(#{{ {fields} }}) at {time} ms", point.name()),
        None => format!("#{{ {fields} }} at {time} ms"),
    }
}

pub(super) fn outcome(outcome: &Outcome) -> String {
    let mut text = outcome.verdict.to_string();
    text.extend(outcome.value.iter().map(|value| format!(", value {value}")));
    text.extend(outcome.events.iter().map(|event| format!(", event {}", event.kind)));
    let deliveries = outcome.deliveries.iter().flatten();
    text.extend(deliveries.map(|delivery| format!("; a delivery was {}", delivery.verdict)));
    text
}

pub(super) fn value(engine: &Engine, value: &Dynamic, reveal: Reveal) -> String {
    if let Some(handle) = value.read_lock::<OutcomeHandle>() {
        return outcome(handle.peek());
    }
    match to_literal(value, reveal) {
        // An object goes by the name that scripts know its type under.
        Ok(text) if value.is_variant() && text.starts_with('<') && text != MARKER => {
            format!("<{}>", engine.map_type_name(value.type_name()))
        }
        Ok(text) => text,
        Err(fault) => fault.message.clone(),
    }
}
