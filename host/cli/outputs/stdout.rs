//! Standard output, for a command that prints data for another program.

use std::io::{self, ErrorKind, Write};

use crun_core::{Fault, Result};

/// A reader that has had enough is no error, and a full disk is one.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Fault::harness(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
