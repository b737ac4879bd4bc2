//! `env`: the variables of the environment that a project lets its packs read.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::PathBuf;

use crun_core::private::PrivateText;
use crun_core::secrets::Echoes;
use crun_core::{Fault, Result, vocabulary};
use crun_runner::Host;

/// A shorter value is a setting, which would be masked wherever it stood by chance.
const SHORTEST_KEY: usize = 8;

/// For each pack, the names that its settings list.
#[derive(Default)]
pub struct Environment(pub BTreeMap<PathBuf, Vec<String>>);

impl Environment {
    fn names(&self, host: &Host) -> impl Iterator<Item = &str> + Clone {
        self.0.get(&host.pack()).into_iter().flatten().map(String::as_str)
    }

    pub(crate) fn read(&self, host: &Host, name: &str) -> Result<PrivateText> {
        if !self.names(host).any(|listed| listed == name) {
            let help = match vocabulary::nearest(name, self.names(host)) {
                Some(listed) => format!("did you mean `{listed}`?"),
                None => format!("add `env = [\"{name}\"]` at the top of crun.toml"),
            };
            return Err(
                Fault::input(format!("crun.toml does not let this pack read `{name}`")).help(help)
            );
        }
        // CI gives an empty value for a secret that it withholds, and a refusal would then pass.
        match env::var(name) {
            Ok(value) if !value.is_empty() => Ok(host.private_text(&value)),
            Err(env::VarError::NotUnicode(_)) => {
                Err(Fault::input(format!("the environment variable `{name}` is not UTF-8")))
            }
            _ => Err(Fault::input(format!(
                "the environment variable `{name}` is not set, or is empty"
            ))),
        }
    }

    /// A service inherits these, and may repeat one that no script sent it.
    pub(crate) fn mask_in_scenario(&self, host: &Host) {
        keys(self.names(host)).for_each(|value| drop(host.private_text(&value)));
    }

    pub(crate) fn echoes(&self) -> Echoes {
        let names = BTreeSet::from_iter(self.0.values().flatten().map(String::as_str));
        let mut echoes = Echoes::default();
        keys(names.into_iter()).for_each(|value| echoes.add_text(&value));
        echoes
    }
}

fn keys<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    names.filter_map(|name| env::var(name).ok()).filter(|value| value.len() >= SHORTEST_KEY)
}
