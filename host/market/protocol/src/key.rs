//! Private keys, and the files that hold them.

use std::fmt;
use std::io::{ErrorKind, Write};
use std::path::Path;

use alloy_primitives::{Address, B256, Signature, hex};
use crun_core::files::{folder_of, read_text, unwritable};
use crun_core::limits::MIB;
use crun_core::{Fault, Result};
use secp256k1::{Message, SECP256K1, SecretKey};

/// A secp256k1 key. Only [`Key::reveal`] shows it.
#[derive(Clone)]
pub struct Key {
    secret: SecretKey,
    address: Address,
}

impl Key {
    pub fn generate() -> Result<Self> {
        Self::from_bytes(random_word()?.0)
            .ok_or_else(|| Fault::harness("the system's random numbers gave no valid key"))
    }

    /// The error does not quote the text, which may be a key with one wrong character.
    pub fn parse(text: &str) -> Result<Self> {
        let bytes = hex::decode_to_array::<_, 32>(text.trim()).ok();
        bytes.and_then(Self::from_bytes).ok_or_else(|| {
            Fault::input("the private key is not valid").help("a key is `0x` and 64 hex digits")
        })
    }

    fn from_bytes(bytes: [u8; 32]) -> Option<Self> {
        let secret = SecretKey::from_byte_array(bytes).ok()?;
        let [_tag, point @ ..] = secret.public_key(SECP256K1).serialize_uncompressed();
        Some(Self { secret, address: Address::from_raw_public_key(&point) })
    }

    pub fn load(path: &Path) -> Result<Self> {
        let text = read_text(path, MIB)?;
        #[cfg(unix)]
        if std::fs::metadata(path)
            .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0)
        {
            let fault = Fault::input("other users can open this key file");
            return Err(fault.help("keep it to yourself with `chmod 600`").in_file(path));
        }
        Self::parse(&text).map_err(|fault| fault.in_file(path))
    }

    /// Processes that start together all get the same key.
    pub fn load_or_create(path: &Path) -> Result<Self> {
        if !path.exists()
            && let Err(fault) = write_private(path, &format!("{}\n", Self::generate()?.reveal()))
            && !path.exists()
        {
            return Err(fault);
        }
        Self::load(path)
    }

    pub fn address(&self) -> Address {
        self.address
    }

    pub fn reveal(&self) -> String {
        hex::encode_prefixed(self.secret.secret_bytes())
    }

    pub fn sign_hash(&self, hash: B256) -> Signature {
        SECP256K1.sign_ecdsa_recoverable(Message::from_digest(hash.0), &self.secret).into()
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the key of {}", self.address)
    }
}

pub fn random_word() -> Result<B256> {
    let mut word = B256::ZERO;
    fill_with_entropy(&mut word.0)
        .map_err(|error| Fault::harness(format!("the system gave no random numbers: {error}")))?;
    Ok(word)
}

/// Asks the kernel itself. On Linux the signing domain replaces the C library's `getrandom`, to
/// seed its test keys, and a real key must never come from there.
#[cfg(target_os = "linux")]
fn fill_with_entropy(word: &mut [u8; 32]) -> rustix::io::Result<()> {
    use rustix::rand::{GetRandomFlags, getrandom};
    // The kernel never cuts a request of up to 256 bytes short.
    rustix::io::retry_on_intr(|| getrandom(&mut *word, GetRandomFlags::empty())).map(drop)
}

#[cfg(not(target_os = "linux"))]
use getrandom::fill as fill_with_entropy;

/// Writes a new file that only its owner can read. It never replaces one, which may hold a key.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(folder_of(path))?;
        // A temporary file is private from its creation.
        let mut file = tempfile::NamedTempFile::new_in(folder_of(path))?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map(drop).map_err(|error| match error.error.kind() {
            ErrorKind::AlreadyExists => std::io::Error::new(error.error.kind(), "it exists"),
            _ => error.error,
        })
    };
    write().map_err(|error| unwritable(path, &error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_shows_in_no_error_and_no_debug_text() {
        let key = Key::generate().unwrap();
        let digits = &key.reveal()[2..60];
        assert!(!format!("{key:?}").contains(digits));
        assert!(!format!("{:?}", Key::parse(digits).unwrap_err()).contains(digits));
        assert!(Key::parse(&"0".repeat(64)).is_err());
    }

    #[cfg(unix)]
    #[test]
    fn a_key_file_is_private_and_never_replaced() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/key");
        let address = Key::load_or_create(&path).unwrap().address();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(write_private(&path, "other").is_err());
        assert_eq!(Key::load_or_create(&path).unwrap().address(), address);

        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
        assert!(Key::load(&path).unwrap_err().message.contains("other users"));
    }
}
