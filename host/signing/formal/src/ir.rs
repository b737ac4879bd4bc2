//! The parts of a scenario's IR that the model reads. docs/signing-session.md defines it.

use std::collections::BTreeMap;

use crun_core::vocabulary::unknown;
use crun_core::{Fault, Result};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Ir {
    pub scenario: String,
    pub world: World,
    pub scores: Vec<Score>,
    pub hooks: Vec<Hook>,
    pub directives: Vec<Directive>,
    pub verdicts: Vec<Verdict>,
    pub steps: u64,
    pub formal: Option<Value>,
}

#[derive(Deserialize)]
pub struct World {
    pub engine: String,
    pub guard: bool,
    pub timeout: u64,
    pub signers: Vec<String>,
    /// In the order of their aliases.
    pub peers: Vec<Peer>,
}

#[derive(Deserialize)]
pub struct Peer {
    pub alias: String,
    pub roles: Vec<String>,
    pub outside: bool,
}

#[derive(Deserialize)]
pub struct Score {
    pub session: u64,
    pub score: Op,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Sign,
    Keygen,
    Refresh,
}

#[derive(Deserialize)]
pub struct Hook {
    pub at: u64,
    pub off_at: Option<u64>,
    pub on: String,
    pub filters: BTreeMap<String, String>,
    pub nth: Option<std::num::NonZeroU64>,
    pub after: Option<u64>,
    pub before: Option<u64>,
    pub action: Action,
}

#[derive(Deserialize)]
pub struct Action {
    pub name: String,
    pub ms: Option<u64>,
    pub peer: Option<String>,
    #[serde(default)]
    pub preserve: Vec<String>,
}

#[derive(Deserialize)]
pub struct Directive {
    pub at: u64,
    #[serde(flatten)]
    pub order: Order,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Order {
    Score { session: u64 },
    Disconnect { peer: String },
    Reconnect { peer: String },
    Restart { peer: String, preserve: Vec<String> },
    Abort { session: u64 },
    Step,
    RunUntil,
    Run { until: u64 },
}

#[derive(Deserialize)]
pub struct Verdict {
    pub step: std::num::NonZeroU64,
    pub blames: Vec<String>,
}

impl Ir {
    pub fn read(document: &Value) -> Result<Self> {
        check_version(document, "crun_ir")?;
        let mut ir: Self = serde_path_to_error::deserialize(document)
            .map_err(|error| Fault::harness(format!("the model cannot read the IR: {error}")))?;
        ir.world.peers.sort_by(|left, right| left.alias.cmp(&right.alias));
        Ok(ir)
    }

    /// Each kind of score that the scenario has, once.
    pub fn ops(&self) -> Vec<Op> {
        let mut ops = Vec::from_iter(self.scores.iter().map(|score| score.score));
        ops.sort();
        ops.dedup();
        ops
    }
}

pub fn check_version(document: &Value, key: &str) -> Result<()> {
    match &document[key] {
        version if version == 1 => Ok(()),
        version => Err(Fault::harness(format!("the model reads `{key}` 1, and got {version}"))),
    }
}

impl Op {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sign => "sign",
            Self::Keygen => "keygen",
            Self::Refresh => "refresh",
        }
    }
}

impl Peer {
    pub fn is(&self, role: &str) -> bool {
        self.roles.iter().any(|own| own == role)
    }
}

impl World {
    /// The model knows a peer by this number alone, so no alias is ever part of a term.
    pub fn number(&self, alias: &str) -> Result<u64> {
        let aliases = self.peers.iter().map(|peer| peer.alias.as_str());
        let found = (1..).zip(aliases.clone()).find(|(_, own)| *own == alias);
        found.map(|(number, _)| number).ok_or_else(|| unknown("peer", alias, aliases))
    }

    pub fn alias(&self, number: u64) -> Option<&str> {
        let index = usize::try_from(number).ok()?.checked_sub(1)?;
        self.peers.get(index).map(|peer| peer.alias.as_str())
    }

    pub fn is_party(&self, peer: &Peer, op: Op) -> bool {
        if op == Op::Sign { self.signers.contains(&peer.alias) } else { peer.is("signer") }
    }
}
