//! What people and CI read of a run: the console, report files and transcript diffs.
//! Knows nothing of how the run was made.

mod campaign;
mod console;
mod diagnostic;
pub mod diff;
mod github;
pub mod html;
mod ir;
mod json;
mod junit;
mod markdown;
pub mod merge;
mod phrase;
pub mod progress;
mod report;
pub mod terminal;
mod text;
mod window;

use std::io::{self, Write};

pub use campaign::call as step_as_script;
pub use console::Console;
pub use json::{read_json, stored_status};
pub use report::{Exit, Report};
pub use text::{count, printable};

crun_core::named_enum! {
    pub enum Format as "report kind" {
        Json = "json",
        Junit = "junit",
        Markdown = "markdown",
        Html = "html",
    }
}

impl Format {
    pub fn quotes_ir(self) -> bool {
        matches!(self, Self::Json | Self::Markdown)
    }

    pub fn write(self, report: &Report, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Json => json::write(report, out),
            Self::Junit => junit::write(report, out),
            Self::Markdown => markdown::write(report, out),
            Self::Html => html::write(report, out),
        }
    }
}
