//! A model's replies, kept in a file of JSON lines as they arrive.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crun_core::files::{BYTE_ORDER_MARK, folder_of, json_cause, unreadable, unwritable};
use crun_core::{Fault, Place, Result};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Line {
    crun_reply: u32,
    /// A hash of the provider, the model, the prompt and the observation.
    request: String,
    reply: String,
}

pub struct Recording {
    file: PathBuf,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    replies: HashMap<String, String>,
    /// Where the last whole line ends, if a kill or an editor left the file without a line end.
    ragged_from: Option<u64>,
}

impl Recording {
    /// The file need not exist yet.
    pub fn open(file: &Path) -> Result<Self> {
        let bytes = match fs::read(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| unreadable(file, &error))?,
        };
        let (mut kept, mut end) = (Kept::default(), 0);
        for (number, raw) in (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n')) {
            let wrong = |why| Fault::input(why).at(Place::new(file.display(), number, 0));
            let text = raw.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(raw).trim_ascii();
            // A power cut can leave zeros in place of the last bytes.
            let text = &text[..text.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)];
            match serde_json::from_slice(text) {
                Ok(Line { crun_reply: VERSION, request, reply }) => {
                    kept.replies.entry(request).or_insert(reply);
                }
                Ok(_) => return Err(wrong("a newer crun recorded this reply".into())),
                Err(error) if error.is_eof() && !raw.ends_with(b"\n") => break,
                Err(_) if text.is_empty() => {}
                Err(error) => {
                    let why = format!("not a recorded reply in JSON: {}", json_cause(&error));
                    return Err(
                        wrong(why).help("a recording is UTF-8, with one reply on each line")
                    );
                }
            }
            end += raw.len() as u64;
        }
        kept.ragged_from = bytes.last().is_some_and(|last| *last != b'\n').then_some(end);
        Ok(Self { file: file.into(), kept: kept.into() })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub(crate) fn get(&self, request: &str) -> Option<String> {
        self.kept().replies.get(request).cloned()
    }

    /// Returns the reply that a replay will give: another thread may have recorded one meanwhile.
    pub(crate) fn add(&self, request: String, reply: String) -> Result<String> {
        let mut kept = self.kept();
        if let Some(first) = kept.replies.get(&request) {
            return Ok(first.clone());
        }
        let line = Line { crun_reply: VERSION, request, reply };
        let mut append = || -> io::Result<()> {
            fs::create_dir_all(folder_of(&self.file))?;
            let mut file = File::options().create(true).append(true).open(&self.file)?;
            if let Some(end) = kept.ragged_from.take() {
                file.set_len(end)?;
                file.write_all(b"\n")?;
            }
            file.write_all((serde_json::to_string(&line)? + "\n").as_bytes())
        };
        append().map_err(|error| unwritable(&self.file, &error))?;
        Ok(kept.replies.entry(line.request).or_insert(line.reply).clone())
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_cut_anywhere_keeps_its_whole_replies_and_takes_more() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("replies.jsonl");
        let recording = Recording::open(&file).unwrap();
        recording.add("a".into(), "first".into()).unwrap();
        let first_line = fs::read(&file).unwrap().len();
        recording.add("b".into(), "é\n".into()).unwrap();
        assert_eq!(recording.add("a".into(), "second".into()).unwrap(), "first");

        let whole = fs::read(&file).unwrap();
        for cut in first_line - 1..=whole.len() {
            fs::write(&file, &whole[..cut]).unwrap();
            Recording::open(&file).unwrap().add("c".into(), "more".into()).unwrap();
            let again = Recording::open(&file).unwrap();
            assert_eq!([again.get("a").unwrap(), again.get("c").unwrap()], ["first", "more"]);
            assert_eq!(again.get("b").is_some(), cut >= whole.len() - 1);
        }
        fs::write(&file, [&whole[..], &[0; 64]].concat()).unwrap();
        assert_eq!(Recording::open(&file).unwrap().get("a").unwrap(), "first");
        // The next reply would replace a last line that was taken for a cut one.
        let joined = String::from_utf8(whole).unwrap().replace('\n', "\r");
        for foreign in ["{}\n", "my notes", &joined] {
            fs::write(&file, foreign).unwrap();
            assert!(Recording::open(&file).is_err(), "{foreign}");
        }
    }
}
