//! Real keys do not depend on the C library's `getrandom`, which this binary replaces with a constant.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crun_protocol::random_word;

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, _: u32) -> isize {
    if length > 0 {
        // SAFETY: the caller vouches for the buffer.
        unsafe { buffer.write_bytes(7, length) };
    }
    length as isize
}

#[test]
fn a_replaced_getrandom_does_not_reach_a_key() {
    let mut replaced = [0; 32];
    getrandom::fill(&mut replaced).unwrap();
    assert_eq!(replaced, [7; 32]);

    assert_ne!(random_word().unwrap(), random_word().unwrap());
}
