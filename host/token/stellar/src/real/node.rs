//! The Node that runs the sidecar.

use std::process::{Command, Stdio};

use crun_core::{Fault, Result};

/// As `engines` in the sidecar's package.json, which npm does not enforce.
const OLDEST_MAJOR: u32 = 26;

pub fn require_supported() -> Result<()> {
    let refuse = |cause: String| {
        Fault::harness(format!("the real prover needs Node {OLDEST_MAJOR} or later, but {cause}"))
            .help(format!("install Node {OLDEST_MAJOR}, and put it first on the path"))
    };
    let output = Command::new("node").arg("--version").stdin(Stdio::null()).output();
    let output = output.map_err(|error| refuse(format!("`node` cannot start: {error}")))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let version = printed.trim().trim_start_matches('v');
    match version.split_once('.').and_then(|(major, _)| major.parse::<u32>().ok()) {
        Some(major) if major >= OLDEST_MAJOR => Ok(()),
        Some(_) => Err(refuse(format!("the one on the path is {version}"))),
        None => Err(refuse("`node --version` gives no version".into()).with_stderr(&output.stderr)),
    }
}
