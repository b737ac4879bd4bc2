//! End-to-end tests of the `crun` binary.

#[cfg(unix)]
mod annotations;
#[cfg(feature = "arena")]
mod arena;
mod campaigns;
mod changed;
mod closures;
mod debugging;
mod definitions;
#[cfg(feature = "signing")]
mod documents;
mod errors;
#[cfg(unix)]
mod examples;
mod expect;
mod false_pass;
mod fixtures;
#[cfg(feature = "signing")]
mod formal;
mod fuzzed;
mod golden;
mod hooks;
mod html;
mod init;
mod isolation;
mod limits;
mod lint;
#[cfg(all(feature = "solana", feature = "stellar"))]
mod lockstep;
#[cfg(feature = "market")]
mod market;
mod numbers;
mod privacy;
mod project;
#[cfg(all(unix, feature = "stellar"))]
mod real_proofs;
mod regressions;
#[cfg(unix)]
mod replier;
mod reports;
mod saved_files;
#[cfg(unix)]
mod secrets;
mod selection;
#[cfg(unix)]
mod services;
mod shards;
mod sharing;
mod shipped;
#[cfg(feature = "signing")]
mod signing;
#[cfg(feature = "solana")]
mod solana;
mod stale;
mod strictness;
#[cfg(unix)]
mod terminal;
mod tokens;
mod transcripts;
mod unheeded;
mod vacuity;
#[cfg(target_os = "linux")]
mod verdicts;
#[cfg(unix)]
mod walk;
#[cfg(unix)]
mod watch;
#[cfg(unix)]
mod writing;
