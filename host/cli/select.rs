//! Chooses which scenarios run.

use crun_core::hash::Hasher;
use crun_core::shard::Shard;
use crun_core::vocabulary;
use crun_report::count;
use crun_runner::{Declaration, Job, PackListing, Suite, all_jobs};

use crate::discover::PackFile;
use crate::options::Selection;

impl Selection {
    /// `-k "$UNSET"` chooses every scenario, so it must not switch off what a whole run checks.
    pub fn is_filtered(&self) -> bool {
        let has_every_name =
            self.names.is_empty() || !self.exact && self.names.iter().any(String::is_empty);
        !has_every_name || !self.tags.is_empty()
    }

    /// The jobs, or why there are none. A filter that matches nothing is a mistake even when
    /// another matches something.
    pub fn choose(&self, packs: &[PackListing]) -> Result<Vec<Job>, String> {
        let all = all_jobs(packs);
        match (packs, all.clone().next()) {
            ([], _) => return Err("no `.rhai` file was found".into()),
            ([pack], None) => return Err(format!("{} declares no scenario", pack.file)),
            (_, None) => {
                return Err(format!(
                    "none of the {} declares a scenario",
                    count(packs.len(), "pack")
                ));
            }
            _ => {}
        }
        let has_name = |declared: &Declaration, text: &String| match self.exact {
            true => declared.name == *text,
            false => declared.name.contains(text),
        };
        let declared = all.clone().map(|(_, declared)| declared);
        if let Some(text) =
            self.names.iter().find(|text| !declared.clone().any(|each| has_name(each, text)))
        {
            return Err(format!("no scenario's name matches `{text}`"));
        }
        let tags = declared.flat_map(|declared| &declared.tags).map(String::as_str);
        if let Some(tag) = self.tags.iter().find(|tag| !tags.clone().any(|known| known == *tag)) {
            let nearest =
                vocabulary::nearest(tag, tags).map(|tag| format!("; did you mean `{tag}`?"));
            return Err(format!("no scenario has the tag `{tag}`{}", nearest.unwrap_or_default()));
        }

        let chosen = all.filter(|(_, declared)| {
            (self.names.is_empty() || self.names.iter().any(|text| has_name(declared, text)))
                && (self.tags.is_empty() || self.tags.iter().any(|tag| declared.tags.contains(tag)))
        });
        let chosen: Vec<Job> = chosen.map(|(job, _)| job).collect();
        if chosen.is_empty() {
            Err("no scenario matches both `-k` and `--tag`".into())
        } else {
            Ok(chosen)
        }
    }
}

/// Scenarios are dealt to the shards in turn. With `split_campaigns`, every shard gets each campaign.
pub fn deal(shard: Shard, jobs: &[Job], packs: &[PackListing], split_campaigns: bool) -> Vec<Job> {
    let mut turns = (1..=shard.count).cycle();
    let is_shared =
        |job: &Job| split_campaigns && packs[job.pack].scenarios[job.scenario].campaign.is_some();
    jobs.iter()
        .copied()
        .filter(|job| is_shared(job) || turns.next() == Some(shard.number))
        .collect()
}

/// A digest of what the whole run is to do. `options` is what else must be the same in each shard.
pub fn plan(jobs: &[Job], files: &[PackFile], suite: &Suite, options: &str) -> String {
    let mut hasher = Hasher::new("crun/plan");
    for job in jobs {
        let declared = &suite.packs[job.pack].scenarios[job.scenario];
        hasher.text(&files[job.pack].name).text(&declared.name);
        for size in declared.campaign.iter().flat_map(|size| [size.runs, size.depth]) {
            hasher.raw(&size.to_be_bytes());
        }
    }
    // Folders and line ends may differ from machine to machine.
    let mut sources: Vec<String> =
        suite.sources().iter().map(|text| text.replace('\r', "")).collect();
    sources.sort();
    for source in &sources {
        hasher.text(source);
    }
    hasher.text(options).finish().to_string()
}
