//! What every part of crun shares: steps, outcomes, hooks, seeds, private values and transcripts.
//! Nothing here knows of Rhai or of any domain.

pub mod amounts;
pub mod campaign;
pub mod excerpt;
mod failure;
pub mod fault;
pub mod figure;
pub mod files;
pub mod hash;
pub mod hooks;
pub mod interrupt;
pub mod leak;
pub mod limits;
pub mod number;
pub mod outcome;
pub mod output;
pub mod private;
pub mod reads;
pub mod result;
pub mod secrets;
pub mod seed;
pub mod shard;
pub mod step;
pub mod transcript;
pub mod vocabulary;

pub use fault::{Fault, FaultKind, Place, Result};

/// A short text, such as an actor's name, that is cheap to copy.
pub type Name = compact_str::CompactString;
