//! The actions and invariants that every token campaign can start from, written in Rust.

mod actions;
mod watcher;

pub use actions::{ACTORS, LARGEST_AMOUNT};
pub(crate) use actions::{Recent, declare_actions};
pub use watcher::Watcher;
