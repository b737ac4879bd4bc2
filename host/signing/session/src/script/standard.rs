//! `sweep`, `standard_actions` and `standard_invariants`.

use crun_core::hooks::Action;
use crun_core::step::Argument;
use crun_core::{Fault, Result, vocabulary};
use crun_runner::rhai::{Array, Dynamic, Engine, Map};
use crun_runner::{Call, Generator, Host, NativeAction, Options, from_json, script_fn};
use serde_json::json;

use super::driver::{Handle, record};
use super::frame_kinds;
use crate::names::{Lifecycle, Score, Store};
use crate::sweep::{self, Case, FAULTS, Recordings};
use crate::world::{Interception, Kind, Message};
use crate::{documents, invariants};

/// More at once would spread a run's steps too thin for any session to finish.
const MOST_OPEN: usize = 2;

const SWEEP_OPTIONS: &[&str] = &["faults"];

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Runs the open sessions to their end once for each fault at each frame, on copies of the
        /// world, and returns the cases. It fails at the first that breaks a standard invariant.
        scenario "sweep"(call, w: &mut Handle) => w.sweep(call, &Map::new()),
        scenario "sweep"(call, w: &mut Handle, options: Map) => w.sweep(call, &options),
        /// Gives a campaign the actions `sign`, `step`, `fault` and `heal`.
        scenario "standard_actions"(call, w: &mut Handle) => w.declare_actions(call),
        /// Declares the invariants that every signing session must keep.
        scenario "standard_invariants"(call, w: &mut Handle) => declare_invariants(call, w),
    }
    host.describe(|catalogue| {
        catalogue.options(&["sweep"], "options", SWEEP_OPTIONS);
        catalogue.names(&["sweep"], "options.faults", "fault", &FAULTS);
    });
}

fn declare_invariants(call: &Call, w: &Handle) -> Result<()> {
    call.hold(Dynamic::from(w.clone()));
    let w = w.clone();
    call.native_invariant("the standard signing invariants", move |call, at_end| {
        // One run of a campaign may well take no step.
        if at_end && call.is_campaign() {
            let unmet = format!("no session of world {} was ever published", w.0.number);
            call.note_duty(unmet, w.has_session(|state| state == Lifecycle::Published));
        } else if at_end && !w.has_session(|state| state != Lifecycle::Created) {
            return Err(Fault::failed("the standard signing invariants checked nothing")
                .help("begin a session with `score`, and `run` the world"));
        }
        w.check_invariants()
    })
}

impl Handle {
    fn has_session(&self, is_wanted: fn(Lifecycle) -> bool) -> bool {
        self.world().sessions.iter().any(|session| is_wanted(session.lifecycle))
    }

    fn check_invariants(&self) -> Result<()> {
        let (world, mut log) = (self.world(), self.log());
        let unverified = &world.sessions[log.verified..];
        unverified.iter().try_for_each(|session| invariants::check(&world.config, session))?;
        log.verified += unverified.iter().take_while(|each| each.lifecycle.has_ended()).count();
        Ok(())
    }

    fn sweep(&self, call: &Call, options: &Map) -> Result<Array> {
        let chosen = Options::new(options, SWEEP_OPTIONS)?.texts("faults")?;
        let pick =
            |name: &str| vocabulary::pick("fault", name, &FAULTS.map(|fault| (fault, fault)));
        let wanted = match chosen {
            Some(names) => names.iter().map(|name| pick(name)).collect::<Result<_>>()?,
            None => FAULTS.to_vec(),
        };
        call.begin_step()?;
        let cases = sweep::sweep(&self.world(), &wanted);
        call.excuse_time();
        let empty = || Fault::failed("the sweep had no case to try");
        let cases = cases.and_then(|cases| if cases.is_empty() { Err(empty()) } else { Ok(cases) });
        let cases = match cases {
            Ok(cases) => cases,
            Err(fault) => return call.check("sweep", Some(fault)).map(|()| Array::new()),
        };
        let mut step = self.new_step("sweep");
        step.add("cases", Argument::Count(cases.len() as u64));
        for end in [Lifecycle::Published, Lifecycle::Aborted, Lifecycle::TimedOut] {
            let count = cases.iter().filter(|case| case.lifecycle == end).count();
            step.add(end.name(), Argument::Count(count as u64));
        }
        record(call, &step)?;
        call.check("sweep", None)?;

        let config = self.world().config.clone();
        let shape = self
            .0
            .cast
            .shape(&["peer", "from", "to", "fault.peer"])
            .with("type", "frame type", &["local-call", "egress", "ingress"])
            .with("kind", "kind", &frame_kinds())
            .with("state", "lifecycle state", Lifecycle::NAMES)
            .with("fault.name", "fault", &FAULTS)
            .with("fault.preserve", "item to preserve", Store::NAMES);
        let show = |Case { frame, action, lifecycle, reason }: Case| {
            let mut case = documents::header(&config, &frame);
            case["fault"] = documents::action(&action);
            (case["state"], case["reason"]) = (lifecycle.name().into(), json!(reason));
            let mut case = from_json(&case);
            shape.mark(call, &mut case).map(|()| case)
        };
        cases.into_iter().map(show).collect()
    }

    fn declare_actions(&self, call: &Call) -> Result<()> {
        let prefix = match self.0.number {
            1 => "w".into(),
            number => format!("w{number}"),
        };
        let declare =
            |name: &str, weight, parameters, body: fn(&Handle, &Call, &[Dynamic]) -> _| {
                let (name, w) = (format!("{prefix}.{name}"), self.clone());
                let action = NativeAction { name, parameters, weight, optional: false };
                call.native_action(action, Dynamic::from(self.clone()), move |call, arguments| {
                    body(&w, call, arguments)
                })
            };
        let steps = || ("steps", Generator::Range(0, 15));
        declare("sign", 2, vec![], |w, call, _| {
            let has_room = w.world().open.len() < MOST_OPEN;
            if has_room { w.sign_next(call) } else { call.discard_step() }
        })?;
        declare("step", 2, vec![steps()], |w, call, arguments| {
            w.ensure_session(call)?;
            w.run(call, Some(number(&arguments[0]) + 1)).map(drop)
        })?;
        let fault = vec![
            steps(),
            ("fault", Generator::names(&FAULTS)),
            ("variant", Generator::Range(0, 3)),
        ];
        declare("fault", 6, fault, |w, call, arguments| {
            w.ensure_session(call)?;
            w.run(call, Some(number(&arguments[0])))?;
            w.inject(call, &arguments[1].to_string(), number(&arguments[2]))
        })?;
        declare("heal", 2, vec![], |w, call, _| {
            w.ensure_session(call)?;
            let config = w.world().config.clone();
            for (peer, alias) in config.aliases().enumerate() {
                if !w.world().reachable[peer] {
                    w.change_peer(call, alias, Kind::Reconnect)?;
                }
            }
            w.run(call, None).map(drop)
        })
    }

    fn sign_next(&self, call: &Call) -> Result<()> {
        let message = format!("message {}", self.world().sessions.len() + 1);
        self.score(call, Score::Sign, Some(Message::Bytes(message.into()))).map(drop)
    }

    fn ensure_session(&self, call: &Call) -> Result<()> {
        let is_needed = self.world().open.is_empty();
        if is_needed { self.sign_next(call) } else { Ok(()) }
    }

    /// Injects a fault of this name at the next frame that it fits.
    fn inject(&self, call: &Call, name: &str, variant: usize) -> Result<()> {
        loop {
            let world = self.world();
            let Some((_, frame)) = world.queue.head() else { return call.discard_step() };
            let mut fitting = sweep::faults(&world.config, frame);
            fitting.retain(|action| action.name() == name);
            let action = fitting.get(variant).or(fitting.last());
            // An outside peer cannot be asked for another session's frames on the side.
            let earlier = match action == Some(&Action::Replay) && !world.config.has_outside_peer()
            {
                true => Recordings::default().counterpart(&world, frame)?,
                false => None,
            };
            drop(world);
            self.step(call, action.map(|action| Interception { action, earlier }))?;
            if action.is_some() {
                return Ok(());
            }
        }
    }
}

fn number(argument: &Dynamic) -> usize {
    argument.as_int().ok().and_then(|number| number.try_into().ok()).unwrap_or(0)
}
