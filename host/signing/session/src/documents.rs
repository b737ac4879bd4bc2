//! The JSON that leaves a world: the parts of its IR, its journal and its diagnostics.

use crun_core::hooks::{Action, Selector};
use serde_json::{Map, Value, json};

use crate::names::Lifecycle;
use crate::world::{Config, Evidence, Happening, Header, Session, View, World};

pub const IR_VERSION: u64 = 1;
pub const JOURNAL_VERSION: u64 = 1;
pub const DIAGNOSTICS_VERSION: u64 = 1;

/// One step of the journal. It holds no payload.
pub struct Entry {
    pub time: u64,
    pub header: Header,
    pub hook: Option<Action>,
    pub happening: Happening,
    pub views: Vec<View>,
}

pub fn aliases<'a>(config: &'a Config, peers: &[usize]) -> Vec<&'a str> {
    peers.iter().map(|peer| config.alias(*peer)).collect()
}

pub fn world(config: &Config) -> Value {
    let peers = config.peers.iter().map(|peer| {
        json!({
            "alias": peer.alias,
            "id": peer.id(),
            "index": peer.index,
            "roles": Vec::from_iter(peer.roles.iter().map(|role| role.name())),
            "outside": peer.program.is_some(),
        })
    });
    json!({
        "engine": config.engine.name(),
        "library": config.protocol.library(),
        "threshold": config.threshold,
        "setup": config.setup.name(),
        "key": config.key,
        "lane": config.lane,
        "guard": config.guard,
        "timeout": config.timeout,
        "signers": aliases(config, &config.signers),
        "peers": Vec::from_iter(peers),
    })
}

pub fn score(session: &Session) -> Value {
    let digest = session.plan.digest.map(|digest| digest.to_string());
    json!({ "session": session.plan.number, "score": session.plan.score.name(), "digest": digest })
}

pub fn selector(Selector { point, filters, nth, after, before }: &Selector) -> Value {
    let filters = Map::from_iter(filters.iter().map(|(key, value)| ((*key).into(), json!(value))));
    json!({ "on": point.name(), "filters": filters, "nth": nth, "after": after, "before": before })
}

pub fn action(action: &Action) -> Value {
    action.arguments().into_iter().chain([("name", action.name().into())]).collect()
}

pub fn header(config: &Config, header: &Header) -> Value {
    json!({
        "type": header.frame_type,
        "kind": header.kind,
        "session": (header.session != 0).then_some(header.session),
        "peer": header.peer.map(|peer| config.alias(peer)),
        "from": header.route.map(|(from, _)| config.alias(from)),
        "to": header.route.map(|(_, to)| config.alias(to)),
        "round": header.round.map(|(number, _)| number),
        "phase": header.round.map(|(_, round)| round.phase),
    })
}

pub fn journal(scenario: &str, world: &World, entries: &[Entry]) -> Value {
    let steps = (1..).zip(entries).map(|(number, entry): (u64, _)| {
        let mut step = header(&world.config, &entry.header);
        step["step"] = number.into();
        step["time"] = entry.time.into();
        step["hook"] = entry.hook.as_ref().map(Action::name).into();
        step["result"] = entry.happening.effect.name().into();
        step["reason"] = json!(entry.happening.reason);
        step["cid"] = entry.happening.cid.map(|cid| cid.to_string()).into();
        step["sessions"] = entry.views.iter().map(|seen| view(world, seen)).collect();
        step
    });
    json!({ "crun_journal": JOURNAL_VERSION, "scenario": scenario, "steps": Vec::from_iter(steps) })
}

pub fn view(world: &World, view: &View) -> Value {
    let (config, session) = (&world.config, world.session(view.session));
    let pending = view.pending.iter().map(|wait| {
        let (peer, missing) = (config.alias(wait.peer), aliases(config, &wait.missing));
        json!({ "peer": peer, "round": wait.round, "missing": missing })
    });
    let artifact = (view.lifecycle == Lifecycle::Published).then(|| session.plan.score.artifact());
    let classes = session.evidence[..view.evidence].iter().map(|evidence| evidence.class.name());
    json!({
        "session": view.session,
        "attempt": view.attempt,
        "lifecycle": view.lifecycle.name(),
        "publication": view.publication.name(),
        "terminal": view.lifecycle.terminal().map(|terminal| terminal.name()),
        "artifacts": Vec::from_iter(artifact.map(|artifact| artifact.name())),
        "pending": Vec::from_iter(pending),
        "evidence": Vec::from_iter(classes),
        "accepted": view.accepted,
    })
}

pub fn evidence(config: &Config, evidence: &Evidence) -> Value {
    json!({
        "class": evidence.class.name(),
        "kind": evidence.class.kind(),
        "peer": config.alias(evidence.peer),
        "by": config.alias(evidence.by),
        "phase": evidence.round.map(|round| round.phase),
        "reason": evidence.reason,
    })
}

/// Null unless the session published.
pub fn artifact(session: &Session) -> Value {
    let share = session.key.as_deref().and_then(<[_]>::first);
    let Some(share) = share.filter(|_| session.lifecycle == Lifecycle::Published) else {
        return Value::Null;
    };
    let name = session.plan.score.artifact().name();
    let mut artifact = json!({ "name": name, "public_key": hex::encode(&share.public_key) });
    if let Some((signature, digest)) = session.signature.as_ref().zip(session.plan.digest) {
        artifact["signature"] = hex::encode(signature).into();
        artifact["digest"] = digest.to_string().into();
    }
    artifact
}

/// How each session stands, in full.
pub fn diagnostics(world: &World) -> Value {
    let config = &world.config;
    let sessions = world.sessions.iter().map(|session| {
        let mut report = view(world, &session.view(config));
        report["score"] = session.plan.score.name().into();
        report["reason"] = json!(session.reason);
        report["artifacts"] =
            Some(artifact(session)).into_iter().filter(Value::is_object).collect();
        report["evidence"] = session.evidence.iter().map(|each| evidence(config, each)).collect();
        report
    });
    let unreachable =
        Vec::from_iter((0..config.peers.len()).filter(|peer| !world.reachable[*peer]));
    json!({
        "crun_diagnostics": DIAGNOSTICS_VERSION,
        "time": world.queue.now,
        "unreachable": aliases(config, &unreachable),
        "sessions": Vec::from_iter(sessions),
    })
}
