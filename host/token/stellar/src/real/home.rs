//! Where the prover is installed, and whether it is whole.

use std::path::{Path, PathBuf};
use std::{env, fs, io, path};

use crun_core::hash::{Digest, Hasher};
use crun_core::{Fault, Result};

use super::{CIRCUITS, reference_string};
use crate::CONTRACT_VERSION;

/// Written last: a digest of the files that decide what a proof is.
pub const SEAL: &str = "seal";

/// What npm says that it installed.
const NPM_RECORD: &str = "node_modules/.package-lock.json";

pub struct Home {
    pub cache: PathBuf,
}

pub fn failed_on(path: &Path) -> impl Fn(io::Error) -> Fault {
    move |error| Fault::harness(format!("cannot use {}: {error}", path.display()))
}

pub fn seal_of(folder: &Path) -> Result<Digest> {
    let sidecar = crun_prover::FILES.iter().map(|(name, _)| name.to_string());
    let compiled =
        CIRCUITS.iter().flat_map(|(_, name)| [format!("{name}.json"), format!("{name}.vk")]);
    let mut hasher = Hasher::new("crun/stellar/seal");
    let installed = reference_string::names().into_iter().chain([NPM_RECORD]).map(Into::into);
    for name in sidecar.chain(compiled).chain(installed) {
        let path = folder.join(name);
        let bytes = fs::read(&path).map_err(failed_on(&path))?;
        hasher.raw(&(bytes.len() as u64).to_be_bytes()).raw(&bytes);
    }
    Ok(hasher.finish())
}

impl Home {
    pub fn locate() -> Result<Self> {
        let chosen = env::var_os("CRUN_CACHE_DIR").filter(|folder| !folder.is_empty());
        let cache = chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("crun")));
        let cache = cache.ok_or_else(|| {
            Fault::harness("this user has no cache folder").help("name one in CRUN_CACHE_DIR")
        })?;
        Ok(Self { cache: path::absolute(&cache).map_err(failed_on(&cache))? })
    }

    /// Each version of the sidecar has its own folder, so that two releases can share a cache.
    pub fn path(&self) -> PathBuf {
        let mut hasher = Hasher::new("crun/stellar/home");
        crun_prover::FILES.iter().for_each(|(_, content)| _ = hasher.text(content));
        let version = hasher.text(CONTRACT_VERSION).finish().to_string();
        self.cache.join(format!("stellar-prover-{}", &version[..16]))
    }

    pub fn proofs(&self) -> PathBuf {
        self.cache.join("stellar-proofs")
    }

    pub fn key(&self, circuit: &str) -> Result<Vec<u8>> {
        let path = self.path().join(format!("{circuit}.vk"));
        fs::read(&path).map_err(failed_on(&path))
    }

    pub fn require_intact(&self) -> Result<Digest> {
        let folder = self.path();
        let check = || {
            let sealed = fs::read(folder.join(SEAL)).map_err(|_| {
                Fault::harness("the real prover of the Stellar engine is not installed")
            })?;
            reference_string::read(&folder)?;
            Some(seal_of(&folder)?).filter(|seal| seal.0 == *sealed).ok_or_else(|| {
                Fault::harness(format!("the prover in {} is damaged", folder.display()))
            })
        };
        check().map_err(|fault: Fault| fault.help("run `crun setup`"))
    }
}
