//! The `crun` command: its options, and the wiring of packs, backends and reports.
//!
//! A crate of your own builds a `crun` with more in it from [`Crun`].

mod backends;
mod baseline;
mod commands;
mod discover;
mod fingerprints;
mod golden;
mod options;
mod outputs;
mod regressions;
mod rerun;
mod select;
mod services;
mod session;

use std::process::ExitCode;
use std::sync::Arc;

use crun_report::{Console, Exit};
use crun_runner::{Domain, on_script_stack, require_metered_allocator};
use crun_token::{Backend, Member};
pub use {crun_core as core, crun_runner as runner, crun_token as token};

#[cfg(not(feature = "own-allocator"))]
#[global_allocator]
static ALLOCATOR: runner::MeteredAllocator<mimalloc::MiMalloc> =
    runner::MeteredAllocator(mimalloc::MiMalloc);

/// The domains and token backends that a `crun` binary has.
pub struct Crun {
    domains: Vec<Box<dyn Domain>>,
    backends: Vec<Member>,
}

impl Default for Crun {
    fn default() -> Self {
        let crun = Self { domains: Vec::new(), backends: Vec::new() };
        let crun = crun.backend("double", crun_double::Double::default());
        #[cfg(feature = "stellar")]
        let crun = crun.backend("stellar", crun_stellar::Stellar::default());
        #[cfg(feature = "solana")]
        let crun = crun.backend("solana", crun_solana::Solana::default());
        #[cfg(feature = "market")]
        let crun = crun.domain(crun_agent::MarketDomain::default());
        crun
    }
}

impl Crun {
    pub fn domain(mut self, domain: impl Domain + 'static) -> Self {
        self.domains.push(Box::new(domain));
        self
    }

    /// Adds a token backend for `--backend NAME`.
    pub fn backend(mut self, name: &'static str, backend: impl Backend + 'static) -> Self {
        self.backends.push((name, Arc::new(backend)));
        self
    }

    /// Reads the command line and does what it says.
    pub fn main(self) -> ExitCode {
        let options = match options::read_command_line() {
            Ok(options) => options,
            Err(exit) => return ExitCode::from(exit as u8),
        };
        // The first Ctrl-C lets the run keep what it found; a second ends it at once.
        let _ = ctrlc::set_handler(|| {
            if crun_core::interrupt::request() {
                std::process::exit(Exit::Interrupted as i32);
            }
        });
        let exit = require_metered_allocator()
            .and_then(|()| on_script_stack(|| commands::execute(self, options))?)
            .unwrap_or_else(|fault| {
                let (mut console, kind) = (Console::new(false), fault.kind);
                console.fault(fault);
                console.flush();
                kind.into()
            });
        ExitCode::from(exit as u8)
    }
}
