//! FROST, by the Zcash Foundation's crates.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::rc::Rc;

use crun_core::seed::Seed;
use frost_core::keys::{self, IdentifierList, KeyPackage, PublicKeyPackage, dkg, refresh};
use frost_core::round1::{self, SigningCommitments};
use frost_core::round2::{self, SignatureShare};
use frost_core::{Ciphersuite, Error, Identifier, Signature, SigningPackage};
use serde_json::{Value, json};

use super::{Mail, Progress, Protocol, Share, Step, Stop, Task, generator, pending};
use crate::names::{MOST_PEERS, Score};

pub struct Frost<C>(&'static str, PhantomData<C>);

pub const SECP256K1: Frost<frost_secp256k1::Secp256K1Sha256> =
    Frost("frost-secp256k1 3", PhantomData);
pub const ED25519: Frost<frost_ed25519::Ed25519Sha512> = Frost("frost-ed25519 3", PhantomData);

type Keys<C> = (KeyPackage<C>, PublicKeyPackage<C>);

impl<C: Ciphersuite> From<Error<C>> for Stop {
    fn from(error: Error<C>) -> Self {
        let culprits = error.culprits();
        let is_culprit =
            |index: &u16| Identifier::try_from(*index).is_ok_and(|id| culprits.contains(&id));
        Self::variant(&error, (1..=MOST_PEERS as u16).filter(is_culprit).collect())
    }
}

impl<C: Ciphersuite> Protocol for Frost<C> {
    fn library(&self) -> &'static str {
        self.0
    }

    fn deal(&self, threshold: u16, holders: u16, seed: Seed) -> Step<Vec<Share>> {
        let (identifiers, rng) = (IdentifierList::<C>::Default, &mut generator(seed));
        let (shares, public) = keys::generate_with_dealer(holders, threshold, identifiers, rng)?;
        shares.into_values().map(|secret| share((secret.try_into()?, public.clone()))).collect()
    }

    fn begin(&self, task: Rc<Task>) -> Step {
        match task.score {
            Score::Sign => sign::<C>(task),
            Score::Keygen => make_key::<C>(&task, None),
            Score::Refresh => make_key::<C>(&task, Some(task.secret()?)),
        }
    }

    fn verify(&self, key: &Share, payload: &[u8], signature: &[u8]) -> bool {
        let both = key.secret::<Keys<C>>().ok().zip(Signature::deserialize(signature).ok());
        both.is_some_and(|(keys, signature)| {
            keys.1.verifying_key().verify(payload, &signature).is_ok()
        })
    }

    fn export(&self, share: &Share) -> Step<Value> {
        let (key, public) = &*share.secret::<Keys<C>>()?;
        Ok(json!({
            "key_package": hex::encode(key.serialize()?),
            "public_key_package": hex::encode(public.serialize()?),
        }))
    }
}

fn share<C: Ciphersuite>(keys: Keys<C>) -> Step<Share> {
    let public_key = keys.1.verifying_key().serialize()?;
    Ok(Share::new(keys, &public_key))
}

/// The library takes a map, so of two frames from one sender it sees the later.
fn by_sender<C: Ciphersuite, T>(
    mail: &Mail,
    read: impl Fn(&[u8]) -> Result<T, Error<C>>,
) -> Step<BTreeMap<Identifier<C>, T>> {
    let entry = |(from, bytes): &(u16, Rc<[u8]>)| {
        Ok((Identifier::try_from(*from)?, read(bytes).map_err(Stop::malformed)?))
    };
    mail.iter().map(entry).collect()
}

fn sign<C: Ciphersuite>(task: Rc<Task>) -> Step {
    let keys = task.secret::<Keys<C>>()?;
    let me = *keys.0.identifier();
    let (nonces, own) = round1::commit(keys.0.signing_share(), &mut generator(task.seed));
    let commitment: Rc<[u8]> = own.serialize()?.into();
    let committed = pending(task.to_all(commitment.clone()), move |mail| {
        let mut commitments = by_sender(mail, SigningCommitments::deserialize)?;
        commitments.insert(me, own);
        let package = SigningPackage::new(commitments, &task.payload);
        let own = round2::sign(&package, &nonces, &keys.0)?;
        pending(task.to_all(own.serialize().into()), move |mail| {
            let mut shares = by_sender(mail, SignatureShare::deserialize)?;
            shares.insert(me, own);
            let signature =
                task.once((package, shares, keys.1.clone()), |(package, shares, public)| {
                    Ok(frost_core::aggregate(package, shares, public)?.serialize()?.into())
                });
            Ok(Progress::signed(&signature?))
        })
    });
    Ok(committed?.with_nonce(commitment))
}

/// A refresh of the `old` keys, or else a key generation.
fn make_key<C: Ciphersuite>(task: &Task, old: Option<Rc<Keys<C>>>) -> Step {
    let (me, rng) = (Identifier::<C>::try_from(task.index)?, generator(task.seed));
    let part1 = if old.is_some() { refresh::refresh_dkg_part1 } else { dkg::part1 };
    let (secret, package) = part1(me, task.parties.len() as u16, task.threshold, rng)?;
    let others: Vec<u16> = task.others().collect();
    pending(task.to_all(package.serialize()?.into()), move |mail| {
        let first = by_sender(mail, dkg::round1::Package::deserialize)?;
        let part2 = if old.is_some() { refresh::refresh_dkg_part2 } else { dkg::part2 };
        let (secret, packages) = part2(secret, &first)?;
        let mail = others.into_iter().zip(packages.values());
        let mail = mail.map(|(to, package)| Ok((to, package.serialize()?.into())));
        pending(mail.collect::<Step<_>>()?, move |mail| {
            let second = by_sender(mail, dkg::round2::Package::deserialize)?;
            let keys = match old.as_deref().cloned() {
                Some((key, public)) => {
                    refresh::refresh_dkg_shares(&secret, &first, &second, public, key)?
                }
                None => dkg::part3(&secret, &first, &second)?,
            };
            // The whole package, because a split refresh leaves the group's key as it was.
            let result = keys.1.serialize()?.into();
            Ok(Progress::Done { result, share: Some(share(keys)?) })
        })
    })
}
