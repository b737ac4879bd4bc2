//! The confidential token domain: one provider-neutral contract, and its script functions.
//!
//! A backend implements [`Backend`] and [`Ledger`]. This crate holds none of a token's rules.

mod bookkeeping;
mod contract;
pub mod fixture;
mod lockstep;
mod operation;
mod position;
mod script;
mod shared;
mod simulator;
pub mod standard;

pub use bookkeeping::{History, PublicRecord, Table};
pub use contract::{
    Backend, Balances, Capability, CommitmentRow, Envelope, Ledger, Observed, Opaque, Proof,
    Reason, Receipt, Summary,
};
pub use fixture::Fixture;
pub use operation::{Amount, Kind, Operation};
pub use script::{Member, TokenDomain};
