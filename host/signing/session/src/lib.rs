//! Threshold signing: real protocols in a virtual world with faults and restarts.
//!
//! docs/signing-session.md has the rules that `world` implements. `protocol` adapts the libraries,
//! and `script` is what a pack sees.

mod diagram;
mod documents;
mod invariants;
mod names;
mod protocol;
mod rounds;
mod script;
mod sweep;
#[cfg(test)]
mod tests;
mod world;

pub use script::SigningDomain;
