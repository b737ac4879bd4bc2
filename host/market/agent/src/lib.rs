//! `crun bench`, which scores trading agents in an arena, and `crun init`, which starts a new one.

mod bench;
mod credentials;
pub mod init;

use crun_core::Result;
use crun_report::Exit;

pub use crun_trading::MarketDomain;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Score a script or a language model on trading scenarios
    Bench(Box<bench::Options>),
}

impl Command {
    pub fn execute(&self) -> Result<Exit> {
        match self {
            Self::Bench(options) => bench::execute(options),
        }
    }
}

/// Prints lines that may hold a server's or a model's text.
fn say(text: &str) {
    let mut console = crun_report::Console::new(false);
    text.lines().for_each(|line| console.line(line));
    console.flush();
}
