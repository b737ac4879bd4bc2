//! The counterexamples that a pack's campaigns have found, kept in a file beside it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::Counterexample;
use crate::files::{self, Staged, unwritable};
use crate::limits::FIXTURE_BYTES;
use crate::{Fault, Result};

const FORMAT_VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Regressions {
    crun_regressions: u64,
    /// By the campaign's name, oldest first.
    #[serde(deserialize_with = "join_namesakes")]
    pub campaigns: Campaigns,
}

type Campaigns = BTreeMap<String, Vec<Counterexample>>;

/// Merging two branches can leave a campaign in the file twice, and neither list may be lost.
fn join_namesakes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Campaigns, D::Error> {
    struct Joiner;

    impl<'de> Visitor<'de> for Joiner {
        type Value = Campaigns;

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a map")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Campaigns, A::Error> {
            let mut campaigns = Campaigns::new();
            while let Some((name, saved)) = map.next_entry::<_, Vec<_>>()? {
                campaigns.entry(name).or_default().extend(saved);
            }
            Ok(campaigns)
        }
    }

    deserializer.deserialize_map(Joiner)
}

#[derive(Deserialize)]
struct Versioned {
    crun_regressions: u64,
}

impl Regressions {
    /// The folder of these files, beside their packs.
    pub const FOLDER: &str = "regressions";

    pub fn path_of(pack: &str) -> PathBuf {
        let name = Path::new(pack).with_extension("json");
        Path::new(pack).with_file_name(Self::FOLDER).join(name.file_name().unwrap_or_default())
    }

    /// The pack that a regression file belongs to.
    pub fn pack_of(file: &Path) -> Option<PathBuf> {
        let folder = files::folder_of(file);
        let is_ours =
            folder.ends_with(Self::FOLDER) && file.extension()? == "json" && Self::is_one(file);
        let name = file.with_extension("rhai");
        is_ours.then(|| folder.with_file_name(name.file_name().unwrap_or_default()))
    }

    /// Whether this is a regression file, be it a damaged one, and not a user's own of that name.
    pub fn is_one(file: &Path) -> bool {
        let head = files::head(file);
        String::from_utf8_lossy(&head).contains("\"crun_regressions\"")
            || !head.is_empty() && Self::load(file).is_ok()
    }

    /// The names of the campaigns that have a counterexample here.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.campaigns.iter().filter(|(_, saved)| !saved.is_empty()).map(|(name, _)| name.as_str())
    }

    /// Empty if there is no file.
    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = files::read_text(path, FIXTURE_BYTES)?;
        let bad = |error| {
            files::blame_typography(files::bad_json("bad regression file", path, &error), &text)
        };
        let Versioned { crun_regressions: version } = serde_json::from_str(&text).map_err(bad)?;
        if version != FORMAT_VERSION {
            return Err(Fault::input(format!("the regression file has format version {version}"))
                .help(format!("this crun reads version {FORMAT_VERSION}"))
                .in_file(path));
        }
        serde_json::from_str(&text).map_err(bad)
    }

    /// Reads the file again first, so that what another run has added is kept.
    pub fn save(path: &Path, campaign: &str, found: &Counterexample) -> Result<()> {
        let mut file = Staged::take_turn(path)?;
        let mut all = Self { crun_regressions: FORMAT_VERSION, ..Self::load(path)? };
        let saved = all.campaigns.entry(campaign.to_owned()).or_default();
        if saved.contains(found) {
            return Ok(());
        }
        saved.push(found.clone());
        let written = serde_json::to_writer_pretty(&mut file, &all).map_err(Into::into);
        written.and_then(|()| writeln!(file)).map_err(|error| unwritable(path, &error))?;
        file.sync()?;
        file.commit()
    }
}
