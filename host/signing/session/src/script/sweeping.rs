//! `w.sweep()`: shows each case to the script's invariants, and returns the cases.

use std::collections::BTreeSet;

use crun_core::step::Argument;
use crun_core::{Fault, Result, vocabulary};
use crun_runner::rhai::{Array, Engine, Map};
use crun_runner::{Call, Host, Options, from_json, script_fn};
use serde_json::{Value, json};

use super::coverage::note_campaign_duty;
use super::driver::{Handle, record, take_step};
use super::frame_kinds;
use crate::documents;
use crate::names::{Lifecycle, Store};
use crate::sweep::{self, Case, End, FAULTLESS, FAULTS, Stepper, Sweep, Unwatched};
use crate::world::{Interception, World};

const OPTIONS: &[&str] = &["faults"];

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Runs the open sessions to their end once for each fault at each frame, on copies of the
        /// world, and returns the cases. It fails at the first that breaks a standard invariant or
        /// one of the script's.
        scenario "sweep"(call, w: &mut Handle) => w.sweep(call, &Map::new()),
        scenario "sweep"(call, w: &mut Handle, options: Map) => w.sweep(call, &options),
    }
    host.describe(|catalogue| {
        catalogue.options(&["sweep"], "options", OPTIONS);
        catalogue.names(&["sweep"], "options.faults", "fault", &FAULTS);
    });
}

/// Evaluates the script's invariants after each step of a copy, which stands in for the world
/// meanwhile.
struct Watched<'a> {
    call: &'a Call<'a>,
    handle: &'a Handle,
    /// The steps that the world itself had taken when the sweep began.
    steps_before: usize,
}

impl Stepper for Watched<'_> {
    fn step(&self, copy: &mut World, taken: usize, fault: Option<Interception>) -> Result<()> {
        let Some(entry) = take_step(copy, fault)? else { return Ok(()) };
        self.call.excuse_time();
        // `stable` reads the journal, so that must hold this copy's steps and no other's.
        self.handle.log().journal.truncate(self.steps_before + taken);
        self.handle.log().journal.push(entry);

        let driver = &self.handle.0;
        std::mem::swap(&mut *driver.world.borrow_mut(), copy);
        driver.shows_copy.set(true);
        let result = self.call.evaluate_invariants_in_case();
        driver.shows_copy.set(false);
        std::mem::swap(&mut *driver.world.borrow_mut(), copy);
        result
    }

    fn in_case<T>(&self, name: &dyn Fn() -> String, run: impl FnOnce() -> T) -> T {
        self.call.in_case(name, run)
    }
}

impl Handle {
    fn sweep(&self, call: &Call, options: &Map) -> Result<Array> {
        let chosen = Options::new(options, OPTIONS)?.texts("faults")?;
        let pick =
            |name: &str| vocabulary::pick("fault", name, &FAULTS.map(|fault| (fault, fault)));
        let wanted = match chosen {
            Some(names) => names.iter().map(|name| pick(name)).collect::<Result<_>>()?,
            None => FAULTS.to_vec(),
        };
        self.require_no_copy()?;
        call.begin_step()?;
        let Sweep { faultless, cases } = match self.try_cases(call, &wanted) {
            Ok(sweep) => sweep,
            Err(fault) => return call.check("sweep", Some(fault)).map(|()| Array::new()),
        };
        for end in faultless {
            let session = end.session;
            let score = self.world().session(session).plan.score;
            note_campaign_duty(call, score, end.lifecycle == Lifecycle::Published)?;
            self.log().coverage.of(session).swept = Some(end);
        }

        let mut step = self.new_step("sweep");
        step.add("cases", Argument::Count(cases.len() as u64));
        for state in [Lifecycle::Published, Lifecycle::Aborted, Lifecycle::TimedOut] {
            let last_ends = cases.iter().filter_map(|case| case.ends.last());
            let count = last_ends.filter(|end| end.lifecycle == state).count();
            step.add(state.name(), Argument::Count(count as u64));
        }
        record(call, &step)?;
        call.check("sweep", None)?;
        self.show_cases(call, &cases)
    }

    fn try_cases(&self, call: &Call, wanted: &[&str]) -> Result<Sweep> {
        let (world, steps_before) = (self.world().clone(), self.steps());
        let sweep = if call.has_script_invariants() {
            let stepper = Watched { call, handle: self, steps_before };
            // The path from which the cases branch is a copy too.
            call.in_case(&|| FAULTLESS.into(), || sweep::sweep(&world, wanted, &stepper))
        } else {
            sweep::sweep(&world, wanted, &Unwatched)
        };
        self.log().journal.truncate(steps_before);
        call.excuse_time();
        match sweep? {
            sweep if sweep.cases.is_empty() => Err(Fault::failed("the sweep had no case to try")),
            sweep => Ok(sweep),
        }
    }

    fn show_cases(&self, call: &Call, cases: &[Case]) -> Result<Array> {
        let config = self.world().config.clone();
        // A timeout's reason is a sentence, which differs from another by a peer's alias alone.
        let reasons =
            cases.iter().flat_map(|case| &case.ends).filter_map(|end| end.reason.as_deref());
        let reasons = BTreeSet::from_iter(reasons.filter(|reason| !reason.contains(' ')));
        let shape = self
            .0
            .cast
            .shape(&["peer", "from", "to", "fault.peer"])
            .with("type", "frame type", &["local-call", "egress", "ingress"])
            .with("kind", "kind", &frame_kinds())
            .with("state", "lifecycle state", Lifecycle::NAMES)
            .with("states", "lifecycle state", Lifecycle::NAMES)
            .with_open("reason", "reason", &Vec::from_iter(reasons))
            .with("fault.name", "fault", &FAULTS)
            .with("fault.preserve", "item to preserve", Store::NAMES);
        let show = |Case { frame, action, ends }: &Case| {
            let mut case = documents::header(&config, frame);
            case["fault"] = documents::action(action);
            // A signature that follows a failed refresh must not hide that failure.
            let failed = ends.iter().find(|end| end.lifecycle != Lifecycle::Published);
            case["state"] = failed.map_or(Lifecycle::Published, |end| end.lifecycle).name().into();
            case["reason"] = failed.map_or(Value::Null, |end| json!(end.reason));
            if ends.len() > 1 {
                case["states"] =
                    ends.iter().map(|End { lifecycle, .. }| lifecycle.name()).collect();
            }
            let mut case = from_json(&case);
            shape.mark(call, &mut case).map(|()| case)
        };
        cases.iter().map(show).collect()
    }
}
