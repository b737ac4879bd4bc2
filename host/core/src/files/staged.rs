//! Replaces a file in one step, so that neither a kill nor a full disk leaves half of it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::draft::Draft;
use super::ulimit::outlive_file_size_limit;
use super::{Destination, folder_of, identity, unwritable};
use crate::{Fault, Result, interrupt};

/// How many writers may have a draft of one target at once.
const MOST_DRAFTS: usize = 4096;

const LONGEST_WAIT: Duration = Duration::from_secs(60);
const RETRY_AFTER: Duration = Duration::from_millis(5);

/// A file that takes the place of its target only on [`Staged::commit`].
pub struct Staged {
    target: PathBuf,
    draft: BufWriter<Draft>,
    destination: Destination,
}

impl Staged {
    pub fn create(target: &Path) -> Result<Self> {
        Self::with_draft(target, |beside| {
            let mut claims = (0..MOST_DRAFTS).map(|number| Draft::claim(beside, number));
            claims.find_map(Result::transpose).unwrap_or_else(|| Err(busy(beside)))
        })
    }

    /// Refuses a target that is one of the run's `inputs`.
    pub fn create_sparing(target: &Path, inputs: &[&Path]) -> Result<Self> {
        if inputs.iter().any(|input| identity(input) == identity(target)) {
            return Err(Fault::input("this output would replace an input").in_file(target));
        }
        Self::create(target)
    }

    /// Waits until no other run is replacing `target` in this way. What is read from the target
    /// between this and the commit is therefore its latest content.
    pub fn take_turn(target: &Path) -> Result<Self> {
        // Without locks, a draft that a kill left would be waited for in vain.
        if !cfg!(unix) {
            return Self::create(target);
        }
        let started = Instant::now();
        Self::with_draft(target, |beside| {
            loop {
                match Draft::claim(beside, 0)? {
                    Some(draft) => return Ok(draft),
                    None if started.elapsed() > LONGEST_WAIT || interrupt::is_requested() => {
                        return Err(busy(beside));
                    }
                    None => thread::sleep(RETRY_AFTER),
                }
            }
        })
    }

    fn with_draft(target: &Path, claim: impl FnOnce(&Path) -> io::Result<Draft>) -> Result<Self> {
        outlive_file_size_limit();
        let create = || {
            let existing = fs::metadata(target).ok();
            if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            let destination = Destination::of(target);
            let mut target = target.to_owned();
            let draft = if destination == Destination::File {
                if target.is_symlink() && existing.is_some() {
                    target = target.canonicalize()?;
                }
                fs::create_dir_all(folder_of(&target))?;
                claim(&target)?
            } else {
                claim(&env::temp_dir().join("stream"))?
            };
            Ok(Self { target, draft: BufWriter::with_capacity(1 << 16, draft), destination })
        };
        create().map_err(|error| unwritable(target, &error))
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    pub fn destination(&self) -> Destination {
        self.destination
    }

    /// Where the bytes are until the commit.
    pub fn path(&self) -> &Path {
        &self.draft.get_ref().path
    }

    /// Makes sure that the disk took every byte, so that not even a power cut leaves half a file.
    pub fn sync(&mut self) -> Result<()> {
        self.flush()
            .and_then(|()| self.draft.get_ref().sync())
            .map_err(|error| unwritable(&self.target, &error))
    }

    pub fn commit(mut self) -> Result<()> {
        self.replace_target().map_err(|error| unwritable(&self.target, &error))
    }

    fn replace_target(&mut self) -> io::Result<()> {
        self.flush()?;
        if !self.draft.get_ref().is_in_place() {
            return Err(io::Error::other("another program removed its draft"));
        }
        let mut stream: Box<dyn Write> = match self.destination {
            Destination::File => return fs::rename(self.path(), &self.target),
            Destination::Stream => Box::new(File::options().append(true).open(&self.target)?),
            Destination::Stderr => Box::new(io::stderr().lock()),
            Destination::Stdout => Box::new(io::stdout().lock()),
        };
        io::copy(&mut File::open(self.path())?, &mut stream)?;
        stream.flush()
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

fn busy(beside: &Path) -> io::Error {
    let draft = Draft::path(beside, 0);
    let message = format!("another run is writing it; if none is, delete {}", draft.display());
    io::Error::new(io::ErrorKind::ResourceBusy, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staged(target: &Path, text: &str) -> Staged {
        let mut staged = Staged::create(target).unwrap();
        staged.write_all(text.as_bytes()).unwrap();
        staged.sync().unwrap();
        staged
    }

    fn files_in(folder: &tempfile::TempDir) -> usize {
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn the_target_is_whole_until_the_commit_and_nothing_is_left_behind() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("golden");
        fs::write(&target, "old").unwrap();
        let (dropped, committed) = (staged(&target, "lost"), staged(&target, "new"));
        assert_eq!(fs::read_to_string(&target).unwrap(), "old");
        committed.commit().unwrap();
        assert_eq!(fs::read_to_string(dropped.path()).unwrap(), "lost");
        drop(dropped);
        assert_eq!(fs::read_to_string(&target).unwrap(), "new");
        assert_eq!(files_in(&folder), 1);
    }

    #[test]
    #[cfg(unix)]
    fn the_next_writer_clears_away_a_draft_that_nobody_holds() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("golden");
        let draft = staged(&target, "").path().to_owned();
        fs::write(draft, "half of a longer file").unwrap();
        staged(&target, "new").commit().unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "new");
        assert_eq!(files_in(&folder), 1);
    }

    #[test]
    #[cfg(unix)]
    fn writers_that_take_turns_lose_no_change() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("count");
        let add_one = || {
            let mut staged = Staged::take_turn(&target).unwrap();
            write!(staged, "{}x", fs::read_to_string(&target).unwrap_or_default()).unwrap();
            staged.commit().unwrap();
        };
        thread::scope(|scope| {
            (0..4).for_each(|_| drop(scope.spawn(|| (0..50).for_each(|_| add_one()))));
        });
        assert_eq!(fs::read(&target).unwrap().len(), 200);
        assert_eq!(files_in(&folder), 1);
    }
}
