//! The allocator's huge pages make packs load a tenth faster. After that they cost each thread
//! megabytes, and slow the large buffers of a price file.

pub fn stop_using() {
    #[cfg(target_os = "linux")]
    // SAFETY: the call sets a flag of this process, and reads no memory.
    unsafe {
        let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
        libc::prctl(libc::PR_SET_THP_DISABLE, on, unused, unused, unused);
    }
}
