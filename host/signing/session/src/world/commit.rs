//! A party's steps, as a tree that all copies of a world share.
//!
//! A sigma can be neither copied nor used twice. So a copy of the world that feeds a party the same
//! mail finds the commit already made, and one that feeds it other mail has the sigma made again
//! from the seed. Within one world, a party only ever moves down the tree.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crun_core::{Fault, Result};

use crate::protocol::{Bytes, Mail, Progress, Share, Sigma, Step, Stop, Verdict};

/// A generous guess at what a step holds beside its mail.
pub const NODE_BYTES: usize = 4096;

/// What a step gives the session. It has no place for a sigma.
pub enum Commit {
    Pending { mail: Mail, nonce: Option<Bytes> },
    Done { result: Bytes, share: Option<Share> },
    Abort(Verdict),
}

pub struct Node {
    pub commit: Commit,
    sigma: Cell<Option<Sigma>>,
    next: RefCell<Vec<(Mail, Rc<Node>)>>,
}

impl Node {
    pub fn new(step: Step) -> Result<Rc<Self>> {
        let (commit, sigma) = match step {
            Ok(Progress::Pending { mail, sigma, nonce }) => {
                (Commit::Pending { mail, nonce }, Some(sigma))
            }
            Ok(Progress::Done { result, share }) => (Commit::Done { result, share }, None),
            Err(Stop::Refused(verdict)) => (Commit::Abort(verdict), None),
            Err(Stop::Broke(fault)) => return Err(fault),
        };
        Ok(Rc::new(Self { commit, sigma: sigma.into(), next: RefCell::default() }))
    }

    /// Roughly the memory of this step and of all after it.
    pub fn bytes(&self) -> usize {
        let of_mail = |mail: &Mail| mail.iter().map(|(_, bytes)| bytes.len()).sum::<usize>();
        let sent = match &self.commit {
            Commit::Pending { mail, .. } => of_mail(mail),
            _ => 0,
        };
        let next = self.next.borrow();
        NODE_BYTES
            + sent
            + next.iter().map(|(fed, node)| of_mail(fed) + node.bytes()).sum::<usize>()
    }

    /// The step after this one. `again` takes the party's steps up to this one afresh.
    pub fn after(&self, mail: Mail, again: impl FnOnce() -> Step) -> Result<Rc<Self>> {
        if let Some((_, node)) = self.next.borrow().iter().find(|(fed, _)| *fed == mail) {
            return Ok(node.clone());
        }
        let sigma = match self.sigma.take() {
            Some(sigma) => sigma,
            None => match (again().map_err(Stop::into_fault)?, &self.commit) {
                (Progress::Pending { mail, sigma, .. }, Commit::Pending { mail: sent, .. })
                    if mail == *sent =>
                {
                    sigma
                }
                _ => {
                    return Err(Fault::harness("the library did not repeat a step from its seed")
                        .help("copying an open DKLS23 session needs Linux with glibc"));
                }
            },
        };
        let node = Self::new(sigma(&mail))?;
        self.next.borrow_mut().push((mail, node.clone()));
        Ok(node)
    }
}

/// Feeds a party the mail of several rounds, for as long as it goes on.
pub fn replay(first: Step, rounds: impl Iterator<Item = Mail>) -> Step {
    rounds.into_iter().try_fold(first?, |progress, mail| match progress {
        Progress::Pending { sigma, .. } => sigma(&mail),
        done => Ok(done),
    })
}
