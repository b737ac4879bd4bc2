//! Each command as a whole process, on a small project and on one that is 100 times larger.

mod project;

use std::fs;

use crate::Result;
use crate::bench::Bench;
use crate::table::Table;

const CAPTION: &str = "The small project has 100 token scenarios in 2 packs, 3 signing scenarios, and 250 \
    requests to a service in Python. Every command may use all cores.";

const SIZES: [(&str, usize); 2] = [("small", 1), ("large", 100)];

const SHARDS: usize = 4;

/// `@` stands for the project's folder.
const JOBS: [(&str, &str); 14] = [
    ("run", "@/tokens"),
    ("`--transcript`", "@/tokens --transcript @/run.jsonl"),
    ("`--bless`, nothing changed", "@/tokens --bless"),
    ("`--check`", "@/tokens --check"),
    ("`diff`", "diff @/run.jsonl @/merged.jsonl"),
    ("`replay`", "replay @/run.jsonl @/tokens"),
    ("`--report json`", "@/tokens --report json=@/report.json"),
    ("`--report junit`", "@/tokens --report junit=@/report.xml"),
    ("`--report markdown`", "@/tokens --report markdown=@/report.md"),
    ("`--report html`", "@/tokens --report html=@/report.html"),
    ("`lint`", "lint @/tokens"),
    ("`list`", "list @/tokens"),
    ("`ir`", "ir @/signing.rhai"),
    ("a service", "@/service.rhai --transcript @/service.jsonl"),
];

pub fn measure(bench: &Bench) -> Result {
    let mut merge = String::from("merge --transcript @/merged.jsonl --report json=@/merged.json");
    for (folder, scale) in SIZES {
        project::write(&bench.path(folder), scale)?;
    }
    for shard in 1..=SHARDS {
        let outputs = format!("--transcript @/{shard}.jsonl --report json=@/{shard}.json");
        for (folder, _) in SIZES {
            let line = format!("@/tokens --shard {shard}/{SHARDS} {outputs}").replace('@', folder);
            bench.output(std::process::Command::new(&bench.crun).args(line.split(' ')))?;
        }
        merge += &format!(" @/{shard}.jsonl @/{shard}.json");
    }

    let mut table = Table::new(bench, CAPTION);
    let mut row = |job: &str, line: &str, prepare: &dyn Fn(&str) -> Result| {
        let [small, large] = SIZES.map(|(folder, _)| {
            let line = line.replace('@', folder);
            table.cost(&Vec::from_iter(line.split(' ')), || prepare(folder))
        });
        table.print(job, [small?, large?]);
        Ok(())
    };
    row("`--bless`, every file new", "@/tokens --bless", &|folder| {
        let goldens = bench.path(folder).join("tokens/transcripts");
        Ok(fs::create_dir_all(&goldens).and_then(|()| fs::remove_dir_all(&goldens))?)
    })?;
    row(&format!("`merge` of {SHARDS} shards"), &merge, &|_| Ok(()))?;
    JOBS.iter().try_for_each(|(job, line)| row(job, line, &|_| Ok(())))
}
