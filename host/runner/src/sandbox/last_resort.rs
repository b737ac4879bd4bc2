//! Ends the process with a clear message where Rust would abort: inside the allocator, or on a
//! stack overflow. Nothing here may allocate or unwind.

use std::cell::Cell;

pub(super) const FAR_PAST_THE_LIMIT: &str =
    "one operation went far past the script's limit of memory";

#[derive(Clone, Copy)]
pub(super) enum Cause {
    MemoryLimit,
    OutOfMemory,
    #[cfg(unix)]
    StackOverflow,
}

thread_local! {
    static RUNNING: Cell<Option<[*const str; 2]>> = const { Cell::new(None) };
}

/// Names the script in any message while `run` runs.
pub(super) fn while_running<T>(file: &str, what: &str, run: impl FnOnce() -> T) -> T {
    struct Forget;
    impl Drop for Forget {
        fn drop(&mut self) {
            RUNNING.set(None);
        }
    }
    RUNNING.set(Some([file, what]));
    let _forget = Forget;
    run()
}

#[cold]
pub(super) fn give_up(cause: Cause) -> ! {
    let (message, exit_code) = match cause {
        Cause::MemoryLimit => (FAR_PAST_THE_LIMIT, 2),
        Cause::OutOfMemory => ("the machine has no more memory", 3),
        #[cfg(unix)]
        Cause::StackOverflow => ("a value nests deeper than the limit of the stack", 2),
    };
    write("error: ");
    if let Some([file, what]) = RUNNING.get() {
        // SAFETY: `while_running` holds both borrows for as long as the pointers are set.
        unsafe { [&*file, ", in ", &*what, ": "] }.into_iter().for_each(write);
    }
    write(message);
    write("\n");
    // SAFETY: ending the process has no precondition, and is allowed in a signal handler.
    unsafe { libc::_exit(exit_code) }
}

fn write(text: &str) {
    // SAFETY: the pointer and the length are those of a live string.
    unsafe { libc::write(2, text.as_ptr().cast(), text.len() as _) };
}

#[cfg(unix)]
pub(super) use stack::watch_stack;

#[cfg(not(unix))]
pub(super) fn watch_stack(_size: usize) {}

/// Rhai clones and drops nested values by recursion, which no limit of its own bounds.
#[cfg(unix)]
mod stack {
    use std::cell::Cell;
    use std::sync::Once;

    /// How far from the computed end of the stack a fault still counts as an overflow.
    const SLACK: usize = 1 << 20;

    thread_local! {
        static STACK_END: Cell<usize> = const { Cell::new(0) };
    }

    /// Call first thing on a thread whose stack has `size` bytes.
    pub fn watch_stack(size: usize) {
        static INSTALLED: Once = Once::new();
        STACK_END.set((&raw const size).addr().saturating_sub(size));
        INSTALLED.call_once(|| {
            for signal in [libc::SIGSEGV, libc::SIGBUS] {
                // SAFETY: a zeroed `sigaction` is valid, the handler has the signature that
                // SA_SIGINFO asks for, and Rust gives each thread the stack that SA_ONSTACK uses.
                unsafe {
                    let mut action: libc::sigaction = std::mem::zeroed();
                    action.sa_sigaction = on_fault as *const () as usize;
                    action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
                    libc::sigaction(signal, &raw const action, std::ptr::null_mut());
                }
            }
        });
    }

    extern "C" fn on_fault(signal: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the kernel passes a valid `siginfo_t` to a handler with SA_SIGINFO.
        let address = unsafe { (*info).si_addr() }.addr();
        if STACK_END.get() != 0 && address.abs_diff(STACK_END.get()) < SLACK {
            super::give_up(super::Cause::StackOverflow);
        }
        // SAFETY: allowed in a handler. The fault then recurs and ends the process as usual.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}
