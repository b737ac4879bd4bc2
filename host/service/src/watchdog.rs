//! Owns a child process on a thread of its own, and kills it when a reply is overdue.
//! That ends its pipes, which wakes whoever was blocked on them.

use std::io;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crun_core::interrupt;

use crate::pipe::Pipe;

const POLL: Duration = Duration::from_millis(20);

/// How long a program gets to exit by itself once it is told to.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Orders {
    reply_by: Option<Instant>,
    exit_by: Option<Instant>,
}

pub enum End {
    Exited(ExitStatus),
    Overdue,
    Stopped,
}

pub struct Watchdog {
    orders: Arc<Mutex<Orders>>,
    thread: Option<JoinHandle<End>>,
}

pub type Pipes = (Pipe<ChildStdin>, Pipe<ChildStdout>, Pipe<ChildStderr>);

impl Watchdog {
    pub fn start(mut command: Command) -> io::Result<(Self, Pipes)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        isolate(&mut command);
        let orders = Arc::new(Mutex::new(Orders::default()));
        let (given, (send, receive)) = (orders.clone(), mpsc::channel());
        // Started on the watching thread, because Linux ties the child's life to the starting one.
        let thread = thread::Builder::new().spawn(move || match command.spawn() {
            Ok(mut child) => {
                let is_gone = Arc::new(AtomicBool::new(false));
                let _ = send.send(
                    pipes(&mut child, &is_gone).ok_or_else(|| io::ErrorKind::BrokenPipe.into()),
                );
                let end = watch(child, &given);
                is_gone.store(true, Ordering::Release);
                end
            }
            Err(error) => {
                let _ = send.send(Err(error));
                End::Stopped
            }
        })?;
        let pipes = receive.recv().map_err(io::Error::other)??;
        Ok((Self { orders, thread: Some(thread) }, pipes))
    }

    pub fn expect_reply_within(&self, time: Option<Duration>) {
        lock(&self.orders).reply_by = time.and_then(|time| Instant::now().checked_add(time));
    }

    /// Returns once the program and all that it started are gone.
    pub fn stop(&mut self, gently: bool) -> End {
        *lock(&self.orders) = Orders {
            reply_by: None,
            exit_by: Some(Instant::now() + if gently { GRACE } else { Duration::ZERO }),
        };
        let ended = self.thread.take().and_then(|thread| {
            thread.thread().unpark();
            thread.join().ok()
        });
        ended.unwrap_or(End::Stopped)
    }
}

fn pipes(child: &mut Child, is_gone: &Arc<AtomicBool>) -> Option<Pipes> {
    Some((
        Pipe::new(child.stdin.take()?, is_gone),
        Pipe::new(child.stdout.take()?, is_gone),
        Pipe::new(child.stderr.take()?, is_gone),
    ))
}

fn lock(orders: &Mutex<Orders>) -> MutexGuard<'_, Orders> {
    orders.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch(mut child: Child, orders: &Mutex<Orders>) -> End {
    let end = loop {
        let Orders { reply_by, exit_by } = *lock(orders);
        let is_past =
            |deadline: Option<Instant>| deadline.is_some_and(|deadline| Instant::now() >= deadline);
        match child.try_wait() {
            Ok(Some(status)) => break End::Exited(status),
            _ if is_past(reply_by) => break End::Overdue,
            _ if is_past(exit_by) || interrupt::is_requested() => break End::Stopped,
            _ => thread::park_timeout(if exit_by.is_some() { POLL / 20 } else { POLL }),
        }
    };
    kill_group(&child);
    let _ = child.kill();
    let _ = child.wait();
    end
}

/// In a group of its own, the program's children can be stopped with it, and Ctrl-C reaches only crun.
#[cfg(unix)]
fn isolate(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    command.process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is a plain system call, which is allowed between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // A sandbox may refuse this, and the program can still run.
            let _ = rustix::process::set_parent_process_death_signal(Some(
                rustix::process::Signal::KILL,
            ));
            Ok(())
        });
    }
}

#[cfg(unix)]
fn kill_group(child: &Child) {
    use rustix::process::{Pid, Signal, kill_process_group};
    // The group is the one that `isolate` made, and may be empty by now.
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
}

#[cfg(not(unix))]
fn isolate(_: &mut Command) {}

#[cfg(not(unix))]
fn kill_group(_: &Child) {}
