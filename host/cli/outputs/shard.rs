//! A shard's transcript, whose last line hands the shard's verdict on to the merge.

use std::path::Path;

use crun_core::files::Staged;
use crun_core::shard::ShardLabel;
use crun_core::transcript::Writer;
use crun_report::{Report, merge};

use super::publish::Output;

/// `steps` is the finished transcript of the shard's scenarios. Without it, the file says that the
/// shard did not run, and why.
pub fn transcript(path: &Path, label: ShardLabel, steps: Option<Staged>) -> Output<'_, Report> {
    Box::new(move |report| {
        let file = Staged::create(path)?;
        let writer = if let Some(steps) = &steps {
            Writer::reopen(steps, file)?
        } else {
            let label = ShardLabel { plan: String::new(), ..label.clone() };
            Writer::new(file, &report.setup, Some(label))?
        };
        writer.finish_shard(label.inputs.clone(), merge::shard_faults(report))
    })
}
