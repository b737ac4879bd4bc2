//! The golden transcripts: one beside each pack for each backend and prover.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crun_core::files::{Staged, allow_open_files, folder_of, identity};
use crun_core::transcript::{Block, Pack, Setup, Transcript, Writer};
use crun_core::{Fault, Place, Result};
use crun_report::Report;
use crun_report::diff::{self, Side};
use crun_runner::PackListing;

use crate::baseline::Baseline;
use crate::discover::{self, PackFile};
use crate::options::PROVERS;

const FOLDER: &str = "transcripts";
const ACCEPT: &str = "if the change is meant, run again with `--bless` and review the diff";

fn suffix(setup: &Setup) -> String {
    format!(".{}.{}.jsonl", setup.backend, setup.prover)
}

pub fn path_of(pack: &PackFile, setup: &Setup) -> PathBuf {
    Path::new(&pack.path).with_file_name(FOLDER).join(format!("{}{}", pack.stem, suffix(setup)))
}

/// The pack that a golden transcript belongs to, going by its path alone.
pub fn pack_of(golden: &Path, setup: &Setup) -> Option<PathBuf> {
    let stem = golden.file_name()?.to_str()?.strip_suffix(&suffix(setup))?;
    let folder = folder_of(golden);
    let above =
        if folder.ends_with(FOLDER) { folder.with_file_name("") } else { folder.join("..") };
    is_in_folder(golden).then(|| above.join(format!("{stem}.rhai")))
}

fn is_in_folder(file: &Path) -> bool {
    folder_of(file).ends_with(FOLDER) || folder_of(&identity(file)).ends_with(FOLDER)
}

/// Whether this is where some pack's golden transcript would be, for some backend.
pub fn is_golden_path(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    is_in_folder(file) && PROVERS.iter().any(|prover| name.ends_with(&format!(".{prover}.jsonl")))
}

/// Refuses packs that have one golden file, through a link or the case of their extensions.
pub fn require_apart(packs: &[PackFile], setup: &Setup) -> Result<()> {
    let mut owners = HashMap::new();
    for pack in packs {
        let path = path_of(pack, setup);
        // Before the first bless, neither the file nor its folder is there to be resolved.
        let folder = identity(folder_of(&path));
        let file = identity(&folder.join(path.file_name().unwrap_or_default()));
        if let Some(other) = owners.insert(file, &pack.path) {
            let message = format!("{other} and {} have the same golden transcript", pack.path);
            return Err(Fault::input(message).help("rename one of the packs").in_file(&path));
        }
    }
    Ok(())
}

/// How much of each pack a run has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Whole,
    /// The other shards have the rest.
    Shard,
    Filtered,
}

/// One pack's golden transcript, to check a run against or to bless.
pub struct Golden<'a> {
    pack: &'a PackFile,
    path: PathBuf,
    /// `None` if there is no file, or if all of it is about to be replaced.
    stored: Option<Transcript>,
}

impl<'a> Golden<'a> {
    /// Reads the file before the run, so that a bad one costs no wait.
    pub fn open(pack: &'a PackFile, setup: &Setup, to_replace: bool) -> Result<Self> {
        let path = path_of(pack, setup);
        crun_core::reads::note(&path);
        let stored = match to_replace {
            // A full bless mends a damaged file, but must not downgrade a later release's.
            true => Transcript::refuse_newer(&path).map(|()| None)?,
            false => read(&path)?,
        };
        Ok(Self { pack, path, stored })
    }

    /// `None` if there is no file.
    pub fn baseline(&self) -> Option<Baseline<'_>> {
        let transcript = self.stored.as_ref()?;
        let expected =
            Side { transcript, pack: transcript.packs.first(), label: "the golden transcript" };
        Some(Baseline {
            pack: &self.pack.path,
            expected,
            run_label: "this run",
            help: ACCEPT,
            helps_failures: false,
        })
    }

    /// Adds to `report` what is wrong with the file as a whole. `has_run` says whether the run chose
    /// any of the pack. With `listing`, what the pack no longer declares is reported too.
    pub fn check(
        &self,
        report: &mut Report,
        has_run: bool,
        listing: Option<&PackListing>,
    ) -> Result<()> {
        let Some(baseline) = self.baseline() else {
            if has_run {
                let missing = Fault::failed(format!("{} has no golden transcript", self.pack.path));
                report.add_problems([missing.help("write it with `--bless`").in_file(&self.path)]);
            }
            return Ok(());
        };
        let stored = baseline.expected.transcript;
        if has_run {
            report.add_problems(
                diff::setups(stored, &report.setup).map(|fault| baseline.advise(fault)),
            );
            report.notices.extend(diff::engine_change(&stored.setup, &report.setup));
        }
        if let Some(listing) = listing {
            let declared: HashSet<&str> =
                listing.scenarios.iter().map(|each| &*each.name).collect();
            let orphans =
                baseline.orphans(|name| !declared.contains(name), &mut report.exhibits)?;
            report.add_problems(orphans);
        }
        Ok(())
    }

    /// The new file, or `None` if it would be the same. What a filtered run left out is kept.
    fn stage(
        &self,
        run: &Transcript,
        listing: &PackListing,
        scope: Scope,
    ) -> Result<Option<Staged>> {
        let complete = scope == Scope::Whole;
        // Another shard may have blessed its part since the run began.
        let draft = Staged::take_turn(&self.path)?;
        let stored = read(&self.path).or_else(|fault| complete.then_some(None).ok_or(fault))?;
        let kept = stored.as_ref().filter(|_| !complete);
        if let Some(kept) = kept.filter(|kept| !diff::are_comparable(&kept.setup, &run.setup)) {
            return Err(Fault::input(
                "a filtered bless cannot mix two set-ups in one golden transcript",
            )
            .comparing(kept.setup.to_string(), run.setup.to_string())
            .help("bless the whole pack")
            .at(Place::new(self.path.display(), 1, 0)));
        }

        let sources = [
            run.pack(&self.pack.name).map(|pack| (run, pack)),
            kept.and_then(|kept| Some((kept, kept.packs.first()?))),
        ];
        let blocks = latest_blocks(listing, &sources, scope);
        blocks.iter().try_for_each(|(transcript, block)| transcript.require_intact(block))?;
        if stored.as_ref().is_some_and(|stored| self.is_current(stored, &run.setup, &blocks)) {
            return Ok(None);
        }
        let mut writer = Writer::new(draft, &run.setup, None)?;
        writer.pack(&self.pack.stem)?;
        blocks.iter().try_for_each(|(transcript, block)| writer.copy(transcript, block))?;
        let mut staged = writer.finish()?;
        staged.sync()?;
        Ok(Some(staged))
    }

    fn is_current(&self, stored: &Transcript, setup: &Setup, blocks: &[Sourced<Block>]) -> bool {
        let has_blocks = |pack: &Pack| {
            let digests = pack.blocks.iter().map(|block| block.intact.then_some(block.digest));
            digests.eq(blocks.iter().map(|(_, block)| Some(block.digest)))
        };
        (&stored.setup, &stored.shard) == (setup, &None)
            && stored
                .packs
                .first()
                .is_some_and(|pack| pack.name == self.pack.stem && has_blocks(pack))
    }
}

/// A part of a transcript, and that transcript.
type Sourced<'a, T> = (&'a Transcript, &'a T);

fn read(path: &Path) -> Result<Option<Transcript>> {
    let stored = path.exists().then(|| Transcript::open(path)).transpose()?;
    if stored.as_ref().is_some_and(|stored| stored.packs.len() > 1) {
        return Err(Fault::input("a golden transcript holds one pack").in_file(path));
    }
    Ok(stored)
}

/// Each scenario from the first source that has it: those that the pack declares, then any
/// orphans, which only a filtered run keeps.
fn latest_blocks<'a>(
    listing: &PackListing,
    sources: &[Option<Sourced<'a, Pack>>],
    scope: Scope,
) -> Vec<Sourced<'a, Block>> {
    let sources = sources.iter().flatten();
    let declared = listing.scenarios.iter().map(|scenario| &scenario.name);
    let recorded = sources.clone().flat_map(|(_, pack)| &pack.blocks).map(|block| &block.name);
    let recorded = recorded.filter(|_| scope == Scope::Filtered);
    let mut seen = HashSet::new();
    let names = declared.chain(recorded).filter(|name| seen.insert(*name));
    let latest = |name: &String| {
        sources.clone().find_map(|&(transcript, pack)| Some((transcript, pack.block(name)?)))
    };
    names.filter_map(latest).collect()
}

/// Returns how many files now hold the run. None is replaced until all are safely on disk.
pub fn bless(
    goldens: &[Golden],
    listings: &[PackListing],
    run: &Transcript,
    scope: Scope,
) -> Result<usize> {
    let due = goldens.iter().zip(listings).filter(|(golden, listing)| {
        let is_emptied = || listing.scenarios.is_empty() && golden.path.exists();
        run.pack(&golden.pack.name).is_some() || scope != Scope::Filtered && is_emptied()
    });
    let due = Vec::from_iter(due);
    allow_open_files(due.len());
    let staged = due.iter().map(|(golden, listing)| golden.stage(run, listing, scope));
    let staged: Vec<Staged> = staged.filter_map(Result::transpose).collect::<Result<_>>()?;
    staged.into_iter().try_for_each(Staged::commit).map(|()| due.len())
}

/// The golden files in or beside `paths` whose pack is gone.
pub fn orphans(paths: &[PathBuf], packs: &[PackFile], setup: &Setup) -> Result<Vec<Fault>> {
    let mut seen: HashSet<PathBuf> =
        packs.iter().map(|pack| identity(&path_of(pack, setup))).collect();
    let mut orphans = Vec::new();
    for file in discover::files_around(paths, FOLDER)? {
        if pack_of(&file, setup).is_some_and(|pack| !pack.exists()) && seen.insert(identity(&file))
        {
            let fault = Fault::failed("this golden transcript is an orphan: its pack is gone");
            let help = "rename or delete the file, or restore the pack";
            orphans.push(fault.help(help).in_file(&file));
        }
    }
    Ok(orphans)
}
