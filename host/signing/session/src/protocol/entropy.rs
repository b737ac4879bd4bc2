//! Seeds `rand::rng()`, for a library that takes no generator.
//!
//! That generator reseeds itself through the C function `getrandom`, so the binary defines its own.
//! Outside [`seeded`], and on every other thread, that is the plain system call.

use std::cell::Cell;

use crun_core::seed::Seed;

pub const CAN_SEED: bool = cfg!(all(target_os = "linux", target_env = "gnu"));

thread_local! {
    /// The next block of the seeded stream, while this thread is inside [`seeded`].
    static STREAM: Cell<Option<Seed>> = const { Cell::new(None) };
}

/// # Safety
/// As for the C library's function: `buffer` must be writable for `length` bytes.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: u32) -> isize {
    let Some(block) = STREAM.get().filter(|_| length > 0) else {
        // SAFETY: the caller vouches for the buffer.
        return unsafe { libc::syscall(libc::SYS_getrandom, buffer, length, flags) as isize };
    };
    STREAM.set(Some(block.child("next block")));
    // Like the system call, this may give less than was asked for.
    let given = length.min(block.0.len());
    // SAFETY: the caller vouches for the buffer, and `given` fits in both.
    unsafe { buffer.copy_from_nonoverlapping(block.0.as_ptr(), given) };
    given as isize
}

/// Puts real entropy back, also when the scope unwinds.
struct Scope;

impl Drop for Scope {
    fn drop(&mut self) {
        STREAM.set(None);
        // Going on with a known generator would be worse than stopping.
        if rand::rng().reseed().is_err() {
            std::process::abort();
        }
    }
}

pub fn seeded<T>(seed: Seed, run: impl FnOnce() -> T) -> T {
    // Its first use on a thread draws a seed, which must not come out of the stream.
    let mut generator = rand::rng();
    let _scope = Scope;
    STREAM.set(Some(seed));
    // Where this fails the draws do not repeat, which the caller finds out if it matters.
    let _ = generator.reseed();
    run()
}

#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod tests {
    use rand::RngExt;

    use super::*;

    fn draw() -> u128 {
        rand::rng().random()
    }

    #[test]
    fn draws_repeat_inside_the_scope_and_nowhere_else() {
        let observe = |seed: u8| {
            let (inside, far, other_thread) = seeded(Seed([seed; 32]), || {
                let far = (0..10_000).fold(0, |all, _| all ^ draw());
                (draw(), far, std::thread::spawn(draw).join().unwrap())
            });
            ((inside, far), other_thread, draw())
        };
        let (first, again) = (observe(1), observe(1));
        assert_eq!(first.0, again.0);
        assert_ne!(first.0, observe(2).0);
        assert_ne!(first.1, again.1);
        assert_ne!(first.2, again.2);
    }

    #[test]
    fn a_panic_leaves_real_entropy_behind() {
        let after_panic = || {
            let unwind = || std::panic::resume_unwind(Box::new(()));
            assert!(std::panic::catch_unwind(|| seeded(Seed([1; 32]), unwind)).is_err());
            draw()
        };
        assert_ne!(after_panic(), after_panic());
    }
}
