//! Distributed key generation and refresh.

use std::collections::BTreeMap;
use std::rc::Rc;

use dkls23_core::DkgSession;
use dkls23_core::protocols::PartyIndex;
use k256::{Scalar, Secp256k1};

use super::signing::{Party, parameters, party_index, share, to_each};
use crate::protocol::{Mail, Progress, Step, Task, decode_all, pending};

/// Sends each other party its fragment of a polynomial, and goes on with those for this one.
fn exchange_fragments(
    task: &Task,
    mut fragments: Vec<Scalar>,
    next: impl FnOnce(&[Scalar]) -> Step + 'static,
) -> Step {
    let own = fragments.remove(usize::from(task.index) - 1);
    pending(to_each(task, fragments)?, move |mail| next(&[decode_all(mail)?, vec![own]].concat()))
}

/// The broadcasts in `mail`, by sender, and this party's own.
fn with_own<T>(task: &Task, mail: &Mail, theirs: Vec<T>, own: T) -> Step<BTreeMap<PartyIndex, T>> {
    let all = mail.iter().map(|(from, _)| *from).zip(theirs).chain([(task.index, own)]);
    all.map(|(from, broadcast)| Ok((party_index(from)?, broadcast))).collect()
}

pub fn generate(task: Rc<Task>) -> Step {
    let parameters = parameters(task.threshold, task.parties.len() as u16)?;
    let mut session =
        DkgSession::<Secp256k1>::new(parameters, party_index(task.index)?, task.id.to_vec());
    exchange_fragments(&task.clone(), session.phase1(), move |fragments| {
        let (proof, zero, chain) = session.phase2(fragments)?;
        let mail = to_each(&task, zero.iter().map(|zero| (&proof, zero, &chain)))?;
        pending(mail, move |mail| {
            let (proofs, zero2, chains): (Vec<_>, Vec<_>, Vec<_>) =
                decode_all::<(_, _, _)>(mail)?.into_iter().collect();
            let proofs = Vec::from_iter(with_own(&task, mail, proofs, proof)?.into_values());
            let chains2 = with_own(&task, mail, chains, chain)?;
            let (zero, mul, chain) = session.phase3()?;
            let messages = zero.iter().zip(&mul).map(|(zero, mul)| (zero, mul, &chain));
            pending(to_each(&task, messages)?, move |mail| {
                let (zero3, mul, chains): (Vec<_>, Vec<_>, Vec<_>) =
                    decode_all::<(_, _, _)>(mail)?.into_iter().collect();
                let chains3 = with_own(&task, mail, chains, chain)?;
                let no_address = |_: &_| String::new();
                let (party, _) = session
                    .phase4(&proofs, &zero2, &zero3, &mul, &chains2, &chains3, no_address)?;
                Ok(Progress::keyed(share(party)))
            })
        })
    })
}

pub fn refresh(task: Rc<Task>) -> Step {
    let party = task.secret::<Party>()?;
    exchange_fragments(&task.clone(), party.refresh_phase1(), move |fragments| {
        let (correction, proof, kept, seeds) = party.refresh_phase2(&task.id, fragments);
        pending(to_each(&task, seeds.iter().map(|seed| (&proof, seed)))?, move |mail| {
            let (proofs, sealed): (Vec<_>, Vec<_>) =
                decode_all::<(_, _)>(mail)?.into_iter().collect();
            let proofs = Vec::from_iter(with_own(&task, mail, proofs, proof)?.into_values());
            let (kept, seeds) = party.refresh_phase3(&kept);
            pending(to_each(&task, seeds)?, move |mail| {
                let opened = decode_all(mail)?;
                let party = party.refresh_phase4(
                    &task.id,
                    &correction,
                    &proofs,
                    &kept,
                    &sealed,
                    &opened,
                )?;
                Ok(Progress::keyed(share(party)))
            })
        })
    })
}
