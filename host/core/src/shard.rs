//! One part of a run that several machines share.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Fault, FaultKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };
}

/// What a shard's transcript and report say of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardLabel {
    #[serde(flatten)]
    pub shard: Shard,
    /// A digest of what the whole run was to do. Shards of one run have the same. It is empty if
    /// the shard did not get that far.
    pub plan: String,
    /// The run was judged by more than its transcript shows, as under `--check`.
    pub needs_report: bool,
    /// Each campaign went whole to one shard, as a golden transcript needs it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole_campaigns: bool,
    /// Known only once the shard has run, so a transcript has them on its last line.
    #[serde(default, skip_serializing_if = "Inputs::is_empty")]
    pub inputs: Inputs,
}

/// A digest of each data file and program that a shard used, by what messages call it.
pub type Inputs = BTreeMap<String, String>;

/// What a shard's verdict rests on, besides the statuses in its transcript. The last line has it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ShardFaults {
    /// What went wrong outside any scenario, gravest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<ShardProblem>,
    /// Which scenarios, counted from 0, end in `error` because the harness or a backend broke.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub harness_errors: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardProblem {
    pub kind: FaultKind,
    pub message: String,
}

/// Puts the shards' items back in the order of a single run.
///
/// A scenario is dealt to one shard, each in turn. A campaign is in all of them, and comes back as
/// a group of its parts. `shards` is in the order of their numbers.
pub fn interleave<T>(shards: Vec<Vec<T>>, same: impl Fn(&T, &T) -> bool) -> Result<Vec<Vec<T>>> {
    let mut shards: Vec<_> = shards.into_iter().map(|items| items.into_iter().peekable()).collect();
    let (mut groups, mut turn) = (Vec::new(), 0);
    while shards.iter_mut().any(|shard| shard.peek().is_some()) {
        let heads: Option<Vec<&T>> = shards.iter_mut().map(|shard| shard.peek()).collect();
        if heads.is_some_and(|heads| heads.iter().all(|head| same(head, heads[0]))) {
            groups.push(shards.iter_mut().filter_map(Iterator::next).collect());
            continue;
        }
        let item = shards[turn].next();
        groups.push(vec![
            item.ok_or_else(|| Fault::input(format!("shard {} did not finish", turn + 1)))?,
        ]);
        turn = (turn + 1) % shards.len();
    }
    Ok(groups)
}
