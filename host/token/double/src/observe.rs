//! The observations that only the double has, because it sees inside every commitment.

use crun_token::{Kind, Observed};

use crate::state::{Holding, State};

const COUNTS: [&str; 3] = ["commitments", "nullifiers", "consumed"];
const OF_ACCOUNT: [&str; 4] = ["balance", "pending", "commitments", "incoming"];
const OF_COMMITMENT: [&str; 2] = ["owner", "status"];

/// Suggestions name the first rows only: a ledger may be large.
const MOST_SUGGESTED: usize = 200;

pub fn observe(state: &State, key: &str) -> Option<Observed> {
    let (family, subject) = key.split_once('.')?;
    let account = || {
        let (actor, token) = subject.rsplit_once('.')?;
        Some(&state.accounts[state.account(state.token(token)?, actor)?])
    };
    let commitment = || Some(&state.commitments[state.commitment(subject)?]);
    let oldest_first = |holding: &Holding| {
        let mut labels: Vec<_> = state.live(holding).map(|id| state.label(id)).collect();
        labels.reverse();
        Observed::List(labels)
    };
    Some(match (family, subject) {
        ("state", kind) => Observed::Count(
            state.counts.accepted[Kind::NAMES.iter().position(|name| *name == kind)?],
        ),
        ("count", "commitments") => Observed::Count(state.commitments.len().into()),
        ("count", "nullifiers") => Observed::Count(state.nullifiers.log.len().into()),
        ("count", "consumed") => Observed::Count(state.counts.consumed),
        ("balance", _) => Observed::Private(account()?.spendable.total),
        ("pending", _) => Observed::Private(account()?.pending.total),
        ("commitments", _) => oldest_first(&account()?.spendable),
        ("incoming", _) => oldest_first(&account()?.pending),
        ("owner", _) => Observed::Text(state.accounts[commitment()?.owner].actor.clone()),
        ("status", _) => Observed::Text(commitment()?.status.name().into()),
        _ => return None,
    })
}

pub fn keys(state: &State) -> Vec<String> {
    let mut keys: Vec<String> = Kind::NAMES.iter().map(|kind| format!("state.{kind}")).collect();
    keys.extend(COUNTS.map(|table| format!("count.{table}")));
    for (_, account) in
        state.accounts.iter().filter(|(_, account)| account.registered).take(MOST_SUGGESTED)
    {
        let token = &state.tokens[account.token].name;
        keys.extend(OF_ACCOUNT.map(|family| format!("{family}.{}.{token}", account.actor)));
    }
    for (id, _) in state.commitments.iter().take(MOST_SUGGESTED) {
        keys.extend(OF_COMMITMENT.map(|family| format!("{family}.{}", state.label(id))));
    }
    keys
}
