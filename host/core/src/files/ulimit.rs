//! The limits that a shell puts on a process's files.

/// Under `ulimit -f`, has a write fail as on a full disk, where the default is to end the process.
pub fn outlive_file_size_limit() {
    #[cfg(unix)]
    {
        // Unlike an ignored signal, a handler is not passed on to the user's programs.
        extern "C" fn carry_on(_: libc::c_int) {}
        // SAFETY: the handler does nothing.
        unsafe { libc::signal(libc::SIGXFSZ, carry_on as *const () as libc::sighandler_t) };
    }
}

/// Each staged file is held open, and a shell may allow as few as 256 unless asked for more.
#[cfg(unix)]
pub fn allow_open_files(count: usize) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    const FOR_ALL_ELSE: u64 = 256;
    let limit = getrlimit(Resource::Nofile);
    let wanted = (count as u64 + FOR_ALL_ELSE).min(limit.maximum.unwrap_or(u64::MAX));
    let current = limit.current.map(|current| current.max(wanted));
    // If this is refused, the file that cannot be opened says so.
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
}

#[cfg(not(unix))]
pub fn allow_open_files(_count: usize) {}
