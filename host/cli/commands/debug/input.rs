//! Lines for the prompt, from a terminal or a pipe.

use std::io::{self, BufRead, IsTerminal};

use crun_core::{Fault, Result, interrupt};
use crun_runner::debugging::Resume;
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};

pub const PROMPT: &str = "(crun) ";

pub enum Input {
    Terminal(Box<DefaultEditor>),
    Pipe,
}

impl Input {
    pub fn open() -> Result<Self> {
        if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Ok(Self::Pipe);
        }
        // Each pasted line is then a command of its own.
        DefaultEditor::with_config(
            Config::builder().auto_add_history(true).bracketed_paste(false).build(),
        )
        .map(|editor| Self::Terminal(editor.into()))
        .map_err(|error| Fault::harness(format!("cannot use the terminal: {error}")))
    }

    /// The error says what to do when no line will come. After a pipe's last command the scenario
    /// runs to its end, so that the exit code is its verdict.
    pub fn read(&mut self) -> Result<String, Resume> {
        if interrupt::is_requested() {
            return Err(Resume::Quit);
        }
        match self {
            Self::Terminal(editor) => match editor.readline(PROMPT) {
                Err(ReadlineError::Interrupted) => Ok(String::new()),
                line => line.map_err(|_| Resume::Quit),
            },
            Self::Pipe => {
                let mut line = Vec::new();
                let Ok(1..) = io::stdin().lock().read_until(b'\n', &mut line) else {
                    return Err(Resume::Finish);
                };
                Ok(String::from_utf8_lossy(&line).into())
            }
        }
    }
}
