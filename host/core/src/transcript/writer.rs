//! Streams packs and scenarios into a transcript file.

use std::io::{self, Write};

use serde::Serialize;

use super::{Block, DIGEST_TAG, FORMAT_VERSION, Footer, Header, Record, Setup, Transcript};
use crate::Result;
use crate::files::{Staged, unwritable};
use crate::hash::Hasher;
use crate::result::Status;
use crate::shard::{Inputs, ShardLabel};

pub struct Writer {
    file: Staged,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Opening<'a> {
    Pack(&'a str),
    Scenario(&'a str),
}

impl Writer {
    pub fn new(file: Staged, setup: &Setup, shard: Option<ShardLabel>) -> Result<Self> {
        let mut writer = Self { file };
        let shard = shard.map(|label| ShardLabel { inputs: Inputs::new(), ..label });
        let header = Header { crun_transcript: FORMAT_VERSION, setup: setup.clone(), shard };
        writer.write(|file| write_line(file, &header))?;
        Ok(writer)
    }

    pub fn pack(&mut self, name: &str) -> Result<()> {
        self.write(|file| write_line(file, &Opening::Pack(name)))
    }

    pub fn scenario(&mut self, name: &str, mut record: Record, status: Status) -> Result<()> {
        self.write(|file| {
            let mut digested = Digested { file, hasher: Hasher::new(DIGEST_TAG) };
            write_line(&mut digested, &Opening::Scenario(name))?;
            record.copy_to(&mut digested)?;
            let digest = digested.hasher.text(status.name()).finish();
            writeln!(file, r#"{{"end":"{}","digest":"{digest}"}}"#, status.name())
        })
    }

    /// Copies a scenario from another transcript.
    pub fn copy(&mut self, from: &Transcript, block: &Block) -> Result<()> {
        from.each_line(block, |lines| self.write(|file| writeln!(file, "{}", lines.text)))
    }

    /// The whole transcript, not yet committed.
    pub fn finish(self) -> Result<Staged> {
        self.finish_with(Inputs::new())
    }

    /// As [`Self::finish`], for a shard that used `inputs`.
    pub fn finish_with(mut self, inputs: Inputs) -> Result<Staged> {
        self.write(|file| {
            write_line(file, &Footer { eof: true, inputs })?;
            file.flush()
        })?;
        Ok(self.file)
    }

    fn write(&mut self, write: impl FnOnce(&mut Staged) -> io::Result<()>) -> Result<()> {
        write(&mut self.file).map_err(|error| unwritable(self.file.target(), &error))
    }
}

fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    out.write_all(&bytes)
}

struct Digested<'a> {
    file: &'a mut Staged,
    hasher: Hasher,
}

impl Write for Digested<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hasher.raw(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
