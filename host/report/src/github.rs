//! The workflow command that has GitHub Actions show a fault beside its line.

use std::env;
use std::path::{Path, PathBuf};

use crun_core::files::identity;
use crun_core::{Fault, Place};

use crate::terminal;
use crate::text::printable;

pub(crate) struct Annotator {
    workspace: PathBuf,
}

impl Annotator {
    /// `None` outside GitHub Actions.
    pub fn from_environment() -> Option<Self> {
        terminal::is("GITHUB_ACTIONS", "true").then(|| {
            let workspace = env::var_os("GITHUB_WORKSPACE").unwrap_or_else(|| ".".into());
            Self { workspace: identity(Path::new(&workspace)) }
        })
    }

    /// Points at the place of `fault`. `text` must be one that a file may hold.
    pub fn line(&self, title: &str, fault: &Fault, text: &str) -> String {
        let mut properties = Vec::new();
        if let Some((file, place)) = fault.stack.iter().find_map(|at| Some((self.file(at)?, at))) {
            properties.push(format!("file={}", property(&file)));
            let numbers = [("line", place.line), ("col", place.column)];
            let known = numbers.into_iter().take_while(|(_, number)| *number > 0);
            properties.extend(known.map(|(key, number)| format!("{key}={number}")));
        }
        properties.push(format!("title={}", property(&printable(title))));
        let message = data(text.trim_end());
        format!("::error {}::{message}\n", properties.join(","))
    }

    /// `None` for the stdlib, and for whatever else is not in the checkout.
    fn file(&self, place: &Place) -> Option<String> {
        let path = Path::new(&place.file).canonicalize().ok()?;
        let parts = path.strip_prefix(&self.workspace).ok()?.iter().map(|part| part.to_str());
        Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
    }
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
