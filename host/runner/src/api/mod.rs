//! The script functions that every domain shares.

mod actions;
pub(crate) mod expect;
pub(crate) mod hooks;
pub(crate) mod invariant;
mod leaks;
mod notes;
mod numbers;
pub(crate) mod outcome;
mod private;
mod random;
mod scenario;
pub(crate) mod selectors;
pub(crate) mod subject;
pub(crate) mod track;
mod verdict;

use rhai::Engine;

use crate::host::Host;

pub(crate) fn install(engine: &mut Engine, host: &Host) {
    host.describe(|catalogue| catalogue.chapter("Scenarios and checks"));
    scenario::install(engine, host);
    expect::install(engine, host);
    verdict::install(engine, host);
    invariant::install(engine, host);
    track::install(engine, host);
    random::install(engine, host);
    notes::install(engine, host);
    outcome::install(engine, host);

    host.describe(|catalogue| catalogue.chapter("Numbers and secrets"));
    numbers::install(engine, host);
    private::install(engine, host);

    host.describe(|catalogue| catalogue.chapter("Hooks"));
    selectors::install(engine, host);
    hooks::install(engine, host);

    host.describe(|catalogue| catalogue.chapter("Campaigns"));
    scenario::install_fuzz(engine, host);
    actions::install(engine, host);
}
