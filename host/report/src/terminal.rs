//! Whether a standard stream gets colour, and whether a line may be drawn over.

use std::env;
use std::io::{self, IsTerminal};
use std::sync::OnceLock;

static CHOSEN: OnceLock<bool> = OnceLock::new();

/// For `--color`, which outranks the environment.
pub fn force_colour(wanted: bool) {
    CHOSEN.get_or_init(|| wanted);
}

pub fn has_colour(stream: &impl IsTerminal) -> bool {
    CHOSEN.get().copied().unwrap_or_else(|| {
        let is_forced = is_set("CLICOLOR_FORCE") && !is("CLICOLOR_FORCE", "0");
        !is_set("NO_COLOR") && (is_forced || is_capable(stream) && !is("CLICOLOR", "0"))
    })
}

/// A line of progress goes to standard error, and only where the next can replace it.
pub(crate) fn shows_progress() -> bool {
    is_capable(&io::stderr())
}

fn is_capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && !is("TERM", "dumb")
}

pub(crate) fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

pub(crate) fn is(variable: &str, value: &str) -> bool {
    env::var_os(variable).is_some_and(|found| found == value)
}
