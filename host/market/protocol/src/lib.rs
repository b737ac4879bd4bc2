//! The wire protocol between a trading agent and an arena: messages, signatures and keys.
//! Knows nothing of transports or storage.

mod arguments;
mod key;
mod replies;
mod typed;

pub use alloy_primitives::{Address, B256, U256};
pub use arguments::{AbortArgs, DomainArgs, Labels, RunsArgs, StartArgs, TickArgs, decimal, kind};
pub use key::{Key, random_word, write_private};
pub use replies::{Filled, RunInfo, ScenarioInfo, Started, Ticked};
pub use typed::{Domain, Network, START_NONCE, SignatureBytes, Signer, nonce_at};

pub mod tool {
    pub const GET_DOMAIN: &str = "crucible.get_domain";
    pub const LIST_SCENARIOS: &str = "crucible.list_scenarios";
    pub const START_RUN: &str = "crucible.start_run";
    pub const NEXT_TICK: &str = "crucible.next_tick";
    pub const ABORT_RUN: &str = "crucible.abort_run";
    pub const GET_MY_RUNS: &str = "crucible.get_my_runs";
}

/// The longest texts that an arena takes.
pub mod limits {
    pub const LABEL_BYTES: usize = 256;
    pub const REASONING_BYTES: usize = 4096;
    pub const PROMPT_BYTES: usize = 65536;
}
