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
    const FOR_ALL_ELSE: libc::rlim_t = 256;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid, and outlives both calls.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) == 0 {
            let wanted = (count as libc::rlim_t + FOR_ALL_ELSE).min(limit.rlim_max);
            limit.rlim_cur = limit.rlim_cur.max(wanted);
            libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limit);
        }
    }
}

#[cfg(not(unix))]
pub fn allow_open_files(_count: usize) {}
