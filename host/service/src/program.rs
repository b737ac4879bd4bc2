//! A command of the user's, and how long to wait for it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crun_core::secrets::{Echoes, credentials};
use crun_core::{Fault, Result};

use crate::log::LogMask;

const IF_OVERDUE: &str =
    "it must flush its output after each line; `--limit reply=N` gives it longer";

const SCRIPT_EXTENSIONS: [&str; 13] =
    ["py", "js", "mjs", "cjs", "ts", "rb", "sh", "ps1", "pl", "php", "lua", "exs", "jar"];

pub struct Program {
    /// What messages call it.
    pub(crate) label: String,
    pub(crate) words: Vec<String>,
    pub(crate) folder: PathBuf,
    pub(crate) patience: Duration,
    /// The help for a reply that is overdue.
    pub(crate) if_overdue: &'static str,
    pub(crate) log_mask: LogMask,
}

impl Program {
    /// `command` is split into words as a shell would, but no shell runs it.
    pub fn new(label: String, command: &str, folder: PathBuf, patience: Duration) -> Result<Self> {
        match shlex::split(command).filter(|words| !words.is_empty()) {
            Some(words) => {
                let (log_mask, mut keys) = (LogMask::default(), Echoes::default());
                credentials::in_command(&words)
                    .into_iter()
                    .flatten()
                    .for_each(|key| keys.add_text(key));
                log_mask.add(&keys);
                Ok(Self { label, words, folder, patience, if_overdue: IF_OVERDUE, log_mask })
            }
            None => {
                Err(Fault::input(format!("the command of {label} is empty, or has an open quote")))
            }
        }
    }

    pub fn if_overdue(self, help: &'static str) -> Self {
        Self { if_overdue: help, ..self }
    }

    /// For a program that is sent confidential amounts as plain numbers.
    pub fn with_amounts_in_its_log(mut self) -> Self {
        self.log_mask.has_amounts = true;
        self
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// The command's first word, without its folder.
    pub fn name(&self) -> String {
        Path::new(&self.words[0]).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// The first script that the command names, or else the executable if it is given by path.
    pub fn code(&self) -> Option<PathBuf> {
        let is_script = |word: &&String| {
            word.rsplit_once('.').is_some_and(|(_, last)| SCRIPT_EXTENSIONS.contains(&last))
        };
        let executable = self.words.first().filter(|word| word.contains(std::path::is_separator));
        let named = self.words.iter().filter(is_script).chain(executable);
        named.map(|word| self.folder.join(word)).find(|file| file.is_file())
    }
}
