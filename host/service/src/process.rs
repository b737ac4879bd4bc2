//! One running program, and one request and reply at a time.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crun_core::files::typography;
use crun_core::limits::{MIB, REPLY_BYTES};
use crun_core::secrets::credentials;
use crun_core::{Fault, Result, interrupt};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::log::{KEPT_BYTES, read_tail};
use crate::pipe::Pipe;
use crate::program::Program;
use crate::reply::{self, Flaw, Reply};
use crate::watchdog::{End, Watchdog};

const ONLY_REPLIES: &str = "its standard output is for replies alone; log to standard error";

pub struct Process {
    /// `None` once the program has been stopped.
    stdin: Option<Pipe<ChildStdin>>,
    stdout: BufReader<Pipe<ChildStdout>>,
    /// Gets the end of the program's standard error when that closes.
    stderr: Receiver<Vec<u8>>,
    watchdog: Watchdog,
    last_id: u64,
    line: Vec<u8>,
    _scratch: TempDir,
}

/// What went wrong with a reply.
enum Trouble {
    Silence,
    Oversized,
    Flawed(Flaw),
}

impl Process {
    pub fn start(program: &Program) -> Result<Self> {
        let cannot = |error| {
            let Program { label, words, .. } = program;
            let first = &credentials::mask_command(words)[0];
            with_typography(program, format!("cannot start {label} with `{first}`: {error}"))
        };
        let scratch = TempDir::with_prefix("crun-").map_err(cannot)?;
        let mut command = Command::new(&program.words[0]);
        command
            .args(&program.words[1..])
            .current_dir(&program.folder)
            .env("CRUN_SCRATCH", scratch.path());
        let (watchdog, (stdin, stdout, stderr)) = Watchdog::start(command).map_err(cannot)?;
        let (send, receive) = mpsc::channel();
        let reader = thread::Builder::new().spawn(move || send.send(read_tail(stderr)));
        let stdout = BufReader::new(stdout);
        let process = Self {
            stdin: Some(stdin),
            stdout,
            stderr: receive,
            watchdog,
            last_id: 0,
            line: vec![],
            _scratch: scratch,
        };
        reader.map(|_| process).map_err(cannot)
    }

    pub fn is_running(&self) -> bool {
        self.stdin.is_some()
    }

    /// After an error the program is gone.
    pub fn request(&mut self, program: &Program, op: &str, args: &Value) -> Result<Reply> {
        self.last_id += 1;
        self.watchdog.expect_reply_within(Some(program.patience));
        let reply = self
            .exchange(op, args)
            .and_then(|()| reply::parse(&self.line, self.last_id).map_err(Trouble::Flawed));
        self.watchdog.expect_reply_within(None);
        reply.map_err(|trouble| self.explain(program, op, trouble))
    }

    fn exchange(&mut self, op: &str, args: &Value) -> Result<(), Trouble> {
        let request = format!("{{\"id\":{},\"op\":{},\"args\":{args}}}\n", self.last_id, json!(op));
        self.stdin
            .as_mut()
            .and_then(|stdin| stdin.write_all(request.as_bytes()).ok())
            .ok_or(Trouble::Silence)?;
        self.line.clear();
        let read =
            (&mut self.stdout).take(REPLY_BYTES as u64 + 1).read_until(b'\n', &mut self.line);
        match read {
            Ok(length) if length > REPLY_BYTES => Err(Trouble::Oversized),
            Ok(_) if self.line.ends_with(b"\n") => Ok(()),
            _ => Err(Trouble::Silence),
        }
    }

    fn explain(&mut self, program: &Program, op: &str, trouble: Trouble) -> Fault {
        let end = self.stop(matches!(trouble, Trouble::Silence));
        if interrupt::is_requested() {
            return interrupt::fault();
        }
        let mut quoted = false;
        let (what, help) = match (trouble, end) {
            (Trouble::Silence, End::Overdue) => (
                format!("did not answer `{op}` within {} seconds", program.patience.as_secs()),
                Some(program.if_overdue),
            ),
            (Trouble::Silence, End::Exited(status)) => {
                (format!("ended ({status}) before it answered `{op}`"), None)
            }
            (Trouble::Silence, End::Stopped) => {
                (format!("closed its output before it answered `{op}`"), None)
            }
            (Trouble::Oversized, _) => (
                format!("answered `{op}` with more than the limit of {} MiB", REPLY_BYTES / MIB),
                None,
            ),
            (Trouble::Flawed(Flaw::Inexact(why)), _) => {
                (format!("answered `{op}` with a number that crun cannot hold: {why}"), None)
            }
            (Trouble::Flawed(Flaw::Garbage(why)), _) => {
                quoted = true;
                (format!("answered `{op}` with a line that is no reply: {why}"), Some(ONLY_REPLIES))
            }
        };
        let is_inherited = op == "reset" && self.last_id > 1;
        let help = if is_inherited {
            Some("it may have broken at the end of the scenario or run before this one")
        } else {
            help
        };
        self.fault(program, &what, help, quoted)
    }

    /// Stops the program. It must not have crashed or said more since its last reply.
    pub fn finish(mut self, program: &Program) -> Result<()> {
        if !self.is_running() {
            return Ok(());
        }
        let end = self.stop(true);
        self.line.clear();
        let _ = (&mut self.stdout).take(KEPT_BYTES as u64).read_to_end(&mut self.line);
        match end {
            _ if interrupt::is_requested() => Ok(()),
            End::Exited(status) if !status.success() => {
                let help = "it must exit with 0 when its input closes";
                Err(self.fault(
                    program,
                    &format!("ended ({status}) after its last reply"),
                    Some(help),
                    false,
                ))
            }
            _ if self.line.trim_ascii().is_empty() => Ok(()),
            _ => Err(self.fault(
                program,
                "wrote more after its last reply",
                Some(ONLY_REPLIES),
                true,
            )),
        }
    }

    /// With the end of the stopped program's standard error, and the last line read if `quoted`.
    fn fault(&self, program: &Program, what: &str, help: Option<&str>, quoted: bool) -> Fault {
        let mut fault = with_typography(program, format!("{} {what}", program.label));
        fault.help = help.map(Into::into).or(fault.help.take());
        let line = String::from_utf8_lossy(&self.line);
        // Something that escaped the kill may still be writing, so this does not wait for long.
        let stderr = self.stderr.recv_timeout(Duration::from_millis(500)).unwrap_or_default();
        program.log_mask.show(fault, line.lines().next().filter(|_| quoted), &stderr)
    }

    /// Closing its input tells the program to exit.
    pub fn stop(&mut self, gently: bool) -> End {
        self.stdin = None;
        self.watchdog.stop(gently)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop(true);
    }
}

/// A command that was pasted from a page may only look right.
fn with_typography(program: &Program, message: String) -> Fault {
    let mut fault = Fault::harness(message);
    fault.help =
        typography(&program.words.concat()).map(|advice| format!("in its command, {advice}"));
    fault
}
