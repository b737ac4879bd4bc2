//! An action: its name, the generators of its arguments, and what it does.

use std::cell::Cell;
use std::rc::Rc;

use crun_core::limits::check_name;
use crun_core::{Fault, Name, Result};
use rhai::{Array, Dynamic, FnPtr, Map};
use smallvec::SmallVec;

use super::{Fuzzing, Phase};
use crate::call::Call;
use crate::value::{self, Exact, bounds, type_name};

/// A range with fewer values than this is like a list of choices, not a scale of amounts.
pub(super) const FEW: u64 = 16;

#[derive(Clone)]
pub enum Generator {
    /// Both ends count.
    Range(i64, i64),
    /// Shrinking prefers the earlier ones.
    Choice(Vec<Dynamic>),
}

impl Generator {
    pub(crate) fn read(key: &str, value: &Dynamic) -> Result<Self> {
        let bad = |why: String| Fault::input(format!("the generator `{key}` {why}"));
        match (bounds(value), value.read_lock::<Array>()) {
            (Some((low, high, true)), _) if low <= high => Ok(Self::Range(low, high)),
            (Some((low, high, false)), _) if low < high => Ok(Self::Range(low, high - 1)),
            (_, Some(items)) if !items.is_empty() => {
                value::for_each_leaf(value, 0, &mut |leaf| match is_saveable(leaf) {
                    true => Ok(()),
                    false => Err(bad(format!(
                        "holds {}, which a counterexample cannot save",
                        type_name(leaf)
                    ))),
                })?;
                Ok(Self::Choice(items.clone()))
            }
            (None, None) => {
                Err(bad(format!("must be a range or an array, not {}", type_name(value))))
            }
            _ => Err(bad("is empty".into())),
        }
    }

    pub fn names(names: &[&str]) -> Self {
        Self::Choice(names.iter().map(|name| (*name).into()).collect())
    }

    /// A draw is the number itself for a range, and an index for a choice.
    pub(super) fn bounds(&self) -> (i64, i64) {
        match self {
            Self::Range(low, high) => (*low, *high),
            Self::Choice(items) => (0, items.len() as i64 - 1),
        }
    }

    pub(super) fn simplest(&self) -> i64 {
        let (low, high) = self.bounds();
        0.clamp(low, high)
    }

    #[inline]
    pub(super) fn value(&self, draw: i64) -> Dynamic {
        match self {
            Self::Range(..) => draw.into(),
            Self::Choice(items) => items.get(draw as usize).cloned().unwrap_or_default(),
        }
    }
}

fn is_saveable(leaf: &Dynamic) -> bool {
    let is_number = Exact::of(leaf).is_ok_and(|number| number.is_some());
    is_number || value::is_private(leaf) || leaf.is_string() || leaf.is_bool() || leaf.is_unit()
}

pub(crate) struct Spec {
    pub name: Name,
    pub parameters: Vec<(Name, Generator)>,
    pub weight: Cell<u64>,
    pub optional: Cell<bool>,
}

impl Spec {
    pub fn new(name: &str, parameters: Vec<(Name, Generator)>) -> Self {
        Self { name: name.into(), parameters, weight: Cell::new(1), optional: Cell::new(false) }
    }

    #[inline]
    pub(super) fn named(&self, arguments: &[Dynamic]) -> Map {
        // `collect` would sort the pairs in a vector of its own first.
        let mut named = Map::new();
        for ((name, _), argument) in self.parameters.iter().zip(arguments) {
            named.insert(name.clone(), argument.clone());
        }
        named
    }
}

type NativeBody = Rc<dyn Fn(&Call, &[Dynamic]) -> Result<()>>;

#[derive(Clone)]
pub(crate) enum ActionBody {
    Script { body: FnPtr, takes_args: bool },
    Native(NativeBody),
}

#[derive(Clone)]
pub(crate) struct Action {
    pub spec: Rc<Spec>,
    pub body: ActionBody,
}

/// A generated step.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Move {
    pub action: usize,
    pub draws: SmallVec<i64, 4>,
    /// Its place in the run that made it, which `random` draws from, so shrinking shifts no draw.
    pub origin: u32,
}

pub(super) type Arguments = SmallVec<Dynamic, 4>;

impl Move {
    #[inline]
    pub fn arguments(&self, spec: &Spec) -> Arguments {
        spec.parameters
            .iter()
            .zip(&self.draws)
            .map(|((_, generator), draw)| generator.value(*draw))
            .collect()
    }
}

/// An action written in Rust.
pub struct NativeAction {
    pub name: String,
    pub parameters: Vec<(&'static str, Generator)>,
    pub weight: u64,
    /// It need never be accepted.
    pub optional: bool,
}

impl Call<'_> {
    /// `body` gets the arguments in the order of the parameters. `system` is the handle that it
    /// acts on, which each run must start afresh.
    pub fn native_action(
        &self,
        action: NativeAction,
        system: Dynamic,
        body: impl Fn(&Call, &[Dynamic]) -> Result<()> + 'static,
    ) -> Result<()> {
        let parameters =
            action.parameters.into_iter().map(|(name, generator)| (name.into(), generator));
        let spec = Spec::new(&action.name, parameters.collect());
        spec.weight.set(action.weight.max(1));
        spec.optional.set(action.optional);
        self.declare_action(spec, ActionBody::Native(Rc::new(body)))?;
        self.hold(system);
        Ok(())
    }

    /// Counts the present step of a native action as discarded.
    pub fn discard_step(&self) -> Result<()> {
        self.scene.fuzzing.iter().for_each(|fuzzing| fuzzing.discarded.set(true));
        Ok(())
    }

    /// Names a system that only Rust code refers to, so that a campaign's runs start it afresh.
    pub fn hold(&self, system: Dynamic) {
        if let Some(fuzzing) = &self.scene.fuzzing {
            fuzzing.held.borrow_mut().push(system);
        }
    }

    pub(crate) fn setting_up(&self, function: &str) -> Result<&Fuzzing> {
        let fuzzing =
            self.scene.fuzzing.as_ref().filter(|fuzzing| fuzzing.phase.get() == Phase::SetUp);
        fuzzing.ok_or_else(|| {
            Fault::input(format!("`{function}` works only in the set-up of a campaign"))
                .help("that is the body of `fuzz(name, || { ... })`, outside any action")
        })
    }

    pub(crate) fn declare_action(&self, spec: Spec, body: ActionBody) -> Result<Rc<Spec>> {
        check_name("an action's name", &spec.name)?;
        let mut actions = self.setting_up(self.context.fn_name())?.actions.borrow_mut();
        if actions.iter().any(|action| action.spec.name == spec.name) {
            return Err(Fault::input(format!("two actions are named `{}`", spec.name)));
        }
        let spec = Rc::new(spec);
        actions.push(Action { spec: spec.clone(), body });
        Ok(spec)
    }
}
