//! What kind of thing an output's path stands for.

use std::path::Path;

/// Only a file is replaced, and so only a file can be taken back. The others are written to. They
/// are in the order in which to write them, with what a person is most likely to read last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    File,
    /// A device or a pipe.
    Stream,
    Stderr,
    Stdout,
}

impl Destination {
    pub fn of(path: &Path) -> Self {
        match path.metadata() {
            // A shell may have pointed `/dev/stdout` at a log, which must keep what it holds.
            #[cfg(unix)]
            Ok(found)
                if path.is_symlink()
                    && let Some(stream) = standard_stream(&found) =>
            {
                stream
            }
            Ok(found) if !found.is_file() => Self::Stream,
            _ => Self::File,
        }
    }
}

#[cfg(unix)]
fn standard_stream(file: &std::fs::Metadata) -> Option<Destination> {
    use std::os::unix::fs::MetadataExt;

    use same_file::Handle;

    let is_file = |stream: &Handle| (stream.dev(), stream.ino()) == (file.dev(), file.ino());
    [(Destination::Stdout, Handle::stdout()), (Destination::Stderr, Handle::stderr())]
        .into_iter()
        .find_map(|(destination, stream)| stream.as_ref().is_ok_and(is_file).then_some(destination))
}
