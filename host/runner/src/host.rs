//! The state that one thread's script functions share.

use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use crun_core::limits::Budget;
use crun_core::outcome::DENIED;
use crun_core::{Fault, Place, Result};
use foldhash::HashSet;
use rhai::{
    Dynamic, Engine, EvalAltResult, GlobalRuntimeState, Module, NativeCallContext, Position,
};

use crate::call::Call;
use crate::campaign::CampaignSettings;
use crate::catalogue::Catalogue;
use crate::debugging::Debugger;
use crate::domain::{Domain, Restore, System, Vocabulary};
use crate::imports::PackFiles;
use crate::language::{NanPolicy, Placement};
use crate::pack::Declarations;
use crate::sandbox::{Literals, Meter};
use crate::scene::Scene;
use crate::sources::Sources;

pub type ScriptResult<T> = std::result::Result<T, Box<EvalAltResult>>;

pub struct Config {
    pub domains: Vec<Box<dyn Domain>>,
    /// The modules behind `import "std/..."`, as import path and source.
    pub library: &'static [(&'static str, &'static str)],
    pub budget: Budget,
    pub seed: u64,
    /// Whether anything will read the transcript.
    pub record: bool,
    pub campaigns: CampaignSettings,
}

/// What the threads of a run share.
pub(crate) struct Shared {
    pub config: Config,
    pub vocabulary: Vocabulary,
    pub sources: Sources,
}

impl Shared {
    pub fn new(config: Config) -> Self {
        let mut vocabulary = Vocabulary::default();
        config.domains.iter().for_each(|domain| vocabulary.extend(domain.vocabulary()));
        Self { sources: Sources::new(config.library), vocabulary, config }
    }
}

/// The error that unwinds a script once a fault is on record.
#[derive(Clone)]
pub(crate) struct Halt;

/// Where a call stands in a script. Cheap to take; a [`Place`] is made of it only for a fault.
#[derive(Clone)]
pub(crate) struct Site {
    functions: Option<Rc<Module>>,
    position: Position,
}

impl Site {
    #[inline]
    pub fn of(context: &NativeCallContext) -> Self {
        Self::at(context.namespaces(), context.call_position())
    }

    /// Rhai's own notion of the current source is stale inside a closure.
    #[inline]
    pub fn at(namespaces: &[Rc<Module>], position: Position) -> Self {
        Self { functions: namespaces.last().cloned(), position }
    }

    pub fn place(&self) -> Place {
        place(self.functions.as_deref().and_then(Module::id).unwrap_or_default(), self.position)
    }
}

pub(crate) fn place(file: &str, position: Position) -> Place {
    // Rhai stops counting at the largest 16-bit number.
    let known = |number: Option<usize>| number.filter(|n| *n < u16::MAX.into()).unwrap_or(0);
    Place::new(file, known(position.line()), known(position.position()))
}

pub(crate) struct SystemType {
    pub id: TypeId,
    pub name: &'static str,
    pub publish: Publish,
    pub checkpoint: fn(&Dynamic) -> Option<Restore>,
}

type Publish = fn(&Dynamic, &mut dyn FnMut(&'static str, &[u8])) -> Result<()>;

#[derive(Clone)]
pub struct Host(Rc<State>);

pub struct State {
    pub(crate) shared: Arc<Shared>,
    pub(crate) reasons: Rc<[&'static str]>,
    pub(crate) events: Rc<[&'static str]>,
    pub(crate) meter: Meter,
    pub(crate) literals: Literals,
    pub(crate) placement: Placement,
    pub(crate) nan: NanPolicy,
    /// Present while an [`Api`](crate::Api) is collected.
    pub(crate) catalogue: RefCell<Option<Box<Catalogue>>>,
    /// Left by the file whose top level just ran to its end.
    pub(crate) top_level: RefCell<Option<GlobalRuntimeState>>,
    pub(crate) files: RefCell<Rc<PackFiles>>,
    /// Present while a pack's top level runs.
    pub(crate) declarations: RefCell<Option<Declarations>>,
    /// Present while a scenario runs.
    pub(crate) scene: RefCell<Option<Rc<Scene>>>,
    pub(crate) systems: RefCell<Vec<SystemType>>,
    /// Counts the scenarios and campaign runs of this thread.
    pub(crate) epoch: Cell<u64>,
    /// The names of Rhai's own functions.
    pub(crate) function_names: OnceCell<HashSet<String>>,
    /// Only the first load of a pack prints what its top level logs.
    pub(crate) echoes: Cell<bool>,
    /// Present only on the engine of `crun debug`.
    pub(crate) debugger: OnceCell<Debugger>,
    /// The first fault. It lives here because a script can catch or drop the error that carries it.
    fault: RefCell<Option<Fault>>,
}

impl Deref for Host {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl Host {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self(Rc::new(State {
            meter: Meter::new(shared.config.budget),
            reasons: shared.vocabulary.reasons.iter().copied().chain([DENIED]).collect(),
            events: shared.vocabulary.events[..].into(),
            placement: Placement::new(&shared.vocabulary),
            shared,
            literals: Literals::default(),
            nan: NanPolicy::default(),
            catalogue: RefCell::default(),
            top_level: RefCell::default(),
            files: RefCell::default(),
            declarations: RefCell::default(),
            scene: RefCell::default(),
            systems: RefCell::default(),
            function_names: OnceCell::new(),
            epoch: Cell::new(0),
            echoes: Cell::new(false),
            debugger: OnceCell::new(),
            fault: RefCell::default(),
        }))
    }

    /// Runs the body of a script function that needs a scenario. A fault ends the scenario,
    /// whatever the script then does with the error.
    #[inline]
    pub fn act<T>(
        &self,
        context: &NativeCallContext,
        body: impl FnOnce(&Call) -> Result<T>,
    ) -> ScriptResult<T> {
        let scene = self.scene.borrow().clone();
        let result = match &scene {
            Some(scene) => body(&Call { host: self, context, scene, pack: None }),
            None => Err(outside_scenario(context.fn_name())),
        };
        self.guard(context, result)
    }

    /// Like [`Self::act`] for the result of a function that also works outside a scenario.
    #[inline]
    pub fn guard<T>(&self, context: &NativeCallContext, result: Result<T>) -> ScriptResult<T> {
        result.map_err(|fault| self.halt(fault.at(Site::of(context).place())))
    }

    /// The pack that is loading or running on this thread.
    pub fn pack(&self) -> std::path::PathBuf {
        self.files.borrow().pack().into()
    }

    /// The `T` of the pack that is loading or running on this thread.
    pub fn of_pack<T: Default + 'static>(&self) -> Rc<T> {
        let files = self.files.borrow();
        let mut kept = files.kept.borrow_mut();
        kept.iter().find_map(|value| value.clone().downcast().ok()).unwrap_or_else(|| {
            let value = Rc::<T>::default();
            kept.push(value.clone());
            value
        })
    }

    pub fn register_system<S: System>(&self, engine: &mut Engine) {
        engine.register_type_with_name::<S>(S::NAME);
        self.close_properties::<S>(engine, &[]);
        let publish: Publish = |value, visit| match value.read_lock::<S>() {
            Some(system) => system.publish(visit),
            None => Err(Fault::harness("a system changed its type")),
        };
        let checkpoint = |value: &Dynamic| value.read_lock::<S>()?.checkpoint();
        self.systems.borrow_mut().push(SystemType {
            id: TypeId::of::<S>(),
            name: S::NAME,
            publish,
            checkpoint,
        });
    }

    /// Makes reading any other property of `T` a fault that suggests one of `known`.
    pub fn close_properties<T: Clone + 'static>(
        &self,
        engine: &mut Engine,
        known: &[&'static str],
    ) {
        self.describe(|catalogue| {
            catalogue.name_type::<T>();
            catalogue.properties.insert(TypeId::of::<T>(), known.into());
        });
        let (host, known) = (self.clone(), known.to_vec());
        // Rhai tries the string indexer when a getter is missing.
        engine.register_indexer_get(move |context: NativeCallContext, _: &mut T, name: &str| {
            let mut fault = crun_core::vocabulary::unknown("property", name, known.iter().copied());
            if known.contains(&name) {
                fault = Fault::input(format!("write `.{name}`: only a map's keys go in brackets"));
            }
            host.guard::<()>(&context, Err(fault))
        });
    }

    #[cold]
    pub(crate) fn halt(&self, fault: Fault) -> Box<EvalAltResult> {
        self.record(fault);
        EvalAltResult::ErrorRuntime(Dynamic::from(Halt), Position::NONE).into()
    }

    /// Makes `scene` the one that script functions act on.
    pub(crate) fn enter(&self, scene: &Rc<Scene>) {
        self.scene.replace(Some(scene.clone()));
        self.epoch.update(|epoch| epoch + 1);
        self.take_fault();
        self.nan.reset();
        self.meter.refill();
    }

    /// Keeps the first fault and stops the script at its next operation.
    pub(crate) fn record(&self, fault: Fault) {
        self.fault.borrow_mut().get_or_insert(fault);
        self.meter.stop();
    }

    /// Says where the fault on record arose, if Rhai did not know.
    pub(crate) fn place_fault(&self, place: Place) {
        if let Some(fault) = &mut *self.fault.borrow_mut()
            && fault.stack.iter().all(|place| place.line == 0)
        {
            fault.stack = vec![place];
        }
    }

    pub(crate) fn has_fault(&self) -> bool {
        self.fault.borrow().is_some()
    }

    pub(crate) fn take_fault(&self) -> Option<Fault> {
        self.fault.take()
    }
}

#[cold]
fn outside_scenario(function: &str) -> Fault {
    Fault::input(format!("`{function}` works only inside a scenario"))
        .help("move the call into the body of `scenario(name, || { ... })`")
}
