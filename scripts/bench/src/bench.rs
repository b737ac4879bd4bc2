//! Timing, and the folder that the measured programs run in.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, path};

use tempfile::TempDir;

use crate::Result;

/// The programs that crun is measured against.
pub const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");

pub struct Bench {
    pub crun: PathBuf,
    /// Where scripts/bench.sh installed the peers.
    pub tools: PathBuf,
    folder: TempDir,
}

impl Bench {
    pub fn new(crun: &str, tools: &str) -> Result<Self> {
        Ok(Self {
            crun: path::absolute(crun)?,
            tools: path::absolute(tools)?,
            folder: TempDir::new()?,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result {
        Ok(fs::write(self.folder.path().join(name), text)?)
    }

    /// A whole process on one thread, with its transcript written.
    pub fn crun(&self, arguments: &[&str]) -> Result {
        self.crun_on(1, arguments)
    }

    pub fn crun_on(&self, threads: usize, arguments: &[&str]) -> Result {
        // As on a fresh checkout. To replace a file, ext4 first sends all of the new one to the disk.
        let _ = fs::remove_file(self.path("out.jsonl"));
        let options = ["-j", &threads.to_string(), "--transcript", "out.jsonl", "--forbid-skips"];
        self.output(Command::new(&self.crun).args(options).args(arguments)).map(drop)
    }

    pub fn python(&self, arguments: &[&str]) -> Result<String> {
        // Without its bytecode cache, pytest would rewrite every assertion on every run.
        self.output(
            Command::new(self.tools.join("bin/python"))
                .env_remove("PYTHONDONTWRITEBYTECODE")
                .env("PYTHONPYCACHEPREFIX", self.path("bytecode"))
                .args(arguments),
        )
    }

    /// A program that fails did not do the work, so its time means nothing.
    pub fn output(&self, command: &mut Command) -> Result<String> {
        let output = command.current_dir(&self.folder).stderr(Stdio::inherit()).output()?;
        match output.status.success() {
            true => Ok(String::from_utf8(output.stdout)?),
            false => Err(format!("{command:?} ended with {}", output.status).into()),
        }
    }
}

pub fn numbers<const N: usize>(line: &str) -> Result<[f64; N]> {
    let numbers: Vec<f64> =
        line.split_whitespace().map(str::parse).collect::<std::result::Result<_, _>>()?;
    numbers.try_into().map_err(|_| format!("expected {N} numbers in `{line}`").into())
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// The median seconds of each contestant. They take turns, so that drift hits all alike, and a
/// first round warms the caches.
pub fn race<const N: usize>(
    rounds: usize,
    mut contestants: [&mut dyn FnMut() -> Result; N],
) -> Result<[f64; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..=rounds {
        for (contestant, times) in contestants.iter_mut().zip(&mut times) {
            let started = Instant::now();
            contestant()?;
            times.push(started.elapsed().as_secs_f64());
        }
    }
    Ok(times.map(|times| median(times[1..].to_vec())))
}

pub fn print_ratio(work: &str, measured: &str, ratio: f64, [must, goal]: [f64; 2]) {
    let verdict = if ratio >= must { "met" } else { "NOT MET" };
    println!("{work}\n  {measured}\n  {ratio:.2}x; must reach {must}x ({verdict}), goal {goal}x");
}
