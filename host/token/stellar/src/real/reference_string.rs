//! The start of the Aztec Ignition ceremony's reference string, which the contract's keys assume.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crun_core::{Fault, Result};
use sha2::{Digest as _, Sha256};

use super::home::failed_on;

/// One more than the largest circuit has gates.
pub const POINTS: u64 = 32_769;

/// Each file as bb.js names it, with the length and the SHA-256 of the part that is used.
const FILES: [(&str, u64, &str); 2] = [
    (
        "bn254_g1.dat",
        POINTS * 64,
        "d769ac6c98f8fab858a7e9967f2b7f181d8ad9fdcdf55438c915696febf0e99c",
    ),
    ("bn254_g2.dat", 128, "01797bfc4de5a96f0e516a9ea4537d18786dc30cb991aca4274c95822b69c32f"),
];

pub fn names() -> [&'static str; 2] {
    FILES.map(|(name, ..)| name)
}

/// Each file's name and the part that is used, if that is the ceremony's.
pub fn read(folder: &Path) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let read = |&(name, length, digest): &(&'static str, u64, &str)| {
        let (path, mut bytes) = (folder.join(name), Vec::new());
        File::open(&path)
            .and_then(|file| file.take(length).read_to_end(&mut bytes))
            .map_err(failed_on(&path))?;
        match hex::encode(Sha256::digest(&bytes)) == digest {
            true => Ok((name, bytes)),
            false => Err(Fault::harness(format!(
                "{} is not the reference string of the Aztec Ignition ceremony",
                path.display()
            ))),
        }
    };
    FILES.iter().map(read).collect()
}
