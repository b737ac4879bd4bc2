//! The formal backend: a model of the signing session that runs on Maude. docs/formal.md has its claims.
//! The model covers the session, not the cryptography, and shares no code with the native session.

mod backend;
mod claim;
mod compare;
mod ir;
mod judge;
mod maude;
mod plan;
mod terms;
#[cfg(test)]
mod tests;

pub use backend::{run, run_on, terms};
pub use claim::{Claim, Kind, Report, Status};
pub use plan::Plan;
