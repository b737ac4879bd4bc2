//! The leaderboard and the page of a run. Templates escape every text; only the style sheets
//! are put in as they are.

mod leaderboard;
mod run;

use std::io::Write;
use std::sync::{Mutex, PoisonError};

use crun_core::Result;
use crun_core::files::{Staged, unwritable};
use crun_market::figures::{percent, signed_percent, sortino};
use crun_protocol::B256;
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use leaderboard::leaderboard;
pub use run::run;

use crate::Arena;
use crate::registry::Entry;
use crate::web::Site;

pub const SCRIPT: &str = include_str!("live.js");

/// Writes a finished run's trace and page, and the leaderboard, into the arena's folder.
pub fn export(arena: &Arena, finished: B256) -> Result<()> {
    // Otherwise an older leaderboard could replace a newer one.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (folder, registry) = (&arena.0.folder, &arena.0.registry);
    let write = |name: &str, text: String| {
        let mut file = Staged::create(&folder.join(name))?;
        file.write_all(text.as_bytes()).map_err(|error| unwritable(file.target(), &error))?;
        file.commit()
    };
    let write_run = |entry: &Entry| {
        let page = Site::run_path(entry.id);
        if folder.join(&page).exists() {
            return Ok(());
        }
        let mut trace = Staged::create(&folder.join(Site::trace_path(entry.id)))?;
        registry.trace(entry, |line| {
            writeln!(trace, "{line}").map_err(|error| unwritable(trace.target(), &error))
        })?;
        trace.commit()?;
        write(&page, run(arena, &Site::files_from("../"), entry)?)
    };
    registry.entry(finished)?.iter().try_for_each(write_run)?;
    // The leaderboard also links to runs that a server, or a process since killed, finished.
    // One of those that cannot be drawn must not cost every later run its score.
    registry.leaders(leaderboard::PLACES)?.iter().for_each(|entry| drop(write_run(entry)));
    write(Site::LEADERBOARD_FILE, leaderboard(arena, &Site::files_from(""))?)
}

pub fn missing(site: &Site) -> String {
    let body = html! { main {
        h1 { "Not found" }
        p.muted { "This arena has no such run, or the run has no trace yet." }
    } };
    layout(site, "Not found", body)
}

fn layout(site: &Site, title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · crun arena" }
                link rel="icon" href="data:,";
                style { (PreEscaped(crun_report::html::THEME)) (PreEscaped(include_str!("style.css"))) }
                @if site.is_served() { script type="module" src="/live.js" {} }
            }
            body {
                nav {
                    strong { "crun arena" }
                    a href=(site.leaderboard_url()) { "Leaderboard" }
                    span #offline hidden role="status" { "The arena is not answering" }
                }
                (body)
            }
        }
    };
    page.into_string()
}

fn gain(fraction: f64) -> Markup {
    html! { span.up[fraction > 0.0].down[fraction < 0.0] { (signed_percent(fraction)) } }
}

/// Cents for ordinary amounts, and four digits of a tiny or a vast one.
fn amount(value: f64) -> String {
    match value.abs() {
        0.0 | 1.0..1e12 => format!("{value:.2}"),
        1e-9..1.0 => format!("{value:.*}", (3.0 - value.abs().log10().floor()) as usize),
        _ => format!("{value:.3e}"),
    }
}

fn agent_name(model: &str) -> &str {
    if model.trim().is_empty() { "unnamed agent" } else { model }
}
