//! Threads with room for deep scripts, on which a panic becomes a fault.

use std::any::Any;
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
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    limit.and_then(|bytes| bytes.try_into().ok()).unwrap_or(usize::MAX)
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
            .unwrap_or_else(|panic| Err(internal_error(&*panic)))
    })
}

pub(crate) fn contain<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        // A size past all addresses panics before the allocator can refuse it.
        Err(match panic.downcast_ref() {
            Some(&"capacity overflow") => Fault::input(FAR_PAST_THE_LIMIT),
            _ => internal_error(&*panic),
        })
    })
}

/// An engine's panic may quote an amount, so its message is a private value.
fn internal_error(panic: &(dyn Any + Send)) -> Fault {
    let mut fault = Fault::harness(format!("internal error{}", LAST_PANIC.take())).help(
        "this is a bug in crun or in the backend; please report it with the pack and the message, which a terminal or `--reveal` shows",
    );
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| panic.downcast_ref().copied());
    fault.revealed_output =
        message.map(|text| text.lines().map(|line| format!("panic:    {line}")).collect());
    fault
}

#[cfg(test)]
mod tests {
    use crun_core::result::Failure;

    use super::*;

    #[test]
    fn only_a_revealing_console_gets_the_message_of_a_panic() {
        let panics: [(fn(), &str); 2] = [
            (|| panic!("owes 417233"), "literal"),
            (|| panic!("owes {}", std::hint::black_box(417_233)), "formatted"),
        ];
        for (run, kind) in panics {
            let Failure { console, stored } = on_script_stack(run).unwrap_err().into();
            assert!(stored.message.starts_with("internal error at threads.rs:"), "{kind}");
            assert_eq!(console.revealed.output, ["panic:    owes 417233"], "{kind}");
            assert!(!format!("{:?} {stored:?}", console.masked).contains("417233"), "{kind}");
        }
    }
}
