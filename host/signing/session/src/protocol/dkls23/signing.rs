//! The dealer and the signing rounds, on whichever release the parent module calls `library`.

use std::rc::Rc;

use crun_core::seed::Seed;
use k256::elliptic_curve::Field;
use k256::elliptic_curve::group::GroupEncoding;
use k256::{Scalar, Secp256k1};

use super::library::protocols::re_key::re_key;
use super::library::protocols::signing::SignData;
use super::library::protocols::{self, Abort, AbortKind, Parameters, PartyIndex};
use crate::protocol::entropy::seeded;
use crate::protocol::{Mail, Progress, Share, Step, Stop, Task, decode_all, encode, pending};

pub type Party = protocols::Party<Secp256k1>;

impl From<Abort> for Stop {
    fn from(abort: Abort) -> Self {
        let blames = match abort.kind {
            AbortKind::BanCounterparty(banned) => vec![banned.as_u8().into()],
            AbortKind::Recoverable => Vec::new(),
        };
        Self::variant(&abort.reason, blames)
    }
}

pub fn party_index(index: u16) -> Step<PartyIndex> {
    PartyIndex::new(index as u8).map_err(Stop::broke)
}

pub fn parameters(threshold: u16, holders: u16) -> Step<Parameters> {
    Parameters::new(threshold as u8, holders as u8).map_err(Stop::broke)
}

pub fn share(party: Party) -> Share {
    let public_key = party.pk.to_bytes();
    Share::new(party, &public_key)
}

pub fn deal(threshold: u16, holders: u16, seed: Seed) -> Step<Vec<Share>> {
    let (parameters, id) = (parameters(threshold, holders)?, seed.child("id").0);
    let (parties, _) = seeded(seed, || {
        let secret = Scalar::random(&mut rand::rng());
        re_key::<Secp256k1>(&parameters, &id, &secret, None, |_| String::new())
    });
    Ok(parties.into_iter().map(share).collect())
}

/// The library lists its messages in the order of the other parties.
pub fn to_each<T: serde::Serialize>(task: &Task, all: impl IntoIterator<Item = T>) -> Step<Mail> {
    task.others().zip(all).map(|(to, message)| Ok((to, encode(&message)?))).collect()
}

pub fn sign(task: Rc<Task>) -> Step {
    let party = task.secret::<Party>()?;
    let data = SignData {
        sign_id: task.id.to_vec(),
        counterparties: task.others().map(party_index).collect::<Step<_>>()?,
        message_hash: task.payload[..].try_into().map_err(Stop::broke)?,
    };
    let (own, each, messages) = party.sign_phase1(&data)?;
    let nonce = own.instance_point.to_bytes()[..].into();
    let committed = pending(to_each(&task, messages)?, move |mail| {
        let (own, each, messages) =
            party.sign_phase2(&data, kept!(own), kept!(each), &decode_all(mail)?)?;
        pending(to_each(&task, messages)?, move |mail| {
            let (r, own) = party.sign_phase3(&data, kept!(own), kept!(each), &decode_all(mail)?)?;
            pending(task.to_all(encode(&own)?), move |mail| {
                let mut shares = decode_all(mail)?;
                shares.push(own);
                let (s, _) = party.sign_phase4(&data, &r, &shares, true)?;
                Ok(Progress::signed(&hex::decode(r + &s).map_err(Stop::broke)?))
            })
        })
    });
    Ok(committed?.with_nonce(nonce))
}
