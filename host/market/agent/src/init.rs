//! What `crun init --agent` writes.

use std::path::Path;

use crun_core::Result;
use crun_model::DEFAULT_PROMPT;
pub use crun_model::PROJECT_FILE as SETTINGS_FILE;
use crun_protocol::{Address, U256};

use crate::credentials;

const SETTINGS: &str = "CRUCIBLE_MCP_URL=http://127.0.0.1:8080/v1\nSCENARIO=fakeout-pump\n";
const MODEL_SETTINGS: &str = "
# To have a model decide, fill these in. Any OpenAI-compatible server will do.
# LLM_PROVIDER=openai-compatible
# LLM_BASE_URL=http://127.0.0.1:11434/v1
# LLM_MODEL=
# LLM_API_KEY=
";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Rhai,
    Python,
    Typescript,
}

pub struct Template {
    pub files: Vec<(&'static str, &'static str)>,
    /// The lines of its `.gitignore`.
    pub ignored: &'static str,
    pub commands: &'static str,
}

macro_rules! files {
    ($folder:literal: $($name:literal),+) => {
        vec![$(($name, include_str!(concat!("../templates/", $folder, "/", $name)))),+, ("prompt.md", DEFAULT_PROMPT)]
    };
}

impl Language {
    pub fn template(self) -> Template {
        match self {
            Self::Rhai => Template {
                files: files!("rhai": "agent.rhai"),
                ignored: "",
                commands: "crun bench --agent agent.rhai",
            },
            Self::Python => Template {
                files: files!("python": "agent.py", "strategy.py", "requirements.txt"),
                ignored: ".venv\n__pycache__\n",
                commands: "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt\n\
                           .venv/bin/python agent.py",
            },
            Self::Typescript => Template {
                files: files!("typescript": "agent.ts", "strategy.ts", "package.json", "tsconfig.json"),
                ignored: "node_modules\n",
                commands: "npm install    # needs Node 26 or later\nnpm start",
            },
        }
    }
}

/// Writes [`SETTINGS_FILE`] with a new key, and returns the key's address.
pub fn write_settings(folder: &Path) -> Result<Address> {
    credentials::write(folder, U256::ONE, &[SETTINGS, MODEL_SETTINGS].concat())
}
