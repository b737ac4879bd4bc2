//! A pipe to a program that ends when the program does, even if a daemon that it started holds on.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Pipe<T> {
    end: T,
    program_is_gone: Arc<AtomicBool>,
}

#[cfg(unix)]
use std::os::fd::AsFd as End;

#[cfg(not(unix))]
use std::marker::Sized as End;

impl<T: End> Pipe<T> {
    /// Makes `end` fail where it would block, so that all waiting is done here.
    pub(crate) fn new(end: T, program_is_gone: &Arc<AtomicBool>) -> Self {
        #[cfg(unix)]
        let _ = rustix::io::ioctl_fionbio(&end, true);
        Self { end, program_is_gone: program_is_gone.clone() }
    }

    /// False if the program is gone and the pipe is still not ready.
    fn wait(&self, to_write: bool) -> bool {
        loop {
            let was_gone = self.program_is_gone.load(Ordering::Acquire);
            let is_ready = self.poll(to_write, if was_gone { 0 } else { 20 });
            if is_ready || was_gone {
                return is_ready;
            }
        }
    }

    #[cfg(unix)]
    fn poll(&self, to_write: bool, milliseconds: i32) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let events = if to_write { PollFlags::OUT } else { PollFlags::IN };
        let timeout = Timespec { tv_sec: 0, tv_nsec: (milliseconds * 1_000_000).into() };
        poll(&mut [PollFd::new(&self.end, events)], Some(&timeout)).is_ok_and(|ready| ready > 0)
    }

    #[cfg(not(unix))]
    fn poll(&self, _: bool, _: i32) -> bool {
        true
    }
}

impl<T: End + Read> Read for Pipe<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.wait(false) {
            match self.end.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                read => return read,
            }
        }
        Ok(0)
    }
}

impl<T: End + Write> Write for Pipe<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.end.write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                written => return written,
            }
            if !self.wait(true) {
                return Ok(0);
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.end.flush()
    }
}
