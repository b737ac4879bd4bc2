//! `crun serve` and `crun verify`.

mod serve;
mod verify;

use std::ffi::OsStr;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use crun_core::Result;
use crun_market::{DecimalMark, PriceFormat};
use crun_protocol::Address;
use crun_report::{Console, Exit};

use crate::chain::Chain;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run an arena for trading agents: an MCP server, a leaderboard and live pages
    Serve(Box<serve::Serve>),
    /// Check a trading run's signed trace, and compute its score again
    Verify(verify::Verify),
}

impl Command {
    pub fn execute(&self) -> Result<Exit> {
        match self {
            Self::Serve(serve) => serve.execute(),
            Self::Verify(verify) => verify.execute(),
        }
        .map(|()| Exit::Passed)
    }
}

/// The options with which `serve` and `bench` describe their CSV files.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct PriceOptions {
    /// A candle CSV's column of times, by heading or by number; DATE+CLOCK joins two
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// Its column of closing prices, by heading, by ticker or by number
    #[arg(long, value_name = "COLUMN")]
    close: Option<String>,
    /// Its decimal mark: . or ,
    #[arg(long, value_name = "MARK")]
    decimal: Option<String>,
}

impl PriceOptions {
    pub fn format(&self) -> Result<PriceFormat> {
        let decimal = self.decimal.as_deref().map(DecimalMark::parse).transpose()?;
        Ok(PriceFormat { time: self.time.clone(), close: self.close.clone(), decimal })
    }
}

#[derive(clap::Args)]
struct ChainOptions {
    /// The JSON-RPC endpoint of a chain [default: $CRUN_RPC_URL]
    #[arg(long, value_name = "URL", requires = "registry")]
    rpc_url: Option<String>,
    /// The run registry contract on that chain
    #[arg(long, value_name = "ADDRESS", value_parser = AddressParser)]
    registry: Option<Address>,
}

impl ChainOptions {
    fn connect(&self, agents: Option<Address>) -> Result<Option<Chain>> {
        let Some(registry) = self.registry else { return Ok(None) };
        let url = self.rpc_url.clone().or_else(|| std::env::var("CRUN_RPC_URL").ok());
        let url = url.ok_or_else(|| {
            crun_core::Fault::input("`--registry` needs a chain")
                .help("pass `--rpc-url`, or set CRUN_RPC_URL")
        })?;
        Chain::connect(&url, registry, agents).map(Some)
    }
}

/// clap's own error would repeat a private key that was given in place of its address.
#[derive(Clone)]
struct AddressParser;

impl TypedValueParser for AddressParser {
    type Value = Address;

    fn parse_ref(
        &self,
        command: &clap::Command,
        option: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Address, clap::Error> {
        address(&value.to_string_lossy()).map_err(|why| {
            let option = option.and_then(clap::Arg::get_long).unwrap_or_default();
            let message = format!("a value of `--{option}` is wrong: {why}\n");
            clap::Error::raw(ErrorKind::ValueValidation, message).with_cmd(command)
        })
    }
}

/// An address in mixed case must match its checksum, which catches a mistyped digit.
fn address(text: &str) -> Result<Address, &'static str> {
    let address: Address = text.parse().map_err(|_| "an address is `0x` and 40 hex digits")?;
    let digits = &text[text.len() - 40..];
    let one_case = digits == digits.to_lowercase() || digits == digits.to_uppercase();
    let sound = one_case || address.to_checksum(None).ends_with(digits);
    sound.then_some(address).ok_or("the address does not match its checksum")
}

fn say(lines: impl IntoIterator<Item = String>) {
    let mut console = Console::new(false);
    lines.into_iter().for_each(|line| console.line(&line));
    console.flush();
}
