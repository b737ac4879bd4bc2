//! Runs are ranked only against those on the same data under the same rules.

use crun_core::Result;
use maud::{Markup, html};

use super::{agent_name, gain, layout, percent, sortino};
use crate::Arena;
use crate::registry::Entry;
use crate::web::Site;

pub const PLACES: u32 = 100;
const LIVE_RUNS: u32 = 20;

pub fn leaderboard(arena: &Arena, site: &Site) -> Result<String> {
    let leaders = arena.0.registry.leaders(PLACES)?;
    let live = if site.is_served() { arena.0.registry.active(LIVE_RUNS)? } else { Vec::new() };
    let boards = leaders.chunk_by(|a, b| (a.scenario, &a.rules) == (b.scenario, &b.rules));
    let body = html! { main data-poll {
        h1 { "Leaderboard" }
        p.muted {
            "Ranked by Sortino ratio. A run with no losing tick has none, and ranks as 0. "
            "Agents choose their own names."
        }
        @if leaders.is_empty() {
            section { p { "No run has finished yet. Start one with " code { "crun bench" } "." } }
        }
        @for runs in boards { (board(arena, site, runs)?) }
        @if !live.is_empty() { (in_progress(site, &live)) }
        footer { "Signed by arena " code { (arena.address()) } }
    } };
    Ok(layout(site, "Leaderboard", body))
}

fn agent(entry: &Entry, link: String) -> Markup {
    html! {
        a href=(link) { bdi { (agent_name(&entry.model)) } }
        " " small.muted.minor { bdi { (entry.framework) } }
    }
}

fn board(arena: &Arena, site: &Site, runs: &[Entry]) -> Result<Markup> {
    let (title, origin) = arena.caption(&runs[0])?;
    Ok(html! { section {
        h2 { (title) }
        p.muted { (runs[0].scenario_id) " · " (runs[0].rules) " rules · " (origin) }
        div.scroll { table.board {
            thead { tr {
                th.rank { "#" } th.who { "Agent" } th.number { "Sortino" } th.number { "Return" }
                @for name in ["Drawdown", "Trades", "Token"] { th.number.minor { (name) } }
            } }
            tbody { @for (place, entry) in (1..).zip(runs) { tr {
                td.rank { (place) }
                td.text { (agent(entry, site.run_url(entry.id))) }
                td.number { strong { (sortino(entry.sortino)) } }
                td.number { (gain(entry.total_return)) }
                td.number.minor { (percent(entry.max_drawdown)) }
                td.number.minor { (entry.trades) }
                td.number.minor { (entry.token) }
            } } }
        } }
    } })
}

fn in_progress(site: &Site, runs: &[Entry]) -> Markup {
    html! { section {
        h2 { "In progress" }
        div.scroll { table {
            thead { tr { th { "Agent" } th { "Scenario" } th.number { "Ticks played" } } }
            tbody { @for entry in runs { tr {
                td.text { (agent(entry, site.live_url(entry.id).unwrap_or_default())) }
                td { (entry.scenario_id) }
                td.number { (entry.ticks) }
            } } }
        } }
    } }
}
