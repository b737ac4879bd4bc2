//! Threads with room for deep scripts, on which a panic becomes a fault.

use std::cell::{Cell, RefCell};
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread::{self, Scope, ScopedJoinHandle};

use crun_core::limits::MIB;
use crun_core::{Fault, Result};

use super::last_resort::{FAR_PAST_THE_LIMIT, watch_stack};

/// Reserved, not used: enough for the deepest calls and expressions that the limits allow.
const STACK_BYTES: usize = 256 * MIB;

thread_local! {
    static HOSTS_SCRIPTS: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(crate) fn spawn_on_script_stack<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    run: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
        watch_stack(STACK_BYTES);
        HOSTS_SCRIPTS.set(true);
        run()
    })
}

/// How many of `wanted` threads can host scripts. Under `ulimit -v` their stacks must leave most of
/// the address space to the scripts' values.
pub(crate) fn affordable_threads(wanted: usize) -> usize {
    wanted.min(address_space() / 4 / STACK_BYTES).max(1)
}

#[cfg(unix)]
fn address_space() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` is valid, and outlives the call.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
    limit.rlim_cur.try_into().unwrap_or(usize::MAX)
}

#[cfg(not(unix))]
fn address_space() -> usize {
    usize::MAX
}

/// Runs `run` on a thread that can host scripts. No panic prints on such a thread.
pub fn on_script_stack<T: Send>(run: impl FnOnce() -> T + Send) -> Result<T> {
    static SILENCED: Once = Once::new();
    SILENCED.call_once(|| {
        let elsewhere = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !HOSTS_SCRIPTS.get() {
                return elsewhere(panic);
            }
            // The message is left out: an engine's may quote an amount.
            let file = panic.location().map(|at| (at.file().rsplit('/').next(), at.line()));
            if let Some((Some(file), line)) = file {
                LAST_PANIC.set(format!(" at {file}:{line}"));
            }
        }));
    });
    thread::scope(|scope| {
        spawn_on_script_stack(scope, || contain(|| Ok(run())))
            .map_err(|error| {
                Fault::harness(format!("cannot start a thread: {error}"))
                    .help("crun needs 1 GiB of address space; see `ulimit -v` and `ulimit -u`")
            })?
            .join()
            .unwrap_or_else(|_| Err(internal_error()))
    })
}

pub(crate) fn contain<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        // A size past all addresses panics before the allocator can refuse it.
        Err(match panic.downcast_ref() {
            Some(&"capacity overflow") => Fault::input(FAR_PAST_THE_LIMIT),
            _ => internal_error(),
        })
    })
}

fn internal_error() -> Fault {
    Fault::harness(format!("internal error{}", LAST_PANIC.take()))
        .help("this is a bug in crun or in the backend; please report it with the pack")
}
