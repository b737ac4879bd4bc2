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
        self.values_where(move |typed| typed == name)
    }

    /// As [`Self::values`], for each option whose name `is_wanted` picks.
    pub fn values_where(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (usize, &str)> {
        let words = self.0.iter().map(|word| word.to_str()).take_while(|word| *word != Some("--"));
        words.enumerate().filter_map(move |(index, word)| {
            let option = word?.strip_prefix("--")?;
            match option.split_once('=') {
                Some((name, value)) => is_wanted(name).then_some((index, value)),
                None if is_wanted(option) => Some((index + 1, self.0.get(index + 1)?.to_str()?)),
                None => None,
            }
        })
    }
}
