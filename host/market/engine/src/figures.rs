//! How a score and its scenario are shown, alike on the console and on the pages.

use crun_core::hash::Digest;

use crate::built_in;

pub fn sortino(ratio: Option<f64>) -> String {
    ratio.map_or("n/a".into(), |ratio| format!("{ratio:.4}"))
}

pub fn percent(fraction: f64) -> String {
    format!("{:.2}%", fraction * 100.0)
}

pub fn signed_percent(fraction: f64) -> String {
    format!("{}{}", if fraction > 0.0 { "+" } else { "" }, percent(fraction))
}

/// Tells a shipped scenario from another of the same name.
pub fn origin(id: &str, fingerprint: Digest) -> String {
    if built_in(id).is_ok_and(|shipped| shipped.fingerprint() == fingerprint) {
        "built in, synthetic".into()
    } else {
        format!("the arena's own data {:.16}", fingerprint.to_string())
    }
}
