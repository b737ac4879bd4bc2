//! Tries every single fault at every frame, each on a snapshot of the world just before that frame.

use crun_core::hooks::{Action, Mutation};
use crun_core::{Fault, Name, Result, interrupt};

use crate::invariants;
use crate::names::{Lifecycle, Score, Store};
use crate::world::{Config, Frame, Header, Interception, Kind, Message, World};

/// The actions that a sweep or a campaign injects.
pub const FAULTS: [&str; 9] = [
    "drop",
    "duplicate",
    "delay",
    "replay",
    "drop_reply",
    "deny",
    "equivocate",
    "disconnect",
    "restart",
];

/// Long enough for every other frame to overtake the delayed one.
const DELAY_MS: u64 = 1000;

pub const FAULTLESS: &str = "the sweep, with no fault";

/// What a sweep found.
pub struct Sweep {
    /// How each swept session ends with no fault.
    pub faultless: Vec<End>,
    pub cases: Vec<Case>,
}

/// One fault at one frame, and what came of it.
pub struct Case {
    pub frame: Header,
    pub action: Action,
    /// One for each swept session.
    pub ends: Vec<End>,
}

/// How a session ended in a copy of the world.
#[derive(Clone)]
pub struct End {
    pub session: usize,
    pub lifecycle: Lifecycle,
    pub reason: Option<Name>,
}

/// Takes the steps of a sweep's copies, and may check each.
pub trait Stepper {
    /// `copy` has taken `taken` steps since the sweep began.
    fn step(&self, copy: &mut World, taken: usize, fault: Option<Interception>) -> Result<()>;

    /// Brackets the steps of one copy, so that nothing that they showed outlives it.
    fn in_case<T>(&self, _name: &dyn Fn() -> String, run: impl FnOnce() -> T) -> T {
        run()
    }
}

/// For a scenario that has no invariant of its own.
pub struct Unwatched;

impl Stepper for Unwatched {
    fn step(&self, copy: &mut World, _: usize, fault: Option<Interception>) -> Result<()> {
        copy.step(fault).map(drop)
    }
}

/// Every fault that fits `frame`.
pub fn faults(config: &Config, frame: &Frame) -> Vec<Action> {
    let Some(peer) = frame.peer.filter(|_| !frame.points().is_empty()) else { return Vec::new() };
    let peer = || Name::from(config.alias(peer));
    let mut faults = vec![Action::Drop, Action::Duplicate, Action::Delay(DELAY_MS)];
    faults.extend([Action::DropReply, Action::Deny("FAULT".into()), Action::Disconnect(peer())]);
    if frame.letter().is_some() {
        faults.push(Action::Replay);
        faults.extend(Mutation::ALL.iter().copied().map(Action::Equivocate));
    }
    if matches!(frame.kind, Kind::Egress(_)) {
        faults.push(Action::Fork);
    }
    let (vault, keyshare) = (Store::Vault, Store::Keyshare);
    let preserved: [&[Store]; 4] = [Store::ALL, &[vault, keyshare], &[keyshare], &[]];
    let restart = |kept: &[Store]| {
        Action::Restart(peer(), kept.iter().map(|store| store.name().into()).collect())
    };
    faults.extend(preserved.map(restart));
    faults
}

/// The frames of other sessions on the same key, for `replay` to bring back.
#[derive(Default)]
pub struct Recordings(Vec<(Score, Vec<Frame>)>);

impl Recordings {
    /// What went the same way as `frame`, in the same phase of another session.
    pub fn counterpart(&mut self, world: &World, frame: &Frame) -> Result<Option<Frame>> {
        let score = world.session(frame.session).plan.score;
        if self.0.iter().all(|(recorded, _)| *recorded != score) {
            self.0.push((score, record(world.sibling(), score)?));
        }
        let place = |frame: &Frame| {
            let Header { frame_type, route, round, .. } = frame.header();
            (frame_type, route, round.map(|(_, round)| round.phase))
        };
        let recorded = self.0.iter().filter(|(recorded, _)| *recorded == score);
        Ok(recorded.flat_map(|(_, all)| all).find(|other| place(other) == place(frame)).cloned())
    }
}

fn record(mut world: World, score: Score) -> Result<Vec<Frame>> {
    let message = (score == Score::Sign).then(|| Message::Bytes(b"an earlier message".into()));
    world.score(score, message)?;
    let mut frames = Vec::new();
    while let Some((_, frame)) = world.queue.head() {
        let mut frame = frame.clone();
        if let Kind::Egress(letter) | Kind::Ingress(letter) = &mut frame.kind {
            // No session of the swept world has this number.
            letter.stamp.0 = 0;
            frames.push(frame);
        }
        world.step(None)?;
    }
    Ok(frames)
}

/// Leaves `world` as it is. Fails at the first case that breaks an invariant.
pub fn sweep(world: &World, wanted: &[&str], stepper: &impl Stepper) -> Result<Sweep> {
    if world.open.is_empty() {
        return Err(Fault::input("no session is open, so there is nothing to sweep")
            .help("call `sweep` after `score` and before `run`"));
    }
    if world.config.has_outside_peer() {
        return Err(Fault::input("a sweep copies the world, and cannot copy an outside peer")
            .help("use a campaign with `standard_actions` instead"));
    }
    let config = &*world.config;
    let finish = |mut copy: World, mut taken: usize, mut fault: Option<Interception>| {
        while copy.queue.head().is_some() {
            stepper.step(&mut copy, taken, fault.take())?;
            taken += 1;
        }
        let end = |&number: &usize| {
            let session = copy.session(number);
            invariants::check(config, session)?;
            Ok(End {
                session: number,
                lifecycle: session.lifecycle,
                reason: session.reason.clone(),
            })
        };
        world.open.iter().map(end).collect::<Result<Vec<_>>>()
    };
    let faultless = stepper.in_case(&|| FAULTLESS.into(), || finish(world.clone(), 0, None));
    let faultless = faultless.map_err(|mut fault| {
        fault.message = format!("the sweep fails with no fault: {}", fault.message);
        fault
    })?;
    if let Some(stalled) = faultless.iter().find(|end| end.lifecycle == Lifecycle::TimedOut) {
        let number = stalled.session;
        let message = format!("session {number} times out with no fault, so a sweep shows nothing");
        return Err(Fault::failed(message).help(stalled.reason.as_deref().unwrap_or_default()));
    }

    let (mut trunk, mut recordings, mut cases) = (world.clone(), Recordings::default(), Vec::new());
    let mut path = Vec::new();
    while let Some((_, frame)) = trunk.queue.head() {
        let (header, taken) = (frame.header(), path.len());
        for action in faults(config, frame) {
            if !wanted.contains(&action.name()) {
                continue;
            } else if interrupt::is_requested() {
                return Err(interrupt::fault());
            }
            let earlier = match action {
                Action::Replay => recordings.counterpart(world, frame)?,
                _ => None,
            };
            let (fault, hook) =
                (Interception { action: &action, earlier }, || hook(config, &path, frame, &action));
            let name = || format!("the sweep's case `{}`", hook());
            let ends = stepper.in_case(&name, || finish(trunk.clone(), taken, Some(fault)));
            let ends = ends.map_err(|fault| explain(fault, &action, &hook()))?;
            cases.push(Case { frame: header, action, ends });
        }
        path.push(header);
        stepper.step(&mut trunk, taken, None)?;
    }
    Ok(Sweep { faultless, cases })
}

/// The hook that injects the same fault, after the frames of `path`.
fn hook(config: &Config, path: &[Header], frame: &Frame, action: &Action) -> String {
    let header = frame.header();
    let mut filters = header.address(config);
    // Sessions that are swept together have frames with the same address.
    let is_alike = |other: &&Header| {
        (other.frame_type, other.kind) == (header.frame_type, header.kind)
            && other.address(config) == filters
    };
    let nth = if *action == Action::Replay { 2 } else { 1 + path.iter().filter(is_alike).count() };
    if frame.is_call() {
        filters.insert(0, ("kind", header.kind));
    }
    let filters = Vec::from_iter(filters.iter().map(|(key, value)| format!("{key}: {value:?}")));
    let arguments = Vec::from_iter(action.arguments().iter().map(|(_, value)| value.to_string()));
    let (point, name) = (frame.points()[0].name(), action.name());
    format!(
        "on_{point}(#{{ {}, nth: {nth} }}).{name}({})",
        filters.join(", "),
        arguments.join(", ")
    )
}

/// Names the case in which `fault` arose.
fn explain(mut fault: Fault, action: &Action, hook: &str) -> Fault {
    let when = match action {
        Action::Replay => "over two sessions in a row",
        _ => "in place of the sweep",
    };
    fault.message = format!("the sweep found a fatal `{}`: {}", action.name(), fault.message);
    let earlier_help = fault.help.take().map_or_else(String::new, |help| help + "; ");
    fault.help(format!("{earlier_help}to see it, run this {when}: {hook}"))
}
