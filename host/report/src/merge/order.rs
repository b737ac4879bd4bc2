//! Checks that files are the shards of one run.

use std::collections::HashMap;
use std::path::Path;

use crun_core::shard::ShardLabel;
use crun_core::{Fault, Result};

use super::stopped;
use crate::report::Report;

/// The place of each shard, from 0. Refuses any set that is not exactly the shards of one run.
pub(super) fn order(shards: &[(&Path, Report)]) -> Result<Vec<usize>> {
    let refuse = |path: &Path, message: String| Err(Fault::input(message).in_file(path));
    // This comes first, because the other files may be an earlier run's.
    for (path, report) in shards {
        if report.shard.as_ref().is_some_and(|label| label.plan.is_empty())
            && let Some(fault) = stopped(path, report, "run")
        {
            return Err(fault);
        }
    }
    let (mut first, mut places, mut used) = (None, Vec::new(), HashMap::new());
    for (path, report) in shards {
        let Some(ShardLabel { shard, plan, inputs, .. }) = &report.shard else {
            return refuse(path, "this file is not from a run with `--shard`".into());
        };
        let name = format!("shard {}/{}", shard.number, shard.count);
        let run = (shard.count, plan, &report.setup);
        if *first.get_or_insert(run) != run || !(1..=shard.count).contains(&shard.number) {
            return refuse(
                path,
                format!(
                    "{name} is from another run than {}: its packs, options or shard count differ",
                    shards[0].0.display()
                ),
            );
        }
        for (input, digest) in inputs {
            let (known, other) = *used.entry(input).or_insert((digest, path));
            if known != digest {
                let other = other.display();
                return refuse(
                    path,
                    format!("{name} is from another run than {other}: {input} differs"),
                );
            }
        }
        if let Some(earlier) = places.iter().position(|place| *place == shard.number - 1) {
            return refuse(
                path,
                format!("{name} is repeated: {} is the same shard", shards[earlier].0.display()),
            );
        }
        places.push(shard.number - 1);
    }
    let count = first.map_or(1, |(count, ..)| count);
    match (0..count).find(|place| !places.contains(place)) {
        Some(missing) => Err(Fault::input(format!("shard {}/{count} is missing", missing + 1))),
        None => Ok(places),
    }
}
