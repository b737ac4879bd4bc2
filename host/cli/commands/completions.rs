//! `crun completions SHELL`

use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory, ValueHint};
use clap_complete::Shell;
use crun_core::Result;
use crun_report::Exit;

use crate::Crun;
use crate::options::{Options, PROVERS};
use crate::outputs::stdout;

pub fn execute(crun: &Crun, shell: Shell) -> Result<Exit> {
    let backends = Vec::from_iter(crun.backends.iter().map(|(name, _)| *name));
    let mut script = Vec::new();
    let mut command = with_values(Options::command(), &backends);
    clap_complete::generate(shell, &mut command, "crun", &mut script);
    stdout::print(&script).map(|()| Exit::Passed)
}

/// These values are only suggestions, so the command that parses does not list them: a backend
/// may be a list or a program.
fn with_values(command: Command, backends: &[&'static str]) -> Command {
    let command = command.mut_args(|option| {
        let placeholder = option.get_value_names().and_then(|names| names.first());
        match (option.get_long(), placeholder.map(|name| name.as_str())) {
            (Some("backend"), Some("NAME")) => {
                option.value_parser(PossibleValuesParser::new(backends.iter().copied()))
            }
            (Some("prover"), _) => option.value_parser(PROVERS),
            (_, Some("DIR")) => option.value_hint(ValueHint::DirPath),
            (_, Some("FILE")) => option.value_hint(ValueHint::FilePath),
            _ => option,
        }
    });
    command.mut_subcommands(|subcommand| with_values(subcommand, backends))
}
