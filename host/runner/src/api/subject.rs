//! A plain value that remembers what a domain read it from. That gives it a closed vocabulary, a
//! history for `stable`, and a second evaluator.

use std::cell::Cell;
use std::rc::Rc;

use crun_core::{Fault, Name, Place, Result, named_enum, vocabulary};
use rhai::{Array, Dynamic, ImmutableString};

use crate::call::Call;
use crate::scene::Scene;
use crate::value::for_each_leaf;

/// Rhai's tag on a value counts down from here through the scene's subjects.
const FIRST_TAG: i32 = -1_000_000;

named_enum! {
    /// Who evaluates an expectation: the system, a model of it, or both.
    pub enum Evaluator as "evaluator" {
        Native = "native",
        Formal = "formal",
        Cross = "cross",
    }
}

impl Evaluator {
    pub fn is_formal(self) -> bool {
        self != Self::Native
    }
}

/// One operator of an `expect` on a [`Subject`].
pub struct Claim {
    pub operator: &'static str,
    pub operand: Option<Dynamic>,
    pub evaluator: Cell<Evaluator>,
    pub(super) place: Place,
}

pub trait Subject {
    /// If it holds only names of a closed set: their noun, and the set.
    fn vocabulary(&self) -> Option<(&'static str, Vec<&str>)> {
        None
    }

    /// If it holds a name from an open set: their noun, and the names that are known to occur.
    /// Comparing it with a near miss of one of those is an error.
    fn known_names(&self) -> Option<(&'static str, Vec<Name>)> {
        None
    }

    /// Whether `value` is still what was read: a script can change it in place.
    fn is_as_read(&self, _value: &Dynamic) -> bool {
        true
    }

    /// Its value after each step so far.
    fn history(&self) -> Vec<Dynamic> {
        Vec::new()
    }

    /// Refuses an operator that would mean nothing, or that this evaluator cannot apply.
    fn admit(&self, _operator: &str, evaluator: Evaluator) -> Result<()> {
        if evaluator.is_formal() { Err(no_model()) } else { Ok(()) }
    }

    /// The domain must see to it that a model judges each claim whose evaluator ends up formal.
    fn note(&self, _claim: Rc<Claim>) {}
}

pub(super) fn no_model() -> Fault {
    Fault::input("no model can evaluate this")
        .help("in a scenario, give `expect` a subject such as `w.lifecycle.state`")
}

impl Call<'_> {
    /// Marks `value` as read from `subject`.
    pub fn subject(&self, mut value: Dynamic, subject: impl Subject + 'static) -> Result<Dynamic> {
        let mut subjects = self.scene.subjects.borrow_mut();
        let tag = i32::try_from(subjects.len()).ok().and_then(|index| FIRST_TAG.checked_sub(index));
        let tag = tag.ok_or_else(|| Fault::input("the scenario has read too many subjects"))?;
        if let Some(mut items) = value.write_lock::<Array>()
            && subject.vocabulary().is_some()
        {
            // `in` sees an array's items, and not its tag.
            items.iter_mut().for_each(|item| _ = item.set_tag(tag - 1));
        }
        value.set_tag(tag);
        let subject: Rc<dyn Subject> = Rc::new(subject);
        subjects.extend([subject.clone(), subject]);
        Ok(value)
    }
}

/// With whether `value` is the subject itself, and not one of its items.
fn source(scene: &Scene, value: &Dynamic) -> Option<(Rc<dyn Subject>, bool)> {
    let index = usize::try_from(FIRST_TAG.checked_sub(value.tag())?).ok()?;
    Some((scene.subjects.borrow().get(index)?.clone(), index % 2 == 0))
}

pub(super) fn of(scene: &Scene, value: &Dynamic) -> Option<Rc<dyn Subject>> {
    source(scene, value).and_then(|(subject, is_whole)| is_whole.then_some(subject))
}

/// Otherwise `state != "Publishd"` would always hold.
pub(crate) fn require_known_names(scene: &Scene, value: &Dynamic, other: &Dynamic) -> Result<()> {
    let Some((subject, _)) = source(scene, value) else { return Ok(()) };
    let open = subject.known_names();
    let (what, known) = match (subject.vocabulary(), &open) {
        (Some(closed), _) => closed,
        (None, Some((what, known))) => (*what, known.iter().map(Name::as_str).collect()),
        (None, None) => return Ok(()),
    };
    let is_misspelt = |name: &str| {
        !known.contains(&name)
            && (open.is_none() || vocabulary::nearest(name, known.iter().copied()).is_some())
    };
    for_each_leaf(other, 0, &mut |leaf| match leaf.read_lock::<ImmutableString>() {
        Some(name) if is_misspelt(&name) => {
            Err(vocabulary::unknown(what, &name, known.iter().copied()))
        }
        _ => Ok(()),
    })
}
