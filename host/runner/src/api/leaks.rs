//! `hides` and `exposes`.

use crun_core::leak::{Needle, SMALLEST_JUDGED, Sighting};
use crun_core::private::PrivateText;
use crun_core::{Fault, Result};
use rhai::{Blob, Dynamic, ImmutableString};

use super::expect::Finding;
use crate::call::Call;
use crate::value::{self, Exact, exact_integer, type_name};

/// A shorter secret turns up by chance.
const SHORTEST_JUDGED: usize = 5;

pub(super) fn judge(
    call: &Call,
    subject: &Dynamic,
    secret: &Dynamic,
    exposed: bool,
) -> Result<Finding> {
    // Every fault here is about a value that the script holds secret.
    let finding = |found: Option<String>| match (found, exposed) {
        (Some(place), false) => Some(Fault::failed(format!("the value is public: {place}"))),
        (None, true) => Some(Fault::failed("the value is nowhere in the public record")),
        _ => None,
    };
    match needle(call, secret).and_then(|needle| search(call, subject, &needle)) {
        Ok(found) => Ok(finding(found).map(|fault| fault.private(true))),
        Err(fault) => Err(fault.private(true)),
    }
}

fn needle(call: &Call, secret: &Dynamic) -> Result<Needle> {
    let secrets = &call.scene.secrets;
    let too_small = || {
        Fault::failed("the value is too small to judge")
            .help("small numbers occur in any data by chance; use an amount of five digits or more")
    };
    let never_seen = || {
        Fault::failed("the value was never an amount or a balance in this scenario")
            .help("nothing can leak a number that it never saw, so the check would prove nothing")
    };
    let fraction = Exact::held_by(secret).filter(|exact| exact.number.to_i128().is_none());
    let text = match secret.read_lock::<PrivateText>() {
        Some(text) => Some(text.revealed()),
        None => fraction.map(|exact| exact.number.without_trailing_zeros().to_string()),
    };
    if let Some(text) = text {
        return match text.chars().filter(|c| *c != '.').count() {
            ..SHORTEST_JUDGED => Err(too_small()),
            _ if !secrets.was_sent(&text) => {
                Err(Fault::failed("the secret was never sent in this scenario")
                    .help("nothing can leak what it never saw, so the check would prove nothing"))
            }
            _ => Ok(Needle::of_text(&text)),
        };
    }
    let amount = exact_integer(secret)?;
    secrets.add_private(&amount.into());
    match u128::try_from(amount) {
        Ok(..SMALLEST_JUDGED) => Err(too_small()),
        Ok(amount) if secrets.was_amount(amount) => Ok(Needle::new(amount)),
        _ => Err(never_seen()),
    }
}

/// Where and in what form the subject holds the secret.
fn search(call: &Call, subject: &Dynamic, needle: &Needle) -> Result<Option<String>> {
    let (mut found, mut is_doubtful) = (None, false);
    let mut look = |piece: &'static str, bytes: &[u8]| match found
        .is_none()
        .then(|| needle.find_formatted(bytes))
    {
        Some(Sighting::Certain(form)) => found = Some(format!("{piece} holds it as {form}")),
        Some(Sighting::Doubtful) => is_doubtful = true,
        _ => {}
    };
    let systems = call.host.systems.borrow();
    match systems.iter().find(|system| system.id == subject.type_id()) {
        Some(system) => (system.publish)(subject, &mut look)?,
        None => search_data(subject, &mut look)?,
    }
    if is_doubtful && found.is_none() {
        return Err(Fault::failed(
            "the value is too plain to judge: its bytes are there, perhaps by chance",
        )
        .help("use an amount with no pattern to it, such as 417_233"));
    }
    Ok(found)
}

fn search_data(subject: &Dynamic, look: &mut dyn FnMut(&'static str, &[u8])) -> Result<()> {
    if subject.is_unit() || subject.is_bool() {
        return Err(Fault::failed(format!("there is nothing to search in {}", type_name(subject))));
    }
    value::for_each_leaf(subject, 0, &mut |leaf| {
        if let Some(text) = leaf.read_lock::<ImmutableString>() {
            look("a string", text.as_bytes());
        } else if let Some(blob) = leaf.read_lock::<Blob>() {
            look("a blob", &blob);
        } else if let Some(exact) = Exact::of(leaf)?.filter(|exact| !exact.is_private) {
            look("a number", exact.number.to_string().as_bytes());
        } else if leaf.is_variant() || leaf.is_fnptr() {
            return Err(Fault::input(format!("cannot search {} for a leak", type_name(leaf)))
                .help("ask the simulator: `expect(sim).hides(value)`"));
        }
        Ok(())
    })
}
