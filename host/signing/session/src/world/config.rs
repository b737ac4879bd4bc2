//! What a world is made of. It never changes.

use std::cell::OnceCell;
use std::rc::Rc;

use crun_core::hash::Hasher;
use crun_core::seed::Seed;
use crun_core::{Name, Result, vocabulary};

use super::Reuse;
use crate::names::{Engine, Role, Setup};
use crate::protocol::outside::Program;
use crate::protocol::{Protocol, Share};

/// A share for each holder, by signer index.
pub type Key = Rc<[Share]>;

pub struct Peer {
    pub alias: Name,
    pub roles: Vec<Role>,
    /// Its place among the holders, from 1.
    pub index: Option<u16>,
    pub program: Option<Rc<Program>>,
}

impl Peer {
    pub fn id(&self) -> String {
        hex::encode(&Hasher::new("crun/signing/peer").text(&self.alias).finish().0[..8])
    }

    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }
}

/// Mistakes that tests plant in the session, to show that they are caught. No pack can choose one.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    AcceptsDuplicates,
    IgnoresDenial,
    ReusesNonces,
    SkipsVerification,
}

/// Peers are known by their place in `peers`, which is in the order of their aliases.
pub struct Config {
    pub engine: Engine,
    pub protocol: &'static dyn Protocol,
    pub threshold: u16,
    pub peers: Vec<Peer>,
    pub signers: Vec<usize>,
    pub setup: Setup,
    pub key: Name,
    pub lane: Name,
    pub guard: bool,
    pub timeout: u64,
    pub key_seed: Seed,
    /// Worlds of other scenarios may have the same `key_seed`.
    pub shares_key: bool,
    /// Made when first needed: a world that begins with `keygen` never needs it.
    pub first_key: OnceCell<Key>,
    pub reuse: Reuse,
    pub flaw: Option<Flaw>,
}

impl Config {
    pub fn is_flawed(&self, flaw: Flaw) -> bool {
        cfg!(test) && self.flaw == Some(flaw)
    }

    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.peers.iter().map(|peer| peer.alias.as_str())
    }

    pub fn alias(&self, peer: usize) -> &str {
        &self.peers[peer].alias
    }

    pub fn peer(&self, alias: &str) -> Result<usize> {
        let found = self.aliases().position(|known| known == alias);
        found.ok_or_else(|| vocabulary::unknown("peer", alias, self.aliases()))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.peers.len()).filter(move |peer| self.peers[*peer].has(role))
    }

    pub fn holder(&self, index: u16) -> Option<usize> {
        self.peers.iter().position(|peer| peer.index == Some(index))
    }

    /// 0 for a peer that holds no share.
    pub fn index(&self, peer: usize) -> u16 {
        self.peers[peer].index.unwrap_or(0)
    }

    pub fn has_outside_peer(&self) -> bool {
        self.peers.iter().any(|peer| peer.program.is_some())
    }
}
