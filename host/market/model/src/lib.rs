//! Language models as trading agents. Knows nothing of Rhai or of arenas.

mod client;
mod dialect;
mod provider;
mod reasoning;
mod recording;
mod reply;
mod retry;
mod settings;
mod trader;

pub use provider::{Effort, Model, Provider};
pub use recording::Recording;
pub use reply::{Decision, parse as parse_reply};
pub use settings::{PROJECT_FILE, Settings, parse as parse_settings};
pub use trader::{Counts, DEFAULT_PROMPT, Trader};
