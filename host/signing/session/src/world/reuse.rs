//! Library work that the copies of a world would repeat. Each answer is kept under all that decides
//! it, so forgetting one changes nothing but the time.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use crun_core::hash::Hasher;

use super::Config;
use super::commit::NODE_BYTES;
use super::session::{FirstSteps, Plan};
use crate::protocol::Share;

const MOST_STEP_BYTES: usize = 16 << 20;
const MOST_SIGNATURES: usize = 1024;

#[derive(Default)]
pub struct Reuse {
    /// Each run of a campaign begins the same sessions, so their steps are worth keeping.
    is_campaign: bool,
    sessions: RefCell<Vec<(Rc<Plan>, Rc<FirstSteps>)>>,
    valid_signatures: RefCell<BTreeSet<[u8; 32]>>,
}

impl Reuse {
    pub fn new(is_campaign: bool) -> Self {
        Self { is_campaign, ..Self::default() }
    }
}

impl Config {
    /// The steps that were taken so far in sessions of this plan.
    pub(super) fn known_steps(&self, plan: &Rc<Plan>) -> Rc<FirstSteps> {
        if !self.reuse.is_campaign || self.has_outside_peer() || !self.protocol.is_repeatable() {
            return Rc::default();
        }
        let mut sessions = self.reuse.sessions.borrow_mut();
        let bytes = |plan: &Plan, steps: &FirstSteps| {
            NODE_BYTES
                + plan.payload.len()
                + steps.borrow().iter().map(|(.., node)| node.bytes()).sum::<usize>()
        };
        if sessions.iter().map(|(plan, steps)| bytes(plan, steps)).sum::<usize>() > MOST_STEP_BYTES
        {
            sessions.clear();
        }
        let is_same = |other: &Plan| {
            (other.seed, other.score, &other.payload) == (plan.seed, plan.score, &plan.payload)
        };
        let known = sessions.iter().find(|(other, _)| is_same(other));
        known.map(|(_, steps)| steps.clone()).unwrap_or_else(|| {
            let steps = Rc::<FirstSteps>::default();
            sessions.push((plan.clone(), steps.clone()));
            steps
        })
    }

    /// Under the public key that `key` is a share of. Most cases of a sweep end in one signature.
    pub fn verifies(&self, key: &Share, payload: &[u8], signature: &[u8]) -> bool {
        let mut hasher = Hasher::new("crun/signing/verified");
        for part in [&key.public_key, payload, signature] {
            hasher.raw(&part.len().to_be_bytes()).raw(part);
        }
        let (claim, mut valid) = (hasher.finish().0, self.reuse.valid_signatures.borrow_mut());
        if valid.len() == MOST_SIGNATURES {
            valid.clear();
        }
        let is_valid = valid.contains(&claim) || self.protocol.verify(key, payload, signature);
        valid.extend(is_valid.then_some(claim));
        is_valid
    }
}
