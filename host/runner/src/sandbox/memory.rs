//! Counts the memory that each thread holds. Rhai's own size limits make every push linear.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::hint::black_box;

use crun_core::{Fault, Result};

use super::last_resort::{Cause, give_up};

struct Counter {
    in_use: Cell<isize>,
    hard_ceiling: Cell<isize>,
}

thread_local! {
    static COUNTER: Counter =
        const { Counter { in_use: Cell::new(0), hard_ceiling: Cell::new(isize::MAX) } };
}

/// Only changes in this number mean anything: a thread may free what another allocated.
#[inline]
pub(super) fn in_use() -> isize {
    COUNTER.with(|counter| counter.in_use.get())
}

pub(super) fn set_hard_ceiling(ceiling: isize) {
    COUNTER.with(|counter| counter.hard_ceiling.set(ceiling));
}

/// The memory limit holds only in a program that makes this its global allocator.
pub struct MeteredAllocator<A>(pub A);

/// Refuses a program in which the memory limit would silently not hold.
pub fn require_metered_allocator() -> Result<()> {
    // The compiler takes an allocation to have no other effect, so both readings are hidden from it.
    let read = black_box(in_use as fn() -> isize);
    let before = read();
    let _probe = black_box(Box::new(0_u8));
    if read() > before {
        return Ok(());
    }
    Err(Fault::harness("this binary's allocator cannot hold scripts to the memory limit").help(
        "with the feature `own-allocator`, wrap the `#[global_allocator]` in `MeteredAllocator`",
    ))
}

#[inline(always)]
fn counted(growth: isize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let is_over = COUNTER.with(|Counter { in_use, hard_ceiling }| {
        in_use.set(in_use.get().saturating_add(growth));
        in_use.get() > hard_ceiling.get()
    });
    if is_over {
        give_up(Cause::MemoryLimit);
    }
    let pointer = allocate();
    if pointer.is_null() {
        give_up(Cause::OutOfMemory);
    }
    pointer
}

// SAFETY: every call goes to the inner allocator unchanged, and the counting neither allocates
// nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for MeteredAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        counted(layout.size() as isize, || unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        counted(layout.size() as isize, || unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let growth = size as isize - layout.size() as isize;
        // SAFETY: the caller's promises are passed on.
        counted(growth, || unsafe { self.0.realloc(pointer, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        let size = layout.size() as isize;
        COUNTER.with(|Counter { in_use, .. }| in_use.set(in_use.get().wrapping_sub(size)));
        // SAFETY: the caller's promises are passed on.
        unsafe { self.0.dealloc(pointer, layout) }
    }
}
