//! Where the pages are: on a server, or in the arena's folder.

use std::path::Path;

use crun_core::{Fault, Result};
use crun_protocol::B256;
use reqwest::Url;

#[derive(Clone)]
pub struct Site {
    /// Ends with a slash.
    base: String,
    served: bool,
}

impl Site {
    pub const LEADERBOARD_FILE: &str = "leaderboard.html";

    pub fn served(base: &str) -> Self {
        Self { base: format!("{}/", base.trim_end_matches('/')), served: true }
    }

    pub fn files(folder: &Path) -> Result<Self> {
        let url = std::path::absolute(folder).ok().and_then(|p| Url::from_directory_path(p).ok());
        let unusable = || Fault::input(format!("`{}` cannot be a folder", folder.display()));
        Ok(Self { base: url.ok_or_else(unusable)?.into(), served: false })
    }

    /// For links between files, which must hold when their folder moves.
    pub fn files_from(base: &str) -> Self {
        Self { base: base.into(), served: false }
    }

    pub fn is_served(&self) -> bool {
        self.served
    }

    pub fn run_path(run: B256) -> String {
        format!("runs/{run}.html")
    }

    pub fn trace_path(run: B256) -> String {
        format!("traces/{run}.jsonl")
    }

    pub fn leaderboard_url(&self) -> String {
        format!("{}{}", self.base, if self.served { "" } else { Self::LEADERBOARD_FILE })
    }

    pub fn run_url(&self, run: B256) -> String {
        let path = if self.served { format!("runs/{run}") } else { Self::run_path(run) };
        format!("{}{path}", self.base)
    }

    pub fn live_url(&self, run: B256) -> Option<String> {
        self.served.then(|| format!("{}runs/live/{run}", self.base))
    }

    pub fn trace_url(&self, run: B256) -> String {
        format!("{}{}", self.base, Self::trace_path(run))
    }
}
