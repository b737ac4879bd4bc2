//! Passes each operation and read to the program, and adds no rule of its own.

use crun_core::hash::{Digest, Hasher};
use crun_core::outcome::{Answer, Code, Event, Refusal, Stage};
use crun_core::seed::Seed;
use crun_core::{Fault, Result};
use crun_service::Lease;
use crun_token::{
    Amount, Balances, Envelope, Fixture, Kind, Ledger, Observed, Opaque, Operation, Proof, Reason,
    Receipt, Summary,
};
use serde_json::{Map, Value, json};

use crate::replies::{self, amount_to_json, malformed};

pub struct ExecLedger {
    program: Lease,
    assumed_events: bool,
}

struct Draft {
    is_forged: bool,
}

impl ExecLedger {
    pub fn start(lease: Lease, seed: Seed, fixture: &Fixture) -> Result<Self> {
        if fixture.accounts.iter().any(|account| !account.commitments.is_empty()) {
            return Err(Fault::input("this backend cannot take a fixture's `commitments`")
                .help("give the scenario `needs: [\"commitments\"]`"));
        }
        let accounts = fixture.accounts.iter().map(|account| {
            json!({
                "actor": account.actor,
                "token": account.token,
                "registered": account.registered,
                "frozen": account.frozen,
                "public": amount_to_json(account.public()),
                "spendable": amount_to_json(account.spendable()),
                "pending": amount_to_json(account.pending()),
            })
        });
        let mut args = Map::new();
        args.insert("tokens".into(), json!(fixture.tokens));
        args.insert("replay_guard".into(), fixture.replay_guard.into());
        args.insert("accounts".into(), accounts.collect());
        lease.reset(seed, args).map(|()| Self { program: lease, assumed_events: false })
    }

    fn amount(&self, op: &str, args: &Value) -> Result<Amount> {
        replies::amount(op, &self.program.demand(op, args)?)
    }

    fn count(&mut self, key: &str) -> Result<u64> {
        match self.observe(key)? {
            Some(Observed::Count(count)) => Ok(count),
            _ => Err(malformed("observe", &format!("a count for `{key}`"))),
        }
    }
}

/// Only crun reads this: the program is told whether it was the right one.
fn proof_of(operation: &Operation) -> Proof {
    let Operation { kind, actor, token, to, amount, .. } = operation;
    let mut hasher = Hasher::new("crun/exec/proof");
    hasher.text(kind.name()).text(actor).text(token).text(to.as_deref().unwrap_or(""));
    Proof::from(hasher.raw(&amount.to_be_bytes()).finish().0)
}

fn arguments(operation: &Operation, envelope: &Envelope) -> Value {
    let mut args = match &operation.to {
        Some(to) => json!({ "from": operation.actor, "to": to }),
        None => json!({ "actor": operation.actor }),
    };
    args["token"] = json!(operation.token);
    args["nonce"] = envelope.nonce.into();
    let bad_proof = match envelope.proof {
        proof if !operation.kind.needs_proof() || *proof == *proof_of(operation) => None,
        [] => Some("missing"),
        _ => Some("invalid"),
    };
    let optional = [
        ("amount", operation.kind.has_amount().then(|| amount_to_json(operation.amount))),
        ("signer", envelope.signer.map(Value::from)),
        ("proof", bad_proof.map(Value::from)),
        ("signature", envelope.mutation.map(|_| "invalid".into())),
    ];
    optional
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .for_each(|(key, value)| args[key] = value);
    args
}

impl Ledger for ExecLedger {
    fn draft(&mut self, _: &Operation) -> Result<Answer<Opaque>> {
        Ok(Ok(Opaque::new(Draft { is_forged: false })))
    }

    fn draft_claiming(&mut self, _: &Operation, _: Amount) -> Result<Answer<Opaque>> {
        Ok(Ok(Opaque::new(Draft { is_forged: true })))
    }

    fn prove(&mut self, operation: &Operation, draft: &Opaque) -> Result<Answer<Proof>> {
        let mut proof = proof_of(operation);
        proof.extend(draft.open::<Draft>()?.is_forged.then_some(0));
        Ok(Ok(proof))
    }

    fn submit(
        &mut self,
        operation: &Operation,
        _: &Opaque,
        envelope: &Envelope,
    ) -> Result<Answer<Receipt>> {
        let Operation { kind, token, actor, to, .. } = operation;
        Ok(match self.program.request(kind.name(), &arguments(operation, envelope))? {
            Ok(reply) => {
                let events = reply
                    .get("events")
                    .map(|events| replies::events(kind.name(), events))
                    .transpose()?;
                self.assumed_events = events.is_none();
                let events = events.unwrap_or_else(|| vec![kind.event(token, actor, to.as_ref())]);
                Ok(Receipt {
                    events,
                    balances: <_>::default(),
                    published: Opaque::new(envelope.nonce),
                })
            }
            Err(code) => {
                let reason = Reason::parse(&code).unwrap_or(Reason::Other);
                Err(Refusal { code: Code::Text(code.into()), ..reason.at(Stage::Engine) })
            }
        })
    }

    fn snapshot(&mut self) -> Result<Opaque> {
        self.program.demand("snapshot", &json!({})).map(Opaque::new)
    }

    fn rollback(&mut self, snapshot: &Opaque) -> Result<()> {
        self.program.demand("rollback", &json!({ "snapshot": snapshot.open::<Value>()? })).map(drop)
    }

    fn balances(&mut self, actor: &str, token: &str) -> Result<Option<Balances>> {
        let args = json!({ "actor": actor, "token": token });
        let op = "inspect_private_balance";
        let spendable = match self.program.request(op, &args)? {
            Ok(spendable) => replies::amount(op, &spendable)?,
            Err(code) if code == Reason::NotRegistered.name() => return Ok(None),
            Err(_) => return Err(malformed(op, "an amount, or the rejection `not_registered`")),
        };
        Ok(Some(Balances { spendable, pending: self.amount("inspect_private_pending", &args)? }))
    }

    fn public_balance(&mut self, actor: &str, token: &str) -> Result<Amount> {
        self.amount("public_balance", &json!({ "actor": actor, "token": token }))
    }

    fn escrow(&mut self, token: &str) -> Result<Amount> {
        self.amount("escrow", &json!({ "token": token }))
    }

    fn audit(&mut self, published: &Opaque) -> Result<Amount> {
        self.amount("audit", &json!({ "nonce": published.open::<u64>()? }))
    }

    fn root(&mut self) -> Result<Digest> {
        match self.observe("state.root")? {
            Some(Observed::Text(root)) => Ok(Hasher::new("crun/exec/root").text(&root).finish()),
            _ => Err(malformed("observe", "a string for `state.root`")),
        }
    }

    fn summary(&mut self) -> Result<Summary> {
        let family = match self.observe("operation.family")? {
            Some(Observed::Nothing) => None,
            Some(Observed::Text(name)) if let Ok(kind) = Kind::parse(&name) => Some(kind),
            _ => {
                return Err(malformed(
                    "observe",
                    "an operation's name or null for `operation.family`",
                ));
            }
        };
        Ok(Summary {
            version: self.count("state.version")?,
            accounts: self.count("count.accounts")?,
            frozen: self.count("count.frozen")?,
            events: self.count("count.events")?,
            family,
            ..Summary::default()
        })
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        replies::events("events", &self.program.demand("events", &json!({}))?)
    }

    fn assumed_events(&self) -> bool {
        self.assumed_events
    }

    fn observe(&mut self, key: &str) -> Result<Option<Observed>> {
        self.program
            .request("observe", &json!({ "key": key }))?
            .ok()
            .as_ref()
            .map(replies::observed)
            .transpose()
    }

    fn publish(&mut self, visit: &mut dyn FnMut(&'static str, &[u8])) -> Result<()> {
        let op = "public_record";
        let record = self.program.demand(op, &json!({}))?;
        for piece in record.as_array().ok_or_else(|| malformed(op, "a list"))? {
            visit("the public record", piece.to_string().as_bytes());
            if let Some(bytes) = piece.as_str().and_then(|text| hex::decode(text).ok()) {
                visit("hex in the public record", &bytes);
            }
        }
        Ok(())
    }
}
