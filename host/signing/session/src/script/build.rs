//! `world(options)`. An impossible world is an error that names the cause.

use std::cell::OnceCell;
use std::rc::Rc;

use crun_core::limits::check_name;
use crun_core::seed::Seed;
use crun_core::step::{Argument, Step};
use crun_core::{Fault, Name, Result, vocabulary};
use crun_runner::rhai::{self, Map};
use crun_runner::{Call, Host, Options, script_fn};
use crun_service::Service;

use super::SigningDomain;
use super::dossier::Worlds;
use super::driver::{Handle, record};
use crate::documents;
use crate::names::{Engine, MOST_PEERS, Role, Setup};
use crate::protocol::Stop;
use crate::protocol::outside::Program;
use crate::world::{Config, Peer, Reuse, World};

const KEYS: [&str; 11] = [
    "engine",
    "threshold",
    "peers",
    "signers",
    "setup",
    "key",
    "lane",
    "guard",
    "timeout",
    "outside",
    "reuse",
];
const DEFAULT_NAME: &str = "default";
const DEFAULT_TIMEOUT_MS: u64 = 30_000;

pub(super) fn install(engine: &mut rhai::Engine, host: &Host, domain: SigningDomain) {
    script_fn! { engine, host;
        /// A set of peers that run a threshold signing library over a virtual network. It needs
        /// `engine`, `threshold` and `peers`.
        scenario "world"(call, options: Map) => world(call, domain, &options),
    }
    host.describe(|catalogue| {
        catalogue.options(&["world"], "options", &KEYS);
        catalogue.names(&["world"], "options.engine", "engine", Engine::NAMES);
        catalogue.names(&["world"], "options.setup", "setup", Setup::NAMES);
    });
}

fn world(call: &Call, domain: SigningDomain, options: &Map) -> Result<Handle> {
    let options = Options::new(options, &KEYS)?;
    let needs = |key: &str| Fault::input(format!("a world needs the option `{key}`"));
    let engine = Engine::parse(&options.text("engine")?.ok_or_else(|| needs("engine"))?)?;
    let threshold = options.count("threshold")?.ok_or_else(|| needs("threshold"))?;
    let peers = peers(
        &options.get("peers", "a map from alias to roles")?.ok_or_else(|| needs("peers"))?,
        &options.get("outside", "a map from alias to service")?.unwrap_or_default(),
    )?;
    let holders = peers.iter().filter(|peer| peer.index.is_some()).count() as u64;
    if threshold < 2 {
        return Err(Fault::input("the threshold must be 2 or more"));
    } else if threshold > holders {
        return Err(Fault::input(format!(
            "the threshold of {threshold} is above the {holders} peers with the role `signer`"
        )));
    }
    let name = |key: &str| {
        let name = options.text(key)?.map_or(DEFAULT_NAME.into(), |name| Name::from(name.as_str()));
        check_name(&format!("the option `{key}`"), &name).map(|()| name)
    };
    let (key, lane) = (name("key")?, name("lane")?);
    let shares_key = options.get("reuse", "true or false")?.unwrap_or(false);
    let key_seed = if shares_key {
        Seed::default().child("shared signing key")
    } else {
        call.seed("signing key")
    };
    let mut config = Config {
        engine,
        protocol: domain.library.map_or_else(|| engine.protocol(), |library| library()),
        threshold: threshold as u16,
        peers,
        signers: Vec::new(),
        setup: options.text("setup")?.map_or(Ok(Setup::Dealer), |setup| Setup::parse(&setup))?,
        guard: options.get("guard", "true or false")?.unwrap_or(true),
        timeout: options.count("timeout")?.unwrap_or(DEFAULT_TIMEOUT_MS),
        key_seed: key_seed.child(&key),
        shares_key,
        key,
        lane,
        first_key: OnceCell::new(),
        reuse: Reuse::new(call.is_campaign()),
        flaw: domain.flaw,
    };
    config.signers = signers(&config, &options)?;
    provision(&config)?;
    call.excuse_time();

    let worlds = call.dossier::<Worlds>();
    let address = call.unique_id();
    let seed = call.seed("signing sessions").child(&config.lane).numbered(call.count_system());
    let shown = documents::world(&config);
    let handle = worlds.add(call, domain.keep, World::new(Rc::new(config), seed), address);
    let mut step = Step::new("world");
    step.add("world", Argument::Data(&shown));
    record(call, &step)?;
    Ok(handle)
}

fn peers(roles: &Map, outside: &Map) -> Result<Vec<Peer>> {
    if roles.len() > MOST_PEERS {
        return Err(Fault::input(format!("a world has at most {MOST_PEERS} peers")));
    }
    let aliases = Vec::from_iter(roles.keys().map(|alias| alias.as_str()));
    if let Some(stranger) = outside.keys().find(|alias| !roles.contains_key(*alias)) {
        return Err(vocabulary::unknown("peer", stranger, aliases));
    }
    let (roles, outside) = (Options::new(roles, &aliases)?, Options::new(outside, &aliases)?);
    let (mut peers, mut holders) = (Vec::<Peer>::new(), 0);
    for alias in &aliases {
        check_name("a peer's alias", alias)?;
        let names = roles.texts(alias)?.unwrap_or_default();
        let roles = names.iter().map(|role| Role::parse(role)).collect::<Result<Vec<_>>>()?;
        let program = outside.get::<Service>(alias, "a `service(name)`")?.map(Program::new);
        let signs = roles.contains(&Role::Signer);
        let shares_program = |other: &Peer| {
            other.program.as_ref().zip(program.as_ref()).is_some_and(|(a, b)| a.name() == b.name())
        };
        let objections = [
            (roles.is_empty(), "has no role"),
            (!signs && roles.contains(&Role::Mobile), "is `mobile`, so it must be a `signer` too"),
            (!signs && program.is_some(), "is an outside program, so it must be a `signer`"),
            (peers.iter().any(shares_program), "has the same service as another peer"),
            (
                roles.contains(&Role::Aggregator) && peers.iter().any(|p| p.has(Role::Aggregator)),
                "is a second `aggregator`",
            ),
        ];
        if let Some((_, why)) = objections.iter().find(|(applies, _)| *applies) {
            return Err(Fault::input(format!("the peer `{alias}` {why}")));
        }
        holders += u16::from(signs);
        peers.push(Peer {
            alias: (*alias).into(),
            roles,
            index: signs.then_some(holders),
            program,
        });
    }
    Ok(peers)
}

fn signers(config: &Config, options: &Options) -> Result<Vec<usize>> {
    let threshold = usize::from(config.threshold);
    let Some(aliases) = options.texts("signers")? else {
        return Ok(config.with_role(Role::Signer).take(threshold).collect());
    };
    let mut signers = Vec::new();
    for alias in &aliases {
        let peer = config.peer(alias)?;
        if !config.peers[peer].has(Role::Signer) {
            return Err(Fault::input(format!(
                "`{alias}` is in `signers` but lacks the role `signer`"
            )));
        } else if signers.contains(&peer) {
            return Err(Fault::input(format!("`{alias}` is in `signers` twice")));
        }
        signers.push(peer);
    }
    let (count, engine) = (signers.len(), config.engine.name());
    if count < threshold {
        return Err(Fault::input(format!(
            "the threshold of {threshold} is above the {count} in `signers`"
        )));
    } else if count > threshold && !config.engine.is_frost() {
        return Err(Fault::input(format!(
            "`{engine}` signs with exactly the threshold of {threshold}, and `signers` has {count}"
        )));
    }
    signers.sort_unstable();
    Ok(signers)
}

/// Gives each outside program its share.
fn provision(config: &Config) -> Result<()> {
    for peer in &config.peers {
        let Some((program, index)) = peer.program.as_ref().zip(peer.index) else { continue };
        let share = config.protocol.export(&config.first_key()?[usize::from(index) - 1]);
        let share = share.map_err(Stop::into_fault)?;
        program.provision(config.engine.name(), index, config.threshold, &share)?;
    }
    Ok(())
}
