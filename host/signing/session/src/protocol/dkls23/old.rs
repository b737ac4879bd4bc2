//! For tests: the same signing code on a release that bans the honest sender of a replayed frame.

macro_rules! kept {
    ($state:expr) => {
        &$state
    };
}

#[allow(clippy::duplicate_mod)]
#[path = "signing.rs"]
mod signing;

use std::rc::Rc;

use crun_core::seed::Seed;
use dkls23_old as library;
use serde_json::Value;

use super::repeatably;
use crate::names::Score;
use crate::protocol::{Protocol, Share, Step, Stop, Task, verify_ecdsa};

pub struct Dkls23Old;

impl Protocol for Dkls23Old {
    fn library(&self) -> &'static str {
        "dkls23-core 0.5.2"
    }

    fn deal(&self, threshold: u16, holders: u16, seed: Seed) -> Step<Vec<Share>> {
        signing::deal(threshold, holders, seed)
    }

    fn begin(&self, task: Rc<Task>) -> Step {
        assert_eq!(task.score, Score::Sign);
        repeatably(task.seed, || signing::sign(task))
    }

    fn verify(&self, key: &Share, payload: &[u8], signature: &[u8]) -> bool {
        verify_ecdsa(&key.public_key, payload, signature)
    }

    fn export(&self, _: &Share) -> Step<Value> {
        Err(Stop::broke("this release serves no outside peer"))
    }
}
