//! Takes a scenario, or a campaign's counterexample, from its start to the pause after its end.

use std::rc::Rc;

use crun_core::campaign::Counterexample;
use crun_core::result::{Ending, Failure, ScenarioResult};
use crun_core::{FaultKind, Result};

use super::{Debugger, Prompt, Reason, Resume, marks};
use crate::call::Call;
use crate::campaign::{Search, Stage};
use crate::domain::shut_down_all;
use crate::pack::Pack;
use crate::scene::Scene;
use crate::suite::{Job, PackListing, Suite};
use crate::worker::Worker;

impl Suite {
    /// Runs one scenario with pauses, in place of [`Self::run`]. A campaign first runs as usual,
    /// and then its counterexample, if it has one, is played with pauses.
    pub fn debug(&mut self, job: Job, prompt: Prompt) -> Result<ScenarioResult> {
        let (listing, shared) = (&self.packs[job.pack], self.worker.host.shared.clone());
        let declared = &listing.scenarios[job.scenario];
        let size =
            declared.campaign.filter(|_| shared.vocabulary.lacking(&declared.needs).is_empty());
        let searched = size.and_then(|size| {
            let search = Search::new(&shared.config, listing, declared, size, 1);
            self.worker.join(job, listing, &search);
            Some(search.leave(job, listing)?.0)
        });

        let mut worker = Worker::new(shared.clone());
        marks::install(&mut worker.engine, &worker.host);
        // A campaign's set-up is not stepped through.
        let pace = if searched.is_some() { Resume::Next } else { Resume::Step };
        let host = worker.host.clone();
        let debugger = host.debugger.get_or_init(|| Debugger::new(prompt, pace));
        let result = worker.pack(job, listing).and_then(|pack| {
            let global = pack.context(&worker.engine).global_runtime_state().clone();
            debugger.evaluator.borrow_mut().global = Some(global);
            let Some(searched) = searched else {
                return Ok(debugger.scenario(&mut worker, &pack, job, listing));
            };
            let found = searched.campaign.iter().flat_map(|campaign| &campaign.counterexample);
            for found in found {
                debugger.counterexample(&worker, &pack, job, listing, found)?;
            }
            Ok(searched)
        });
        debugger.let_go();
        let ended = shut_down_all(shared.config.domains.iter().map(|domain| domain.shut_down()));
        result.and_then(|result| ended.map(|()| result))
    }
}

impl Debugger {
    fn scenario(
        &self,
        worker: &mut Worker,
        pack: &Pack,
        job: Job,
        listing: &PackListing,
    ) -> ScenarioResult {
        let (result, _) = worker.run(job, listing);
        let scene = self.scene.take().unwrap_or_default();
        scene.notes.replace(result.notes.clone().into());
        match &result.ending {
            Ending::Passed => self.after_the_end(worker, pack, scene, None),
            Ending::Stopped(failure) => {
                self.after_the_end(worker, pack, scene, Some(failure.clone()))
            }
            Ending::Skipped(_) => {}
        }
        result
    }

    fn counterexample(
        &self,
        worker: &Worker,
        pack: &Pack,
        job: Job,
        listing: &PackListing,
        found: &Counterexample,
    ) -> Result<()> {
        let Worker { host, engine, .. } = worker;
        let declared = &listing.scenarios[job.scenario];
        let Some(body) = pack.bodies.borrow()[job.scenario].clone() else { return Ok(()) };
        let stage = Stage::new(host, engine, pack, declared, body).without_template();
        let before_action = |scene: &Scene, index: usize| {
            if !matches!(self.pace.get(), Resume::Step | Resume::Next) {
                return Ok(());
            }
            self.frames.borrow_mut().keep(1);
            let (of, step) = (found.steps.len(), found.steps[index].clone());
            let call = Call { host, context: &pack.context(engine), scene, pack: Some(pack) };
            self.pause(&call, Reason::Action { number: index + 1, of, step })
        };
        let (scene, fault) = worker
            .metered(&listing.file, &declared.name, || stage.step_through(found, before_action))?;
        let failure = fault.map(|fault| host.failure(fault, &scene, declared));
        self.after_the_end(worker, pack, scene, failure);
        Ok(())
    }

    fn after_the_end(
        &self,
        worker: &Worker,
        pack: &Pack,
        scene: Rc<Scene>,
        failure: Option<Failure>,
    ) {
        let calls = failure.as_ref().map_or(1, |failure| failure.stored.stack.len());
        let reason = match failure {
            Some(failure) if failure.stored.kind == FaultKind::Interrupted => return,
            Some(failure) => Reason::Failed(failure.into()),
            None if self.pace.get() == Resume::Continue => return,
            None => Reason::Ended,
        };
        self.frames.borrow_mut().keep(calls);
        let Worker { host, engine, .. } = worker;
        host.scene.replace(Some(scene.clone()));
        let call = Call { host, context: &pack.context(engine), scene: &scene, pack: Some(pack) };
        // To quit now takes nothing from the verdict.
        let _ = worker.metered(&pack.files.pack().to_string_lossy(), "the prompt", || {
            self.pause(&call, reason)
        });
        host.scene.take();
    }

    /// Drops every handle on a system, so that its program can be shut down.
    fn let_go(&self) {
        self.frames.take();
        self.evaluator.take();
        self.last.take();
        self.scene.take();
    }
}
