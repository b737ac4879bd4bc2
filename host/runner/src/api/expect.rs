//! `expect` with its operators, and `assert`.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::rc::Rc;

use crun_core::number::not_finite;
use crun_core::private::PrivateText;
use crun_core::{Fault, Result};
use rhai::{Array, Dynamic, Engine, ImmutableString, Map, NativeCallContext};

use super::subject::{self, Claim, Evaluator};
use super::{leaks, track};
use crate::call::Call;
use crate::host::Host;
use crate::scene::Unfinished;
use crate::script_fn;
use crate::value::{self, Comparer, Reveal, type_name};

#[derive(Clone)]
pub(crate) struct Expectation(Rc<Expected>);

struct Expected {
    id: u64,
    value: Dynamic,
    evaluator: Cell<Evaluator>,
    /// The operators so far, if the value is a domain's subject.
    claims: RefCell<Vec<Rc<Claim>>>,
}

/// `None` when a check holds, else why it does not.
pub(super) type Finding = Option<Fault>;

type Relation = fn(&Comparer, &Dynamic, &Dynamic) -> Result<bool>;

struct Operator {
    name: &'static str,
    doc: &'static str,
    /// How a failure introduces the operand.
    phrase: &'static str,
    holds: Relation,
}

const fn operator(
    name: &'static str,
    phrase: &'static str,
    doc: &'static str,
    holds: Relation,
) -> Operator {
    Operator { name, doc, phrase, holds }
}

const EQUALITY: &str = "The subject equals the operand, or does not. Arrays and maps are compared \
                        item by item, and floats exactly.";
const ORDER: &str = "The subject is less than, at most, more than or at least the operand.";
const MEMBERSHIP: &str = "An array has the item, a map the key, a string the part, or a range the \
                          number. The subject is the whole for `contains`, and the part for `is_in`.";
const SUBSET: &str = "Each item of an array, or each entry of a map, is in the operand.";

/// The operators that take an operand.
static RELATIONS: [Operator; 9] = [
    operator("eq", "", EQUALITY, |c, a, b| c.equal(a, b)),
    operator("ne", "anything but ", EQUALITY, |c, a, b| Ok(!c.equal(a, b)?)),
    operator("lt", "less than ", ORDER, |c, a, b| c.is(a, b, Ordering::is_lt)),
    operator("le", "at most ", ORDER, |c, a, b| c.is(a, b, Ordering::is_le)),
    operator("gt", "more than ", ORDER, |c, a, b| c.is(a, b, Ordering::is_gt)),
    operator("ge", "at least ", ORDER, |c, a, b| c.is(a, b, Ordering::is_ge)),
    operator("contains", "something that contains ", MEMBERSHIP, |c, a, b| c.contains(a, b)),
    operator("is_in", "something in ", MEMBERSHIP, |c, a, b| c.contains(b, a)),
    operator("subset_of", "a subset of ", SUBSET, |c, a, b| c.is_subset(a, b)),
];

pub(super) fn install(engine: &mut Engine, host: &Host) {
    engine.register_type_with_name::<Expectation>("Expectation");
    let h = host.clone();
    engine.register_indexer_get(
        move |context: NativeCallContext, _: &mut Expectation, name: &str| {
            let fault = Fault::input(format!("an expectation has no property `{name}`"));
            h.guard::<()>(&context, Err(fault.help(format!("an operator is a call: `.{name}()`"))))
        },
    );
    host.describe(|catalogue| {
        _ = catalogue.properties.insert(TypeId::of::<Expectation>(), Vec::new())
    });
    script_fn! { engine, host;
        /// Begins a check. It needs one of the operators of an `Expectation`, and they chain.
        scenario "expect"(call, subject: Dynamic) => expect(call, subject),
        /// Checks that the condition is true.
        scenario "assert"(call, condition: Dynamic) => assert(call, &condition, None),
        scenario "assert"(call, condition: Dynamic, message: Dynamic) => {
            assert(call, &condition, Some(&message))
        },
    }
    for relation @ &Operator { name, doc, .. } in &RELATIONS {
        script_fn! { engine, host;
            #[doc = doc]
            scenario name(call, it: &mut Expectation, operand: Dynamic) => {
                let judge = |value: &Dynamic| relate(call, relation, value, &operand);
                it.judge_with(call, name, Some(&operand), judge)
            },
        }
    }
    for (name, wanted) in [("present", true), ("absent", false)] {
        script_fn! { engine, host;
            /// The subject is absent if it is `()`, or an empty array, map or string. `false` is neither.
            scenario name(call, it: &mut Expectation) => {
                it.judge(call, name, |value| presence(call, name, wanted, value))
            },
        }
    }
    for (name, wanted) in [("exposes", true), ("hides", false)] {
        script_fn! { engine, host;
            /// A simulator's public record, or plain data, holds or lacks the amount or the secret.
            scenario name(call, it: &mut Expectation, amount: Dynamic) => {
                it.judge(call, name, |value| leaks::judge(call, value, &amount, wanted))
            },
        }
    }
    script_fn! { engine, host;
        /// A tracked subject, or a signing session's, is present and has not changed since it first
        /// was.
        scenario "stable"(call, it: &mut Expectation) => {
            it.judge(call, "stable", |value| track::judge_stable(call, value))
        },
        /// Says who evaluates the operators on a signing session's subject.
        scenario "on"(call, it: &mut Expectation, evaluator: &str) => {
            it.choose(call, Evaluator::parse(evaluator)?)
        },
    }
    host.describe(|catalogue| catalogue.names(&["on"], "evaluator", "evaluator", Evaluator::NAMES));
}

#[inline]
fn expect(call: &Call, value: Dynamic) -> Result<Expectation> {
    let value = value.flatten();
    refuse_unjudgeable(&value)?;
    if value.is_bool() {
        call.host.nan.require_sound()?;
    }
    let id = call.scene.open(Unfinished::Expectation, call.site());
    Ok(Expectation(Rc::new(Expected {
        id,
        value,
        evaluator: Evaluator::Native.into(),
        claims: RefCell::default(),
    })))
}

/// NaN, an infinity, and text with only the mark of a private value in it.
#[inline]
fn refuse_unjudgeable(value: &Dynamic) -> Result<()> {
    if value.is_int() || value.is_variant() {
        return Ok(());
    }
    value::for_each_leaf(value, 0, &mut |leaf| match leaf.as_float() {
        Ok(float) if !float.is_finite() => Err(not_finite(float)),
        _ => value::text(leaf).map(drop),
    })
}

impl Expectation {
    /// Returns the expectation again, so that operators chain.
    #[inline]
    pub(super) fn judge(
        &self,
        call: &Call,
        operator: &'static str,
        judge: impl FnOnce(&Dynamic) -> Result<Finding>,
    ) -> Result<Self> {
        self.judge_with(call, operator, None, judge)
    }

    #[inline]
    fn judge_with(
        &self,
        call: &Call,
        operator: &'static str,
        operand: Option<&Dynamic>,
        judge: impl FnOnce(&Dynamic) -> Result<Finding>,
    ) -> Result<Self> {
        call.scene.close(self.0.id);
        if self.0.value.tag() != 0 {
            self.claim(call, operator, operand)?;
        }
        if self.0.evaluator.get() != Evaluator::Formal {
            call.scene.check(operator, judge(&self.0.value)?)?;
        }
        Ok(self.clone())
    }

    #[cold]
    fn claim(&self, call: &Call, operator: &'static str, operand: Option<&Dynamic>) -> Result<()> {
        let Expected { value, evaluator, claims, .. } = &*self.0;
        let Some(read_from) = subject::of(call.scene, value) else { return Ok(()) };
        read_from.admit(operator, evaluator.get())?;
        // A part of a name is no name.
        if let Some(operand) = operand.filter(|_| operator != "contains" || !value.is_string()) {
            subject::require_known_names(call.scene, value, operand)?;
        }
        // An invariant would repeat its claim at every step.
        if !call.is_campaign() && !call.scene.watching.get() {
            let (operand, evaluator) = (operand.map(Dynamic::flatten_clone), evaluator.clone());
            let claim = Rc::new(Claim { operator, operand, evaluator, place: call.place() });
            claims.borrow_mut().push(claim.clone());
            read_from.note(claim);
        }
        Ok(())
    }

    /// Holds for the operators before it as well as those after.
    fn choose(&self, call: &Call, evaluator: Evaluator) -> Result<Self> {
        let read_from = subject::of(call.scene, &self.0.value);
        let is_subject = read_from.as_ref().is_some_and(|from| from.is_as_read(&self.0.value));
        if evaluator.is_formal() && (!is_subject || call.is_campaign()) {
            return Err(subject::no_model());
        }
        if evaluator.is_formal() && call.scene.watching.get() {
            return Err(Fault::input("an invariant is evaluated natively"));
        }
        if self.0.evaluator.replace(evaluator).is_formal() {
            return Err(Fault::input("the expectation already has an evaluator"));
        }
        for (claim, read_from) in self.0.claims.borrow().iter().zip(read_from.iter().cycle()) {
            read_from.admit(claim.operator, evaluator)?;
            claim.evaluator.set(evaluator);
        }
        Ok(self.clone())
    }
}

impl Claim {
    /// Applies the operator to the value that a model gives the subject, as one more check.
    pub fn judge(&self, call: &Call, value: &Dynamic) -> Result<()> {
        let operator = self.operator;
        let related = RELATIONS.iter().find(|relation| relation.name == operator);
        let finding = match (related.zip(self.operand.as_ref()), operator) {
            (Some((relation, operand)), _) => relate(call, relation, value, operand)?,
            (None, "present" | "absent") => presence(call, operator, operator == "present", value)?,
            _ => Some(Fault::input(format!("`{operator}` cannot be evaluated"))),
        };
        let on_model = |mut fault: Fault| {
            fault.message.push_str(" on the formal model");
            fault.at(self.place.clone())
        };
        call.scene.check(operator, finding.map(on_model))
    }
}

pub(super) fn show(value: &Dynamic) -> Result<String> {
    value::to_literal(value, Reveal::Yes).map(value::abridge)
}

#[inline]
fn relate(call: &Call, relation: &Operator, value: &Dynamic, operand: &Dynamic) -> Result<Finding> {
    let Operator { name, phrase, holds, .. } = relation;
    refuse_unjudgeable(operand)?;
    let current = track::current(call, value)?;
    let value = current.as_ref().unwrap_or(value);
    let comparer = Comparer::new(Some(call.scene));
    let fault = match holds(&comparer, value, operand) {
        Ok(true) => return Ok(None),
        Ok(false) => Fault::failed(format!("`{name}` does not hold")),
        Err(fault) => fault,
    };
    let fault = fault.comparing(format!("{phrase}{}", show(operand)?), show(value)?);
    // A bool may be the result of comparing a private value.
    let is_derived = value.is_bool() && call.scene.met_private.get();
    Ok(Some(fault.private(call.shows_private(&[value, operand]) || is_derived)))
}

/// Absent means `()` or empty.
pub(super) fn is_present(value: &Dynamic) -> bool {
    !(value.is_unit()
        || value.read_lock::<Array>().is_some_and(|array| array.is_empty())
        || value.read_lock::<Map>().is_some_and(|map| map.is_empty())
        || value.read_lock::<ImmutableString>().is_some_and(|text| text.is_empty())
        || value.read_lock::<PrivateText>().is_some_and(|text| text.revealed().is_empty()))
}

pub(crate) fn always_present(type_name: &str) -> Fault {
    Fault::input(format!("every {type_name} is present, so this would check nothing"))
        .help("check something that it holds; for the result of a search, write `.ne(())`")
}

fn presence(call: &Call, operator: &str, wanted: bool, value: &Dynamic) -> Result<Finding> {
    let current = track::current(call, value)?;
    let value = current.as_ref().unwrap_or(value);
    if let Some(system) = call.host.systems.borrow().iter().find(|it| it.id == value.type_id()) {
        return Err(always_present(system.name));
    }
    if value.is_fnptr() {
        return Err(
            always_present("closure").help("check what it returns: `expect(closure.call())`")
        );
    }
    if value.as_bool() == Ok(false) {
        return Ok(Some(Fault::failed("`false` is neither present nor absent")
            .help("for a condition, write `assert(...)` or `.eq(false)`; for a field that must exist, `.ne(())`")));
    }
    if is_present(value) == wanted {
        return Ok(None);
    }
    let fault = Fault::failed(format!("`{operator}` does not hold"))
        .comparing(if wanted { "a value" } else { "nothing" }, show(value)?);
    Ok(Some(fault.private(call.shows_private(&[value]))))
}

fn assert(call: &Call, condition: &Dynamic, message: Option<&Dynamic>) -> Result<()> {
    let held = condition.as_bool().map_err(|_| {
        Fault::input(format!("`assert` needs true or false, not {}", type_name(condition)))
    })?;
    call.host.nan.require_sound()?;
    if message.is_some_and(Dynamic::is_bool) {
        return Err(Fault::input("the second argument of `assert` is a message, not a bool")
            .help("to compare two values, write `expect(a).eq(b)`"));
    }
    if held {
        return call.scene.check("assert", None);
    }
    let message = message.map(|message| value::to_text(message, Reveal::No)).transpose()?;
    let message = message.map_or_else(String::new, |text| format!(": {}", value::abridge(text)));
    let fault = Fault::failed(format!("the assertion failed{message}"));
    call.scene.check("assert", Some(fault.private(call.scene.met_private.get())))
}
