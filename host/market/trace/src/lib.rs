//! The signed trace of a trading run: its stored format, and the checks that anyone can make on it.
//! Knows nothing of servers, databases or chains.

mod lines;
mod reader;
mod signatures;
mod verify;

pub use lines::{
    Attestation, FORMAT_VERSION, Header, ScenarioLine, Step, TraceHasher, millionths, sha256,
};
pub use verify::{Verified, verify, verify_file};
