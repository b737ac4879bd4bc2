//! What a domain's script function can ask of the running scenario.

use std::any::Any;
use std::path::PathBuf;
use std::rc::Rc;

use crun_core::figure::Figure;
use crun_core::hooks::{Frame, Wire};
use crun_core::outcome::Outcome;
use crun_core::secrets::Secrets;
use crun_core::seed::Seed;
use crun_core::step::Step;
use crun_core::{Fault, Place, Result};
use rhai::NativeCallContext;

use crate::api::outcome::{OutcomeHandle, Unread};
use crate::api::{hooks, invariant, track};
use crate::debugging::Upcoming;
use crate::domain::Dossier;
use crate::host::{Host, Site};
use crate::pack::Pack;
use crate::scene::Scene;
use crate::sources::DataFile;

pub struct Call<'a> {
    pub(crate) host: &'a Host,
    pub(crate) context: &'a NativeCallContext<'a>,
    pub(crate) scene: &'a Scene,
    /// Present when no script is running, so that closures can be called the quick way.
    pub(crate) pack: Option<&'a Pack>,
}

impl Call<'_> {
    /// Performs one step on the system under test, and records it.
    ///
    /// `perform` sends its calls down the wire, where hooks may run script. It must hold no
    /// borrow of the system across a send. What it returns beside the outcome stays with the
    /// script's handle: see [`OutcomeHandle::detail`].
    #[inline]
    pub fn operate(
        &self,
        step: &Step,
        perform: impl FnOnce(&Wire) -> Result<(Outcome, Option<Rc<dyn Any>>)>,
    ) -> Result<OutcomeHandle> {
        let scene = self.scene;
        self.begin_step()?;
        let (outcome, detail) = match self.host.debugger.get() {
            None => self.with_wire(perform)?,
            Some(debugger) => debugger.operate(self, step, Box::new(perform))?,
        };
        scene.recorder.borrow_mut().operation(step, &outcome)?;

        let handle = OutcomeHandle::new(outcome, detail);
        let is_counted = scene.fuzzing.as_ref().is_some_and(|fuzzing| {
            fuzzing.attempts.note(step.name, &handle);
            fuzzing.count(step, handle.peek())
        });
        if !is_counted && let Some(refusal) = handle.refused() {
            scene.unread.borrow_mut().push(Unread::new(refusal, step, self.site()));
        }
        Ok(handle)
    }

    /// Counts a step, and evaluates the invariants before it. [`Self::operate`] does so itself.
    #[inline]
    pub fn begin_step(&self) -> Result<()> {
        let scene = self.scene;
        scene.require_no_refusal_dropped()?;
        if scene.fuzzing.is_none() {
            self.watch(false)?;
        }
        scene.operations.update(|operations| operations + 1);
        self.host.meter.spend_call()
    }

    #[inline]
    pub fn with_wire<T>(&self, send: impl FnOnce(&Wire) -> T) -> T {
        let call_back = |index: usize, frame: &Frame| hooks::call_back(self, index, frame);
        let Scene { hooks, recorder, .. } = self.scene;
        send(&Wire { hooks, recorder, call_back: &call_back, observer: None })
    }

    /// Lets `crun debug` pause before a frame of a domain's own queue. Script may run meanwhile, so
    /// hold no borrow of the system, and look at the queue again afterwards.
    #[inline]
    pub fn announce(&self, next: impl FnOnce() -> Option<Upcoming>) -> Result<()> {
        self.host.debugger.get().map_or(Ok(()), |debugger| debugger.before_frame(self, next()))
    }

    /// Records a step of a domain's own queue. The script gets no outcome, so it need read none.
    pub fn end_step(&self, step: &Step, outcome: &Outcome) -> Result<()> {
        if let Some(debugger) = self.host.debugger.get() {
            debugger.finished(self, step, outcome, None);
        }
        self.scene.fuzzing.iter().for_each(|fuzzing| _ = fuzzing.count(step, outcome));
        self.scene.recorder.borrow_mut().operation(step, outcome)
    }

    /// This scenario's `T`.
    pub fn dossier<T: Dossier + Default>(&self) -> Rc<T> {
        let mut dossiers = self.scene.dossiers.borrow_mut();
        let found = dossiers.iter().find_map(|kept| (kept.clone() as Rc<dyn Any>).downcast().ok());
        found.unwrap_or_else(|| {
            let dossier = Rc::<T>::default();
            dossiers.push(dossier.clone());
            dossier
        })
    }

    /// Whether a report will show what [`Self::draw`] is given. Never in a campaign.
    pub fn wants_figures(&self) -> bool {
        self.scene.figures.borrow().is_some()
    }

    pub fn draw(&self, figure: Figure) {
        if let Some(figures) = &mut *self.scene.figures.borrow_mut() {
            figures.push(figure);
        }
    }

    pub fn scenario(&self) -> &str {
        &self.scene.name
    }

    /// Where the script made this call.
    pub fn place(&self) -> Place {
        self.site().place()
    }

    /// A seed for one consumer. The same name gives the same seed within a scenario.
    pub fn seed(&self, consumer: &str) -> Seed {
        self.scene.seed.child(consumer)
    }

    /// Like [`Self::seed`], but different in each run of a campaign.
    pub fn run_seed(&self, consumer: &str) -> Seed {
        self.scene
            .fuzzing
            .as_ref()
            .map_or(self.scene.seed, |fuzzing| fuzzing.run_seed)
            .child(consumer)
    }

    pub fn is_campaign(&self) -> bool {
        self.scene.fuzzing.is_some()
    }

    /// Changes with each scenario and each run of a campaign on this thread.
    pub fn epoch(&self) -> u64 {
        self.host.epoch.get()
    }

    /// Says that this scenario talks to a program outside crun, whose answers may not repeat.
    pub fn note_external(&self) {
        self.scene.fuzzing.iter().for_each(|fuzzing| fuzzing.external.set(true));
    }

    /// Fails the campaign with the words `unmet`, unless `met` is true in some run.
    pub fn note_duty(&self, unmet: String, met: bool) {
        if let Some(fuzzing) = &self.scene.fuzzing {
            fuzzing.duties.borrow_mut().push((unmet, met));
        }
    }

    /// Like [`Self::note_duty`] for what no script asked for, so a transcript shows it only if it is
    /// never met. Outside a campaign it must be met now.
    pub fn require_once(&self, unmet: String, met: bool) -> Result<()> {
        match &self.scene.fuzzing {
            Some(fuzzing) => fuzzing.implied_duties.borrow_mut().push((unmet, met)),
            None if !met => return Err(Fault::failed(unmet)),
            None => {}
        }
        Ok(())
    }

    /// A number that nothing else in this scenario has.
    pub fn unique_id(&self) -> u64 {
        self.scene.next_id()
    }

    /// Numbers a new system among the scenario's, from 1.
    pub fn count_system(&self) -> u64 {
        self.scene.systems.update(|systems| systems + 1);
        self.scene.systems.get()
    }

    /// Tells the runner of an amount or a balance, so that stored text masks it and `hides`
    /// accepts it.
    #[inline]
    pub fn note_amount(&self, amount: u128) {
        self.scene.secrets.add_amount(amount);
        if let Ok(number) = i64::try_from(amount) {
            self.note_number(number);
        }
    }

    pub fn secrets_so_far(&self) -> Secrets {
        Secrets::clone(&self.scene.secrets)
    }

    /// Counts and records a check made in Rust. `failure` explains one that did not hold.
    pub fn check(&self, operator: &'static str, failure: Option<Fault>) -> Result<()> {
        self.scene.check(operator, failure)
    }

    /// Tells a campaign of a number in a reply, which later draws may then favour.
    #[inline]
    pub fn note_number(&self, number: i64) {
        if let Some(fuzzing) = &self.scene.fuzzing {
            fuzzing.seen.borrow_mut().add(number);
        }
    }

    /// As [`Host::of_pack`].
    pub fn of_pack<T: Default + 'static>(&self) -> Rc<T> {
        self.host.of_pack()
    }

    /// Resolves a path that the script wrote, against its pack and within the sandbox.
    pub fn locate(&self, relative: &str) -> Result<PathBuf> {
        let files = self.host.files.borrow();
        let path = files.beside_pack(relative)?;
        let file =
            DataFile { pack: files.pack().into(), name: relative.into(), path: path.clone() };
        self.host.shared.sources.data_files().insert(file);
        Ok(path)
    }

    /// Keeps what a thread caches off the script's memory limit, which only the first scenario to
    /// need it would otherwise meet.
    pub fn excuse_memory<T>(&self, cache: impl FnOnce() -> T) -> T {
        self.host.meter.exempt(cache)
    }

    /// Keeps the time that a real engine just took off the script's time limit.
    #[inline]
    pub fn excuse_time(&self) {
        self.host.meter.excuse_time();
    }

    #[inline]
    pub(crate) fn site(&self) -> Site {
        Site::of(self.context)
    }

    /// Evaluates the invariants and the tracked subjects.
    #[inline]
    pub(crate) fn watch(&self, at_end: bool) -> Result<()> {
        let scene = self.scene;
        if scene.has_nothing_to_watch() || scene.watching.replace(true) {
            return Ok(());
        }
        let result = invariant::evaluate_all(self, at_end).and_then(|()| track::sample_all(self));
        scene.watching.set(false);
        result
    }
}
