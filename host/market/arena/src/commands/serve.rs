//! `crun serve`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crun_core::files::outlive_file_size_limit;
use crun_core::{Fault, Result, interrupt};
use crun_market::{BUILT_IN, Rules, built_in, load};
use crun_protocol::{Address, U256, decimal};
use crun_report::count;
use reqwest::Url;

use super::{AddressParser, ChainOptions, PriceOptions, address, say};
use crate::arena::Authority;
use crate::web::{self, Site};
use crate::{Arena, Pages, data_folder};

#[derive(clap::Args)]
pub struct Serve {
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,
    /// The folder for the arena's key and runs [default: $CRUN_DATA, or ~/.crucible/arena]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The rules of new runs: standard or crucible
    #[arg(long, value_name = "NAME", default_value = Rules::STANDARD.name)]
    rules: String,
    /// Let a key act for a token; repeat it for the owner and for each delegate
    #[arg(long, value_name = "TOKEN:ADDRESS", conflicts_with = "registry")]
    allow: Vec<String>,
    /// Also offer this scenario folder or candle file; may repeat
    #[arg(long, value_name = "PATH")]
    scenario: Vec<String>,
    #[command(flatten)]
    prices: PriceOptions,
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// The URL under which others reach the arena, for its links and its host check
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Option<Url>,
    #[command(flatten)]
    chain: ChainOptions,
    /// The contract that answers isAuthorized [default: the one that the registry names]
    #[arg(long, value_name = "ADDRESS", value_parser = AddressParser, requires = "registry")]
    agents: Option<Address>,
}

/// Not left to clap, whose error would repeat a private key given in place of its address.
fn grant(text: &str) -> Result<(U256, Address)> {
    let parts = text.split_once(':').ok_or("expected a token id, a colon and an address");
    parts
        .and_then(|(token, key)| Ok((decimal::parse(token)?, address(key)?)))
        .map_err(|why| Fault::input(format!("a value of `--allow` is wrong: {why}")))
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    let is_origin = |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
    let url = Url::parse(text).ok().filter(|url| url.scheme().starts_with("http"));
    url.filter(is_origin).ok_or("expected a URL without a path, such as https://arena.example")
}

impl Serve {
    pub fn execute(&self) -> Result<()> {
        outlive_file_size_limit();
        let rules = Rules::named(&self.rules)?;
        let own = load(&self.scenario, &self.prices.format()?)?;
        let unshadowed = |id: &&str| own.iter().all(|scenario| scenario.id() != *id);
        let shipped: Result<Vec<_>> =
            BUILT_IN.into_iter().filter(unshadowed).map(built_in).collect();
        let scenarios = shipped?.into_iter().chain(own).map(Arc::new).collect();
        let authority = match self.chain.connect(self.agents)? {
            Some(chain) => Authority::Chain(Box::new(chain)),
            None => {
                Authority::Listed(self.allow.iter().map(|text| grant(text)).collect::<Result<_>>()?)
            }
        };
        let folder = data_folder(self.data.as_deref())?;
        let (listener, bound) = web::listen(SocketAddr::new(self.bind, self.port))?;
        let local = if self.bind.is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { self.bind };
        let local = format!("http://{}", SocketAddr::new(local, bound.port()));
        let site = Site::served(self.public_url.as_ref().map_or(&local, Url::as_str));
        let arena = Arena::open(&folder, rules, scenarios, authority, site)?;
        let authorised = self.check_authority(&arena)?;

        // Listed before any run of this process can finish, so that none is published twice.
        let unpublished = arena.0.registry.unpublished()?;
        let pages = Pages::serve(arena.clone(), listener, self.public_url.clone())?;
        say([
            format!("arena        {}", arena.address()),
            format!("data         {}", folder.display()),
            format!("rules        {}", rules.name),
            format!("authorised   {authorised}"),
            format!("leaderboard  {}", pages.leaderboard_url()),
            format!("listening    {local}/v1"),
        ]);
        for entry in unpublished.iter().take_while(|_| !interrupt::is_requested()) {
            match arena.publish_late(entry) {
                Ok(Some(number)) => say([format!("published {} as run {number}", entry.id)]),
                Ok(None) => {}
                Err(fault) => say([format!("cannot publish {}: {fault}", entry.id)]),
            }
        }
        while !interrupt::is_requested() {
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    /// Says who may play. An arena that its registry would turn away must not take runs.
    fn check_authority(&self, arena: &Arena) -> Result<String> {
        let Some(chain) = arena.chain() else {
            return Ok(match self.allow.len() {
                0 => "nobody; add a key with `--allow TOKEN:ADDRESS`".into(),
                keys => count(keys, "key"),
            });
        };
        if !chain.trusts(arena.address())? {
            let message = format!("the registry does not trust this arena, {}", arena.address());
            return Err(Fault::input(message)
                .help("have its owner call `setTrustedAttester`, and send the address gas money"));
        }
        Ok(format!("owners and delegates on chain {}", chain.domain.chain_id))
    }
}
