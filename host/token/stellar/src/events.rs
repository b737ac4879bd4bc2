//! Reads the token contract's events, as an indexer and as the auditor.

use std::rc::Rc;

use crun_core::outcome::Event;
use crun_core::{Fault, Name, Result};
use crun_token::{Amount, Kind};
use soroban_sdk::xdr::{ContractEventV0, ScAddress, ScVal};

use crate::crypto::{self, Domain};
use crate::deployment::Deployment;
use crate::scval::{amount_field, bytes_field, is_symbol};

/// The contract's own name for each event. Any other is a harness fault.
const NAMES: [(&str, Kind); 7] = [
    ("register", Kind::Register),
    ("deposit", Kind::Deposit),
    ("merge", Kind::Merge),
    ("transfer", Kind::Transfer),
    ("withdraw", Kind::Withdraw),
    ("frozen", Kind::Freeze),
    ("unfrozen", Kind::Thaw),
];

pub struct Emitted {
    pub kind: Kind,
    pub token: Rc<Deployment>,
    pub data: ScVal,
}

/// `actor_at` names the owner of an address.
pub fn read(
    token: &Rc<Deployment>,
    event: ContractEventV0,
    actor_at: impl Fn(&ScAddress) -> Option<Name>,
) -> Result<(Event, Emitted)> {
    let strange = || Fault::harness("the contract emitted an event that crun does not know");
    let topic = event.topics.first().ok_or_else(strange)?;
    let (_, kind) = *NAMES.iter().find(|(name, _)| is_symbol(topic, name)).ok_or_else(strange)?;
    let party = |index: usize| match event.topics.get(index) {
        Some(ScVal::Address(address)) => actor_at(address).ok_or_else(strange),
        _ => Err(strange()),
    };
    let recipient = (kind == Kind::Transfer).then(|| party(2)).transpose()?;
    let neutral = kind.event(&token.name, &party(1)?, recipient.as_ref());
    Ok((neutral, Emitted { kind, token: token.clone(), data: event.data }))
}

impl Emitted {
    /// Uses the event and the auditor's key, and nothing that a wallet knows.
    pub fn audit(&self) -> Result<Amount> {
        let amount = match self.kind {
            Kind::Transfer => self.decrypt(),
            _ => amount_field(&self.data, "amount"),
        };
        amount.ok_or_else(|| {
            Fault::failed("the auditor cannot read the amount in the contract's event")
        })
    }

    /// The sender's and the recipient's auditor each get the amount; the two must agree.
    fn decrypt(&self) -> Option<Amount> {
        let field = |name| bytes_field(&self.data, name).map(crypto::field_from);
        let ephemeral_key = crypto::point_from(bytes_field(&self.data, "r_e_point")?)?;
        let (secret, salt) =
            (crypto::shared_secret(self.token.auditor_secret, ephemeral_key), field("sigma")?);
        let sent = field("v_tilde_aud_s")? - crypto::hash(Domain::SendersAuditor, secret, salt);
        let received =
            field("v_tilde_aud_r")? - crypto::hash(Domain::RecipientsAuditor, secret, salt);
        crypto::amount_from(sent).filter(|_| sent == received)
    }
}
