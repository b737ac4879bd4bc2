//! `crun bench --list`.

use crun_core::Result;
use crun_market::{Holdings, Manifest, Scenario, Slippage};
use crun_model::Settings;
use crun_protocol::ScenarioInfo;

use super::server::Server;
use super::{Options, arena_client};
use crate::say;

pub fn show(options: &Options, settings: &Settings) -> Result<()> {
    match arena_client::server_url(settings)? {
        Some(url) => Server::connect(url)?.offered()?.iter().for_each(summary),
        None if options.scenarios.is_empty() => {
            arena_client::load(&["all".into()], options)?
                .iter()
                .for_each(|scenario| manifest(scenario));
        }
        None => arena_client::load(&options.scenarios, options)?
            .iter()
            .for_each(|scenario| manifest(scenario)),
    }
    Ok(())
}

fn manifest(scenario: &Scenario) {
    let Manifest { id, title, asset, kind, difficulty, description, slippage } =
        scenario.manifest();
    let (ticks, Holdings { cash, position }) = (scenario.ticks(), scenario.start());
    let Slippage { base_bps, impact_coeff } = slippage;
    let (count, first, last) = (ticks.len(), ticks[0], ticks[ticks.len() - 1]);
    say(&format!(
        "{id}: {title} ({kind}, {asset}, difficulty {difficulty} of 5)\n  {}\n  \
         {count} ticks, from {} at {} to {} at {}\n  \
         starts with {cash} dollars and {position} units\n  \
         slippage {base_bps} bp, and {impact_coeff} bp for each 100 units\n  \
         content hash {}\n\n",
        description.trim(),
        first.last as f32,
        first.ts,
        last.last as f32,
        last.ts,
        scenario.content_hash()
    ));
}

/// A server tells only a part of a manifest.
fn summary(ScenarioInfo { id, name, asset, total_ticks, kind, description, .. }: &ScenarioInfo) {
    let [kind, description] = [kind, description].map(|text| text.as_deref().unwrap_or("?").trim());
    say(&format!("{id}: {name} ({kind}, {asset}, {total_ticks} ticks)\n  {description}\n\n"));
}
