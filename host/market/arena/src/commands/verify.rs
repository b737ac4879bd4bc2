//! `crun verify`. Anyone can make an arena key, so a sound trace passes only from a trusted one.

use std::path::PathBuf;

use crun_core::{Fault, Result};
use crun_market::figures::{origin, percent, signed_percent, sortino};
use crun_protocol::{Address, Key};
use crun_trace::{Verified, verify_file};

use super::{AddressParser, ChainOptions, say};
use crate::arena::KEY_FILE;
use crate::chain::Chain;
use crate::data_folder;

#[derive(clap::Args)]
pub struct Verify {
    /// The trace of a finished run
    trace: PathBuf,
    /// Trust the arena with this address; may repeat [default: your own arena]
    #[arg(long, value_name = "ADDRESS", value_parser = AddressParser)]
    arena: Vec<Address>,
    /// The folder of your own arena [default: $CRUN_DATA, or ~/.crucible/arena]
    #[arg(long, value_name = "DIR", conflicts_with_all = ["arena", "registry"])]
    data: Option<PathBuf>,
    #[command(flatten)]
    chain: ChainOptions,
}

impl Verify {
    pub fn execute(&self) -> Result<()> {
        let run = verify_file(&self.trace)?;
        let chain = self.chain.connect(None)?;
        let trust = self.trust(run.attestation.arena, chain.as_ref())?;
        let published = chain.map(|chain| self.on_chain(&run, &chain)).transpose()?;

        let Verified { header, scenario, scorecard: card, attestation, signers } = &run;
        let signers: Vec<_> = signers.iter().map(Address::to_string).collect();
        let ticks = scenario.ticks().len();
        say([
            format!("run           {}", header.run_id),
            format!(
                "scenario      {} ({})",
                scenario.id(),
                origin(scenario.id(), scenario.fingerprint())
            ),
            format!("rules         {}", header.rules.name),
            format!("agent         token {}, signed by {}", header.token_id, signers.join(", ")),
            format!("arena         {} ({trust})", attestation.arena),
            format!("trace hash    {}", attestation.trace_hash),
            format!("sortino       {}", sortino(card.sortino)),
            format!("total return  {}", signed_percent(card.total_return)),
            format!("max drawdown  {}", percent(card.max_drawdown)),
            format!("win rate      {}", percent(card.win_rate)),
        ]);
        say(published);
        say([
            String::new(),
            format!("verified: {ticks} signed actions replay to the signed score"),
        ]);
        Ok(())
    }

    fn fail(&self, message: String) -> Fault {
        Fault::failed(message).in_file(&self.trace)
    }

    /// Why the arena is trusted. Naming one source of trust shuts out the others.
    fn trust(&self, arena: Address, chain: Option<&Chain>) -> Result<&'static str> {
        let (trusted, as_whom) = if !self.arena.is_empty() {
            (self.arena.contains(&arena), "named with `--arena`")
        } else if let Some(chain) = chain {
            (chain.trusts(arena)?, "trusted by the registry")
        } else {
            (self.own_arena()? == Some(arena), "your own arena")
        };
        trusted.then_some(as_whom).ok_or_else(|| {
            self.fail(format!("the trace was signed by {arena}, which is not {as_whom}")).help(
                "ask the arena's operator for its address, and pass that with `--arena`; \
                 the address in a trace proves nothing",
            )
        })
    }

    fn own_arena(&self) -> Result<Option<Address>> {
        let file = match &self.data {
            Some(folder) => Some(folder.join(KEY_FILE)),
            None => data_folder(None).ok().map(|home| home.join(KEY_FILE)).filter(|f| f.exists()),
        };
        file.map(|file| Ok(Key::load(&file)?.address())).transpose()
    }

    fn on_chain(&self, run: &Verified, chain: &Chain) -> Result<String> {
        let number = chain.find(&run.header, &run.attestation)?;
        let number = number.ok_or_else(|| self.fail("the registry has no such run".into()))?;
        Ok(format!("on chain      run {number} on chain {}, same score", chain.domain.chain_id))
    }
}
