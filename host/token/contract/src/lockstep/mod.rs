//! Several backends behind one ledger. Each step runs on all of them, and they must agree.

mod ledger;
mod proofs;
mod referee;

pub(crate) use ledger::Lockstep;
pub(crate) use referee::{ACCEPTED, Declared, Divergence, Only, Referee, Sides, verdict_name};
