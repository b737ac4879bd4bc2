//! The command line as words, for what must be known even when it does not parse.

use std::env;
use std::ffi::OsString;

pub struct Arguments(pub Vec<OsString>);

impl Arguments {
    pub fn of_process() -> Self {
        Self(env::args_os().skip(1).collect())
    }

    /// What follows each `--name` or `--name=`, with the index of the word that holds it.
    pub fn values(&self, name: &str) -> impl Iterator<Item = (usize, &str)> {
        let words = self.0.iter().map(|word| word.to_str()).take_while(|word| *word != Some("--"));
        words.enumerate().filter_map(move |(index, word)| {
            match word?.strip_prefix("--")?.strip_prefix(name)? {
                "" => Some((index + 1, self.0.get(index + 1)?.to_str()?)),
                rest => Some((index, rest.strip_prefix('=')?)),
            }
        })
    }
}
