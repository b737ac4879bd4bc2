//! Checks a transcript file and indexes its scenarios, without holding their lines in memory.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::lines::{Lines, Source, Span};
use super::{DIGEST_TAG, FORMAT_VERSION, Footer, Header, Setup};
use crate::hash::{Digest, Hasher};
use crate::result::Status;
use crate::shard::{ShardFaults, ShardLabel};
use crate::{Fault, Place, Result};

/// How nearly all lines begin. Where the digest vouches for them, they need no parsing.
const COMMON_STEPS: [&str; 4] = [r#"{"op":"#, r#"{"check":"#, r#"{"invariant":"#, r#"{"note":"#];

pub struct Transcript {
    pub path: PathBuf,
    pub setup: Setup,
    pub shard: Option<ShardLabel>,
    pub shard_faults: ShardFaults,
    pub packs: Vec<Pack>,
    by_name: HashMap<String, usize>,
    source: Source,
}

pub struct Pack {
    pub name: String,
    pub blocks: Vec<Block>,
    by_name: HashMap<String, usize>,
}

/// The lines of one scenario.
pub struct Block {
    pub name: String,
    pub status: Status,
    /// Of the lines as they stand in the file.
    pub digest: Digest,
    /// False when the digest on the last line is another: the block was edited or damaged.
    pub intact: bool,
    pub is_campaign: bool,
    pub first_line: usize,
    last_line: usize,
    span: Span,
}

/// The fields that give a file its structure. A line with none of them is a step.
#[derive(Deserialize)]
struct Structure {
    crun_transcript: Option<u64>,
    pack: Option<String>,
    scenario: Option<String>,
    end: Option<String>,
    digest: Option<String>,
    eof: Option<bool>,
    campaign: Option<IgnoredAny>,
}

impl Transcript {
    pub fn open(path: &Path) -> Result<Self> {
        let source = Source::of(path)?;
        let mut lines = Lines::open(path, &source, Span::WHOLE)?;
        let Header { setup, mut shard, .. } = lines.header()?;
        let (packs, by_name) = lines.packs()?;
        let Footer { inputs, faults: shard_faults, .. } = lines.parse()?;
        if lines.advance()? {
            return Err(lines.fault("there is more after the transcript's last line"));
        }
        drop(lines);
        if let Some(label) = &mut shard {
            label.inputs = inputs;
        }
        let transcript =
            Self { path: path.to_owned(), setup, shard, shard_faults, packs, by_name, source };
        let blocks = transcript.packs.iter().flat_map(|pack| &pack.blocks);
        for block in blocks.filter(|block| !block.intact) {
            transcript.each_line(block, |lines| lines.parse::<Structure>().map(drop))?;
        }
        Ok(transcript)
    }

    /// Judges the format version on the first line, if that is a header.
    fn check_header(path: &Path) -> Option<Result<()>> {
        let source = Source::of(path).ok()?;
        let mut lines = Lines::open(path, &source, Span::WHOLE).ok()?;
        let version = lines.next_structure().ok()?.crun_transcript?;
        Some(lines.check_version(version))
    }

    pub fn has_header(path: &Path) -> bool {
        Self::check_header(path).is_some()
    }

    /// Refuses a file that a later release wrote. Any other trouble is left for [`Self::open`].
    pub fn refuse_newer(path: &Path) -> Result<()> {
        Self::check_header(path).unwrap_or(Ok(()))
    }

    pub fn pack(&self, name: &str) -> Option<&Pack> {
        self.by_name.get(name).map(|index| &self.packs[*index])
    }

    /// Each line of `block` with its line number, from the opening line to the closing one.
    pub fn lines(&self, block: &Block) -> Result<impl Iterator<Item = Result<(usize, String)>>> {
        let mut lines = Lines::open(&self.path, &self.source, block.span)?;
        let last_line = block.last_line;
        Ok(std::iter::from_fn(move || {
            (lines.number < last_line)
                .then(|| lines.require().map(|()| (lines.number, lines.text.clone())))
        }))
    }

    pub(super) fn each_line(
        &self,
        block: &Block,
        mut visit: impl FnMut(&Lines) -> Result<()>,
    ) -> Result<()> {
        let mut lines = Lines::open(&self.path, &self.source, block.span)?;
        while lines.number < block.last_line {
            lines.require()?;
            visit(&lines)?;
        }
        Ok(())
    }

    pub fn require_intact(&self, block: &Block) -> Result<()> {
        if block.intact {
            return Ok(());
        }
        let message = format!("the lines of `{}` do not match their digest", block.name);
        Err(Fault::input(message)
            .help("the file was edited or damaged; restore it, or write it again")
            .at(Place::new(self.path.display(), block.last_line, 0)))
    }
}

impl Pack {
    pub fn block(&self, name: &str) -> Option<&Block> {
        self.by_name.get(name).map(|index| &self.blocks[*index])
    }
}

impl Lines<'_> {
    fn next_structure(&mut self) -> Result<Structure> {
        self.require()?;
        self.parse()
    }

    fn check_version(&self, version: u64) -> Result<()> {
        if version == FORMAT_VERSION {
            return Ok(());
        }
        Err(self
            .fault(format!("the transcript has format version {version}"))
            .help(format!("this crun reads version {FORMAT_VERSION}; upgrade it")))
    }

    fn header(&mut self) -> Result<Header> {
        let reformatted = |lines: &Self| {
            lines.fault("the file is not laid out as crun writes a transcript").help(
                "if a formatter rewrote it, restore it or write it again: its digests cover each byte",
            )
        };
        self.require()?;
        if matches!(&*self.text, "{" | "[") {
            return Err(reformatted(self));
        }
        let version = self.parse::<Structure>()?.crun_transcript;
        let version =
            version.ok_or_else(|| self.fault("this is not a crun transcript: no header"))?;
        self.check_version(version)?;
        if !self.text.starts_with(&format!(r#"{{"crun_transcript":{version},""#)) {
            return Err(reformatted(self));
        }
        let header: Header = self.parse()?;
        match &header.shard {
            Some(ShardLabel { shard, .. }) if !(1..=shard.count).contains(&shard.number) => {
                Err(self.fault("the shard's number is not between 1 and the count"))
            }
            _ => Ok(header),
        }
    }

    /// Reads from the header to the last line. Returns the packs, and the index of each name.
    fn packs(&mut self) -> Result<(Vec<Pack>, HashMap<String, usize>)> {
        let (mut packs, mut by_name) = (Vec::<Pack>::new(), HashMap::default());
        loop {
            match self.next_structure()? {
                Structure { pack: Some(name), .. } => {
                    if by_name.insert(name.clone(), packs.len()).is_some() {
                        return Err(self.fault(format!("the pack `{name}` appears twice")));
                    }
                    packs.push(Pack { name, blocks: vec![], by_name: <_>::default() });
                }
                Structure { scenario: Some(name), .. } => {
                    let Some(pack) = packs.last_mut() else {
                        return Err(self.fault("a scenario comes before any pack"));
                    };
                    if pack.by_name.insert(name.clone(), pack.blocks.len()).is_some() {
                        return Err(self.fault(format!("the scenario `{name}` appears twice")));
                    }
                    pack.blocks.push(self.block(name)?);
                }
                Structure { eof: Some(true), .. } => return Ok((packs, by_name)),
                _ => return Err(self.fault("this line belongs to no scenario")),
            }
        }
    }

    /// Reads from a scenario's opening line to its closing one.
    fn block(&mut self, name: String) -> Result<Block> {
        let (opening, first_line) = (self.span(), self.number);
        let (mut hasher, mut is_campaign) = (Hasher::new(DIGEST_TAG), false);
        let (status, claimed) = loop {
            hasher.raw(self.text.as_bytes()).raw(b"\n");
            self.require()?;
            if COMMON_STEPS.iter().any(|start| self.text.starts_with(start)) {
                continue;
            }
            match self.parse()? {
                Structure { end: Some(status), digest, .. } => break (status, digest),
                Structure {
                    crun_transcript: None,
                    pack: None,
                    scenario: None,
                    eof: None,
                    campaign,
                    ..
                } => is_campaign |= campaign.is_some(),
                _ => return Err(self.fault(format!("the scenario `{name}` has no closing line"))),
            }
        };
        let status = match Status::parse(&status) {
            Ok(Status::Changed) | Err(_) => {
                return Err(self.fault(format!("unknown status `{status}`")));
            }
            Ok(status) => status,
        };
        let digest = hasher.text(status.name()).finish();
        let intact = claimed == Some(digest.to_string());
        let (last_line, span) = (self.number, Span { end: self.span().end, ..opening });
        Ok(Block { name, status, digest, intact, is_campaign, first_line, last_line, span })
    }
}
