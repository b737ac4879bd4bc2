//! Starts each run of a campaign from its set-up, which is paid for once where that is safe.

use std::any::TypeId;
use std::cell::{OnceCell, RefCell};
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use crun_core::hooks::Hooks;
use crun_core::private::{Private, PrivateText};
use crun_core::secrets::Secrets;
use crun_core::seed::Seed;
use crun_core::{Fault, Result};
use foldhash::HashSet;
use rhai::{Dynamic, Engine, FnPtr};

use super::action::{ActionBody, Spec};
use super::play::Play;
use super::{Fuzzing, literals};
use crate::api::hooks::HookHandle;
use crate::api::invariant::Body;
use crate::api::outcome::OutcomeHandle;
use crate::call::Call;
use crate::callback::Role;
use crate::domain::Restore;
use crate::host::Host;
use crate::isolation::{self, Copier};
use crate::pack::{Declaration, Pack};
use crate::scene::Scene;
use crate::value::{Big, Dec};

pub(crate) struct Stage<'a> {
    pub(super) host: &'a Host,
    pub(super) engine: &'a Engine,
    pub(super) pack: &'a Pack,
    pub(super) declaration: &'a Declaration,
    body: FnPtr,
    literals: OnceCell<Vec<i64>>,
    /// The set-up under the run's own seed. `None` inside when it must run again each time.
    template: OnceCell<Option<Template>>,
}

/// A set-up that has run, and that no run ever touches.
struct Template {
    scene: Rc<Scene>,
    hooks: Box<dyn Fn() -> Hooks>,
    systems: Vec<Restore>,
}

/// Which run: under which run seed, and its index there.
#[derive(Clone, Copy)]
pub(super) struct RunId {
    pub seed: u64,
    pub run: u64,
}

impl<'a> Stage<'a> {
    pub fn new(
        host: &'a Host,
        engine: &'a Engine,
        pack: &'a Pack,
        declaration: &'a Declaration,
        body: FnPtr,
    ) -> Self {
        Self {
            host,
            engine,
            pack,
            declaration,
            body,
            literals: OnceCell::new(),
            template: OnceCell::new(),
        }
    }

    /// Has each run go through the set-up, so that its actions share the set-up's own variables.
    pub fn without_template(self) -> Self {
        Self { template: OnceCell::from(None), ..self }
    }

    pub(super) fn literals(&self) -> &[i64] {
        self.literals.get_or_init(|| {
            literals::of(&self.body, self.pack.functions(), &self.pack.files.closures)
        })
    }

    /// The run's scene, and whether its set-up went through.
    pub(super) fn start(&self, id: RunId) -> (Play<'_>, Result<()>) {
        let seed = Seed::of_scenario(id.seed, &self.declaration.name);
        let fuzzing = Fuzzing { run_seed: seed.numbered(id.run), ..Fuzzing::default() };
        let is_own_seed = id.seed == self.host.shared.config.seed;
        if let Some(Some(template)) = self.template.get().filter(|_| is_own_seed) {
            let scene = Rc::new(template.resume(self.host, fuzzing));
            self.host.enter(&scene);
            return (Play::new(self, scene), Ok(()));
        }

        let mut scene = Scene::new(self.host, seed, false);
        scene.fuzzing = Some(fuzzing);
        let scene = Rc::new(scene);
        let result = self.set_up(&scene);
        if result.is_ok()
            && is_own_seed
            && self.template.get_or_init(|| Template::of(self.host, &scene)).is_some()
        {
            return self.start(id);
        }
        (Play::new(self, scene), result)
    }

    fn set_up(&self, scene: &Rc<Scene>) -> Result<()> {
        let (host, pack) = (self.host, Some(self.pack));
        host.enter(scene);
        let mut body = self.body.clone();
        Copier::default().isolate(body.iter_curry_mut());
        let call = Call { host, context: &self.pack.context(self.engine), scene, pack };
        host.heed(&body, &call.run(&body, [])?, Role::Body)?;
        keep_changeable_sources(scene);
        scene.first_unread_refusal().map_or(Ok(()), Err)?;
        scene.require_finished()?;
        match scene.fuzzing.as_ref().is_some_and(|fuzzing| fuzzing.actions.borrow().is_empty()) {
            true => Err(Fault::failed("the campaign declares no action")
                .help("add one with `action(name, |a| { ... })`")),
            false => Ok(()),
        }
    }
}

impl Template {
    /// `None` if the set-up left anything that cannot be put back.
    fn of(host: &Host, scene: &Rc<Scene>) -> Option<Self> {
        let fuzzing = scene.fuzzing.as_ref().filter(|fuzzing| !fuzzing.external.get())?;
        let mut roots = fuzzing.held.borrow().clone();
        for_each_closure(scene, |closures| {
            roots.extend(closures.map(|closure| closure.clone().into()))
        });
        let (mut seen, mut objects) = (HashSet::default(), Vec::new());
        roots.iter_mut().for_each(|root| isolation::collect_objects(root, &mut seen, &mut objects));

        let inert = [
            TypeId::of::<Private>(),
            TypeId::of::<PrivateText>(),
            TypeId::of::<Big>(),
            TypeId::of::<Dec>(),
            TypeId::of::<OutcomeHandle>(),
            TypeId::of::<HookHandle>(),
            TypeId::of::<Rc<Spec>>(),
            TypeId::of::<Range<i64>>(),
            TypeId::of::<RangeInclusive<i64>>(),
        ];
        let types = host.systems.borrow();
        let checkpoint = |object: &Dynamic| {
            (types.iter().find(|system| system.id == object.type_id())?.checkpoint)(object)
        };
        let systems =
            objects.iter().filter(|object| !inert.contains(&(*object).type_id())).map(checkpoint);
        let systems =
            systems.collect::<Option<_>>().filter(|_| scene.tracked.borrow().is_empty())?;

        let mut copier = Copier::default();
        isolate(scene, &mut copier);
        isolation::freeze(copier.constants.into_values());
        Some(Self { scene: scene.clone(), hooks: Box::new(scene.hooks.checkpoint()), systems })
    }

    fn resume(&self, host: &Host, mut fuzzing: Fuzzing) -> Scene {
        self.systems.iter().for_each(|restore| restore());
        let from = &*self.scene;
        if let Some(set_up) = &from.fuzzing {
            fuzzing.actions.clone_from(&set_up.actions);
            fuzzing.seen.clone_from(&set_up.seen);
            fuzzing.answers.clone_from(&set_up.answers);
            fuzzing.implied_duties.clone_from(&set_up.implied_duties);
            fuzzing.sources.clone_from(&set_up.sources);
            fuzzing.set_up_secrets.clone_from(&set_up.set_up_secrets);
        }
        let mut scene = Scene::new(host, from.seed, false);
        scene.secrets = Rc::new(Secrets::after(from.secrets.clone()));
        scene.hooks = (self.hooks)();
        scene.hook_handles.clone_from(&from.hook_handles);
        scene.hook_callbacks.clone_from(&from.hook_callbacks);
        scene.invariants.clone_from(&from.invariants);
        scene.subjects.clone_from(&from.subjects);
        scene.notes.clone_from(&from.notes);
        (scene.systems, scene.last_id) = (from.systems.clone(), from.last_id.clone());
        (scene.operations, scene.checks) = (from.operations.clone(), from.checks.clone());
        scene.fuzzing = Some(fuzzing);
        isolate(&scene, &mut Copier::default());
        scene
    }
}

/// Only a variable that an action draws from, and that some closure can change, needs watching.
fn keep_changeable_sources(scene: &Scene) {
    let Some(fuzzing) = &scene.fuzzing else { return };
    let mut sources = fuzzing.sources.borrow_mut();
    sources.retain(|source| source.parameter.is_some());
    if sources.is_empty() {
        return;
    }
    let mut captured = HashSet::default();
    for_each_closure(scene, |closures| {
        for variable in closures.flat_map(FnPtr::iter_curry_mut) {
            isolation::collect_objects(variable, &mut captured, &mut Vec::new());
        }
    });
    sources.retain(|source| {
        isolation::cell_address(&source.variable).is_some_and(|it| captured.contains(&it))
    });
}

/// Gives the scene its own copy of each variable that outlives the set-up.
fn isolate(scene: &Scene, copier: &mut Copier) {
    let none = RefCell::default();
    let mut sources = scene.fuzzing.as_ref().map_or(&none, |fuzzing| &fuzzing.sources).borrow_mut();
    for_each_closure(scene, |closures| {
        let mut variables = Vec::from_iter(sources.iter_mut().map(|source| &mut source.variable));
        for closure in closures {
            variables.extend(closure.iter_curry_mut());
        }
        copier.isolate(variables);
    });
}

/// Hands over every closure that outlives the set-up: actions, invariants and hook callbacks.
fn for_each_closure(scene: &Scene, visit: impl FnOnce(&mut dyn Iterator<Item = &mut FnPtr>)) {
    let none = RefCell::default();
    let mut actions = scene.fuzzing.as_ref().map_or(&none, |fuzzing| &fuzzing.actions).borrow_mut();
    let (mut invariants, mut callbacks) =
        (scene.invariants.borrow_mut(), scene.hook_callbacks.borrow_mut());
    let actions = actions.iter_mut().filter_map(|action| match &mut action.body {
        ActionBody::Script { body, .. } => Some(body),
        ActionBody::Native(_) => None,
    });
    let invariants = invariants.iter_mut().filter_map(|invariant| match &mut invariant.body {
        Body::Script(body) => Some(body),
        Body::Native(_) | Body::Closing(_) => None,
    });
    visit(&mut actions.chain(invariants).chain(callbacks.iter_mut()));
}
