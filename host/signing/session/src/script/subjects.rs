//! What a script can read of a world and of a session.

use std::any::TypeId;

use crun_core::{Fault, Result, vocabulary};
use crun_runner::rhai::{Dynamic, Engine, Map, NativeCallContext};
use crun_runner::{Call, Evaluator, Host, Options, Subject, from_json, script_fn};
use serde_json::json;

use super::closed::Closed;
use super::coverage::OTHER_SESSION;
use super::driver::{Handle, SessionHandle};
use super::reading::Field;
use crate::names::{Artifact, Class, Role};
use crate::rounds;

type Fields = &'static [(&'static str, Field)];

/// Each with its fields and its comment.
const GROUPS: [(&str, Fields, &str); 4] = [
    (
        "lifecycle",
        &[("state", Field::Lifecycle), ("attempt", Field::Attempt)],
        "Has the session's `state`, and its `attempt` from 1.",
    ),
    ("publication", &[("state", Field::Publication)], "Has the `state` of the session's result."),
    (
        "terminal",
        &[("kind", Field::TerminalKind), ("reason", Field::TerminalReason)],
        "Has the `kind` of the session's end, and its `reason`.",
    ),
    (
        "receipt",
        &[("mobile_binding", Field::MobileBinding)],
        "Has `mobile_binding`: the hash by which the mobile parties bound themselves to the session.",
    ),
];

const EVIDENCE_FILTERS: [&str; 5] = ["class", "kind", "peer", "by", "phase"];

/// Such as `w.lifecycle`: nothing in itself, and the way to its fields.
#[derive(Clone)]
struct Group {
    session: SessionHandle,
    fields: Vec<(&'static str, Field)>,
}

impl Group {
    fn open(
        call: &Call,
        session: SessionHandle,
        fields: Vec<(&'static str, Field)>,
    ) -> Result<Dynamic> {
        let group = Self { session, fields };
        call.subject(Dynamic::from(group.clone()), group)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.fields.iter().map(|(name, _)| *name)
    }

    fn read(&self, call: &Call, name: &str) -> Result<Dynamic> {
        match self.fields.iter().find(|(known, _)| *known == name) {
            Some((_, field)) => self.session.read(call, field.clone()),
            None => Err(vocabulary::unknown("property", name, self.names())),
        }
    }
}

/// Otherwise `expect(w.receipt).present()` would always hold.
impl Subject for Group {
    fn admit(&self, _: &str, _: Evaluator) -> Result<()> {
        let names = Vec::from_iter(self.names()).join("` or `.");
        Err(Fault::input("this is a group of subjects").help(format!("add `.{names}`")))
    }
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    let groups = GROUPS.map(|(name, ..)| name);
    install_on(engine, host, Handle::latest);
    host.close_properties::<Handle>(engine, &[&groups[..], &["now", "public_key"]].concat());
    install_on(engine, host, |session: &SessionHandle| Ok(session.clone()));
    host.close_properties::<SessionHandle>(engine, &groups);

    engine.register_type_with_name::<Group>("Subjects");
    let h = host.clone();
    engine.register_indexer_get(
        move |context: NativeCallContext, group: &mut Group, name: &str| {
            h.act(&context, |call| group.read(call, name))
        },
    );
    script_fn! { engine, host;
        /// The virtual time, in milliseconds.
        scenario "get$now"(_, w: &mut Handle) => Ok(w.world().queue.now as i64),
        /// The present key, in hex.
        scenario "get$public_key"(call, w: &mut Handle) => {
            let key = w.world().key()?;
            call.excuse_time();
            w.log().coverage.has_read_anything = true;
            Ok(hex::encode(&key[0].public_key))
        },
        /// A map of `alias`, `id`, `signer_index`, `roles`, `reachable` and `has_keyshare`.
        scenario "peer"(call, w: &mut Handle, alias: &str) => peer(call, w, alias),
    }
    host.describe(|catalogue| {
        catalogue.names(&["artifact"], "name", "artifact", Artifact::NAMES);
        catalogue.options(&["evidence"], "filters", &EVIDENCE_FILTERS);
        catalogue.names(&["evidence"], "filters.class", "evidence class", Class::NAMES);
        catalogue.names(&["evidence"], "filters.kind", "evidence kind", Class::KINDS);
    });
}

/// The subjects on a world are those of its latest session.
fn install_on<T: Clone + 'static>(
    engine: &mut Engine,
    host: &Host,
    of: fn(&T) -> Result<SessionHandle>,
) {
    let is_world = TypeId::of::<T>() == TypeId::of::<Handle>();
    for (name, fields, doc) in GROUPS {
        let getter = format!("get${name}");
        script_fn! { engine, host;
            #[doc = doc]
            scenario getter(call, it: &mut T) => Group::open(call, of(it)?, fields.into()),
        }
    }
    script_fn! { engine, host;
        /// Has `pending_frontier`: the rounds of that site for which somebody waits.
        scenario "site"(call, it: &mut T, name: &str) => site(call, of(it)?, name),
        /// What the session published, as a map of hex strings; otherwise `()`.
        scenario "artifact"(call, it: &mut T, name: &str) => {
            of(it)?.read(call, Field::Artifact(Artifact::parse(name)?))
        },
        /// The session's evidence: maps of `class`, `kind`, `peer`, `by`, `phase` and `reason`.
        scenario "evidence"(call, it: &mut T) => evidence(call, &of(it)?, &Map::new(), is_world),
        scenario "evidence"(call, it: &mut T, filters: Map) => {
            evidence(call, &of(it)?, &filters, is_world)
        },
    }
}

fn site(call: &Call, session: SessionHandle, name: &str) -> Result<Dynamic> {
    let plan = session.handle.world().session(session.number).plan.clone();
    let sites = plan.rounds.iter().map(|round| round.site);
    let Some(site) = sites.clone().find(|site| *site == name) else {
        let mut fault = vocabulary::unknown("site", name, sites);
        fault.message.push_str(&format!(" for this engine's `{}`", plan.score.name()));
        return Err(fault);
    };
    Group::open(call, session, vec![("pending_frontier", Field::Frontier(site))])
}

fn evidence(
    call: &Call,
    session: &SessionHandle,
    filters: &Map,
    is_world: bool,
) -> Result<Dynamic> {
    let config = session.handle.world().config.clone();
    let choices = [
        ("class", "evidence class", Class::NAMES.into()),
        ("kind", "evidence kind", Class::KINDS.into()),
        ("peer", "peer", config.aliases().collect()),
        ("by", "peer", config.aliases().collect()),
        ("phase", "phase", rounds::names(&[config.engine], |round| round.phase)),
    ];
    let options = Options::new(filters, &EVIDENCE_FILTERS)?;
    let mut wanted = Vec::<(_, String)>::new();
    for (key, what, known) in choices {
        let Some(value) = options.text(key)? else { continue };
        if !known.contains(&value.as_str()) {
            return Err(vocabulary::unknown(what, &value, known));
        }
        wanted.push((key, value.into()));
    }
    if let [("class", class), ("kind", kind), ..] = &wanted[..]
        && Class::parse(class)?.kind() != kind
    {
        return Err(Fault::input(format!(
            "no evidence of the class `{class}` has the kind `{kind}`"
        )));
    }
    if let Some((_, phase)) = wanted.iter().find(|(key, _)| *key == "phase") {
        require_own_phase(session, phase)?;
    }
    let field = Field::Evidence(wanted);
    if is_world {
        session.handle.log().coverage.note_world_evidence(call, session.number, &field);
    }
    session.read(call, field)
}

/// Only a misrouted frame leaves evidence of another score's phase in a session.
fn require_own_phase(session: &SessionHandle, phase: &str) -> Result<()> {
    let world = session.handle.world();
    let session = world.session(session.number);
    let misrouted = session.evidence.iter().filter_map(|evidence| evidence.round);
    if session.plan.rounds.iter().chain(misrouted).any(|round| round.phase == phase) {
        return Ok(());
    }
    let (number, score) = (session.plan.number, session.plan.score.name());
    Err(Fault::input(format!("session {number} (`{score}`) has no phase `{phase}`"))
        .help(OTHER_SESSION))
}

fn peer(call: &Call, handle: &Handle, alias: &str) -> Result<Map> {
    let world = handle.world();
    let at = world.config.peer(alias)?;
    let peer = &world.config.peers[at];
    let mut map: Map = from_json(&json!({
        "alias": alias,
        "id": peer.id(),
        "signer_index": peer.index,
        "reachable": world.reachable[at],
        "has_keyshare": world.has_share[at],
    }))
    .cast();
    let roles = peer.roles.iter().map(|role| role.name()).collect();
    map.insert("roles".into(), call.subject(roles, Closed::new("role", Role::NAMES))?);
    Ok(map)
}
