//! The deterministic record of a run, as JSON Lines. docs/formats.md specifies the format.

mod lines;
mod reader;
mod record;
mod recorder;
mod writer;

pub use reader::{Block, Pack, Transcript};
pub use record::Record;
pub use recorder::Recorder;
pub use writer::{Writer, digest_of};

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::shard::{Inputs, ShardFaults, ShardLabel};

pub const FORMAT_VERSION: u64 = 1;
const DIGEST_TAG: &str = "crun/transcript/1";

/// What a run was made with. Every output names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub backend: String,
    pub engine: String,
    pub prover: String,
    pub seed: u64,
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { backend, engine, prover, seed } = self;
        write!(f, "backend {backend} ({engine}), prover {prover}, seed {seed}")
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    crun_transcript: u64,
    #[serde(flatten)]
    setup: Setup,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shard: Option<ShardLabel>,
}

#[derive(Serialize, Deserialize)]
struct Footer {
    eof: bool,
    #[serde(default, skip_serializing_if = "Inputs::is_empty")]
    inputs: Inputs,
    #[serde(flatten)]
    faults: ShardFaults,
}
