//! A model's replies, kept in a file of JSON lines as they arrive.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    stopped: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reply {
    pub text: String,
    /// The provider's word for why it stopped the model before its end.
    pub stopped: Option<String>,
}

/// One file of replies, which threads may share.
pub struct Recording {
    file: PathBuf,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    replies: HashMap<String, Reply>,
    /// What follows the last whole line, if a kill or an editor left the file without a line end.
    ragged: Option<Range<u64>>,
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
                Ok(Line { crun_reply: VERSION, request, reply, stopped }) => {
                    kept.replies.entry(request).or_insert(Reply { text: reply, stopped });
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
        kept.ragged =
            bytes.last().is_some_and(|last| *last != b'\n').then_some(end..bytes.len() as u64);
        Ok(Self { file: file.into(), kept: kept.into() })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub(crate) fn get(&self, request: &str) -> Option<Reply> {
        self.kept().replies.get(request).cloned()
    }

    /// Returns the reply that a replay will give: another thread may have recorded one meanwhile.
    pub(crate) fn add(&self, request: String, reply: Reply) -> Result<Reply> {
        let mut kept = self.kept();
        if let Some(first) = kept.replies.get(&request) {
            return Ok(first.clone());
        }
        let Reply { text, stopped } = reply.clone();
        let line = Line { crun_reply: VERSION, request, reply: text, stopped };
        let mut append = || -> io::Result<()> {
            fs::create_dir_all(folder_of(&self.file))?;
            let mut file = File::options().create(true).append(true).open(&self.file)?;
            let length = file.metadata()?.len();
            // A file that has grown was mended by another process, whose replies must stay.
            if let Some(ragged) = kept.ragged.take().filter(|ragged| ragged.end == length) {
                file.set_len(ragged.start)?;
                file.write_all(b"\n")?;
            }
            let (length, text) = (file.metadata()?.len(), serde_json::to_string(&line)? + "\n");
            // Half a line with another after it would make the whole file unreadable.
            file.write_all(text.as_bytes()).inspect_err(|_| _ = file.set_len(length))
        };
        append().map_err(|error| unwritable(&self.file, &error))?;
        Ok(kept.replies.entry(line.request).or_insert(reply).clone())
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(text: &str) -> Reply {
        Reply { text: text.into(), stopped: None }
    }

    #[test]
    fn two_processes_that_mend_one_file_keep_each_other_s_replies() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("replies.jsonl");
        fs::write(&file, r#"{"crun_reply":1,"request":"a","reply":"old"}"#).unwrap();
        let both = ["b", "c"].map(|request| (request, Recording::open(&file).unwrap()));
        for (request, recording) in both {
            recording.add(request.into(), said("new")).unwrap();
        }
        assert_eq!(Recording::open(&file).unwrap().kept().replies.len(), 3);
    }

    #[test]
    fn a_file_cut_anywhere_keeps_its_whole_replies_and_takes_more() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("replies.jsonl");
        let recording = Recording::open(&file).unwrap();
        recording.add("a".into(), said("first")).unwrap();
        let first_line = fs::read(&file).unwrap().len();
        recording.add("b".into(), said("é\n")).unwrap();
        assert_eq!(recording.add("a".into(), said("second")).unwrap(), said("first"));

        let whole = fs::read(&file).unwrap();
        for cut in first_line - 1..=whole.len() {
            fs::write(&file, &whole[..cut]).unwrap();
            Recording::open(&file).unwrap().add("c".into(), said("more")).unwrap();
            let again = Recording::open(&file).unwrap();
            assert_eq!(
                [again.get("a").unwrap(), again.get("c").unwrap()],
                ["first", "more"].map(said)
            );
            assert_eq!(again.get("b").is_some(), cut >= whole.len() - 1);
        }
        fs::write(&file, [&whole[..], &[0; 64]].concat()).unwrap();
        assert_eq!(Recording::open(&file).unwrap().get("a").unwrap(), said("first"));
        // The next reply would replace a last line that was taken for a cut one.
        let joined = String::from_utf8(whole).unwrap().replace('\n', "\r");
        for foreign in ["{}\n", "my notes", &joined] {
            fs::write(&file, foreign).unwrap();
            assert!(Recording::open(&file).is_err(), "{foreign}");
        }
    }
}
