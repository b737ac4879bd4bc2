//! The command line of `crun bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crun_arena::PriceOptions;
use crun_core::limits::{Budget, split_limit};
use crun_core::{Fault, Result};
use crun_model::Settings;

const SETTINGS: &str = "A NAME in brackets is also a setting. Settings come from \
~/.crucible/config.env, then ./crucible.env, then the shell, then flags; a later one wins. \
AGENT_PRIVATE_KEY is a setting alone.";

#[derive(clap::Args)]
#[command(after_help = SETTINGS)]
pub struct Options {
    /// An id, a scenario folder, a candle CSV, or `all`; may repeat [SCENARIO]
    #[arg(short, long = "scenario", value_name = "SCENARIO")]
    pub scenarios: Vec<String>,
    #[command(flatten)]
    pub prices: PriceOptions,
    /// Run this Rhai script's `decide` in place of a model; may repeat
    #[arg(long = "agent", value_name = "FILE.rhai")]
    pub scripts: Vec<String>,
    /// anthropic (default), openai, google, mistral, openrouter, ollama or openai-compatible [LLM_PROVIDER]
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
    /// A model of that provider, or PROVIDER=MODEL; may repeat [LLM_MODEL]
    #[arg(short, long = "model", value_name = "MODEL")]
    pub models: Vec<String>,
    /// The provider's key. Other users can see a flag, so prefer the setting [LLM_API_KEY]
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub llm_api_key: Option<String>,
    /// The provider's address, with its version, such as http://localhost:11434/v1 [LLM_BASE_URL]
    #[arg(long, value_name = "URL")]
    pub llm_base_url: Option<String>,
    /// The model's system prompt [LLM_PROMPT_FILE]
    #[arg(long, value_name = "FILE")]
    pub prompt_file: Option<String>,
    /// The most tokens in a reply, reasoning included; 16384 by default [LLM_MAX_TOKENS]
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<String>,
    /// How much the model reasons: none, minimal, low, medium, high, xhigh or max [LLM_EFFORT]
    #[arg(long, value_name = "LEVEL")]
    pub effort: Option<String>,
    /// Replay the model's recorded replies, and ask no provider [CRUN_OFFLINE]
    #[arg(long)]
    pub offline: bool,
    /// Where replies are recorded [default: replies/ in the data folder]
    #[arg(long, value_name = "DIR")]
    pub replies: Option<PathBuf>,

    /// The embedded arena's rules: standard (default) or crucible
    #[arg(long, value_name = "NAME")]
    pub rules: Option<String>,
    /// The embedded arena's folder [default: CRUN_DATA, or ~/.crucible/arena]
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// Play on this server, not in the embedded arena [CRUCIBLE_MCP_URL]
    #[arg(long, value_name = "URL")]
    pub mcp_url: Option<String>,
    /// testnet, galileo or mainnet. Without --mcp-url, plays on the hosted Crucible server [NETWORK]
    #[arg(short, long, value_name = "NAME")]
    pub network: Option<String>,
    /// The agent's token; 1 by default [AGENT_TOKEN_ID]
    #[arg(short, long, value_name = "ID")]
    pub token: Option<String>,
    /// A label for the leaderboard
    #[arg(long, value_name = "NAME", default_value = "crun")]
    pub framework: String,
    /// A label for the leaderboard
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub agent_version: String,

    /// Open each run's live page
    #[arg(long)]
    pub watch: bool,
    /// Write the results as JSON
    #[arg(long = "report", value_name = "json=FILE", value_parser = report)]
    pub reports: Vec<PathBuf>,
    /// How many runs go at once
    #[arg(short, long, value_name = "N", default_value = "4")]
    pub jobs: NonZeroUsize,
    /// Change a script's limit: operations or seconds for each tick, or memory (MiB); may repeat
    #[arg(long = "limit", value_name = "NAME=N")]
    pub limits: Vec<String>,
    /// Show the scenarios' manifests, and run nothing
    #[arg(long, conflicts_with = "credentials")]
    pub list: bool,
    /// Write ./crucible.env with a fresh key to delegate, and run nothing
    #[arg(long)]
    pub credentials: bool,
}

fn report(text: &str) -> Result<PathBuf, &'static str> {
    let file = text.strip_prefix("json=").filter(|file| !file.is_empty());
    file.map(PathBuf::from).ok_or("expected json=FILE")
}

impl Options {
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::load()?;
        for (name, value) in [
            ("LLM_PROVIDER", &self.provider),
            ("LLM_API_KEY", &self.llm_api_key),
            ("LLM_BASE_URL", &self.llm_base_url),
            ("LLM_PROMPT_FILE", &self.prompt_file),
            ("LLM_MAX_TOKENS", &self.max_tokens),
            ("LLM_EFFORT", &self.effort),
            ("CRUCIBLE_MCP_URL", &self.mcp_url),
            ("NETWORK", &self.network),
            ("AGENT_TOKEN_ID", &self.token),
        ] {
            settings.flag(name, value.as_deref());
        }
        if settings.get("LLM_PROVIDER").is_none() {
            // The general key and address must belong to one provider, however many play.
            let named: Option<Vec<_>> = self.models.iter().map(|m| m.split_once('=')).collect();
            let first = named.and_then(|named| Some(named.first()?.0));
            settings.flag("LLM_PROVIDER", first.or(Some(settings.provider()?.name())));
        }
        settings.flag("CRUN_OFFLINE", self.offline.then_some("1"));
        Ok(settings)
    }

    pub fn budget(&self) -> Result<Budget> {
        let mut budget = Budget::default();
        for limit in &self.limits {
            let (name, value) = split_limit(limit)
                .ok_or_else(|| Fault::input("--limit takes NAME=N with N above 0"))?;
            budget.set(name, value)?;
        }
        Ok(budget)
    }

    pub fn folder(&self) -> Result<PathBuf> {
        crun_arena::data_folder(self.data.as_deref())
    }
}
