//! `crun init [DIR]`

#[cfg(feature = "market")]
mod agent;
mod project;
mod scaffold;

use std::path::PathBuf;

use crun_core::Result;
use crun_report::Exit;

use crate::Crun;
use project::Domain;

#[derive(clap::Args)]
pub struct Options {
    /// Where to write it; may be an existing repository
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// What the first pack tests
    #[arg(long, value_enum, default_value_t)]
    domain: Domain,
    /// Write a small trading agent in this language, in place of a project
    #[cfg(feature = "market")]
    #[arg(long, value_name = "LANGUAGE", conflicts_with = "domain")]
    agent: Option<crun_agent::init::Language>,
}

pub fn execute(crun: Crun, options: &Options) -> Result<Exit> {
    #[cfg(feature = "market")]
    if let Some(language) = options.agent {
        return agent::write(&options.folder, language).map(|()| Exit::Passed);
    }
    project::write(crun, &options.folder, options.domain).map(|()| Exit::Passed)
}
