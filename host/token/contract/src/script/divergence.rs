//! `divergence`: a known difference between backends, with a scenario that shows it still occurs.

use std::rc::Rc;

use crun_core::{Fault, Name, Result, vocabulary};
use crun_runner::rhai::{Array, Dynamic, Engine, FnPtr, Map};
use crun_runner::{Call, Host, Options, OutcomeHandle, script_fn};

use super::Sim;
use crate::lockstep::{ACCEPTED, Declared, Divergence, Lockstep, Only, verdict_name};
use crate::simulator::Transaction;
use crate::{Kind, Reason};

const OP: &str = "op";
const ONLY: &str = "only";
const SHIPPED_BACKENDS: [&str; 4] = ["double", "stellar", "solana", "exec"];

/// `backends` are the ones that this run has.
pub(super) fn install(engine: &mut Engine, host: &Host, backends: Rc<[&'static str]>) {
    script_fn! { engine, host;
        /// Allows one kind of disagreement between backends throughout the pack. `sides` has an
        /// `op` and each backend's verdict. `witness` returns an outcome that shows it.
        anywhere "divergence"(host, context, name: &str, sides: Map, witness: FnPtr) => {
            read(&sides, &backends).and_then(|divergence| {
                let (declared, backends) = (Rc::new(divergence), backends.clone());
                let options = scenario_options(&declared, &backends);
                host.of_pack::<Declared>().0.borrow_mut().push(declared.clone());
                host.declare_judged(context, name, &options, witness, move |call, returned| {
                    require_shown(call, &declared, &backends, returned)
                })
            })
        },
    }
    host.describe(|catalogue| {
        catalogue.names(&["divergence"], "sides.op", "operation", Kind::NAMES);
        catalogue.names(&["divergence"], "sides.only", "case", Only::NAMES);
        catalogue.closure(&["divergence"], "witness", 0);
    });
}

/// A step compares only its own parties, and might have touched others.
pub(super) fn compare_at_end(call: &Call, sim: Sim) -> Result<()> {
    call.hold(Dynamic::from(sim.clone()));
    call.at_end("the backends agree", move |call| {
        match sim.read(call, |ledger| Lockstep::behind(ledger)?.compare_all())? {
            true => call.check("agree", None),
            false => Ok(()),
        }
    })
}

fn read(map: &Map, backends: &[&'static str]) -> Result<Divergence> {
    let keys: Vec<&str> = map.keys().map(|key| key.as_str()).collect();
    let options = Options::new(map, &keys)?;
    let operations = match map.get(OP).is_some_and(Dynamic::is_string) {
        true => Vec::from_iter(options.text(OP)?),
        false => options.texts(OP)?.unwrap_or_default(),
    };
    let kinds: Vec<Kind> =
        operations.iter().map(|name| Kind::parse(name)).collect::<Result<_>>()?;

    let known = || SHIPPED_BACKENDS.iter().chain(backends).chain(&[OP, ONLY]).copied();
    let verdicts = || Reason::NAMES.iter().copied().chain([ACCEPTED]);
    let mut sides = Vec::new();
    for backend in keys.iter().copied().filter(|key| ![OP, ONLY].contains(key)) {
        if backend == "real" {
            return Err(Fault::input("`real` names no one engine here").help("write `stellar`"));
        }
        // A name like no known one may be that of a backend which another build has.
        if known().all(|name| name != backend) && vocabulary::nearest(backend, known()).is_some() {
            return Err(vocabulary::unknown("backend", backend, known()));
        }
        let said = options.text(backend)?.unwrap_or_default();
        let verdict = verdicts().find(|verdict| *verdict == said);
        let verdict = verdict.ok_or_else(|| vocabulary::unknown("verdict", &said, verdicts()))?;
        sides.push((Name::from(backend), verdict));
    }
    if kinds.is_empty() || sides.iter().all(|(_, verdict)| *verdict == sides[0].1) {
        return Err(Fault::input(
            "a divergence needs an `op`, and two backends whose verdicts differ",
        )
        .help("write `#{ op: \"merge\", double: \"empty_merge\", stellar: \"accepted\" }`"));
    }
    let only = options.text(ONLY)?.map(|name| Only::parse(&name)).transpose()?;
    Ok(Divergence { kinds, only, sides })
}

/// The witness skips in a run that has none of the divergence's backends.
fn scenario_options(divergence: &Divergence, backends: &[&str]) -> Map {
    let applies = backends.iter().any(|backend| divergence.side_of(backend).is_some());
    let needs = divergence.sides.iter().take(usize::from(!applies));
    let needs: Array = needs.map(|(backend, _)| backend.as_str().into()).collect();
    let tags: Array = vec!["divergence".into()];
    Map::from([("tags".into(), tags.into()), ("needs".into(), needs.into())])
}

fn require_shown(
    call: &Call,
    divergence: &Divergence,
    backends: &[&str],
    returned: Dynamic,
) -> Result<()> {
    let malformed = || {
        let names: Vec<&str> = divergence.kinds.iter().map(|kind| kind.name()).collect();
        Fault::input(format!(
            "the closure of a divergence must return an outcome of each `op`: {}",
            names.join(", ")
        ))
        .help("end it with the operation that diverges and no `;`, or with an array of them")
    };
    let mut unseen = divergence.kinds.clone();
    for item in returned.flatten().try_cast_result::<Array>().unwrap_or_else(|one| vec![one]) {
        let outcome = item.flatten().try_cast::<OutcomeHandle>().ok_or_else(malformed)?;
        let transaction = outcome.detail::<Transaction>().ok_or_else(malformed)?;
        let (kind, shared) = (transaction.request.operation.kind, &outcome.read().verdict);
        if !divergence.is_about(&transaction.request.operation) {
            return Err(malformed());
        }
        unseen.retain(|other| *other != kind);
        for (at, backend) in backends.iter().enumerate() {
            let Some(declared) = divergence.side_of(backend) else { continue };
            let verdict = transaction.sides.as_ref().map_or(shared, |sides| &sides[at]);
            let gone = || {
                Fault::failed(format!(
                    "the declared divergence no longer occurs: on {backend}, `{}` was {verdict}",
                    kind.name()
                ))
                .comparing(declared, verdict_name(verdict))
                .help("delete or correct the declaration")
            };
            call.check("diverges", (verdict_name(verdict) != declared).then(gone))?;
        }
    }
    if unseen.is_empty() { Ok(()) } else { Err(malformed()) }
}
