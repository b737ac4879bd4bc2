//! What an arena is made of, and how one is opened.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crun_core::files::unwritable;
use crun_core::{Fault, Result};
use crun_market::{Rules, Scenario, figures};
use crun_protocol::{Address, B256, Domain, Key, U256};
use crun_trace::{ScenarioLine, sha256};

use crate::chain::Chain;
use crate::registry::{Entry, Registry, Survives};
use crate::replay::Replay;
use crate::web::{Pages, Site};

pub(crate) const KEY_FILE: &str = "arena.key";
const REGISTRY_FILE: &str = "registry.sqlite";
/// The customary id of a development chain.
const NO_CHAIN_ID: u64 = 31337;

/// Where an arena keeps its key and its runs: the folder that the user named, or else the usual one.
pub fn data_folder(named: Option<&Path>) -> Result<PathBuf> {
    let set =
        || std::env::var_os("CRUN_DATA").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    (named.map(PathBuf::from).or_else(set))
        .or_else(|| Some(std::env::home_dir()?.join(".crucible").join("arena")))
        .ok_or_else(|| Fault::input("there is no home folder").help("name a folder with `--data`"))
}

/// Who may act for a token.
pub(crate) enum Authority {
    Listed(HashSet<(U256, Address)>),
    Chain(Box<Chain>),
}

/// A handle that threads may share. Every call blocks.
#[derive(Clone)]
pub struct Arena(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub key: Key,
    pub domain: Domain,
    pub rules: Rules,
    pub authority: Authority,
    pub site: Site,
    pub folder: PathBuf,
    pub registry: Registry,
    /// By id, each with its key in the registry.
    pub scenarios: BTreeMap<String, (B256, Arc<Scenario>)>,
    /// Spares a replay on each tick. It may be behind: the registry takes a step only in its turn.
    pub recent: Mutex<HashMap<B256, Replay>>,
}

impl Arena {
    /// An arena in this process, in which `agent` acts for `token`. It keeps its pages as files.
    pub fn embedded(
        folder: &Path,
        rules: Rules,
        scenarios: Vec<Arc<Scenario>>,
        token: U256,
        agent: Address,
    ) -> Result<Self> {
        let authority = Authority::Listed(HashSet::from([(token, agent)]));
        Self::open(folder, rules, scenarios, authority, Site::files(folder)?)
    }

    pub(crate) fn open(
        folder: &Path,
        rules: Rules,
        offered: Vec<Arc<Scenario>>,
        authority: Authority,
        site: Site,
    ) -> Result<Self> {
        let mut private = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
        private.recursive(true).create(folder).map_err(|error| unwritable(folder, &error))?;

        // The folder may be inside a repository. An arena works without this file.
        if let Ok(mut ignored) = File::create_new(folder.join(".gitignore")) {
            let _ = ignored.write_all(b"*.key\n");
        }
        let key = Key::load_or_create(&folder.join(KEY_FILE))?;
        let survives = if site.is_served() { Survives::PowerLoss } else { Survives::Kill };
        let registry = Registry::open(&folder.join(REGISTRY_FILE), survives)?;
        let mut scenarios = BTreeMap::new();
        for scenario in offered {
            let (id, line) = (scenario.id().to_owned(), ScenarioLine::text(&scenario));
            let hash = sha256(&line);
            if scenarios
                .insert(id.clone(), (hash, scenario))
                .is_some_and(|(other, _)| other != hash)
            {
                return Err(Fault::input(format!("two different scenarios have the id `{id}`"))
                    .help("a file's id is its name, so rename one"));
            }
            registry.add_scenario(hash, &line)?;
        }
        let domain = match &authority {
            Authority::Chain(chain) => chain.domain.clone(),
            // With its own address in the domain, no signature for this arena holds in another.
            Authority::Listed(_) => Domain::new(NO_CHAIN_ID, key.address()),
        };
        let (folder, recent) = (folder.to_owned(), Mutex::default());
        let parts =
            Parts { key, domain, rules, authority, site, folder, registry, scenarios, recent };
        Ok(Self(Arc::new(parts)))
    }

    pub fn domain(&self) -> &Domain {
        &self.0.domain
    }

    /// The address that signs finished runs.
    pub fn address(&self) -> Address {
        self.0.key.address()
    }

    /// Where an embedded arena writes a run's trace when the run ends.
    pub fn trace_file(&self, run: B256) -> PathBuf {
        self.0.folder.join(Site::trace_path(run))
    }

    /// Serves the pages, and no tool, on a free loopback port.
    pub fn watch(&self) -> Result<Pages> {
        Pages::watch(self.clone())
    }

    /// A run keeps the scenario that it began with, whatever the arena offers now.
    pub(crate) fn scenario_of(&self, run: &Entry) -> Result<Arc<Scenario>> {
        match self.0.scenarios.get(&run.scenario_id) {
            Some((hash, scenario)) if *hash == run.scenario => Ok(scenario.clone()),
            _ => Ok(self.0.registry.scenario(run)?.into_scenario()),
        }
    }

    /// The title and the origin of a run's scenario. They are kept, as a scenario may be very long.
    pub(crate) fn caption(&self, run: &Entry) -> Result<(String, String)> {
        let (title, fingerprint) = match self.0.registry.caption(run)? {
            Some(kept) => kept,
            None => {
                let scenario = self.scenario_of(run)?;
                let (title, fingerprint) = (&scenario.manifest().title, scenario.fingerprint());
                self.0.registry.add_caption(run.scenario, title, fingerprint)?;
                (title.clone(), fingerprint)
            }
        };
        Ok((title, figures::origin(&run.scenario_id, fingerprint)))
    }

    pub(crate) fn chain(&self) -> Option<&Chain> {
        match &self.0.authority {
            Authority::Chain(chain) => Some(chain),
            Authority::Listed(_) => None,
        }
    }

    pub(crate) fn authorizes(&self, token: U256, key: Address) -> Result<bool> {
        match &self.0.authority {
            Authority::Listed(allowed) => Ok(allowed.contains(&(token, key))),
            Authority::Chain(chain) => chain.is_authorized(token, key),
        }
    }
}
