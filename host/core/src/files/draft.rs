//! A hidden file beside its target, which its writer keeps locked. Its name follows from the
//! target's, so the next writer finds one that a kill left, and clears it away.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::folder_of;
use crate::hash::Hasher;

/// Dropping it removes the file, unless that has moved.
pub(super) struct Draft {
    pub path: PathBuf,
    file: Handle,
}

impl Draft {
    /// Holds a digest, because the target's own name may be as long as a name can be.
    pub fn path(beside: &Path, number: usize) -> PathBuf {
        let name = beside.file_name().unwrap_or_default().as_encoded_bytes();
        let digest = Hasher::new("crun/draft").raw(name).finish().to_string();
        folder_of(beside).join(format!(".crun-{}-{number}", &digest[..12]))
    }

    /// `None` if another writer has the draft of this number.
    pub fn claim(beside: &Path, number: usize) -> io::Result<Option<Self>> {
        let path = Self::path(beside, number);
        drop(Self::abandoned(&path));
        let file = match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            file => file?,
        };
        // Elsewhere a lock would keep readers out too. A file system with no locks still works.
        if cfg!(unix) {
            let _ = file.lock();
        }
        let draft = Self { path, file: Handle::from_file(file)? };
        // Until the lock, it looked abandoned.
        Ok(draft.is_in_place().then_some(draft))
    }

    /// The draft at `path`, if no writer holds it.
    fn abandoned(path: &Path) -> Option<Self> {
        let is_plain = cfg!(unix) && path.symlink_metadata().ok()?.is_file();
        let file = is_plain.then(|| File::options().write(true).open(path))?.ok()?;
        file.try_lock().ok()?;
        Some(Self { path: path.to_owned(), file: Handle::from_file(file).ok()? })
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.as_file().sync_all()
    }

    pub fn is_in_place(&self) -> bool {
        Handle::from_path(&self.path).is_ok_and(|found| found == self.file)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.is_in_place() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
