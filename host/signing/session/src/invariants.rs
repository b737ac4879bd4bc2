//! What must hold of a session whatever the faults. A reused nonce is caught as it is drawn.

use crun_core::{Fault, Result};

use crate::names::{Class, Lifecycle, Score};
use crate::world::{Config, Session};

pub fn check(config: &Config, session: &Session) -> Result<()> {
    match breach(config, session) {
        Some(breach) => Err(Fault::failed(format!("in session {}, {breach}", session.plan.number))),
        None => Ok(()),
    }
}

fn breach(config: &Config, session: &Session) -> Option<String> {
    let is_honest = |peer: usize| !session.seats[peer].has_lied;
    let mut blames = session.evidence.iter().filter(|evidence| evidence.class == Class::Blame);
    // What a liar says of others proves nothing.
    if let Some(blame) = blames.find(|blame| is_honest(blame.peer) && is_honest(blame.by)) {
        let (blamed, by) = (config.alias(blame.peer), config.alias(blame.by));
        let code = blame.reason.as_deref().unwrap_or_default();
        return Some(format!("the honest peer `{blamed}` was blamed by `{by}` ({code})"));
    }
    if session.lifecycle != Lifecycle::Published {
        return session.signature.as_ref().map(|_| "an unpublished signature got out".into());
    }
    if !session.has_passed_gate {
        return Some("a result was published without the gate".into());
    }
    let key = session.key.as_deref().unwrap_or_default();
    let honest = (1..).zip(key).filter(|(index, _)| config.holder(*index).is_some_and(is_honest));
    let public_keys: Vec<_> = honest.map(|(_, share)| &share.public_key).collect();
    if public_keys.windows(2).any(|pair| pair[0] != pair[1]) {
        return Some("honest peers hold shares of different keys".into());
    }
    let verifies = key
        .first()
        .zip(session.signature.as_ref())
        .is_some_and(|(share, signature)| config.verifies(share, &session.plan.payload, signature));
    (session.plan.score == Score::Sign && !verifies)
        .then(|| "an invalid signature was published".into())
}
