//! `market`, and running a scripted agent on one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use crun_core::Result;
use crun_core::files::folder_of;
use crun_core::hash::Digest;
use crun_market::{BUILT_IN, BUNDLE_FILES, DecimalMark, Order, PriceFormat, Rules, Run, Scenario};
use crun_runner::rhai::{Array, Dynamic, Engine, FnPtr, Map};
use crun_runner::{Call, Host, Options, script_fn, script_type};

use crate::card::Card;
use crate::tick::History;
use crate::{desk, orders};

const OPTIONS: &[&str] = &["rules", "time", "close", "decimal"];

pub struct Loaded {
    pub scenario: Arc<Scenario>,
    pub fingerprint: Digest,
}

#[derive(Clone)]
pub struct Market {
    pub loaded: Rc<Loaded>,
    pub rules: Rules,
}

/// The scenarios that a pack has named, so that a file is read once.
#[derive(Default)]
struct MarketCache(RefCell<HashMap<(String, PriceFormat), Rc<Loaded>>>);

pub fn install(engine: &mut Engine, host: &Host) {
    script_type! { engine, host, "Market", market: Market;
        /// The scenario's id.
        "id" => market.loaded.scenario.id().to_owned(),
        /// The kind that its manifest gives.
        "kind" => market.loaded.scenario.manifest().kind.clone(),
        /// How many ticks it has.
        "ticks" => market.loaded.scenario.ticks().len() as i64,
    }
    script_fn! { engine, host;
        /// A built-in scenario by its id, or a file or folder of prices by its path from the pack.
        /// `rules` is `standard`, the default, or `crucible`. For a CSV file, `time` and `close` name
        /// its columns, and `decimal` is its decimal mark.
        scenario "market"(call, name: &str) => open(call, name, &Map::new()),
        scenario "market"(call, name: &str, options: Map) => open(call, name, &options),
        /// The ids of the built-in scenarios.
        plain "markets"() => Array::from(BUILT_IN.map(Dynamic::from)),
        /// The scorecard of spending the cash on the first tick.
        scenario "buy_and_hold"(call, market: Market) => buy_and_hold(call, &market),
        /// Plays every tick from a fresh account. The agent gets a `Tick` and returns an order.
        scenario "run"(call, market: Market, agent: FnPtr) => run(call, &market, agent),
    }
    host.describe(|catalogue| {
        catalogue.options(&["market"], "options", OPTIONS);
        catalogue.closure_of::<crate::tick::Tick>(&["run"], "agent");
    });
}

fn run(call: &Call, market: &Market, agent: FnPtr) -> Result<Card> {
    let (mut agent, history) = (call.repeated(agent, "|tick| hold()")?, History::default());
    desk::play(call, market, |observation| {
        let tick = observation.tick_id;
        Ok(orders::decision(agent(history.show(observation))?, tick)?.order)
    })
}

fn buy_and_hold(call: &Call, market: &Market) -> Result<Card> {
    let mut first = Some(Run::new(market.loaded.scenario.clone(), market.rules).spend_all()?);
    desk::play(call, market, |_| Ok(first.take().unwrap_or(Order::HOLD)))
}

fn open(call: &Call, name: &str, options: &Map) -> Result<Market> {
    let options = Options::new(options, OPTIONS)?;
    let rules = options.text("rules")?.map_or(Ok(Rules::default()), |name| Rules::named(&name))?;
    let column = |key| match options.count(key) {
        Ok(number) => Ok(number.map(|number| number.to_string())),
        Err(_) => options.text(key).map(|heading| heading.map(String::from)),
    };
    let decimal = options.text("decimal")?.map(|mark| DecimalMark::parse(&mark)).transpose()?;
    let key =
        (name.into(), PriceFormat { time: column("time")?, close: column("close")?, decimal });
    let cache = call.of_pack::<MarketCache>();
    let mut cache = cache.0.borrow_mut();
    if !cache.contains_key(&key) {
        let scenario = Arc::new(load(call, name, &key.1)?);
        cache.insert(key.clone(), Loaded { fingerprint: scenario.fingerprint(), scenario }.into());
        call.excuse_time();
    }
    Ok(Market { loaded: cache[&key].clone(), rules })
}

fn load(call: &Call, name: &str, format: &PriceFormat) -> Result<Scenario> {
    let built_in =
        || crun_market::built_in(name).and_then(|it| format.require_unset().map(|()| it));
    if BUILT_IN.contains(&name) {
        return built_in();
    }
    let [manifest, others @ ..] = BUNDLE_FILES.map(|file| call.locate(&format!("{name}/{file}")));
    match manifest {
        Ok(manifest) => {
            format.require_unset()?;
            others.into_iter().try_for_each(|file| file.map(drop))?;
            crun_market::read(folder_of(&manifest), format)
        }
        Err(_) if crun_market::names_a_file(name) => crun_market::read(&call.locate(name)?, format),
        Err(_) => built_in(),
    }
}
