//! One thread's engine, and the run of a single scenario on it.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use crun_core::result::{Ending, Failure, ScenarioResult};
use crun_core::seed::Seed;
use crun_core::transcript::Record;
use crun_core::{Fault, Result};
use foldhash::HashMap;
use rhai::Engine;

use crate::call::Call;
use crate::callback::Role;
use crate::campaign::{Search, Stage};
use crate::engine;
use crate::host::{Host, Shared};
use crate::pack::{Declaration, Pack};
use crate::sandbox::contain;
use crate::scene::Scene;
use crate::suite::{Job, PackListing};

pub(crate) struct Worker {
    pub host: Host,
    pub keeps_figures: bool,
    pub engine: Engine,
    /// By index in the suite. The first thread has them all, and any other the one in hand.
    packs: HashMap<usize, Rc<Pack>>,
}

impl Worker {
    pub fn new(shared: Arc<Shared>) -> Self {
        let host = Host::new(shared);
        Self { engine: engine::build(&host), host, keeps_figures: false, packs: HashMap::default() }
    }

    pub fn load(&mut self, index: usize, file: &str) -> Result<(Rc<Pack>, Vec<Declaration>)> {
        let loaded =
            self.metered(file, "its top level", || Pack::load(&self.engine, &self.host, file));
        let (pack, declarations) = loaded.map_err(|mut fault| {
            if self.host.meter.was_overrun() && fault.message.ends_with("memory") {
                fault.help = Some("each scenario copies the variables that it captures; make a large table `const`".into());
            }
            if fault.stack.is_empty() {
                fault.stack.push(crun_core::Place::new(file, 0, 0));
            }
            self.host.quoted(fault)
        })?;
        let pack = Rc::new(pack);
        self.packs.insert(index, pack.clone());
        Ok((pack, declarations))
    }

    pub fn run(&mut self, job: Job, listing: &PackListing) -> (ScenarioResult, Record) {
        let started = Instant::now();
        let declaration = &listing.scenarios[job.scenario];
        let Shared { config, vocabulary, .. } = &*self.host.shared;
        let seed = Seed::of_scenario(config.seed, &declaration.name);
        let mut scene = Scene::new(&self.host, seed, config.record);
        scene.name = declaration.name.as_str().into();
        scene.figures = self.keeps_figures.then(Box::default).into();
        let scene = Rc::new(scene);

        let lacking = vocabulary.lacking(&declaration.needs);
        let result = if lacking.is_empty() {
            self.play(job, listing, &scene)
        } else {
            scene.recorder.borrow_mut().skip(&lacking)
        };
        let ending = match result {
            Ok(()) if lacking.is_empty() => Ending::Passed,
            Ok(()) => Ending::Skipped(lacking),
            Err(fault) => Ending::Stopped(self.host.failure(fault, &scene, declaration)),
        };
        let dossiers = scene.dossiers.take();
        let mut figures = scene.figures.take();
        if let Some(figures) = &mut figures {
            dossiers.iter().for_each(|kept| kept.draw(figures));
            figures.iter_mut().for_each(|figure| figure.mask(&scene.secrets));
        }
        let result = ScenarioResult {
            figures,
            attachments: dossiers.iter().flat_map(|kept| kept.attachments(&scene.name)).collect(),
            operations: scene.operations.get(),
            checks: scene.checks.get(),
            notes: scene.take_notes(),
            ..listing.result(job, ending, started.elapsed())
        };
        (result, scene.recorder.take().finish())
    }

    /// Takes runs of a campaign until none is left.
    pub fn join(&mut self, job: Job, listing: &PackListing, search: &Search) {
        if search.is_exhausted() {
            return;
        }
        let declaration = &listing.scenarios[job.scenario];
        let result = self.pack(job, listing).and_then(|pack| {
            let body =
                pack.bodies.borrow().get(job.scenario).cloned().flatten().ok_or_else(gone)?;
            let stage = Stage::new(&self.host, &self.engine, &pack, declaration, body);
            self.metered(&listing.file, &declaration.name, || search.work(stage))
        });
        self.host.scene.take();
        if let Err(fault) = result {
            search.abandon(self.host.failure(fault, &Scene::default(), declaration));
        }
    }

    pub fn pack(&mut self, job: Job, listing: &PackListing) -> Result<Rc<Pack>> {
        let pack = match self.packs.get(&job.pack) {
            Some(pack) => pack.clone(),
            None => {
                // Jobs come in the order of their packs, so no earlier one is needed again.
                self.packs.clear();
                self.load(job.pack, &listing.file)?.0
            }
        };
        self.host.files.replace(pack.files.clone());
        Ok(pack)
    }

    fn play(&mut self, job: Job, listing: &PackListing, scene: &Rc<Scene>) -> Result<()> {
        let pack = self.pack(job, listing)?;
        let body = pack
            .bodies
            .borrow_mut()
            .get_mut(job.scenario)
            .and_then(Option::take)
            .ok_or_else(gone)?;
        let (host, engine) = (&self.host, &self.engine);
        let result = self.metered(&listing.file, &listing.scenarios[job.scenario].name, || {
            host.enter(scene);
            let call = Call { host, context: &pack.context(engine), scene, pack: Some(&pack) };
            let returned = call.run(&body, [])?;
            match pack.judges.get(&job.scenario) {
                Some(judge) => judge(&call, returned)?,
                None => host.heed(&body, &{ returned }, Role::Body)?,
            }
            scene.first_unread_refusal().map_or(Ok(()), Err)?;
            call.watch(true)?;
            scene.first_unread_refusal().map_or(Ok(()), Err)?;
            let dossiers = scene.dossiers.borrow().clone();
            dossiers.iter().try_for_each(|dossier| dossier.conclude(&call))?;
            call.require_known_parties()?;
            scene.require_complete()
        });
        host.scene.take();
        result
    }

    /// Runs script under a fresh budget. A panic becomes a fault.
    pub fn metered<T>(&self, file: &str, what: &str, run: impl FnOnce() -> Result<T>) -> Result<T> {
        self.host.take_fault();
        self.host.meter.run(file, what, || contain(run))
    }
}

fn gone() -> Fault {
    Fault::harness("the scenario is gone from its pack")
}

impl Host {
    /// Finishes the fault that stopped a scenario, for each audience.
    pub(crate) fn failure(
        &self,
        mut fault: Fault,
        scene: &Scene,
        declaration: &Declaration,
    ) -> Failure {
        if fault.stack.iter().all(|place| place.line == 0) {
            fault.stack.push(declaration.place.clone());
        }
        // A refused set-up line is the likely cause of whatever failed after it.
        if let Some(earlier) = scene.first_unread_refusal()
            && earlier.message != fault.message
        {
            fault.help.get_or_insert(format!("before that, at {earlier}"));
        }
        Failure::new(self.quoted(fault), &scene.secrets)
    }

    fn quoted(&self, mut fault: Fault) -> Fault {
        self.shared.sources.quote(&mut fault, self.shared.config.library);
        fault
    }
}
