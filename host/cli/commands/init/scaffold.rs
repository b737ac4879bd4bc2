//! Writes a starter's files, and never over one that exists.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crun_core::files::{folder_of, unwritable};
use crun_core::{Fault, Result};
use crun_report::Console;

pub struct Scaffold<'a> {
    folder: &'a Path,
    files: Vec<(String, String)>,
    /// Files of the user's that take the place of the starter's.
    kept: Vec<String>,
}

impl<'a> Scaffold<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, files: Vec::new(), kept: Vec::new() }
    }

    /// A dangling link counts: writing to it would make a file elsewhere.
    pub fn has(&self, name: &str) -> bool {
        self.folder.join(name).symlink_metadata().is_ok()
    }

    /// Refuses the whole starter if there is a file of this name.
    pub fn reserve(&self, name: &str) -> Result<()> {
        if !self.has(name) {
            return Ok(());
        }
        Err(Fault::input(format!("{} exists", self.shown(name).display()))
            .help("`crun init` replaces no file, and has written none; name another folder"))
    }

    pub fn require(&mut self, name: &str, text: &str) -> Result<()> {
        self.reserve(name).map(|()| self.files.push((name.into(), text.into())))
    }

    /// False if the user has one already, which is kept.
    pub fn offer(&mut self, name: &str, text: &str) -> bool {
        self.require(name, text).map_err(|_| self.kept.push(name.into())).is_ok()
    }

    pub fn write(&self, console: &mut Console) -> Result<()> {
        for (name, text) in &self.files {
            let path = self.folder.join(name);
            fs::create_dir_all(folder_of(&path))
                .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()))
                .map_err(|error| unwritable(&path, &error))?;
            self.announce(name, console);
        }
        for name in &self.kept {
            console.line(&format!("kept  {}, which exists", self.shown(name).display()));
        }
        console.flush();
        Ok(())
    }

    pub fn announce(&self, name: &str, console: &mut Console) {
        console.line(&format!("wrote {}", self.shown(name).display()));
        console.flush();
    }

    /// `commands` are to be typed in the new folder.
    pub fn suggest(&self, title: &str, commands: &str, console: &mut Console) {
        console.line("");
        console.line(title);
        if self.folder != Path::new(".") {
            let folder = self.folder.to_string_lossy();
            console.line(&format!("  cd {}", shlex::try_quote(&folder).unwrap_or_default()));
        }
        commands.lines().for_each(|command| console.line(&format!("  {command}")));
        console.flush();
    }

    fn shown(&self, name: &str) -> PathBuf {
        if self.folder == Path::new(".") { name.into() } else { self.folder.join(name) }
    }
}
