//! A fresh key for an agent, in a settings file that only its owner can read.

use std::io::Write;
use std::path::Path;

use crun_core::files::{read_text, unwritable};
use crun_core::limits::MIB;
use crun_core::{Fault, Result};
use crun_model::PROJECT_FILE;
use crun_protocol::{Address, Key, U256, write_private};

/// Writes the file, with `more` lines after the key, and has git ignore it.
pub fn write(folder: &Path, token: U256, more: &str) -> Result<Address> {
    let file = folder.join(PROJECT_FILE);
    if file.exists() {
        return Err(Fault::input(format!("{} exists, and may hold a key", file.display()))
            .help("move it away first"));
    }
    let ignore_file = folder.join(".gitignore");
    let ignored = if ignore_file.exists() { read_text(&ignore_file, MIB)? } else { String::new() };
    if !ignored.lines().any(|line| line == PROJECT_FILE) {
        let gap = if ignored.is_empty() || ignored.ends_with('\n') { "" } else { "\n" };
        let opened = std::fs::File::options().create(true).append(true).open(&ignore_file);
        opened
            .and_then(|mut file| writeln!(file, "{gap}{PROJECT_FILE}"))
            .map_err(|error| unwritable(&ignore_file, &error))?;
    }
    let key = Key::generate()?;
    let (address, secret) = (key.address(), key.reveal());
    let text = format!(
        "# The key of {address}. It signs orders and needs no funds.\n\
         AGENT_PRIVATE_KEY={secret}\nAGENT_TOKEN_ID={token}\n{more}"
    );
    write_private(&file, &text).map(|()| address)
}
