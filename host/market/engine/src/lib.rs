//! A market of one asset: its scenarios, its rules, the engine that fills orders, and the
//! scorecard. Knows nothing of Rhai or of any network.

mod builtin;
mod bundle;
mod candles;
pub mod figures;
pub mod json;
mod order;
mod rules;
mod run;
mod scenario;
mod score;
mod time;

use std::path::Path;

use crun_core::Result;

pub use builtin::{BUILT_IN, built_in};
pub use bundle::BUNDLE_FILES;
pub use candles::{DecimalMark, PriceFormat};
pub use order::{Fill, Kind, Order, Refusal, Side};
pub use rules::{Margin, Rules};
pub use run::{Execution, Observation, Run};
pub use scenario::{Holdings, Manifest, News, Scenario, Slippage, Tick};
pub use score::{PublishedScorecard, Scorecard};
pub use time::Time;

/// Whether `name` is to be read as a path, and not as the id of a built-in scenario.
pub fn names_a_file(name: &str) -> bool {
    name.contains(['/', '\\', '.'])
}

/// Reads a Crucible scenario folder, or a CSV file of candles, which `format` describes.
pub fn read(path: &Path, format: &PriceFormat) -> Result<Scenario> {
    if path.is_dir() { bundle::read(path) } else { candles::read(path, format) }
}

/// The scenarios that a user named on the command line: built-in ones, folders and files.
pub fn load(names: &[String], format: &PriceFormat) -> Result<Vec<Scenario>> {
    let is_path =
        |name: &str| names_a_file(name) || (!BUILT_IN.contains(&name) && Path::new(name).exists());
    if !names.iter().any(|name| is_path(name) && !Path::new(name).is_dir()) {
        format.require_unset()?;
    }
    let load =
        |name: &String| if is_path(name) { read(Path::new(name), format) } else { built_in(name) };
    names.iter().map(load).collect()
}
