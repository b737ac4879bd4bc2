//! Finds saved counterexamples that no run would replay, and that would so count as fixed.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use crun_core::campaign::Regressions;
use crun_core::files::identity;
use crun_core::{Fault, Result, vocabulary};
use crun_runner::PackListing;

use crate::discover;

/// A problem for each campaign and each pack that is gone, in or beside `paths`.
pub fn orphans(paths: &[PathBuf], packs: &[PackListing]) -> Result<Vec<Fault>> {
    // Through a link, two packs can share a file.
    let mut owners = BTreeMap::<PathBuf, Vec<&PackListing>>::new();
    for pack in packs.iter().filter(|pack| !pack.regressions.campaigns.is_empty()) {
        owners.entry(identity(&Regressions::path_of(&pack.file))).or_default().push(pack);
    }
    let mut orphans: Vec<Fault> = owners.values().flat_map(|packs| of_campaigns(packs)).collect();

    let mut seen: HashSet<PathBuf> = owners.into_keys().collect();
    for file in discover::files_around(paths, Regressions::FOLDER)? {
        if let Some(pack) = Regressions::pack_of(&file)
            && !pack.exists()
            && seen.insert(identity(&file))
            && Regressions::load(&file)?.names().next().is_some()
        {
            let message = format!(
                "the saved counterexamples of {} can no longer be replayed: the pack is gone",
                pack.display()
            );
            let help = "give the file the pack's new name, or delete it";
            orphans.push(Fault::failed(message).help(help).in_file(&file));
        }
    }
    Ok(orphans)
}

/// `owners` are the packs of one regression file, and there is at least one.
fn of_campaigns(owners: &[&PackListing]) -> Vec<Fault> {
    let declared = owners.iter().flat_map(|pack| &pack.scenarios);
    let campaigns: HashSet<&str> =
        declared.filter(|each| each.campaign.is_some()).map(|each| &*each.name).collect();
    let PackListing { file: pack, regressions, .. } = owners[0];
    let orphan = |name| {
        let nearest = vocabulary::nearest(name, campaigns.iter().copied());
        let new_name =
            nearest.map_or_else(|| "the campaign's new name".into(), |name| format!("`{name}`"));
        let message = format!(
            "the saved counterexamples of `{name}` can no longer be replayed: {pack} has no campaign of that name"
        );
        Fault::failed(message)
            .help(format!("change the name to {new_name} in that file, or delete the entry"))
            .in_file(&Regressions::path_of(pack))
    };
    regressions.names().filter(|name| !campaigns.contains(name)).map(orphan).collect()
}
