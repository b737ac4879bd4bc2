//! The key that a world starts with.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use crun_core::seed::Seed;
use crun_core::{Fault, Result, interrupt};

use super::{Config, Key};
use crate::names::{Role, Score, Setup};
use crate::protocol::{Mail, Progress, Share, Sigma, Step, Stop, Task};

const MOST_SHARED: usize = 16;

/// All that decides a first key: library, setup, threshold, holders and seed.
type Recipe = (&'static str, Setup, u16, u16, Seed);

thread_local! {
    /// Newest first.
    static SHARED: RefCell<VecDeque<(Recipe, Key)>> = RefCell::default();
}

impl Config {
    pub fn first_key(&self) -> Result<Key> {
        if let Some(key) = self.first_key.get() {
            return Ok(key.clone());
        }
        let holders = self.with_role(Role::Signer).count() as u16;
        let key = if self.shares_key { self.shared_key(holders) } else { self.make_key(holders) }?;
        Ok(self.first_key.get_or_init(|| key).clone())
    }

    fn shared_key(&self, holders: u16) -> Result<Key> {
        let recipe = (self.protocol.library(), self.setup, self.threshold, holders, self.key_seed);
        SHARED.with_borrow_mut(|shared| {
            if let Some((_, key)) = shared.iter().find(|(made_by, _)| *made_by == recipe) {
                return Ok(key.clone());
            }
            let key = self.make_key(holders)?;
            shared.truncate(MOST_SHARED - 1);
            shared.push_front((recipe, key.clone()));
            Ok(key)
        })
    }

    fn make_key(&self, holders: u16) -> Result<Key> {
        let shares = match self.setup {
            Setup::Dealer => self.protocol.deal(self.threshold, holders, self.key_seed),
            Setup::Dkg => self.generate_key(holders),
        };
        shares.map(Key::from).map_err(Stop::into_fault)
    }

    /// The library's key generation on a perfect network, outside the queue.
    fn generate_key(&self, holders: u16) -> Step<Vec<Share>> {
        let begin = |index| {
            self.protocol.begin(Rc::new(Task {
                score: Score::Keygen,
                id: self.key_seed.child("id").0,
                index,
                parties: (1..=holders).collect(),
                threshold: self.threshold,
                payload: [].into(),
                share: None,
                seed: self.key_seed.numbered(index.into()),
                common: Rc::default(),
            }))
        };
        let mut parties = (1..=holders).map(begin).collect::<Step<Vec<_>>>()?;
        loop {
            let mut inboxes = vec![Mail::new(); holders.into()];
            let (mut sigmas, mut shares) = (Vec::new(), Vec::new());
            for (from, progress) in (1..).zip(parties) {
                match progress {
                    Progress::Done { share, .. } => shares.extend(share),
                    Progress::Pending { mail, sigma, .. } => {
                        sigmas.push(sigma);
                        for (to, bytes) in mail {
                            inboxes[usize::from(to) - 1].push((from, bytes));
                        }
                    }
                }
            }
            if shares.len() == inboxes.len() {
                return Ok(shares);
            } else if sigmas.len() != inboxes.len() {
                return Err(
                    Fault::harness("the parties of a key generation are out of step").into()
                );
            }
            let step = |(sigma, mail): (Sigma, _)| match interrupt::is_requested() {
                true => Err(interrupt::fault().into()),
                false => sigma(mail),
            };
            let next = sigmas.into_iter().zip(&inboxes).map(step);
            parties = next.collect::<Step<_>>()?;
        }
    }
}
