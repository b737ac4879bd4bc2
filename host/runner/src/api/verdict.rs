//! The operators of `expect` that judge an outcome.

use crun_core::outcome::{Code, OTHER, Refusal, Stage, Verdict};
use crun_core::{Fault, Result, vocabulary};
use rhai::{Dynamic, Engine, Map};

use super::expect::{Expectation, Finding};
use super::outcome::OutcomeHandle;
use crate::call::Call;
use crate::host::Host;
use crate::options::Options;
use crate::script_fn;
use crate::value::type_name;

const OPTIONS: &[&str] = &["stage"];

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// The outcome is accepted.
        scenario "accepted"(call, it: &mut Expectation) => it.judge(call, "accepted", |value| {
            verdict(value, "accepted", |verdict| *verdict == Verdict::Accepted)
        }),
        /// A hook dropped the operation or its reply.
        scenario "lost"(call, it: &mut Expectation) => it.judge(call, "lost", |value| {
            verdict(value, "lost", |verdict| *verdict == Verdict::Lost)
        }),
        /// The outcome is a refusal: for this reason, and by this stage, if they are given.
        scenario "rejected"(call, it: &mut Expectation) => it.rejected(call, None, &Map::new()),
        scenario "rejected"(call, it: &mut Expectation, reason: &str) => {
            it.rejected(call, Some(reason), &Map::new())
        },
        scenario "rejected"(call, it: &mut Expectation, options: Map) => {
            it.rejected(call, None, &options)
        },
        scenario "rejected"(call, it: &mut Expectation, reason: &str, options: Map) => {
            it.rejected(call, Some(reason), &options)
        },
    }
    host.describe(|catalogue| {
        catalogue.options(&["rejected"], "options", OPTIONS);
        catalogue.names(&["rejected"], "options.stage", "stage", Stage::NAMES);
    });
}

impl Expectation {
    fn rejected(&self, call: &Call, reason: Option<&str>, options: &Map) -> Result<Self> {
        self.judge(call, "rejected", |value| rejected(call, value, reason, options))
    }
}

#[inline]
fn verdict(value: &Dynamic, expected: &str, holds: impl Fn(&Verdict) -> bool) -> Result<Finding> {
    let Some(outcome) = value.read_lock::<OutcomeHandle>() else {
        let message = format!("this operator needs an outcome, not {}", type_name(value));
        return Err(Fault::input(message));
    };
    let verdict = &outcome.check().verdict;
    Ok((!holds(verdict)).then(|| {
        Fault::failed(format!("the operation was {verdict}"))
            .comparing(expected, verdict.to_string())
    }))
}

fn rejected(call: &Call, value: &Dynamic, reason: Option<&str>, options: &Map) -> Result<Finding> {
    let stage = Options::new(options, OPTIONS)?.text("stage")?;
    let stage = stage.map(|stage| Stage::parse(&stage)).transpose()?;
    let has_reason = |refusal: &Refusal, reason: &str| {
        // A code stands for the reason only where the reason says nothing.
        let is_vague = refusal.stage == Stage::Hook || refusal.reason == OTHER;
        refusal.reason == reason
            || is_vague && matches!(&refusal.code, Code::Text(code) if code == reason)
    };
    let mut finding = verdict(value, "rejected", |verdict| {
        matches!(verdict, Verdict::Rejected(refusal)
            if reason.is_none_or(|reason| has_reason(refusal, reason))
                && stage.is_none_or(|stage| stage == refusal.stage))
    })?;
    // A program of the user's has reasons of its own, so a stray one shows only as a mismatch.
    let is_open =
        value.read_lock::<OutcomeHandle>().is_some_and(|outcome| outcome.has_open_reasons());
    if let Some(reason) = reason.filter(|_| finding.is_some() && !is_open) {
        require_known_reason(call, reason)?;
    }
    if finding.is_none() && reason.is_none() {
        finding = value.read_lock::<OutcomeHandle>().and_then(|outcome| outcome.take_slip());
    }
    if let Some(sides) = finding.as_mut().and_then(|fault| fault.comparison.as_mut()) {
        sides.expected.extend(reason.map(|reason| format!(" with {reason}")));
        sides.expected.extend(stage.map(|stage| format!(" by the {}", stage.name())));
    }
    Ok(finding)
}

/// The code of a `deny` hook in this scenario counts as a reason too.
fn require_known_reason(call: &Call, reason: &str) -> Result<()> {
    let hooks = call.scene.hook_handles.borrow();
    let mut known =
        call.scene.reasons.iter().copied().chain(hooks.iter().filter_map(|hook| hook.deny_code()));
    let choices = known.clone();
    match known.any(|known| known == reason) {
        true => Ok(()),
        false => Err(vocabulary::unknown("reason", reason, choices)),
    }
}
