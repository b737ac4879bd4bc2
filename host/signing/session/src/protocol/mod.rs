//! The libraries, behind one trait. An adapter moves messages in and out, and judges none.

mod cggmp24;
mod dkls23;
mod entropy;
mod frost;
mod masking;
pub mod outside;

use std::any::Any;
use std::cell::RefCell;
use std::fmt::Debug;
use std::rc::Rc;

use crun_core::seed::Seed;
use crun_core::{Fault, Name, Result};
use k256::ecdsa::signature::hazmat::PrehashVerifier;
use rand_chacha_03::ChaCha20Rng;
use rand_chacha_03::rand_core::SeedableRng;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

#[cfg(test)]
pub use self::dkls23::old::Dkls23Old;
use crate::names::{Engine, Score};

pub type Bytes = Rc<[u8]>;

/// Payloads, each with the signer index of its sender or receiver. Indexes count from 1.
pub type Mail = Vec<(u16, Bytes)>;

pub trait Protocol {
    fn library(&self) -> &'static str;

    /// A share for each holder, from a trusted dealer.
    fn deal(&self, threshold: u16, holders: u16, seed: Seed) -> Step<Vec<Share>>;

    /// A party's first step. The same task and mail must give the same steps again.
    fn begin(&self, task: Rc<Task>) -> Step;

    /// False where [`Self::begin`] cannot keep that promise.
    fn is_repeatable(&self) -> bool {
        true
    }

    /// Under the public key that `key` is a share of.
    fn verify(&self, key: &Share, payload: &[u8], signature: &[u8]) -> bool;

    /// A share as the library serialises it, for a peer that is an outside program.
    fn export(&self, share: &Share) -> Step<Value>;
}

impl Engine {
    pub fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::Dkls23 => &dkls23::Dkls23,
            Self::FrostSecp256k1 => &frost::SECP256K1,
            Self::FrostEd25519 => &frost::ED25519,
            Self::Cggmp24 => &cggmp24::Cggmp24,
        }
    }
}

/// It has no `Debug` and no `Serialize`, so it cannot reach an output.
#[derive(Clone)]
pub struct Share {
    secret: Rc<dyn Any>,
    pub public_key: Bytes,
}

impl Share {
    fn new(secret: impl Any, public_key: &[u8]) -> Self {
        Self { secret: Rc::new(secret), public_key: public_key.into() }
    }

    /// Whether both came from one step of the library.
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.secret, &other.secret)
    }

    fn secret<T: Any>(&self) -> Result<Rc<T>> {
        self.secret.clone().downcast().map_err(|_| Fault::harness("a key share of another engine"))
    }
}

/// One party's part in one attempt.
pub struct Task {
    pub score: Score,
    /// The same for all parties of the attempt.
    pub id: [u8; 32],
    pub index: u16,
    /// Ascending, and with `index` among them.
    pub parties: Vec<u16>,
    pub threshold: u16,
    /// What `sign` signs: the message under FROST, its hash under ECDSA.
    pub payload: Bytes,
    pub share: Option<Share>,
    pub seed: Seed,
    pub common: Rc<Common>,
}

/// The last public computation of a session, which its other parties need not repeat.
pub type Common = RefCell<Option<Box<dyn Any>>>;

impl Task {
    fn others(&self) -> impl Iterator<Item = u16> {
        self.parties.iter().copied().filter(|party| *party != self.index)
    }

    /// `compute` must depend on nothing but `input`.
    fn once<I: PartialEq + 'static>(
        &self,
        input: I,
        compute: impl FnOnce(&I) -> Step<Bytes>,
    ) -> Step<Bytes> {
        let mut common = self.common.borrow_mut();
        let last = common.as_ref().and_then(|last| last.downcast_ref::<(I, Bytes)>());
        if let Some((_, output)) = last.filter(|(earlier, _)| *earlier == input) {
            return Ok(output.clone());
        }
        let output = compute(&input)?;
        *common = Some(Box::new((input, output.clone())));
        Ok(output)
    }

    fn to_all(&self, payload: Bytes) -> Mail {
        self.others().map(|party| (party, payload.clone())).collect()
    }

    fn secret<T: Any>(&self) -> Result<Rc<T>> {
        self.share.as_ref().ok_or_else(|| Fault::harness("a party has no key share"))?.secret()
    }
}

/// A party's sigma: all that it keeps between rounds. Its next step consumes it, nonces included.
pub type Sigma = Box<dyn FnOnce(&Mail) -> Step>;

pub enum Progress {
    Pending {
        mail: Mail,
        sigma: Sigma,
        /// What is public of a signing nonce that this step drew.
        nonce: Option<Bytes>,
    },
    /// `result` is the signature, or what all holders of the new `share` must agree on.
    Done { result: Bytes, share: Option<Share> },
}

fn pending(mail: Mail, sigma: impl FnOnce(&Mail) -> Step + 'static) -> Step {
    Ok(Progress::Pending { mail, sigma: Box::new(sigma), nonce: None })
}

impl Progress {
    fn with_nonce(mut self, public: Bytes) -> Self {
        if let Self::Pending { nonce, .. } = &mut self {
            *nonce = Some(public);
        }
        self
    }

    fn with_first_message_as_nonce(mut self) -> Self {
        if let Self::Pending { mail, nonce, .. } = &mut self {
            *nonce = mail.first().map(|(_, bytes)| bytes.clone());
        }
        self
    }

    fn signed(signature: &[u8]) -> Self {
        Self::Done { result: signature.into(), share: None }
    }

    fn keyed(share: Share) -> Self {
        Self::Done { result: share.public_key.clone(), share: Some(share) }
    }
}

/// The library's own refusal.
#[derive(Clone, PartialEq)]
pub struct Verdict {
    pub code: Name,
    pub blames: Vec<u16>,
}

pub enum Stop {
    Refused(Verdict),
    Broke(Fault),
}

pub type Step<T = Progress> = std::result::Result<T, Stop>;

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Broke(fault)
    }
}

impl Stop {
    fn code(code: &str, blames: Vec<u16>) -> Self {
        Self::Refused(Verdict { code: code.into(), blames })
    }

    /// Takes only the name of the error's variant: its fields might hold anything.
    fn variant(error: &impl Debug, blames: Vec<u16>) -> Self {
        let text = format!("{error:?}");
        Self::code(text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default(), blames)
    }

    fn malformed<E>(_: E) -> Self {
        Self::code("MalformedMessage", Vec::new())
    }

    fn broke(error: impl std::fmt::Display) -> Self {
        Self::Broke(Fault::harness(format!("the signing library failed: {error}")))
    }

    /// For work that no fault can have touched.
    pub fn into_fault(self) -> Fault {
        match self {
            Self::Refused(Verdict { code, .. }) => {
                Fault::harness(format!("the signing library refused the set-up with {code}"))
            }
            Self::Broke(fault) => fault,
        }
    }
}

fn generator(seed: Seed) -> ChaCha20Rng {
    ChaCha20Rng::from_seed(seed.0)
}

fn encode(message: &impl Serialize) -> Step<Bytes> {
    postcard::to_allocvec(message).map(Into::into).map_err(Stop::broke)
}

fn decode_all<T: DeserializeOwned>(mail: &Mail) -> Step<Vec<T>> {
    mail.iter().map(|(_, bytes)| postcard::from_bytes(bytes).map_err(Stop::malformed)).collect()
}

/// By `k256`, which neither ECDSA library uses for this.
fn verify_ecdsa(public_key: &[u8], hash: &[u8], signature: &[u8]) -> bool {
    let key = k256::ecdsa::VerifyingKey::from_sec1_bytes(public_key);
    let signature = k256::ecdsa::Signature::from_slice(signature);
    key.and_then(|key| key.verify_prehash(hash, &signature?)).is_ok()
}
