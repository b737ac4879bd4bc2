//! Streams packs and scenarios into a transcript file.

use std::fs::File;
use std::io::{self, Read, Write};

use serde::Serialize;

use super::{Block, DIGEST_TAG, FORMAT_VERSION, Footer, Header, Record, Setup, Transcript};
use crate::files::{Staged, unwritable};
use crate::hash::{Digest, Hasher};
use crate::result::Status;
use crate::shard::{Inputs, ShardFaults, ShardLabel};
use crate::{Fault, Result};

/// The last line of any transcript but a shard's.
const PLAIN_FOOTER: &[u8] = b"{\"eof\":true}\n";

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

    /// Continues a copy of what [`Self::finish`] returned, so that it can get another last line.
    pub fn reopen(finished: &Staged, file: Staged) -> Result<Self> {
        let mut writer = Self { file };
        writer.write(|file| {
            let source = File::open(finished.path())?;
            let length = source.metadata()?.len().saturating_sub(PLAIN_FOOTER.len() as u64);
            io::copy(&mut source.take(length), file).map(drop)
        })?;
        Ok(writer)
    }

    pub fn pack(&mut self, name: &str) -> Result<()> {
        self.write(|file| write_line(file, &Opening::Pack(name)))
    }

    pub fn scenario(&mut self, name: &str, record: &mut Record, status: Status) -> Result<()> {
        self.write(|file| {
            let digest = write_steps(&mut *file, name, record, status)?;
            writeln!(file, r#"{{"end":"{}","digest":"{digest}"}}"#, status.name())
        })
    }

    /// Copies a scenario from another transcript.
    pub fn copy(&mut self, from: &Transcript, block: &Block) -> Result<()> {
        from.each_line(block, |lines| self.write(|file| writeln!(file, "{}", lines.text)))
    }

    /// The whole transcript, not yet committed.
    pub fn finish(mut self) -> Result<Staged> {
        self.write(|file| file.write_all(PLAIN_FOOTER).and_then(|()| file.flush()))?;
        Ok(self.file)
    }

    /// As [`Self::finish`], for a shard that used `inputs` and met `faults`.
    pub fn finish_shard(mut self, inputs: Inputs, faults: ShardFaults) -> Result<Staged> {
        let footer = Footer { eof: true, inputs, faults };
        self.write(|file| write_line(file, &footer).and_then(|()| file.flush()))?;
        Ok(self.file)
    }

    fn write(&mut self, write: impl FnOnce(&mut Staged) -> io::Result<()>) -> Result<()> {
        write(&mut self.file).map_err(|error| unwritable(self.file.target(), &error))
    }
}

/// The digest that a transcript would have for this scenario.
pub fn digest_of(name: &str, record: &mut Record, status: Status) -> Result<Digest> {
    write_steps(io::sink(), name, record, status).map_err(|error| {
        Fault::harness(format!("cannot read the steps back from a temporary file: {error}"))
    })
}

/// Writes all of a scenario but its closing line, and returns the digest for that.
fn write_steps(
    out: impl Write,
    name: &str,
    record: &mut Record,
    status: Status,
) -> io::Result<Digest> {
    let mut digested = Digested { out, hasher: Hasher::new(DIGEST_TAG) };
    write_line(&mut digested, &Opening::Scenario(name))?;
    record.copy_to(&mut digested)?;
    Ok(digested.hasher.text(status.name()).finish())
}

fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    out.write_all(&bytes)
}

struct Digested<W> {
    out: W,
    hasher: Hasher,
}

impl<W: Write> Write for Digested<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.hasher.raw(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
