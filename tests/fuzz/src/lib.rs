//! A seeded fuzzer: it damages samples, and hands each result to a check that must not panic or hang.
//!
//! `CRUN_FUZZ_SECONDS=N` tries each target for that long, and `CRUN_FUZZ_SEED=N` on other inputs.

mod mutate;
mod spans;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use crun_core::seed::Seed;
use tempfile::TempDir;

/// Far more than any case needs, on any machine.
const PATIENCE: Duration = Duration::from_secs(60);

const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Target {
    /// What each case is called on disk.
    pub file: &'static str,
    /// Inputs that the check accepts.
    pub samples: &'static [&'static str],
    /// How many to try in a quick run.
    pub cases: u64,
    /// Panics if a property is broken. Returns whether the parser accepted the case.
    pub check: fn(&Case) -> bool,
}

pub struct Case {
    pub bytes: Vec<u8>,
    /// What the bytes were made from.
    pub sample: &'static str,
    /// Holds the bytes, in a folder of the target's own.
    pub path: PathBuf,
}

impl Case {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap()
    }

    /// Writes another file beside the case's.
    pub fn beside(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        write(&path, content.as_ref());
        path
    }
}

/// Some file systems wait for the disk when a file is overwritten, and not when it is new.
fn write(path: &Path, content: &[u8]) {
    let _ = fs::remove_file(path);
    fs::write(path, content).unwrap();
}

pub struct Finding {
    pub what: &'static str,
    pub input: Vec<u8>,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on this input:\nb\"{}\"", self.what, self.input.escape_ascii())
    }
}

impl Target {
    /// Fails the calling test with the first input that breaks the check.
    pub fn run(self) {
        let number = |name| env::var(name).ok().map(|text| text.parse().expect(name));
        let seed = number("CRUN_FUZZ_SEED").unwrap_or(0);
        let time = number("CRUN_FUZZ_SECONDS").map(Duration::from_secs).unwrap_or_default();
        match self.search(seed, time, PATIENCE) {
            Ok([refused, accepted]) => {
                println!("{}: {accepted} accepted, {refused} refused", self.file);
                assert!(refused > 0, "the check refuses nothing");
            }
            Err(finding) => panic!("with seed {seed}, {finding}"),
        }
    }

    /// How many cases were refused and how many accepted.
    fn search(self, seed: u64, time: Duration, patience: Duration) -> Result<[u64; 2], Finding> {
        // If a case aborts the process, this stays behind with the case in it.
        let folder = TempDir::with_prefix("crun-fuzz-").unwrap();
        let path = folder.path().join(self.file);
        let ((send_case, cases), (send_verdict, verdicts)) = (mpsc::channel(), mpsc::channel());
        let judge =
            move || cases.iter().try_for_each(|case| send_verdict.send((self.check)(&case)));
        thread::Builder::new().name(self.file.into()).stack_size(STACK_BYTES).spawn(judge).unwrap();
        let attempt = |sample, input: Vec<u8>| {
            write(&path, &input);
            send_case.send(Case { bytes: input.clone(), sample, path: path.clone() }).unwrap();
            verdicts.recv_timeout(patience).map_err(|error| match error {
                RecvTimeoutError::Timeout => Finding { what: "the check hangs", input },
                RecvTimeoutError::Disconnected => Finding { what: "the check panics", input },
            })
        };

        for &sample in self.samples {
            if !attempt(sample, sample.into())? {
                return Err(Finding { what: "the check refuses a sample", input: sample.into() });
            }
        }
        let (mut rng, started) = (Seed::of_scenario(seed, self.file).rng(), Instant::now());
        let mut counts = [0; 2];
        while counts.iter().sum::<u64>() < self.cases || started.elapsed() < time {
            let sample = self.samples[rng.index(self.samples.len())];
            counts[usize::from(attempt(sample, mutate::mutant(sample, &mut rng))?)] += 1;
        }
        Ok(counts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(patience: Duration, check: fn(&Case) -> bool) -> Finding {
        let target = Target { file: "planted", samples: &[r#"{"a":[1,"b"]}"#], cases: 2000, check };
        target.search(0, Duration::ZERO, patience).expect_err("nothing was found")
    }

    #[test]
    fn a_planted_overflow_is_found_and_its_input_shown() {
        let found = finding(PATIENCE, |case| {
            let text = case.text();
            let number = text.strip_prefix(r#"{"a":["#).and_then(|rest| rest.split(',').next());
            number.and_then(|text| text.parse::<u64>().ok()).is_some_and(|n| n.strict_add(1) > 0)
        });
        assert!(found.to_string().starts_with("the check panics"));
        assert!(found.to_string().contains("[18446744073709551615,"), "{found}");
    }

    #[test]
    fn a_planted_hang_is_found() {
        let found = finding(Duration::from_millis(200), |case| {
            while str::from_utf8(&case.bytes).is_err() {
                thread::park();
            }
            true
        });
        assert_eq!(found.what, "the check hangs");
    }

    #[test]
    fn a_check_that_refuses_everything_is_no_pass() {
        assert_eq!(finding(PATIENCE, |_| false).what, "the check refuses a sample");
    }
}
