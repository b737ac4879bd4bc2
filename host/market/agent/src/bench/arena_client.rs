//! Where runs are played, and as whom: the embedded arena, or a server.

use std::sync::Arc;

use crun_arena::{Arena, Pages};
use crun_core::hash::Digest;
use crun_core::{Fault, Result};
use crun_http::parse_url;
use crun_market::{BUILT_IN, Rules, Scenario, built_in};
use crun_model::Settings;
use crun_protocol::{
    AbortArgs, B256, Domain, DomainArgs, Key, Network, StartArgs, Started, TickArgs, Ticked, U256,
    decimal, tool,
};
use reqwest::Url;
use serde::de::IgnoredAny;

use super::Options;
use super::server::Server;

const HOSTED: &str = "https://mcp.cruciblebench.xyz/v1";
const ALL: &str = "all";

pub struct ArenaClient {
    arena: Link,
    pub key: Key,
    pub token: U256,
    pub network: Option<String>,
    pub domain: Domain,
    /// The ids to play.
    pub scenarios: Vec<String>,
    web: Option<String>,
}

enum Link {
    Embedded { arena: Arena, pages: Option<Pages>, scenarios: Vec<Arc<Scenario>> },
    Remote(Server),
}

/// `None` unless the user named a server or a network.
pub fn server_url(settings: &Settings) -> Result<Option<Url>> {
    let network = settings.get("NETWORK").map(Network::parse).transpose()?;
    let url = settings.get("CRUCIBLE_MCP_URL").or(network.map(|_| HOSTED));
    url.map(|url| parse_url("the MCP URL", url)).transpose()
}

pub fn token(settings: &Settings) -> Result<U256> {
    let token = settings.get("AGENT_TOKEN_ID").map_or(Ok(U256::ONE), decimal::parse);
    token.map_err(|why| Fault::input(format!("the token id is wrong: {why}")))
}

/// Reads the named scenarios from crun itself and from the disk.
pub fn load(names: &[String], options: &Options) -> Result<Vec<Arc<Scenario>>> {
    let names = expand(names, || Ok(BUILT_IN.map(String::from).into()))?;
    Ok(crun_market::load(&names, &options.prices.format()?)?.into_iter().map(Arc::new).collect())
}

fn expand(names: &[String], all: impl FnOnce() -> Result<Vec<String>>) -> Result<Vec<String>> {
    let mut expanded = if names.iter().any(|name| name == ALL) { all()? } else { Vec::new() };
    expanded.extend(names.iter().filter(|name| *name != ALL).cloned());
    Ok(super::distinct(expanded))
}

impl ArenaClient {
    pub fn open(options: &Options, settings: &Settings, names: &[String]) -> Result<Self> {
        let token = token(settings)?;
        let key = settings.get("AGENT_PRIVATE_KEY").map(Key::parse).transpose();
        let key = key.map_err(|fault| fault.help("AGENT_PRIVATE_KEY is `0x` and 64 hex digits"))?;
        let network = settings.get("NETWORK").map(String::from);
        let web = settings.get("CRUCIBLE_WEB_URL").map(String::from);

        let (arena, key, scenarios, domain) = match server_url(settings)? {
            None => {
                let rules = options.rules.as_deref().map_or(Ok(Rules::default()), Rules::named)?;
                let (known, folder) = (load(names, options)?, options.folder()?);
                let key = key.map_or_else(|| Key::load_or_create(&folder.join("agent.key")), Ok)?;
                let arena = Arena::embedded(&folder, rules, known.clone(), token, key.address())?;
                let pages = options.watch.then(|| arena.watch()).transpose()?;
                let ids = super::distinct(known.iter().map(|each| each.id().to_owned()).collect());
                let domain = arena.domain().clone();
                (Link::Embedded { arena, pages, scenarios: known }, key, ids, domain)
            }
            Some(url) => {
                if options.rules.is_some() {
                    return Err(Fault::input(
                        "a server has its own rules, so --rules cannot apply",
                    )
                    .help("give the option to `crun serve`"));
                }
                let unused = options.prices.format()?.require_unset();
                unused.map_err(|fault| fault.help("give the options to `crun serve`"))?;
                let key = key.ok_or_else(|| {
                    Fault::input("a run on a server needs AGENT_PRIVATE_KEY")
                        .help("`crun bench --credentials` makes a key")
                })?;
                let server = Server::connect(url)?;
                let ids =
                    expand(names, || Ok(server.offered()?.into_iter().map(|s| s.id).collect()))?;
                let domain =
                    server.call(tool::GET_DOMAIN, &DomainArgs { network: network.clone() })?;
                (Link::Remote(server), key, ids, domain)
            }
        };
        Ok(Self { arena, key, token, network, domain, scenarios, web })
    }

    pub fn start(&self, args: &StartArgs) -> Result<Started> {
        match &self.arena {
            Link::Embedded { arena, .. } => Ok(arena.start_run(args)?),
            Link::Remote(server) => server.call(tool::START_RUN, args),
        }
    }

    pub fn tick(&self, args: &TickArgs) -> Result<Ticked> {
        match &self.arena {
            Link::Embedded { arena, .. } => Ok(arena.next_tick(args)?),
            Link::Remote(server) => server.call(tool::NEXT_TICK, args),
        }
    }

    pub fn abort(&self, args: &AbortArgs) -> Result<()> {
        match &self.arena {
            Link::Embedded { arena, .. } => Ok(arena.abort_run(args)?),
            Link::Remote(server) => server.call::<IgnoredAny>(tool::ABORT_RUN, args).map(drop),
        }
    }

    pub fn server(&self) -> Option<&Server> {
        let Link::Remote(server) = &self.arena else { return None };
        Some(server)
    }

    /// `None` on a server.
    pub fn own_scenario(&self, id: &str) -> Option<&Arc<Scenario>> {
        let Link::Embedded { scenarios, .. } = &self.arena else { return None };
        scenarios.iter().find(|scenario| scenario.id() == id)
    }

    /// The fingerprint of a scenario that came from the user's files.
    pub fn own_data(&self, id: &str) -> Option<Digest> {
        let own = self.own_scenario(id)?;
        (!built_in(id).is_ok_and(|shipped| shipped == **own)).then(|| own.fingerprint())
    }

    pub fn serves_pages(&self) -> bool {
        matches!(self.arena, Link::Embedded { pages: Some(_), .. })
    }

    pub fn trace_file(&self, run: B256) -> Option<String> {
        let Link::Embedded { arena, .. } = &self.arena else { return None };
        Some(arena.trace_file(run).display().to_string())
    }

    /// Only a web address, since the browser is handed what a server said.
    pub fn live_url(&self, started: &Started) -> Option<Url> {
        let url = match (&self.arena, &self.web) {
            (Link::Embedded { pages, .. }, _) => pages.as_ref()?.live_url(started.run_id),
            (_, Some(web)) => format!("{}/runs/live/{}", web.trim_end_matches('/'), started.run_id),
            (_, None) => started.spectator_url.clone(),
        };
        parse_url("the live page", &url).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hosted_server_is_chosen_only_by_naming_a_network() {
        let mut settings = Settings::default();
        assert_eq!(server_url(&settings).unwrap(), None);
        settings.flag("NETWORK", Some("mainnet"));
        assert_eq!(server_url(&settings).unwrap().unwrap().as_str(), HOSTED);
        settings.flag("CRUCIBLE_MCP_URL", Some("http://127.0.0.1:1/v1"));
        assert_eq!(server_url(&settings).unwrap().unwrap().port(), Some(1));
        settings.flag("NETWORK", Some("mainet"));
        assert!(server_url(&settings).is_err());
    }
}
