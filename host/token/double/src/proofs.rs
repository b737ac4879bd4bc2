//! The double's stand-in for a proof system.

use crun_core::hash::Hasher;
use crun_token::{Operation, Proof};

/// What a proof vouches for: one operation on one set of commitments.
pub struct Statement<'a> {
    pub operation: &'a Operation,
    pub inputs: &'a [u32],
}

pub trait ProofProvider: Send + Sync {
    fn prove(&self, statement: &Statement) -> Proof;

    fn verify(&self, statement: &Statement, proof: &[u8]) -> bool;
}

/// A proof is a hash of its statement: bound to it, but anyone can make one.
pub struct FixtureProofs;

impl ProofProvider for FixtureProofs {
    fn prove(&self, Statement { operation, inputs }: &Statement) -> Proof {
        let mut hasher = Hasher::new("crun/proof");
        hasher.raw(&[operation.kind as u8]).raw(&operation.amount.to_be_bytes());
        hasher
            .text(&operation.token)
            .text(&operation.actor)
            .text(operation.to.as_deref().unwrap_or(""));
        for id in *inputs {
            hasher.raw(&id.to_be_bytes());
        }
        Proof::from(hasher.finish().0)
    }

    fn verify(&self, statement: &Statement, proof: &[u8]) -> bool {
        *self.prove(statement) == *proof
    }
}
