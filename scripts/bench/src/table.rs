//! A Markdown table of what each job costs on a small input and on a large one.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use crate::Result;
use crate::bench::{Bench, median, numbers};

/// The first argument that makes this program [`launch`] another.
pub const LAUNCH: &str = "--launch";

const ROUNDS: usize = 3;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub peak_mib: f64,
}

pub struct Table<'a>(&'a Bench);

impl<'a> Table<'a> {
    pub fn new(bench: &'a Bench, caption: &str) -> Self {
        println!("\n{caption}\n");
        println!(
            "| Job | Small | 100 times larger | Growth | Peak memory, small | Peak memory, large |"
        );
        println!("|---|--:|--:|--:|--:|--:|");
        Self(bench)
    }

    /// Times crun with the arguments for the small input, and with those for the large one.
    pub fn row(&mut self, job: &str, [small, large]: [&[&str]; 2]) -> Result {
        self.print(job, [self.cost(small, || Ok(()))?, self.cost(large, || Ok(()))?]);
        Ok(())
    }

    /// The median of a few whole processes, after one that warms the caches. `prepare` is not timed.
    pub fn cost(&self, arguments: &[&str], prepare: impl Fn() -> Result) -> Result<Cost> {
        let once = |_| {
            prepare()?;
            let mut launcher = Command::new(std::env::current_exe()?);
            numbers(&self.0.output(launcher.arg(LAUNCH).arg(&self.0.crun).args(arguments))?)
        };
        let rounds: Vec<[f64; 2]> = (0..=ROUNDS).map(once).collect::<Result<_>>()?;
        let [seconds, peak_mib] =
            [0, 1].map(|part| median(rounds[1..].iter().map(|round| round[part]).collect()));
        Ok(Cost { seconds, peak_mib })
    }

    pub fn print(&mut self, job: &str, [small, large]: [Cost; 2]) {
        println!(
            "| {job} | {:.1} ms | {:.0} ms | {:.0}x | {:.0} MiB | {:.0} MiB |",
            small.seconds * 1e3,
            large.seconds * 1e3,
            large.seconds / small.seconds,
            small.peak_mib,
            large.peak_mib
        );
    }
}

/// Runs a command, and prints its seconds and its peak memory. The system counts a parent's peak
/// into its child's, so the parent must be a fresh process.
pub fn launch(program: &str, arguments: &[String]) -> Result {
    let started = Instant::now();
    let (status, peak_mib) =
        wait(Command::new(program).args(arguments).stdout(Stdio::null()).spawn()?)?;
    println!("{} {peak_mib}", started.elapsed().as_secs_f64());
    if status.success() { Ok(()) } else { Err(format!("{program} ended with {status}").into()) }
}

/// How the process ended, and its peak memory in MiB.
pub fn wait(child: Child) -> Result<(ExitStatus, f64)> {
    let mut status = 0;
    // SAFETY: a zeroed `rusage` is valid, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        if libc::wait4(child.id() as libc::pid_t, &raw mut status, 0, &raw mut usage) < 0 {
            return Err(io::Error::last_os_error().into());
        }
        usage
    };
    let units_per_mib = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    Ok((ExitStatus::from_raw(status), usage.ru_maxrss as f64 / f64::from(units_per_mib)))
}
