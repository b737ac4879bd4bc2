//! Runs Maude as a subprocess. Anything but one clean answer is no answer.

use std::io::{self, Read};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use crun_core::{Fault, interrupt};
use crun_service::{End, Watchdog};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

const FLAGS: [&str; 5] = ["-no-banner", "-no-advise", "-no-ansi-color", "-no-wrap", "-batch"];
const QUOTED_CHARS: usize = 200;

pub struct Maude<'a> {
    pub program: &'a str,
    pub model: &'a str,
    pub seconds: u64,
}

pub enum MaudeError {
    /// The claims that needed the answer are unknown, for this reason.
    Unknown(String),
    Fault(Fault),
}

pub fn script<'a>(model: &str, commands: impl IntoIterator<Item = &'a str>) -> String {
    let commands = String::from_iter(commands);
    format!("{model}\nset show command off .\nset show stats off .\n{commands}quit\n")
}

impl Maude<'_> {
    /// The JSON that `command` reduces to.
    pub fn reduce<T: DeserializeOwned>(&self, command: &str) -> Result<T, MaudeError> {
        let (stdout, stderr, end) =
            self.run(command).map_err(|error| MaudeError::Fault(self.cannot_run(&error)))?;
        if interrupt::is_requested() {
            return Err(MaudeError::Fault(interrupt::fault()));
        }
        let why = match end {
            End::Overdue => format!("Maude did not finish within {} s", self.seconds),
            End::Stopped => "Maude closed its output and did not exit".into(),
            End::Exited(status) if !status.success() => format!("Maude ended ({status})"),
            End::Exited(_) if !stderr.trim().is_empty() => {
                format!("Maude complained: {}", excerpt(&stderr))
            }
            End::Exited(_) => match answer(&stdout) {
                Some(answer) => return Ok(answer),
                None => format!("Maude's output is no answer: {}", excerpt(&stdout)),
            },
        };
        Err(MaudeError::Unknown(why))
    }

    fn cannot_run(&self, error: &io::Error) -> Fault {
        let program = self.program;
        if error.kind() != io::ErrorKind::NotFound {
            return Fault::harness(format!("cannot run `{program}`: {error}"));
        }
        Fault::harness(format!("a formal check needs Maude, and `{program}` is not on the PATH"))
            .help("install the package `maude`, such as with `apt-get install maude`")
    }

    /// `NotFound` means that the program is missing.
    fn run(&self, command: &str) -> io::Result<(String, String, End)> {
        let folder = TempDir::with_prefix("crun-").map_err(io::Error::other)?;
        fs::write(folder.path().join("model.maude"), script(self.model, [command]))
            .map_err(io::Error::other)?;
        let mut maude = Command::new(self.program);
        // Maude looks for files, its prelude among them, in `PWD` rather than the real folder.
        maude.args(FLAGS).arg("model.maude").current_dir(&folder).env("PWD", folder.path());
        let (mut watchdog, (stdin, stdout, stderr)) = Watchdog::start(maude)?;
        drop(stdin);
        watchdog.expect_reply_within(Some(Duration::from_secs(self.seconds)));
        let output = thread::scope(|scope| {
            let stderr = thread::Builder::new().spawn_scoped(scope, || read(stderr))?;
            let stdout = read(stdout);
            io::Result::Ok((stdout?, stderr.join().unwrap_or(Err(io::ErrorKind::Other.into()))?))
        });
        let end = watchdog.stop(true);
        output.map(|(stdout, stderr)| (stdout, stderr, end))
    }
}

fn read(mut pipe: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Maude escapes the quotes of a string as JSON does. A stuck term does not parse as one.
fn answer<T: DeserializeOwned>(stdout: &str) -> Option<T> {
    let literal = stdout.trim().strip_prefix("result String: ")?.strip_suffix("Bye.")?;
    serde_json::from_str(&serde_json::from_str::<String>(literal).ok()?).ok()
}

fn excerpt(output: &str) -> String {
    output.trim().lines().next().unwrap_or("it is empty").chars().take(QUOTED_CHARS).collect()
}
