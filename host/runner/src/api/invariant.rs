//! `invariant`: a check that runs before each later operation, or after each action of a campaign,
//! and at the end.

use std::cell::Cell;
use std::rc::Rc;

use crun_core::limits::check_name;
use crun_core::{Fault, FaultKind, Name, Result};
use rhai::{Array, Dynamic, Engine, FnPtr};

use crate::call::Call;
use crate::callback::require_arity;
use crate::host::{Host, Site};
use crate::script_fn;

type NativeCheck = dyn Fn(&Call, bool) -> Result<()>;
type ClosingCheck = dyn Fn(&Call) -> Result<()>;

#[derive(Clone)]
pub(crate) struct Invariant {
    pub name: Name,
    pub body: Body,
    site: Site,
    pub has_checked: Cell<bool>,
}

#[derive(Clone)]
pub(crate) enum Body {
    Script(FnPtr),
    Native(Rc<NativeCheck>),
    /// Runs only at the end, and counts its own checks.
    Closing(Rc<ClosingCheck>),
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Runs `body` before each later operation and at the end; in a campaign, after each
        /// action. It uses `expect` or `assert`, or returns a bool.
        scenario "invariant"(call, name: &str, body: FnPtr) => {
            require_arity(call.host, &body, 0, "invariant(name, || { ... })")?;
            call.declare_invariant(name, Body::Script(call.keep(body)))
        },
    }
    host.describe(|catalogue| catalogue.closure(&["invariant"], "body", 0));
}

impl Call<'_> {
    /// Declares an invariant written in Rust. `check` is told whether the scenario, or the
    /// campaign's run, is at its end: the time for what costs too much to check at every step.
    pub fn native_invariant(
        &self,
        name: &str,
        check: impl Fn(&Call, bool) -> Result<()> + 'static,
    ) -> Result<()> {
        self.declare_invariant(name, Body::Native(Rc::new(check)))
    }

    /// Has `check` run at the end of the scenario, or of each run of the campaign.
    pub fn at_end(&self, name: &str, check: impl Fn(&Call) -> Result<()> + 'static) -> Result<()> {
        self.declare_invariant(name, Body::Closing(Rc::new(check)))
    }

    /// Evaluates the invariants and the tracked subjects where no step does, as on a tick with no
    /// trade. The transcript shows the evaluation only if it fails. A campaign has its own moments
    /// for them, so there this does nothing.
    #[inline]
    pub fn evaluate_invariants(&self) -> Result<()> {
        if self.is_campaign() { Ok(()) } else { self.evaluate_invariants_in_case() }
    }

    /// Like [`Self::evaluate_invariants`], in a campaign too: what [`Self::in_case`] shows is gone
    /// by the end of the action.
    #[inline]
    pub fn evaluate_invariants_in_case(&self) -> Result<()> {
        let scene = self.scene;
        if scene.has_nothing_to_watch() || scene.watching.get() {
            return Ok(());
        }
        let recorder = scene.recorder.take();
        let result = self.watch(false);
        scene.recorder.replace(recorder);
        if let Some(name) = scene.broken_invariant.take() {
            scene.recorder.borrow_mut().invariant(&name, false)?;
        }
        result
    }

    /// Whether crun is evaluating an invariant or a tracked subject, so that the script did not ask
    /// for what is read now.
    pub fn is_in_invariant(&self) -> bool {
        self.scene.watching.get()
    }

    /// Whether [`Self::evaluate_invariants`] would run any script.
    pub fn has_script_invariants(&self) -> bool {
        let is_script = |invariant: &Invariant| matches!(invariant.body, Body::Script(_));
        self.scene.invariants.borrow().iter().any(is_script)
            || !self.scene.tracked.borrow().is_empty()
    }

    fn declare_invariant(&self, name: &str, body: Body) -> Result<()> {
        check_name("an invariant's name", name)?;
        if self.scene.watching.get() {
            return Err(Fault::input("an invariant cannot be declared inside another"));
        }
        let has_checked = Cell::new(matches!(body, Body::Closing(_)));
        let invariant = Invariant { name: name.into(), body, site: self.site(), has_checked };
        self.scene.invariants.borrow_mut().push(invariant);
        Ok(())
    }
}

pub(crate) fn evaluate_all(call: &Call, at_end: bool) -> Result<()> {
    for invariant in call.scene.invariants.borrow().iter() {
        if !at_end && matches!(invariant.body, Body::Closing(_)) {
            continue;
        }
        let result = invariant.evaluate(call, at_end);
        call.scene.recorder.borrow_mut().invariant(&invariant.name, result.is_ok())?;
        result.inspect_err(|_| call.scene.broken_invariant.set(Some(invariant.name.clone())))?;
    }
    Ok(())
}

/// `None` if what the body returned says nothing. It may be a condition mapped over an array.
#[inline]
fn verdict(returned: &Dynamic) -> Option<bool> {
    returned.as_bool().ok().or_else(|| {
        let items = returned.read_lock::<Array>()?;
        items.iter().any(|item| item.as_bool() == Ok(false)).then_some(false)
    })
}

impl Invariant {
    fn evaluate(&self, call: &Call, at_end: bool) -> Result<()> {
        let (name, scene) = (&self.name, call.scene);
        let checks = scene.checks.get();
        let held = match &self.body {
            Body::Native(check) => check(call, at_end)
                .map(|()| Some(true))
                .map_err(|fault| fault.at(self.site.place())),
            Body::Closing(check) => {
                check(call).map(|()| None).map_err(|fault| fault.at(self.site.place()))
            }
            Body::Script(body) => {
                call.run(body, []).map(|returned| verdict(&returned)).map_err(|mut fault| {
                    if fault.kind == FaultKind::Failed {
                        fault.message =
                            format!("the invariant `{name}` is broken: {}", fault.message);
                    }
                    fault
                })
            }
        };
        if let Some(held) = held? {
            let broken = || {
                Fault::failed(format!("the invariant `{name}` is broken: it returned false"))
                    .private(scene.met_private.get())
                    .at(self.site.place())
            };
            scene.check("invariant", (!held).then(broken))?;
        }
        self.has_checked.update(|before| before || scene.checks.get() > checks);
        Ok(())
    }

    pub fn unchecked_message(&self) -> String {
        format!("the invariant `{}` checked nothing", self.name)
    }

    pub fn require_checked(&self) -> Result<()> {
        if self.has_checked.get() {
            return Ok(());
        }
        Err(Fault::failed(self.unchecked_message())
            .help("use `expect` or `assert` in it, or have it return true or false")
            .at(self.site.place()))
    }
}
