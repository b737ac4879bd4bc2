//! `standard_actions` and `standard_invariants`.

use crun_core::Result;
use crun_runner::rhai::{Dynamic, Engine, Map};
use crun_runner::{Call, Host, Options, script_fn};

use super::Sim;
use crate::standard::{Watcher, declare_actions};

const OPTIONS: &[&str] = &["token", "prefix"];

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Gives a campaign an action for each operation and for each common attack.
        scenario "standard_actions"(call, sim: &mut Sim) => actions(call, sim, &Map::new()),
        scenario "standard_actions"(call, sim: &mut Sim, options: Map) => {
            actions(call, sim, &options)
        },
        /// Checks every later call for conservation, events in step with the state, and leaks.
        scenario "standard_invariants"(call, sim: &mut Sim) => invariants(call, sim),
    }
    host.describe(|catalogue| catalogue.options(&["standard_actions"], "options", OPTIONS));
}

fn actions(call: &Call, sim: &Sim, options: &Map) -> Result<()> {
    let options = Options::new(options, OPTIONS)?;
    let tokens = &sim.fixture().tokens;
    let default = tokens.iter().find(|token| *token == "usd").unwrap_or(&tokens[0]);
    let token =
        options.text("token")?.map_or_else(|| default.clone(), |token| token.as_str().into());
    sim.require_token(&token)?;
    declare_actions(
        call,
        sim,
        options.text("prefix")?.as_deref().map_or("sim", |prefix| prefix),
        token,
    )
}

fn invariants(call: &Call, sim: &Sim) -> Result<()> {
    let simulator = &sim.0.simulator;
    if simulator.watcher.borrow().is_some() {
        return Ok(());
    }
    let watcher = Watcher::new(&mut **simulator.ledger(), simulator.fixture.clone())?;
    simulator.watcher.replace(Some(watcher));
    // Which of the earlier amounts were public is not known, so none of them is judged.
    let earlier = call.secrets_so_far();
    call.hold(Dynamic::from(sim.clone()));
    let sim = sim.clone();
    let unwatched = format!(
        "the standard invariants watch the calls after them, and none reached simulator {}",
        sim.0.number
    );
    call.native_invariant("the standard invariants", move |call, at_end| {
        match sim.0.simulator.watcher.borrow().as_ref().filter(|_| at_end) {
            Some(watcher) => {
                sim.read(call, |ledger| {
                    watcher.check_whole(ledger, |amount| earlier.contains(amount))
                })?;
                call.require_once(unwatched.clone(), watcher.has_seen_a_call)
            }
            None => Ok(()),
        }
    })
}
