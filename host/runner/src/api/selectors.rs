//! The selectors, which choose calls and frames by a map of filters.

use crun_core::hooks::{Point, Selector};
use crun_core::{Fault, Result, vocabulary};
use rhai::{Engine, Map};

use crate::call::Call;
use crate::catalogue::Catalogue;
use crate::domain::{Filter, Vocabulary};
use crate::host::Host;
use crate::options::Options;
use crate::scene::Unfinished;
use crate::{script_fn, script_type};

/// A year, which keeps every sum of virtual times far from overflow.
const LONGEST_MS: i64 = 365 * 24 * 3600 * 1000;

const SELECTORS: [(&str, Point, &str); 4] = [
    ("on_call", Point::Call, "Selects the calls of any domain. It needs an action."),
    ("on_egress", Point::Egress, "Selects a signing world's frames as they leave their sender."),
    (
        "on_ingress",
        Point::Ingress,
        "Selects a signing world's frames as they reach their receiver.",
    ),
    ("on_site", Point::Site, "Selects the local calls at a site of a signing world."),
];

/// A selector that waits for its action.
#[derive(Clone)]
pub struct Unarmed {
    selector: Selector,
    id: u64,
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_type!(engine, host, "Selector", _: Unarmed);
    for (name, point, doc) in SELECTORS {
        script_fn! { engine, host;
            #[doc = doc]
            scenario name(call) => select(call, point, &Map::new()),
            scenario name(call, filters: Map) => select(call, point, &filters),
        }
    }
    script_fn! { engine, host;
        scenario "on_site"(call, site: &str) => at_site(call, site, Map::new()),
        scenario "on_site"(call, site: &str, filters: Map) => at_site(call, site, filters),
    }
    host.describe(|catalogue| describe(catalogue, &host.shared.vocabulary));
}

fn describe(catalogue: &mut Catalogue, vocabulary: &Vocabulary) {
    let (selectors, keys) = (SELECTORS.map(|(name, ..)| name), keys(vocabulary));
    catalogue.options(&selectors, "filters", &keys);
    for key in keys {
        if let Some(names) = choices(vocabulary, key).filter(|names| !names.is_empty()) {
            catalogue.entry_names(&selectors, "filters", Some(key), key, &names);
            catalogue.names(&selectors, key, key, &names);
        }
    }
}

fn all_filters(vocabulary: &Vocabulary) -> impl Iterator<Item = &Filter> {
    vocabulary.filters.iter().chain(&vocabulary.queue_filters)
}

fn keys(vocabulary: &Vocabulary) -> Vec<&'static str> {
    let mut keys = Vec::from_iter(all_filters(vocabulary).map(|filter| filter.key));
    keys.extend(["nth", "after", "before"]);
    keys
}

/// Several domains may share a key, and a value is good if any of them allows it. `None` if any
/// text will do.
fn choices(vocabulary: &Vocabulary, key: &str) -> Option<Vec<&'static str>> {
    let sharing = all_filters(vocabulary).filter(|filter| filter.key == key);
    Some(sharing.map(|filter| filter.values.as_deref()).collect::<Option<Vec<_>>>()?.concat())
}

pub(super) fn milliseconds(what: &str, ms: i64) -> Result<u64> {
    match ms {
        0..=LONGEST_MS => Ok(ms.unsigned_abs()),
        _ => Err(Fault::input(format!("{what} is from 0 to {LONGEST_MS} milliseconds"))),
    }
}

fn at_site(call: &Call, site: &str, mut filters: Map) -> Result<Unarmed> {
    match filters.insert("site".into(), site.into()) {
        Some(_) => Err(Fault::input("the site is given twice")),
        None => select(call, Point::Site, &filters),
    }
}

fn select(call: &Call, point: Point, filters: &Map) -> Result<Unarmed> {
    let vocabulary = &call.host.shared.vocabulary;
    let options = Options::new(filters, &keys(vocabulary))?;
    let time = |key| {
        let ms = options.get(key, "an integer")?;
        ms.map(|ms| milliseconds("a schedule's time", ms)).transpose()
    };
    let (nth, after, before) = (options.count("nth")?, time("after")?, time("before")?);
    if before.is_some_and(|before| before <= after.unwrap_or(0)) {
        return Err(Fault::input("the schedule is empty: `before` must be later than `after`"));
    }
    let mut selector = Selector { point, filters: Vec::new(), nth, after, before };
    for key in filters.keys() {
        let Some(key) = all_filters(vocabulary).map(|filter| filter.key).find(|it| it == key)
        else {
            continue;
        };
        let value = options.text(key)?.unwrap_or_default();
        if let Some(choices) = choices(vocabulary, key)
            && !choices.contains(&value.as_str())
        {
            return Err(vocabulary::unknown(key, &value, choices));
        }
        selector.filters.push((key, value.as_str().into()));
    }
    Ok(Unarmed { selector, id: call.scene.open(Unfinished::Selector, call.site()) })
}

impl Call<'_> {
    /// Puts a selector to use, so that it needs no action.
    pub fn take_selector(&self, on: Unarmed) -> Selector {
        self.scene.close(on.id);
        on.selector
    }
}
