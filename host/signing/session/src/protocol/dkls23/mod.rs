//! DKLS23, by `dkls23-core`.

/// How `signing` hands a phase what the last one kept.
macro_rules! kept {
    ($state:expr) => {
        $state
    };
}

mod keys;
#[cfg(test)]
pub mod old;
mod signing;

use std::rc::Rc;

use crun_core::seed::Seed;
use dkls23_core as library;
use serde_json::{Value, json};

use super::entropy::{CAN_SEED, seeded};
use super::{Progress, Protocol, Share, Sigma, Step, Task, encode, verify_ecdsa};
use crate::names::Score;

pub struct Dkls23;

impl Protocol for Dkls23 {
    fn library(&self) -> &'static str {
        "dkls23-core 0.6.2"
    }

    fn deal(&self, threshold: u16, holders: u16, seed: Seed) -> Step<Vec<Share>> {
        signing::deal(threshold, holders, seed)
    }

    fn begin(&self, task: Rc<Task>) -> Step {
        repeatably(task.seed, || match task.score {
            Score::Sign => signing::sign(task),
            Score::Keygen => keys::generate(task),
            Score::Refresh => keys::refresh(task),
        })
    }

    fn is_repeatable(&self) -> bool {
        CAN_SEED
    }

    fn verify(&self, key: &Share, payload: &[u8], signature: &[u8]) -> bool {
        verify_ecdsa(&key.public_key, payload, signature)
    }

    fn export(&self, share: &Share) -> Step<Value> {
        Ok(json!({ "party": hex::encode(encode(&*share.secret::<signing::Party>()?)?) }))
    }
}

/// Takes this step, and each later one, with entropy from the seed.
fn repeatably(seed: Seed, step: impl FnOnce() -> Step) -> Step {
    Ok(match seeded(seed, step)? {
        Progress::Pending { mail, sigma, nonce } => {
            Progress::Pending { mail, sigma: with_seed(seed.child("next step"), sigma), nonce }
        }
        done => done,
    })
}

fn with_seed(seed: Seed, sigma: Sigma) -> Sigma {
    Box::new(move |mail| repeatably(seed, || sigma(mail)))
}
