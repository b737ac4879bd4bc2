//! `crun init --agent`

use std::path::Path;

use crun_agent::init::{Language, SETTINGS_FILE, Template, write_settings};
use crun_core::Result;
use crun_report::Console;

use super::scaffold::Scaffold;

pub fn write(folder: &Path, language: Language) -> Result<()> {
    let Template { files, ignored, commands } = language.template();
    let (mut scaffold, mut console) = (Scaffold::new(folder), Console::new(false));
    files.iter().try_for_each(|(name, text)| scaffold.require(name, text))?;
    scaffold.reserve(SETTINGS_FILE)?;
    // The user's own gains a line with the settings.
    if !scaffold.has(".gitignore") {
        scaffold.require(".gitignore", ignored)?;
    }
    scaffold.write(&mut console)?;
    let address = write_settings(folder)?;
    scaffold.announce(SETTINGS_FILE, &mut console);

    console.line("");
    console.line(&format!(
        "{SETTINGS_FILE} holds a new key, and .gitignore now names it. Start an arena:"
    ));
    console.line(&format!("  crun serve --allow 1:{address}"));
    scaffold.suggest("Then, in another terminal:", commands, &mut console);
    Ok(())
}
