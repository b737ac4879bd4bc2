//! CGGMP24, by the `cggmp24` crate. A dealer makes the Paillier keys, from public test primes.

use std::fmt::Debug;
use std::rc::Rc;

use cggmp24::backend::Integer;
use cggmp24::generic_ec::Scalar;
use cggmp24::key_share::AuxInfo;
use cggmp24::round_based::state_machine::{ProceedResult, StateMachine, wrap_protocol};
use cggmp24::round_based::{Incoming, MessageDestination, MessageType};
use cggmp24::security_level::SecurityLevel128;
use cggmp24::supported_curves::Secp256k1;
use cggmp24::{ExecutionId, IncompleteKeyShare, PregeneratedPrimes, PrehashedDataToSign};
use cggmp24::{keygen, signing, trusted_dealer};
use crun_core::seed::Seed;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Mail, Progress, Protocol, Share, Step, Stop, Task, generator, pending, verify_ecdsa};
use crate::names::Score;

/// Finding a safe prime takes about 20 seconds, and each holder needs four.
const PUBLIC_TEST_PRIMES: &str = include_str!("public-test-primes.txt");

type KeyShare = cggmp24::KeyShare<Secp256k1, SecurityLevel128>;

pub struct Cggmp24;

impl Protocol for Cggmp24 {
    fn library(&self) -> &'static str {
        "cggmp24 0.7.0-alpha.3"
    }

    fn deal(&self, threshold: u16, holders: u16, seed: Seed) -> Step<Vec<Share>> {
        let cores = trusted_dealer::builder::<Secp256k1, SecurityLevel128>(holders)
            .set_threshold(Some(threshold))
            .generate_core_shares(&mut generator(seed))
            .map_err(Stop::broke)?;
        let auxiliary = auxiliary(holders.into(), seed.child("auxiliary"))?;
        cores.into_iter().zip(auxiliary).map(|(core, aux)| share(core, aux)).collect()
    }

    fn begin(&self, task: Rc<Task>) -> Step {
        if task.score == Score::Sign { sign(task) } else { generate(task) }
    }

    fn verify(&self, key: &Share, payload: &[u8], signature: &[u8]) -> bool {
        verify_ecdsa(&key.public_key, payload, signature)
    }

    fn export(&self, share: &Share) -> Step<Value> {
        let text = serde_json::to_string(&*share.secret::<KeyShare>()?).map_err(Stop::broke)?;
        Ok(json!({ "key_share": text }))
    }
}

/// Past three holders the primes come round again, in other pairs.
fn auxiliary(holders: usize, seed: Seed) -> Step<Vec<AuxInfo<SecurityLevel128>>> {
    let lines = PUBLIC_TEST_PRIMES.lines().filter(|line| !line.starts_with('#'));
    let primes: Vec<_> = lines.filter_map(|line| Integer::from_str_radix(line, 16)).collect();
    let of_holder = |holder: usize| {
        let lap = holder * 4 / primes.len();
        let four = [0, 1, 2, 3].map(|nth| primes[(holder * 4 + nth + lap) % primes.len()].clone());
        PregeneratedPrimes::try_from(four).map_err(|_| Stop::broke("a test prime is too small"))
    };
    let primes = (0..holders).map(of_holder).collect::<Step<_>>()?;
    trusted_dealer::generate_aux_data_with_primes(&mut generator(seed), primes, false)
        .map_err(Stop::broke)
}

fn share(core: IncompleteKeyShare<Secp256k1>, aux: AuxInfo<SecurityLevel128>) -> Step<Share> {
    let public_key = core.shared_public_key.to_bytes(true);
    let whole = KeyShare::from_parts((core, aux)).map_err(|_| Stop::broke("an invalid share"))?;
    Ok(Share::new(whole, &public_key))
}

fn generate(task: Rc<Task>) -> Step {
    let own = task.clone();
    let machine = wrap_protocol(move |party| async move {
        let (me, holders) = (position(&own, own.index), own.parties.len());
        let core = keygen::<Secp256k1>(ExecutionId::new(&own.id), me, holders as u16)
            .set_threshold(own.threshold)
            .start(&mut generator(own.seed), party)
            .await
            .map_err(|error| refusal(&own, &error))?;
        let aux = auxiliary(holders, Seed(own.id))?.swap_remove(me.into());
        Ok(Progress::keyed(share(core, aux)?))
    });
    drive(task, machine, Vec::new())
}

fn sign(task: Rc<Task>) -> Step {
    let (own, key) = (task.clone(), task.secret::<KeyShare>()?);
    let machine = wrap_protocol(move |party| async move {
        let at_keygen: Vec<u16> = own.parties.iter().map(|index| index - 1).collect();
        let hash = PrehashedDataToSign::from_scalar(Scalar::from_be_bytes_mod_order(&own.payload));
        let signature =
            signing(ExecutionId::new(&own.id), position(&own, own.index), &at_keygen, &*key)
                .sign(&mut generator(own.seed), party, &hash)
                .await
                .map_err(|error| refusal(&own, &error))?;
        let mut bytes = [0; 64];
        signature.write_to_slice(&mut bytes);
        Ok(Progress::signed(&bytes))
    });
    // The first round is the encrypted nonce and its proofs.
    Ok(drive(task, machine, Vec::new())?.with_first_message_as_nonce())
}

/// The library numbers the parties of a session from 0.
fn position(task: &Task, index: u16) -> u16 {
    task.parties.iter().take_while(|party| **party != index).count() as u16
}

/// Runs the machine until it waits. A frame is all of a round's messages for one receiver, each with
/// whether it is a broadcast.
fn drive<M>(task: Rc<Task>, mut machine: M, incoming: Vec<Incoming<M::Msg>>) -> Step
where
    M: StateMachine<Output = Step, Msg: Serialize + DeserializeOwned> + 'static,
{
    let (mut incoming, mut outgoing) = (incoming.into_iter(), Vec::new());
    loop {
        match machine.proceed() {
            ProceedResult::SendMsg(message) => outgoing.push(message),
            ProceedResult::NeedsOneMoreMessage => {
                let Some(message) = incoming.next() else { break };
                machine.received_msg(message).map_err(|_| Stop::broke("it took no message"))?;
            }
            ProceedResult::Yielded => {}
            ProceedResult::Output(end) => return end,
            ProceedResult::Error(error) => return Err(Stop::broke(error)),
        }
    }
    if outgoing.is_empty() {
        return Err(Stop::code("IncompleteRound", Vec::new()));
    }
    let frame = |to: u16| {
        let messages = outgoing.iter().filter_map(|message| match message.recipient {
            MessageDestination::AllParties => Some((true, &message.msg)),
            MessageDestination::OneParty(one) => {
                (one == position(&task, to)).then_some((false, &message.msg))
            }
        });
        let mut bytes = Vec::new();
        ciborium::into_writer(&Vec::from_iter(messages), &mut bytes).map_err(Stop::broke)?;
        Ok((to, bytes.into()))
    };
    let mail = task.others().map(frame).collect::<Step<_>>()?;
    pending(mail, move |mail| {
        let incoming = open(&task, mail)?;
        drive(task, machine, incoming)
    })
}

fn open<M: DeserializeOwned>(task: &Task, mail: &Mail) -> Step<Vec<Incoming<M>>> {
    let mut incoming = Vec::new();
    for (from, bytes) in mail {
        let messages: Vec<(bool, M)> =
            ciborium::from_reader(&bytes[..]).map_err(Stop::malformed)?;
        for (is_broadcast, msg) in messages {
            let msg_type = if is_broadcast { MessageType::Broadcast } else { MessageType::P2P };
            let (id, sender) = (incoming.len() as u64, position(task, *from));
            incoming.push(Incoming { id, sender, msg_type, msg });
        }
    }
    Ok(incoming)
}

/// The library keeps its reasons and culprits private, and shows them only through `Debug`, as in
/// `SigningError(Aborted(EncProofOfK([(AbortBlame { faulty_party: 1, ...`.
fn refusal(task: &Task, error: &impl Debug) -> Stop {
    let text = format!("{error:?}");
    let head = text.split(['[', '{']).next().unwrap_or_default();
    let code = head.rsplit(|c: char| !c.is_alphanumeric()).find(|name| !name.is_empty());
    let named = text.split("faulty_party: ").skip(1).filter_map(|rest| rest.split(',').next());
    let lists = text.split("parties: [").skip(1).filter_map(|rest| rest.split(']').next());
    let positions = named.chain(lists.flat_map(|list| list.split(", ")));
    let blames = positions.filter_map(|at| task.parties.get(at.parse::<usize>().ok()?).copied());
    Stop::code(code.unwrap_or_default(), blames.collect())
}
