//! What a prompt can ask of a paused scenario.

use std::collections::BTreeMap;

use crun_core::campaign::SavedStep;
use crun_core::result::{Failure, Sensitive};
use crun_core::{Fault, Name, Place, Result};
use rhai::Dynamic;

use super::frames::MOST_ITEMS;
use super::{Breakpoint, Debugger, describe};
use crate::Unarmed;
use crate::call::Call;
use crate::value::type_name;

/// The variable that holds the last outcome, unless the script has one of this name.
const LAST: &str = "last";

pub enum Reason {
    /// An operation, a call or a frame is next.
    Before {
        what: Sensitive<String>,
        breakpoint: Option<usize>,
    },
    /// A step of a counterexample is next. They are numbered from 1.
    Action {
        number: usize,
        of: usize,
        step: SavedStep,
    },
    Failed(Box<Failure>),
    Ended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    /// To the next operation, frame or action.
    Step,
    /// To the next action, or else the first operation of a later statement of the scenario's body.
    Next,
    /// To a breakpoint or a failure.
    Continue,
    /// To the end, with no more pauses.
    Finish,
    Quit,
}

pub struct Pause<'a> {
    pub reason: Reason,
    pub(super) debugger: &'a Debugger,
    pub(super) call: &'a Call<'a>,
}

impl Pause<'_> {
    /// The calls that the script is in, innermost first, each with its line of source.
    pub fn stack(&self) -> Sensitive<Vec<Place>> {
        let places = match &self.reason {
            Reason::Failed(failure) => failure.console.revealed.stack.clone(),
            Reason::Action { .. } | Reason::Ended => Vec::new(),
            Reason::Before { .. } => {
                let frames = self.debugger.frames.borrow();
                let callers = frames.statements().skip(1).flatten();
                [self.call.place()].into_iter().chain(callers).collect()
            }
        };
        // Any number in a line that has yet to run may be an amount.
        let mut carrier = Fault::failed("").private(true);
        for mut place in places.into_iter().filter(|place| place.line > 0) {
            let text = self.call.host.shared.sources.get(&place.file);
            place.source = text.and_then(|text| Some(text.lines().nth(place.line - 1)?.into()));
            carrier.stack.push(place);
        }
        carrier.stack.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        let Sensitive { revealed, masked } = self.failure(carrier).console;
        Sensitive { revealed: revealed.stack.clone(), masked: masked.stack.clone() }
    }

    /// By name.
    pub fn variables(&self) -> Vec<(Name, Sensitive<String>)> {
        let mut all: BTreeMap<_, _> = self.debugger.frames.borrow().variables().collect();
        let declared = &self.debugger.evaluator.borrow().variables;
        all.extend(
            declared.iter().map(|(name, value)| (name.clone(), Some(value.flatten_clone()))),
        );
        let too_large = |_| format!("(not kept: it has more than {MOST_ITEMS} items)");
        let show = |value: Option<Dynamic>| match value {
            Some(value) => self.show(&value),
            None => describe::sensitive(self.call.scene, too_large),
        };
        all.into_iter().map(|(name, value)| (name, show(value))).collect()
    }

    /// How many steps have finished, and what came of the last.
    pub fn last_outcome(&self) -> Option<(u64, Sensitive<String>)> {
        let (step, handle) = self.debugger.last.borrow().clone()?;
        let text = |_| format!("{step}: {}", describe::outcome(handle.peek()));
        Some((self.debugger.finished_steps.get(), describe::sensitive(self.call.scene, text)))
    }

    /// Text from outside the scenario, with what may be an amount masked.
    pub fn mask(&self, text: &str) -> Sensitive<String> {
        describe::unvetted(self.call.scene, |_| text.into())
    }

    /// What was logged since this was last asked.
    pub fn take_notes(&self) -> Vec<Sensitive<String>> {
        self.call.scene.take_notes()
    }

    /// `None` for `()`. A failure here is not the scenario's.
    pub fn evaluate(&self, script: &str) -> Result<Option<Sensitive<String>>, Box<Failure>> {
        let value = self.value_of(script).map_err(|fault| self.refusal(fault))?;
        Ok((!value.is_unit()).then(|| self.show(&value)))
    }

    /// Returns its number. `selector` is script, such as `on_call(#{ kind: "transfer" })`.
    pub fn add_breakpoint(&self, selector: &str) -> Result<usize, Box<Failure>> {
        let unarmed = self.value_of(selector).and_then(|value| {
            value.try_cast_result::<Unarmed>().map_err(|other| {
                Fault::input(format!("a breakpoint is a selector, not {}", type_name(&other)))
                    .help("write `break on_call(#{ kind: \"transfer\" })`, with no action")
            })
        });
        let chosen = self.call.take_selector(unarmed.map_err(|fault| self.refusal(fault))?);
        Ok(self.debugger.breakpoints.borrow_mut().add(selector, chosen))
    }

    pub fn breakpoints(&self) -> Vec<Breakpoint> {
        self.debugger.breakpoints.borrow().list.clone()
    }

    /// False if there is none of that number.
    pub fn delete_breakpoint(&self, number: usize) -> bool {
        let list = &mut self.debugger.breakpoints.borrow_mut().list;
        list.extract_if(.., |each| each.number == number).count() > 0
    }

    fn value_of(&self, script: &str) -> Result<Dynamic> {
        let last = self.debugger.last.borrow().clone();
        let mut visible = BTreeMap::new();
        visible.insert(LAST.into(), last.map(|(_, handle)| Dynamic::from(handle)));
        visible.extend(self.debugger.frames.borrow().variables());
        let visible = visible.into_iter().filter_map(|(name, value)| Some((name, value?)));
        self.debugger.evaluator.borrow_mut().evaluate(self.call, script, visible.collect())
    }

    fn show(&self, value: &Dynamic) -> Sensitive<String> {
        let engine = self.call.context.engine();
        describe::unvetted(self.call.scene, |reveal| describe::value(engine, value, reveal))
    }

    fn failure(&self, fault: Fault) -> Failure {
        Failure::new(fault, &self.call.scene.secrets)
    }

    /// A place in the one line that was typed says nothing.
    fn refusal(&self, mut fault: Fault) -> Box<Failure> {
        fault.stack.retain(|place| self.call.host.shared.sources.get(&place.file).is_some());
        let is_left_out = |(name, value): (Name, Option<Dynamic>)| {
            value.is_none() && fault.message == format!("unknown variable `{name}`")
        };
        if self.debugger.frames.borrow().variables().any(is_left_out) {
            fault.help = Some(format!("it has more than {MOST_ITEMS} items, so it was not kept"));
        } else if fault.message.ends_with("which is constant here") {
            fault.help = Some("the prompt has copies of the variables; `let` makes its own".into());
        } else if fault.message.starts_with("an invariant cannot be declared") {
            fault.message = "an invariant cannot be declared at the prompt".into();
        }
        self.failure(fault).into()
    }
}
