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

pub struct Case {
    pub frame: Header,
    pub action: Action,
    /// How the last of the swept sessions ended.
    pub lifecycle: Lifecycle,
    pub reason: Option<Name>,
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
pub fn sweep(world: &World, wanted: &[&str]) -> Result<Vec<Case>> {
    let Some(&last) = world.open.last() else {
        return Err(Fault::input("no session is open, so there is nothing to sweep")
            .help("call `sweep` after `score` and before `run`"));
    };
    if world.config.has_outside_peer() {
        return Err(Fault::input("a sweep copies the world, and cannot copy an outside peer")
            .help("use a campaign with `standard_actions` instead"));
    }
    let (config, swept) = (&*world.config, &world.open);
    let finish = |mut world: World, first: Option<Interception>| {
        world.step(first)?;
        while world.queue.head().is_some() {
            world.step(None)?;
        }
        swept.iter().try_for_each(|number| invariants::check(config, world.session(*number)))?;
        Ok::<_, Fault>(world)
    };
    let (mut trunk, mut recordings, mut cases) = (world.clone(), Recordings::default(), Vec::new());
    let faultless = finish(trunk.clone(), None)?;
    let mut sessions = swept.iter().map(|number| faultless.session(*number));
    if let Some(stalled) = sessions.find(|session| session.lifecycle == Lifecycle::TimedOut) {
        let number = stalled.plan.number;
        let message = format!("session {number} times out with no fault, so a sweep shows nothing");
        return Err(Fault::failed(message).help(stalled.reason.as_deref().unwrap_or_default()));
    }
    while let Some((_, frame)) = trunk.queue.head() {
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
            let ended = finish(trunk.clone(), Some(Interception { action: &action, earlier }))
                .map_err(|fault| explain(fault, config, frame, &action))?;
            let session = ended.session(last);
            let (lifecycle, reason) = (session.lifecycle, session.reason.clone());
            cases.push(Case { frame: frame.header(), action, lifecycle, reason });
        }
        trunk.step(None)?;
    }
    Ok(cases)
}

/// Adds the hook that injects the same fault.
fn explain(mut fault: Fault, config: &Config, frame: &Frame, action: &Action) -> Fault {
    let header = frame.header();
    let mut filters = header.address(config);
    if frame.is_call() {
        filters.insert(0, ("kind", header.kind));
    }
    let filters = Vec::from_iter(filters.iter().map(|(key, value)| format!("{key}: {value:?}")));
    let arguments = Vec::from_iter(action.arguments().iter().map(|(_, value)| value.to_string()));
    let (point, name) = (frame.points()[0].name(), action.name());
    let (nth, when) = match action {
        Action::Replay => (2, "over two sessions in a row"),
        _ => (1, "in place of the sweep"),
    };
    fault.message = format!("the sweep found a fatal `{name}`: {}", fault.message);
    fault.help(format!(
        "to see it, run this {when}: on_{point}(#{{ {}, nth: {nth} }}).{name}({})",
        filters.join(", "),
        arguments.join(", ")
    ))
}
