//! Gives each call to every backend, and returns what they agree on.

use std::any::Any;
use std::collections::BTreeMap;
use std::rc::Rc;

use crun_core::hash::{Digest, Hasher};
use crun_core::hooks::Mutation;
use crun_core::outcome::{Answer, Event, Refusal, Verdict};
use crun_core::{Fault, Name, Result};

use super::{Referee, proofs};
use crate::position::Position;
use crate::{
    Amount, Balances, CommitmentRow, Envelope, Fixture, Ledger, Opaque, Operation, Proof, Receipt,
    Summary,
};

/// Start clear of the nonces of scenarios and of fixtures.
const TRIAL_NONCES: u64 = 1 << 61;

pub struct Lockstep {
    ledgers: Vec<Box<dyn Ledger>>,
    referee: Rc<Referee>,
    catalog: Rc<[Name]>,
    /// When each account, by actor and token, was last in a step or a rollback.
    touched: BTreeMap<(Name, Name), u64>,
    now: u64,
}

struct Snapshot {
    states: Vec<Opaque>,
    taken: u64,
}

fn verdict<T>(answer: &Answer<T>) -> Verdict {
    answer.as_ref().map_or_else(|refusal| Verdict::Rejected(refusal.clone()), |_| Verdict::Accepted)
}

fn first_refusal<T>(answers: &[Answer<T>]) -> Option<Refusal> {
    answers.iter().find_map(|answer| answer.as_ref().err().cloned())
}

fn show_events(events: &[Event]) -> String {
    let show = |event: &Event| {
        let fields: Vec<&str> = event.fields.iter().map(|(_, value)| value.as_str()).collect();
        format!("{}({})", event.kind, fields.join(", "))
    };
    format!("[{}]", events.iter().map(show).collect::<Vec<_>>().join(", "))
}

impl Lockstep {
    /// The lockstep that `ledger` is.
    pub fn behind(ledger: &mut dyn Ledger) -> Result<&mut Self> {
        let lockstep = (ledger as &mut dyn Any).downcast_mut();
        lockstep.ok_or_else(|| Fault::harness("a single backend has none to be compared with"))
    }

    pub fn new(ledgers: Vec<Box<dyn Ledger>>, fixture: &Fixture, referee: Rc<Referee>) -> Self {
        let declared = fixture.accounts.iter().map(|each| (each.actor.clone(), each.token.clone()));
        let touched = declared.map(|account| (account, 0)).collect();
        Self { ledgers, referee, catalog: fixture.tokens.clone().into(), touched, now: 0 }
    }

    /// Compares all that the backends hold. False if there was no step to compare.
    pub fn compare_all(&mut self) -> Result<bool> {
        for (actor, token) in self.touched.keys().cloned().collect::<Vec<_>>() {
            self.balances(&actor, &token)?;
            self.public_balance(&actor, &token)?;
            self.escrow(&token)?;
        }
        self.summary().map(|_| self.now > 0)
    }

    fn each<T>(
        &mut self,
        mut call: impl FnMut(usize, &mut dyn Ledger) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.ledgers.iter_mut().enumerate().map(|(at, ledger)| call(at, &mut **ledger)).collect()
    }

    fn amount(
        &mut self,
        what: impl FnOnce() -> String,
        read: impl FnMut(usize, &mut dyn Ledger) -> Result<Amount>,
    ) -> Result<Amount> {
        let amounts = self.each(read)?;
        self.referee.agreed(what, amounts, Amount::to_string).map_err(|fault| fault.private(true))
    }

    fn drafts(
        &mut self,
        operation: &Operation,
        draft: impl Fn(&mut dyn Ledger) -> Result<Answer<Opaque>>,
    ) -> Result<Answer<Opaque>> {
        let drafts = self.each(|_, ledger| draft(ledger))?;
        let Some(refusal) = first_refusal(&drafts) else {
            return Ok(Ok(Opaque::new(drafts.into_iter().flatten().collect::<Vec<_>>())));
        };
        let ready = self.each(|at, ledger| match &drafts[at] {
            Ok(draft) => Ok(ledger.prove_if_needed(operation, draft)?.map(|proof| (draft, proof))),
            Err(refusal) => Ok(Err(refusal.clone())),
        })?;
        self.try_out(operation, &ready).map(|()| Err(refusal))
    }

    /// One backend refused the operation before its engine saw it. The others may refuse later
    /// for the same reason, so they are sent it now.
    fn try_out(&mut self, operation: &Operation, ready: &[Answer<(&Opaque, Proof)>]) -> Result<()> {
        let nonce = TRIAL_NONCES + self.now;
        let sent = self.step(operation, |at, ledger| match &ready[at] {
            Ok((draft, proof)) => ledger.submit(operation, draft, &Envelope::honest(nonce, proof)),
            Err(refusal) => Ok(Err(refusal.clone())),
        });
        sent.map(drop)
    }

    /// Has each backend `send` the operation, and returns their receipts or the first refusal.
    fn step(
        &mut self,
        operation: &Operation,
        send: impl FnMut(usize, &mut dyn Ledger) -> Result<Answer<Receipt>>,
    ) -> Result<Answer<Vec<Receipt>>> {
        let is_known = self.catalog.contains(&operation.token);
        let before = match self.referee.may_diverge(operation) {
            true => Some((
                self.each(|_, ledger| ledger.snapshot())?,
                is_known.then(|| Position::read(&mut *self.ledgers[0], operation)).transpose()?,
            )),
            false => None,
        };
        let answers = self.each(send)?;
        self.referee.judge(operation, answers.iter().map(verdict).collect())?;

        // No backend can be made to accept, so after a declared divergence all have refused.
        if let Some((states, position)) = before.filter(|_| answers.iter().any(Result::is_err)) {
            let expected = position.and_then(|position| position.after(operation));
            for at in (0..answers.len()).filter(|at| answers[*at].is_ok()) {
                let ledger = &mut *self.ledgers[at];
                // No invariant will see what is about to be undone.
                if !is_known || Some(Position::read(ledger, operation)?) != expected {
                    return Err(Fault::failed(format!(
                        "{} may accept this `{}`, but did not move exactly its amount between its parties",
                        self.referee.backends[at],
                        operation.kind.name()
                    )));
                }
                ledger.rollback(&states[at])?;
            }
        }
        self.compare_parties(operation)?;
        Ok(answers.into_iter().collect())
    }

    fn compare_parties(&mut self, Operation { actor, token, to, .. }: &Operation) -> Result<()> {
        self.now += 1;
        if self.catalog.contains(token) {
            for party in [actor].into_iter().chain(to) {
                self.touched.insert((party.clone(), token.clone()), self.now);
                self.balances(party, token)?;
            }
        }
        Ok(())
    }
}

impl Ledger for Lockstep {
    fn draft(&mut self, operation: &Operation) -> Result<Answer<Opaque>> {
        self.drafts(operation, |ledger| ledger.draft(operation))
    }

    fn draft_claiming(&mut self, operation: &Operation, balance: Amount) -> Result<Answer<Opaque>> {
        self.drafts(operation, |ledger| ledger.draft_claiming(operation, balance))
    }

    fn prove(&mut self, operation: &Operation, draft: &Opaque) -> Result<Answer<Proof>> {
        let drafts: &Vec<Opaque> = draft.open()?;
        let proved = self.each(|at, ledger| ledger.prove(operation, &drafts[at]))?;
        let Some(refusal) = first_refusal(&proved) else {
            return Ok(Ok(proofs::join(proved.into_iter().flatten())));
        };
        let ready = proved.into_iter().zip(drafts).map(|(proof, draft)| Ok((draft, proof?)));
        self.try_out(operation, &ready.collect::<Vec<_>>()).map(|()| Err(refusal))
    }

    fn damage(&self, proof: &[u8], mutation: Mutation) -> Proof {
        let each = self.ledgers.iter().zip(proofs::split(proof));
        proofs::join(each.map(|(ledger, proof)| ledger.damage(proof, mutation)))
    }

    fn submit(
        &mut self,
        operation: &Operation,
        draft: &Opaque,
        envelope: &Envelope,
    ) -> Result<Answer<Receipt>> {
        let drafts: &Vec<Opaque> = draft.open()?;
        let mut proofs = proofs::split(envelope.proof);
        let answer = self.step(operation, |at, ledger| {
            let proof = proofs.next().unwrap_or_default();
            ledger.submit(operation, &drafts[at], &Envelope { proof, ..*envelope })
        })?;
        let receipts = match &answer {
            Ok(receipts) => || receipts.iter(),
            Err(refusal) => return Ok(Err(refusal.clone())),
        };
        let what = || format!("the events of `{}`", operation.kind.name());
        let events = receipts().map(|receipt| receipt.events.clone()).collect();
        Ok(Ok(Receipt {
            events: self.referee.agreed(what, events, |events| show_events(events))?,
            balances: receipts().flat_map(|receipt| receipt.balances.clone()).collect(),
            published: Opaque::new(Vec::from_iter(receipts().map(|each| each.published.clone()))),
        }))
    }

    fn snapshot(&mut self) -> Result<Opaque> {
        let states = self.each(|_, ledger| ledger.snapshot())?;
        Ok(Opaque::new(Snapshot { states, taken: self.now }))
    }

    fn rollback(&mut self, snapshot: &Opaque) -> Result<()> {
        let Snapshot { states, taken } = snapshot.open()?;
        self.each(|at, ledger| ledger.rollback(&states[at]))?;
        self.now += 1;
        let changed = self.touched.iter().filter(|(_, when)| *when > taken);
        for (actor, token) in changed.map(|(account, _)| account.clone()).collect::<Vec<_>>() {
            self.balances(&actor, &token)?;
            self.touched.insert((actor, token), self.now);
        }
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Ledger>> {
        Some(Box::new(Self {
            ledgers: self.ledgers.iter().map(|ledger| ledger.fork()).collect::<Option<_>>()?,
            referee: self.referee.clone(),
            catalog: self.catalog.clone(),
            touched: self.touched.clone(),
            now: self.now,
        }))
    }

    fn commitments(&mut self, visit: &mut dyn FnMut(CommitmentRow)) -> Result<bool> {
        for ledger in &mut self.ledgers {
            if ledger.commitments(visit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn balances(&mut self, actor: &str, token: &str) -> Result<Option<Balances>> {
        let balances = self.each(|_, ledger| ledger.balances(actor, token))?;
        let show = |held: &Option<Balances>| match held {
            Some(Balances { spendable, pending }) => {
                format!("{spendable} spendable and {pending} pending")
            }
            None => "no account".into(),
        };
        let what = || format!("the private balances: those of `{actor}` in {token}");
        self.referee.agreed(what, balances, show).map_err(|fault| fault.private(true))
    }

    fn public_balance(&mut self, actor: &str, token: &str) -> Result<Amount> {
        let what = || format!("the public funds: those of `{actor}` in {token}");
        self.amount(what, |_, ledger| ledger.public_balance(actor, token))
    }

    fn escrow(&mut self, token: &str) -> Result<Amount> {
        self.amount(|| format!("the escrow: that of {token}"), |_, ledger| ledger.escrow(token))
    }

    fn audit(&mut self, published: &Opaque) -> Result<Amount> {
        let published: &Vec<Opaque> = published.open()?;
        self.amount(|| "an audited amount".into(), |at, ledger| ledger.audit(&published[at]))
    }

    fn root(&mut self) -> Result<Digest> {
        let mut hasher = Hasher::new("crun/lockstep/root");
        self.each(|_, ledger| ledger.root().map(|root| _ = hasher.raw(&root.0)))?;
        Ok(hasher.finish())
    }

    fn summary(&mut self) -> Result<Summary> {
        let summaries = self.each(|_, ledger| ledger.summary())?;
        let shared = summaries.iter().map(|own| Summary { nullifiers: 0, consumed: 0, ..*own });
        let show = |Summary { version, accounts, frozen, events, family, .. }: &Summary| {
            let last = family.map_or("none", |kind| kind.name());
            format!(
                "version {version}, {accounts} accounts, {frozen} frozen, {events} events, last operation {last}"
            )
        };
        self.referee.agreed(|| "the counts".into(), shared.collect(), show)?;
        // Only a backend with commitments counts them.
        Ok(summaries
            .into_iter()
            .max_by_key(|own| own.nullifiers + own.consumed)
            .unwrap_or_default())
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        let logs = self.each(|_, ledger| ledger.events())?;
        self.referee.agreed(|| "the event log".into(), logs, |events| show_events(events))
    }

    fn publish(&mut self, visit: &mut dyn FnMut(&'static str, &[u8])) -> Result<()> {
        self.each(|_, ledger| ledger.publish(visit)).map(drop)
    }
}
