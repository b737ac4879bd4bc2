//! Markets in packs, `crun bench` and `crun init --agent`. Every address is one that a test opened.

mod bench;
pub mod mock;
mod packs;
mod prices;
#[cfg(unix)]
mod programs;
mod providers;
mod recordings;
mod replies;

use crate::project::Project;

const THREE_TICKS: &str = "date,close\n2026-01-01,100\n2026-01-02,110\n2026-01-03,99\n";

/// Buys one unit on tick 40 and sells it on tick 70.
const SWING: &str =
    "fn decide(tick) { switch tick.index { 40 => buy(1), 70 => sell(1), _ => hold() } }";

/// The settings that the shell of whoever runs the tests might hold. An empty one is unset.
const SETTINGS: &str = "AGENT_PRIVATE_KEY AGENT_TOKEN_ID CRUCIBLE_MCP_URL CRUCIBLE_WEB_URL NETWORK \
    SCENARIO CRUN_DATA CRUN_OFFLINE MODEL LLM_MODEL LLM_PROVIDER LLM_API_KEY LLM_BASE_URL \
    LLM_MAX_TOKENS LLM_EFFORT GEMINI_API_KEY GOOGLE_API_KEY \
    LLM_PROMPT_FILE ANTHROPIC_API_KEY OPENAI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY MISTRAL_API_KEY \
    OPENROUTER_API_KEY";

/// A project with a home of its own, `three.csv` and `swing.rhai`.
pub fn project() -> Project {
    let mut project = Project::new();
    let home = project.path("home");
    project.set("HOME", home).write("three.csv", THREE_TICKS).write("swing.rhai", SWING);
    SETTINGS.split(' ').for_each(|name| _ = project.set(name, ""));
    project
}

/// The text of every file in the project, the arena's database included.
fn all_stored(project: &Project) -> String {
    let entries = walkdir::WalkDir::new(project.path("")).into_iter().flatten();
    let bytes: Vec<u8> = entries.flat_map(|entry| std::fs::read(entry.path())).flatten().collect();
    String::from_utf8_lossy(&bytes).into()
}
