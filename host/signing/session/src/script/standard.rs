//! `standard_actions` and `standard_invariants`.

use crun_core::hooks::Action;
use crun_core::{Fault, Result};
use crun_runner::rhai::{Dynamic, Engine};
use crun_runner::{Call, Generator, Host, NativeAction, script_fn};

use super::driver::Handle;
use crate::invariants;
use crate::names::{Lifecycle, Score};
use crate::sweep::{self, FAULTS, Recordings};
use crate::world::{Interception, Kind, Message, Session};

/// More at once would spread a run's steps too thin for any session to finish.
const MOST_OPEN: usize = 2;

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Gives a campaign the actions `sign`, `step`, `fault` and `heal`.
        scenario "standard_actions"(call, w: &mut Handle) => w.declare_actions(call),
        /// Declares the invariants that every signing session must keep.
        scenario "standard_invariants"(call, w: &mut Handle) => declare_invariants(call, w),
    }
}

fn declare_invariants(call: &Call, w: &Handle) -> Result<()> {
    call.hold(Dynamic::from(w.clone()));
    let w = w.clone();
    call.native_invariant("the standard signing invariants", move |call, at_end| {
        // A sweep checks these itself, at the end of each case.
        if w.0.shows_copy.get() {
            return Ok(());
        }
        // One run of a campaign may well take no step.
        if at_end && call.is_campaign() {
            let unmet = format!("no session of world {} was ever published", w.0.number);
            call.note_duty(unmet, w.has_session(|it| it.lifecycle == Lifecycle::Published));
        } else if at_end
            && !w.has_session(Session::has_made_progress)
            && !w.log().coverage.has_swept()
        {
            return Err(Fault::failed("the standard signing invariants checked nothing")
                .help("begin a session with `score`, and `run` the world"));
        }
        w.check_invariants()
    })
}

impl Handle {
    fn has_session(&self, is_wanted: fn(&Session) -> bool) -> bool {
        self.world().sessions.iter().any(|session| is_wanted(session))
    }

    fn check_invariants(&self) -> Result<()> {
        let (world, mut log) = (self.world(), self.log());
        let unverified = &world.sessions[log.verified..];
        unverified.iter().try_for_each(|session| invariants::check(&world.config, session))?;
        log.verified += unverified.iter().take_while(|each| each.lifecycle.has_ended()).count();
        Ok(())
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
