//! Settings, from the home file, the project file, the shell and the flags. A later one wins.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use crun_core::files::read_text;
use crun_core::limits::MIB;
use crun_core::{Fault, Place, Result};

const HOME_FILE: &str = ".crucible/config.env";
pub const PROJECT_FILE: &str = "crucible.env";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layer {
    Home,
    Project,
    Shell,
    Flags,
}

/// Has no `Debug`, since it holds keys. An empty value counts as unset.
#[derive(Default)]
pub struct Settings(BTreeMap<Layer, BTreeMap<String, String>>);

impl Settings {
    pub fn load() -> Result<Self> {
        let mut settings = Self::default();
        let home = env::home_dir().map(|home| home.join(HOME_FILE));
        for (layer, file) in [(Layer::Home, home), (Layer::Project, Some(PROJECT_FILE.into()))] {
            if let Some(file) = file.filter(|file| file.exists()) {
                settings.0.insert(layer, parse(&file, &read_text(&file, MIB)?)?);
            }
        }
        for (name, value) in env::vars_os() {
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str()) {
                settings.set(Layer::Shell, name, value);
            }
        }
        Ok(settings)
    }

    /// Gives a flag's value to the setting that it stands for.
    pub fn flag(&mut self, name: &str, value: Option<&str>) {
        self.set(Layer::Flags, name, value.unwrap_or_default());
    }

    pub(crate) fn set(&mut self, layer: Layer, name: &str, value: &str) {
        self.0.entry(layer).or_default().insert(name.into(), value.trim().into());
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values(name).next().map(|(_, value)| value)
    }

    /// Whether only recorded replies may be used.
    pub fn is_offline(&self) -> bool {
        self.get("CRUN_OFFLINE").is_some_and(|value| !matches!(value, "0" | "false"))
    }

    /// A prompt goes to a provider and into a public trace, so a project that the user merely
    /// cloned must not name a file of the user's, such as the one with the keys.
    pub fn prompt_file(&self) -> Result<Option<&str>> {
        let Some((layer, file)) = self.values("LLM_PROMPT_FILE").next() else { return Ok(None) };
        if let (Layer::Project, Ok(real), Ok(project)) =
            (layer, fs::canonicalize(file), fs::canonicalize("."))
            && !real.starts_with(project)
        {
            let message = format!("{PROJECT_FILE} names a prompt outside this project: {file}");
            return Err(Fault::input(message).help("if it may be sent, pass --prompt-file"));
        }
        Ok(Some(file))
    }

    /// A prompt is sent to a provider, and published in a run's trace.
    pub fn require_no_key_in(&self, prompt: &str) -> Result<()> {
        /// A shorter value is a placeholder, which may be an ordinary word.
        const SHORTEST_KEY: usize = 16;
        let is_quoted = |(name, value): &(&String, &String)| {
            (name.ends_with("_API_KEY") || name.ends_with("_PRIVATE_KEY"))
                && value.len() >= SHORTEST_KEY
                && prompt.contains(value.trim_start_matches("0x"))
        };
        match self.0.values().flatten().find(is_quoted) {
            Some((name, _)) => Err(Fault::input(format!("the prompt holds the value of {name}"))
                .help("take it out: a prompt is sent to the provider and kept in traces")),
            None => Ok(()),
        }
    }

    /// Each layer's value, the winning one first.
    pub(crate) fn values(&self, name: &str) -> impl Iterator<Item = (Layer, &str)> {
        let values = self.0.iter().rev();
        values
            .filter_map(move |(layer, values)| Some((*layer, values.get(name)?.as_str())))
            .filter(|(_, value)| !value.is_empty())
    }
}

/// No error quotes a line, which may hold a key.
pub fn parse(file: &Path, text: &str) -> Result<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    for (number, line) in (1..).zip(text.split(['\n', '\r']).map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let wrong = |why: &str| Fault::input(why).at(Place::new(file.display(), number, 0));
        let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=').unzip();
        let name = name.unwrap_or_default().trim().to_ascii_uppercase();
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(wrong("this line is not `NAME=value` or a `#` comment"));
        }
        let value = unquote(value.unwrap_or_default()).map_err(wrong)?;
        if !value.is_empty() && values.insert(name, value.to_owned()).is_some_and(|v| v != value) {
            return Err(wrong("an earlier line gives this setting another value"));
        }
    }
    Ok(values)
}

fn unquote(text: &str) -> Result<&str, &'static str> {
    let value = text.trim();
    let close = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => quote,
        Some('“') => '”',
        Some('‘') => '’',
        _ => {
            let mut marks = text.match_indices('#').map(|(at, _)| &text[..at]);
            return Ok(marks.find(|before| before.ends_with([' ', '\t'])).unwrap_or(text).trim());
        }
    };
    let (inside, rest) =
        value[close.len_utf8()..].split_once(close).ok_or("a quote is left open")?;
    let rest = rest.trim();
    if rest.is_empty() || rest.starts_with('#') {
        Ok(inside.trim())
    } else {
        Err("there is text after the closing quote")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_alike_however_it_is_typed() {
        for line in [
            "KEY=a#b=c",
            "  export KEY = \"a#b=c\"  # why",
            "key='a#b=c'",
            "KEY=“a#b=c”",
            "KEY= # none yet\rKEY=a#b=c\t# why",
        ] {
            assert_eq!(parse(Path::new("f"), line).unwrap()["KEY"], "a#b=c", "{line}");
        }
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        for text in ["A=1\nhunter2", "A=1\nB=\"hunter2", "A=1\nA=hunter2", "\nB: hunter2="] {
            let fault = parse(Path::new("f"), text).unwrap_err();
            assert_eq!(fault.stack[0].line, 2);
            assert!(!format!("{fault:?}").to_lowercase().contains("hunter2"));
        }
    }
}
