//! What comes before any command: colour, stale outputs, and the parsing of the command line.

use std::io;

use clap::{ColorChoice, Parser, ValueEnum};
use crun_core::output::{to_stderr, to_stdout};
use crun_report::{Exit, terminal};

use super::Options;
use super::arguments::Arguments;
use crate::outputs::stale;

/// The error is how to exit, once help or a usage error has been printed.
pub fn read_command_line() -> Result<Options, Exit> {
    let arguments = Arguments::of_process();
    match arguments.values("color").last().map(|(_, when)| ColorChoice::from_str(when, false)) {
        Some(Ok(ColorChoice::Always)) => terminal::force_colour(true),
        Some(Ok(ColorChoice::Never)) => terminal::force_colour(false),
        _ => {}
    }
    let parsed = Options::try_parse();
    if parsed.as_ref().err().is_none_or(clap::Error::use_stderr) {
        stale::discard(&arguments, parsed.is_ok());
    }
    parsed.map_err(|error| {
        let text = error.render();
        let text = |colour| if colour { text.ansi().to_string() } else { text.to_string() };
        if error.use_stderr() {
            to_stderr(&text(terminal::has_colour(&io::stderr())));
            return Exit::BadInput;
        }
        let _ = to_stdout(&text(terminal::has_colour(&io::stdout())));
        Exit::Passed
    })
}
