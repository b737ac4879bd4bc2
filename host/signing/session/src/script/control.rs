//! What a script tells a world to do: scores, steps, and peers that come and go.

use crun_core::hash::Digest;
use crun_core::hooks::Selector;
use crun_core::limits::check_name;
use crun_core::step::Argument;
use crun_core::{Fault, Name, Result};
use crun_runner::rhai::{Array, Blob, Dynamic, Engine, Map};
use crun_runner::{Call, Host, Options, Unarmed, names, script_fn};
use serde_json::{Value, json};

use super::coverage::note_campaign_duty;
use super::driver::{Handle, SessionHandle, record};
use crate::documents;
use crate::names::{Score, Store};
use crate::world::{Frame, Kind, Message, stores};

const OPTIONS: &[&str] = &["message", "digest"];

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Begins a session, whose subjects the world then shows too. `sign` needs a `message`, as
        /// a string or a blob, or a `digest` of 32 bytes.
        scenario "score"(call, w: &mut Handle, name: &str) => {
            w.score(call, Score::parse(name)?, None)
        },
        scenario "score"(call, w: &mut Handle, name: &str, options: Map) => {
            w.score(call, Score::parse(name)?, message(&options)?)
        },
        /// Takes steps until the queue is empty, and returns how many.
        scenario "run"(call, w: &mut Handle) => w.run(call, None),
        /// Takes one step, or at most `count`, and returns how many.
        scenario "step"(call, w: &mut Handle) => w.run(call, Some(1)),
        scenario "step"(call, w: &mut Handle, count: i64) => {
            let count = usize::try_from(count).ok().filter(|count| *count > 0);
            let count = count.ok_or_else(|| Fault::input("`step` takes a count of 1 or more"))?;
            w.run(call, Some(count))
        },
        /// Stops before the frame, and fails if it never comes. Asked again, it goes on to the
        /// next.
        scenario "run_until"(call, w: &mut Handle, selector: Unarmed) => {
            w.run_until(call, call.take_selector(selector))
        },
        /// The peer does nothing, and its frames wait for it.
        scenario "disconnect"(call, w: &mut Handle, peer: &str) => {
            w.change_peer(call, peer, Kind::Disconnect)
        },
        /// The peer takes part again.
        scenario "reconnect"(call, w: &mut Handle, peer: &str) => {
            w.change_peer(call, peer, Kind::Reconnect)
        },
        /// The peer keeps only what `preserve` lists, and is disconnected until `reconnect`.
        scenario "restart"(call, w: &mut Handle, peer: &str, preserve: Array) => {
            w.change_peer(call, peer, Kind::Restart(stores(&names("preserve", preserve)?)?))
        },
        /// The coordinator calls `abort-session`.
        scenario "abort"(call, w: &mut Handle, reason: &str) => w.latest()?.abort(call, reason),
        scenario "abort"(call, session: &mut SessionHandle, reason: &str) => {
            session.abort(call, reason)
        },
    }
    host.describe(|catalogue| {
        catalogue.names(&["score"], "name", "score", Score::NAMES);
        catalogue.options(&["score"], "options", OPTIONS);
        catalogue.names(&["restart"], "preserve", "item to preserve", Store::NAMES);
    });
}

fn message(options: &Map) -> Result<Option<Message>> {
    let read = Options::new(options, OPTIONS)?;
    let blob =
        |key| options.get(key).and_then(|value: &Dynamic| value.flatten_clone().try_cast::<Blob>());
    let message = match blob("message") {
        Some(bytes) => Some(bytes),
        None => read.text("message")?.map(|text| text.as_bytes().into()),
    };
    let digest = match blob("digest") {
        Some(bytes) => Some(bytes),
        None => read
            .text("digest")?
            .map(|text| hex::decode(text.strip_prefix("0x").unwrap_or(&text)).unwrap_or_default()),
    };
    match (message, digest.map(<[u8; 32]>::try_from)) {
        (message, None) => Ok(message.map(Message::Bytes)),
        (None, Some(Ok(digest))) => Ok(Some(Message::Digest(Digest(digest)))),
        (None, Some(Err(_))) => Err(Fault::input("a `digest` is 32 bytes, as hex or as a blob")),
        (Some(_), Some(_)) => Err(Fault::input("give a `message` or a `digest`, not both")),
    }
}

impl Handle {
    /// Adds a directive to the IR, and returns its place there.
    fn direct(&self, call: &Call, directive: impl FnOnce() -> Value) -> Option<usize> {
        (!call.is_campaign()).then(|| {
            let (mut directive, mut log) = (directive(), self.log());
            directive["at"] = log.journal.len().into();
            log.directives.push(directive);
            log.directives.len() - 1
        })
    }

    pub fn score(
        &self,
        call: &Call,
        score: Score,
        message: Option<Message>,
    ) -> Result<SessionHandle> {
        match (score, &message) {
            (Score::Sign, None) => {
                return Err(Fault::input("`sign` needs a `message` or a `digest`"));
            }
            (Score::Keygen | Score::Refresh, Some(_)) => {
                return Err(Fault::input(format!("`{}` signs no message", score.name())));
            }
            _ => {}
        }
        self.require_no_copy()?;
        let companions = self.world().open.clone();
        let number = self.0.world.borrow_mut().score(score, message)?;
        self.log().coverage.add_session(call.place(), companions);
        note_campaign_duty(call, score, false)?;
        self.direct(call, || json!({ "do": "score", "session": number }));
        let mut step = self.new_step("score");
        step.add("session", Argument::Count(number as u64));
        step.add("score", Argument::Text(score.name()));
        record(call, &step)?;
        self.latest()
    }

    /// Takes steps for as long as `goes_on` says, and returns how many.
    fn drive(
        &self,
        call: &Call,
        directive: impl FnOnce() -> Value,
        mut goes_on: impl FnMut(usize) -> bool,
    ) -> Result<i64> {
        if self.0.in_callback.get() {
            return Err(Fault::input("a hook cannot run the world whose frame it holds"));
        }
        let (before, place) = (self.steps(), self.direct(call, directive));
        let mut result = Ok(());
        while result.is_ok() && !self.is_idle() && goes_on(self.steps() - before) {
            result = self.step(call, None);
        }
        let until = self.steps();
        if let Some(place) = place {
            self.log().directives[place]["until"] = until.into();
        }
        result.map(|()| (until - before) as i64)
    }

    /// Until the queue is empty, or for at most `count` steps.
    pub fn run(&self, call: &Call, count: Option<usize>) -> Result<i64> {
        let directive = || json!({ "do": if count.is_some() { "step" } else { "run" } });
        self.drive(call, directive, |taken| count.is_none_or(|count| taken < count))
    }

    /// Stops before the frame. Asked again, it goes on to the next such frame.
    fn run_until(&self, call: &Call, selector: Selector) -> Result<i64> {
        self.0.cast.admit(&selector, None)?;
        let here = Some((self.steps(), selector.clone()));
        let resumes = self.log().paused == here;
        let mut left = selector.nth.unwrap_or(1);
        let directive = || json!({ "do": "run_until", "selector": documents::selector(&selector) });
        let taken = self.drive(call, directive, |taken| {
            left -= u64::from((taken > 0 || !resumes) && self.head_matches(&selector));
            left > 0
        })?;
        if left > 0 {
            let world = self.world();
            let end = world.sessions.last().map(|last| match &last.reason {
                Some(reason) => format!("the last session is {}: {reason}", last.lifecycle.name()),
                None => format!("the last session is {}", last.lifecycle.name()),
            });
            return Err(Fault::failed("`run_until` never reached its frame: the queue ran empty")
                .help(end.unwrap_or_else(|| "begin a session with `score`".into())));
        }
        let paused = (self.steps(), selector);
        self.log().paused = Some(paused);
        Ok(taken)
    }

    pub fn change_peer(&self, call: &Call, alias: &str, change: Kind) -> Result<()> {
        let frame = Frame::of_peer(change, self.world().config.peer(alias)?);
        self.direct(call, || {
            let mut directive = json!({ "do": frame.header().kind, "peer": alias });
            if let Kind::Restart(preserved) = &frame.kind {
                directive["preserve"] = preserved.iter().map(|store| store.name()).collect();
            }
            directive
        });
        self.0.world.borrow_mut().queue.in_front([frame]);
        self.step(call, None)
    }
}

impl SessionHandle {
    pub fn abort(&self, call: &Call, reason: &str) -> Result<()> {
        check_name("a reason", reason)?;
        let Self { handle, number } = self;
        handle.direct(call, || json!({ "do": "abort", "session": number, "reason": reason }));
        handle.log().coverage.of(*number).aborts.push(reason.into());
        let mut world = handle.0.world.borrow_mut();
        let session = world.session(*number);
        let abort = session.abort(session.plan.coordinator, Name::from(reason));
        world.queue.in_front([abort]);
        drop(world);
        // Inside a hook it waits for the next step, so that no hook can set itself off.
        if handle.0.in_callback.get() { Ok(()) } else { handle.step(call, None) }
    }
}
