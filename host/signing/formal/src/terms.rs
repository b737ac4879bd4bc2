//! Lowers an IR to Maude commands.

use crun_core::vocabulary::unknown;
use crun_core::{Fault, Result};

use crate::ir::{Directive, Hook, Ir, Op, Order, Peer, World};
use crate::plan::{Family, Mode, Plan};

pub const MODEL: &str = concat!(
    include_str!("../model/terms.maude"),
    include_str!("../model/session.maude"),
    include_str!("../model/queue.maude"),
    include_str!("../model/journal.maude"),
    include_str!("../model/changes.maude"),
    include_str!("../model/checks.maude"),
    include_str!("../model/findings.maude"),
    include_str!("../model/search.maude"),
    include_str!("../model/execute.maude"),
);

const SELECTORS: &[&str] = &["call", "ingress", "egress", "site"];
const TEXT_FILTERS: &[&str] = &["kind", "op", "phase", "site", "macro_kind"];
const PEER_FILTERS: &[&str] = &["peer", "from", "to"];
const PRESERVED: &[&str] = &["keyshare", "vault", "session"];
const ACTIONS: &[&str] = &[
    "drop",
    "deny",
    "duplicate",
    "replay",
    "delay",
    "drop_reply",
    "equivocate",
    "disconnect",
    "reconnect",
    "restart",
    "then",
];

/// Each command reduces to a string of JSON.
pub struct Commands {
    pub execution: String,
    /// One for each score that is tried.
    pub negatives: Vec<(Op, String)>,
    pub searches: Vec<(Op, String)>,
}

impl Commands {
    pub fn new(ir: &Ir, plan: &Plan) -> Result<Self> {
        let world = scenario_world(&ir.world, plan.family);
        let hooks = ir.hooks.iter().map(|one| hook(one, &ir.world)).collect::<Result<Vec<_>>>()?;
        let checks = names(plan.checks.iter().map(|check| check.name()));
        let mut ops = ir.ops();
        let execution = format!(
            "reduce executed(execute({world},\n  {},\n  {},\n  {}), {}, {}) .\n",
            joined(hooks, "\n  & ", "unhooked"),
            joined(orders(ir)?, "\n  ; ", "stop"),
            ir.steps,
            if plan.mode == Mode::Prove { "nil" } else { &checks },
            names(ops.iter().map(|op| op.name())),
        );

        let is_about_signing = plan.checks.iter().any(|check| check.dkls23_subject().is_some());
        if (ops.is_empty() || is_about_signing) && !ops.contains(&Op::Sign) {
            ops.insert(0, Op::Sign);
        }
        let for_each_op = |is_wanted: bool, command: &dyn Fn(Op) -> String| {
            ops.iter().filter(|_| is_wanted).map(|&op| (op, command(op))).collect()
        };
        let negatives = names(plan.negatives.iter().map(|negative| negative.name()));
        Ok(Self {
            execution,
            negatives: for_each_op(!plan.negatives.is_empty(), &|op| {
                format!("reduce negatives({world}, '{}, {negatives}) .\n", op.name())
            }),
            searches: for_each_op(plan.mode != Mode::Execute && !plan.checks.is_empty(), &|op| {
                let world = bounded_world(&ir.world, plan, op);
                format!("reduce prove({world}, '{}, {}, {checks}) .\n", op.name(), plan.faults)
            }),
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        let rest = self.negatives.iter().chain(&self.searches).map(|(_, command)| command);
        [&self.execution].into_iter().chain(rest).map(String::as_str)
    }
}

fn joined(terms: impl IntoIterator<Item = String>, separator: &str, identity: &str) -> String {
    let terms = Vec::from_iter(terms);
    if terms.is_empty() { identity.into() } else { terms.join(separator) }
}

fn names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    joined(names.map(|name| format!("'{name}")), " ", "nil")
}

fn numbers(numbers: impl Iterator<Item = u64>) -> String {
    joined(numbers.map(|number| number.to_string()), " ", "nil")
}

/// Only a name from a closed set may be written without quotes.
fn known<'a>(what: &str, name: &'a str, choices: &[&str]) -> Result<&'a str> {
    if choices.contains(&name) { Ok(name) } else { Err(unknown(what, name, choices.to_vec())) }
}

/// A Maude string, with an octal escape for every byte that could be more than text.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'/' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

fn world_head(world: &World, family: Family) -> String {
    let family = if family == Family::Dkls23 { "dkls23" } else { family.name() };
    format!("'{family}, {}", world.guard)
}

fn scenario_world(world: &World, family: Family) -> String {
    let those = |is_one: &dyn Fn(&Peer) -> bool| {
        Vec::from_iter((1..).zip(&world.peers).filter(|(_, peer)| is_one(peer)).map(|pair| pair.0))
    };
    let listed = |is_one: &dyn Fn(&Peer) -> bool| numbers(those(is_one).into_iter());
    format!(
        "world({}, {}, {}, {}, {}, {}, {})",
        world_head(world, family),
        world.timeout,
        listed(&|peer| peer.is("signer")),
        listed(&|peer| world.is_party(peer, Op::Sign)),
        those(&|peer| peer.is("aggregator")).first().unwrap_or(&0),
        listed(&|peer| peer.is("mobile")),
        listed(&|peer| peer.outside),
    )
}

/// The search's world has the scenario's family and guard, and a coordinator that is a party if
/// the scenario's is.
fn bounded_world(world: &World, plan: &Plan, op: Op) -> String {
    let is_apart =
        world.peers.iter().any(|peer| peer.is("aggregator") && !world.is_party(peer, op));
    let aggregator = if is_apart { plan.parties + 1 } else { 0 };
    let parties = numbers(1..=plan.parties);
    format!(
        "world({}, 1, {parties}, {parties}, {aggregator}, 1, nil)",
        world_head(world, plan.family)
    )
}

fn preserved(items: &[String]) -> Result<String> {
    let items = items.iter().map(|item| known("item to preserve", item, PRESERVED));
    Ok(names(items.collect::<Result<Vec<_>>>()?.into_iter()))
}

fn hook(hook: &Hook, world: &World) -> Result<String> {
    let mut filters = vec![format!("on('{})", known("selector", &hook.on, SELECTORS)?)];
    let limits = [
        ("armedAt", Some(hook.at)),
        ("offAt", hook.off_at),
        ("notBefore", hook.after),
        ("before", hook.before),
    ];
    filters
        .extend(limits.iter().filter_map(|(name, limit)| Some(format!("{name}({})", (*limit)?))));
    for (name, value) in &hook.filters {
        filters.push(if PEER_FILTERS.contains(&name.as_str()) {
            format!("{name}({})", world.number(value)?)
        } else {
            format!("is('{}, {})", known("filter", name, TEXT_FILTERS)?, quoted(value))
        });
    }
    let action = &hook.action;
    let peer = action.peer.as_deref().map(|alias| world.number(alias)).transpose()?;
    Ok(format!(
        "hook({}, {}, action('{}, {}, {}), 0, none)",
        filters.join(" & "),
        hook.nth.map_or(0, u64::from),
        known("action", &action.name, ACTIONS)?,
        peer.or(action.ms).unwrap_or(0),
        preserved(&action.preserve)?,
    ))
}

/// In the order in which they apply: a verdict comes after the directives before its step.
fn orders(ir: &Ir) -> Result<Vec<String>> {
    let mut orders = Vec::new();
    for directive in &ir.directives {
        orders.extend(order(directive, ir)?);
    }
    for verdict in &ir.verdicts {
        let at = verdict.step.get() - 1;
        orders.push((at, format!("verdict({at}, {})", verdict.blames.len())));
    }
    orders.sort_by_key(|(at, _)| *at);
    Ok(orders.into_iter().map(|(_, term)| term).collect())
}

fn order(Directive { at, order }: &Directive, ir: &Ir) -> Result<Option<(u64, String)>> {
    let number = |alias: &str| ir.world.number(alias);
    let term = match order {
        Order::Score { session } => {
            let score = ir.scores.iter().find(|score| score.session == *session);
            let lacking = || Fault::harness(format!("the IR has no score for session {session}"));
            format!("scored({at}, {session}, '{})", score.ok_or_else(lacking)?.score.name())
        }
        Order::Disconnect { peer } => format!("pushed({at}, link('disconnect, {}))", number(peer)?),
        Order::Reconnect { peer } => format!("pushed({at}, link('reconnect, {}))", number(peer)?),
        Order::Restart { peer, preserve } => {
            format!("pushed({at}, restart({}, {}))", number(peer)?, preserved(preserve)?)
        }
        Order::Abort { session } => format!("aborts({at}, {session})"),
        Order::Run { until } => return Ok(Some((*until, format!("drained({until})")))),
        Order::Step | Order::RunUntil => return Ok(None),
    };
    Ok(Some((*at, term)))
}
