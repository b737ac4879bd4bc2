//! The actions that arm a selector, and the handle that they return.

use std::cell::Cell;
use std::rc::Rc;

use crun_core::hooks::{Action, Frame, Hook};
use crun_core::limits::check_name;
use crun_core::{Fault, Name, Place, Result, vocabulary};
use rhai::{Array, Dynamic, Engine, FnPtr, Map};

use super::selectors::{Unarmed, milliseconds};
use crate::call::Call;
use crate::callback::{Role, require_arity};
use crate::domain::Filter;
use crate::host::{Host, Site};
use crate::{script_fn, script_type};

#[derive(Clone)]
pub(crate) struct HookHandle(Rc<Armed>);

struct Armed {
    hook: Rc<Hook>,
    optional: Cell<bool>,
    site: Site,
}

impl HookHandle {
    pub fn deny_code(&self) -> Option<&str> {
        match &self.0.hook.action {
            Action::Deny(code) => Some(code),
            _ => None,
        }
    }

    pub fn action_name(&self) -> &'static str {
        self.0.hook.action.name()
    }

    /// It need not fire.
    pub fn excuse(&self) {
        self.0.optional.set(true);
    }

    pub fn did_its_duty(&self) -> bool {
        self.0.hook.fired.get() > 0 || self.0.optional.get()
    }

    pub fn require_fired(&self) -> Result<()> {
        if self.did_its_duty() {
            return Ok(());
        }
        Err(Fault::failed(format!("the `{}` hook never fired", self.action_name()))
            .help("check its filters, or mark it `.optional()`")
            .at(self.0.site.place()))
    }

    /// An optional hook need not fire, so nothing else would show that it waits for a stranger.
    fn require_known_parties(&self, call: &Call) -> Result<()> {
        let (parties, vocabulary) = (call.scene.parties.borrow(), &call.host.shared.vocabulary);
        let Armed { hook, optional, site } = &*self.0;
        if !optional.get() || hook.fired.get() > 0 || parties.is_empty() {
            return Ok(());
        }
        let mut filters = hook.selector.filters.iter();
        match filters.find(|(key, name)| vocabulary.names_a_party(key) && !parties.contains(name)) {
            Some((_, name)) => {
                let mut fault = vocabulary::unknown("peer", name, parties.iter().map(Name::as_str));
                fault.message.push_str(": nothing in the scenario has that name");
                Err(fault.at(site.place()))
            }
            None => Ok(()),
        }
    }
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let simple = [
        (Action::Drop, "The call never arrives."),
        (Action::DropReply, "The call arrives, and its reply is lost."),
        (Action::Duplicate, "The call arrives twice. The outcome is the first delivery's."),
        (
            Action::Replay,
            "The call arrives, and then the previous call that passed the filters arrives again, \
             or this one if there was none. On the prover's call, the engine gets that earlier proof.",
        ),
    ];
    for (action, doc) in simple {
        let name = action.name();
        script_fn! { engine, host;
            #[doc = doc]
            scenario name(call, on: &mut Unarmed) => Ok(arm(call, on, action.clone())),
        }
    }
    script_fn! { engine, host;
        /// Refuses the call with the reason `denied` and this code. `.rejected(code)` matches it
        /// too.
        scenario "deny"(call, on: &mut Unarmed, code: &str) => {
            check_name("a code", code)?;
            Ok(arm(call, on, Action::Deny(code.into())))
        },
        /// Damages the signature, or on the prover's call the proof. `fork` is for a signing world.
        scenario "equivocate"(call, on: &mut Unarmed, variant: &str) => {
            Ok(arm(call, on, Action::equivocation(variant)?))
        },
        /// The call arrives that much later in virtual time. Outside a signing world, nothing else
        /// moves that clock.
        scenario "delay"(call, on: &mut Unarmed, ms: i64) => {
            Ok(arm(call, on, Action::Delay(milliseconds("a delay", ms)?)))
        },
        /// Disconnects a signing world's peer just before the frame.
        scenario "disconnect"(call, on: &mut Unarmed, peer: &str) => {
            Ok(arm(call, on, Action::Disconnect(peer.into())))
        },
        /// Reconnects it just before the frame.
        scenario "reconnect"(call, on: &mut Unarmed, peer: &str) => {
            Ok(arm(call, on, Action::Reconnect(peer.into())))
        },
        /// Restarts it just before the frame. It reconnects 100 ms later.
        scenario "restart"(call, on: &mut Unarmed, peer: &str, preserve: Array) => {
            Ok(arm(call, on, Action::Restart(peer.into(), names("preserve", preserve)?)))
        },
        /// Runs the closure with a map of the filters' fields, then delivers the call. It may run
        /// operations, which do not set off the same hook.
        scenario "then"(call, on: &mut Unarmed, callback: FnPtr) => {
            require_arity(call.host, &callback, 1, "then(|frame| { ... })")?;
            let mut callbacks = call.scene.hook_callbacks.borrow_mut();
            callbacks.push(call.keep(callback));
            Ok(arm(call, on, Action::Then(callbacks.len() - 1)))
        },
    }
    host.describe(|catalogue| {
        catalogue.names(&["equivocate"], "variant", "variant", &Action::variants());
        catalogue.closure(&["then"], "callback", 1);
    });

    script_type! { engine, host, "Hook", hook: HookHandle;
        /// How many times it has fired.
        "fired" => hook.0.hook.fired.get() as i64,
    }
    script_fn! { engine, host;
        /// Disarms it.
        plain "off"(hook: &mut HookHandle) => hook.0.hook.armed.set(false),
        /// Lets the scenario pass though the hook never fires.
        plain "optional"(hook: &mut HookHandle) => {
            hook.excuse();
            hook.clone()
        },
    }
}

/// The strings of the argument that is called `what`.
pub fn names(what: &str, array: Array) -> Result<Vec<Name>> {
    let names = array.into_iter().map(|item| Some(item.into_string().ok()?.into()));
    names
        .collect::<Option<_>>()
        .ok_or_else(|| Fault::input(format!("`{what}` must be an array of strings")))
}

fn arm(call: &Call, on: &Unarmed, action: Action) -> HookHandle {
    let hook = call.scene.hooks.arm(call.take_selector(on.clone()), action);
    let handle = HookHandle(Rc::new(Armed { hook, optional: Cell::new(false), site: call.site() }));
    call.scene.hook_handles.borrow_mut().push(handle.clone());
    handle
}

impl Call<'_> {
    /// Tells the runner of an actor or a peer. See
    /// [`Vocabulary::party_filters`](crate::Vocabulary).
    #[inline]
    pub fn note_party(&self, name: &str) {
        if !self.is_campaign() {
            self.scene.parties.borrow_mut().insert(name.into());
        }
    }

    pub(crate) fn require_known_parties(&self) -> Result<()> {
        self.scene
            .hook_handles
            .borrow()
            .iter()
            .try_for_each(|hook| hook.require_known_parties(self))
    }

    /// The hooks that the script has armed, but for the first `known`, and where it did.
    pub fn hooks_after(&self, known: usize) -> Vec<(Rc<Hook>, Place)> {
        let handles = self.scene.hook_handles.borrow();
        handles.iter().skip(known).map(|each| (each.0.hook.clone(), each.0.site.place())).collect()
    }

    /// Runs the closure of an [`Action::Then`] on a frame of a domain's own queue, once `mark` has
    /// given its fields their vocabularies.
    pub fn call_back(
        &self,
        index: usize,
        frame: &Frame,
        mark: impl FnOnce(&mut Dynamic) -> Result<()>,
    ) -> Result<()> {
        let mut fields = fields(self, &self.host.shared.vocabulary.queue_filters, frame);
        mark(&mut fields)?;
        run_callback(self, index, fields)
    }
}

pub(crate) fn call_back(call: &Call, index: usize, frame: &Frame) -> Result<()> {
    run_callback(call, index, fields(call, &[], frame))
}

fn run_callback(call: &Call, index: usize, fields: Dynamic) -> Result<()> {
    let callback = call.scene.hook_callbacks.borrow()[index].clone();
    call.host.heed(&callback, &call.run(&callback, [fields])?, Role::Hook)
}

fn fields(call: &Call, more: &[Filter], frame: &Frame) -> Dynamic {
    // Every key is there, so that one callback can serve calls of different kinds.
    let keys = call.host.shared.vocabulary.filters.iter().chain(more).map(|filter| filter.key);
    let mut fields: Map = keys.map(|key| (key.into(), ().into())).collect();
    fields.extend(frame.iter().map(|(key, value)| ((*key).into(), (*value).into())));
    fields.into()
}
