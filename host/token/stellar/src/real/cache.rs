//! Proofs on disk, named by what they prove. An entry is a checksum and then the proof.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use crun_core::Result;
use crun_core::files::{Staged, unwritable};
use crun_core::hash::{Digest, Hasher};

pub struct Cache {
    folder: PathBuf,
    /// Of the prover and its circuits.
    seal: Digest,
}

impl Cache {
    pub fn new(folder: PathBuf, seal: Digest) -> Self {
        Self { folder, seal }
    }

    /// An entry that is damaged, or is another's under this name, is computed again.
    pub fn get_or_compute(
        &self,
        content: &[u8],
        compute: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let name = Hasher::new("crun/stellar/cached").raw(&self.seal.0).raw(content).finish();
        let checksum =
            |proof: &[u8]| Hasher::new("crun/stellar/checksum").raw(&name.0).raw(proof).finish().0;
        let path = self.folder.join(name.to_string());
        let entry = fs::read(&path).unwrap_or_default();
        if let Some((sum, proof)) = entry.split_first_chunk()
            && *sum == checksum(proof)
        {
            return Ok(proof.to_vec());
        }

        let proof = compute()?;
        // A cache that cannot be written costs the next run time, and this one nothing.
        let _ = Staged::create(&path).and_then(|mut file| {
            let entry = [&checksum(&proof)[..], &proof].concat();
            file.write_all(&entry).map_err(|error| unwritable(&path, &error))?;
            file.commit()
        });
        Ok(proof)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_entry_for_the_same_content_and_prover_is_reused() {
        let folder = tempfile::tempdir().unwrap();
        let get = |seal, content: &[u8], fresh: &[u8]| {
            let cache = Cache::new(folder.path().into(), Digest([seal; 32]));
            cache.get_or_compute(content, || Ok(fresh.to_vec())).unwrap()
        };
        assert_eq!(get(0, b"a", b"first"), b"first");
        assert_eq!(get(0, b"a", b"second"), b"first");

        let path = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
        let whole = fs::read(&path).unwrap();
        let flipped = [&whole[..whole.len() - 1], b"T"].concat();
        for damaged in [&flipped[..], &whole[..32], &whole[..7], b""] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(get(0, b"a", b"again"), b"again");
        }
        assert_eq!(get(0, b"b", b"other"), b"other");
        assert_eq!(get(1, b"a", b"other"), b"other");
    }
}
