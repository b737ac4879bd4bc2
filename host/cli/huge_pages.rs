//! The allocator's huge pages save a run a tenth of its time, and cost each thread megabytes.

const MOST_THREADS: usize = 4;

/// Does without them if there will be many threads.
pub fn suit(threads: usize) {
    if threads > MOST_THREADS {
        #[cfg(target_os = "linux")]
        // SAFETY: the call sets a flag of this process, and reads no memory.
        unsafe {
            let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
            libc::prctl(libc::PR_SET_THP_DISABLE, on, unused, unused, unused);
        }
    }
}
