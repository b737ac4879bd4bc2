//! The user's own system: a program that answers JSON lines. docs/services.md has the protocol.

mod environment;
mod log;
mod pipe;
mod pool;
mod process;
mod program;
pub mod reply;
mod script;
mod watchdog;

pub use environment::Environment;
pub use pool::{Lease, Pool};
pub use program::Program;
pub use script::{Service, ServiceDomain};
pub use watchdog::{End, Watchdog};
