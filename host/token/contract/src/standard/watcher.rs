//! The standard invariants. They watch each call that reaches the engine, so they hold whatever
//! script or hook made it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crun_core::hash::Digest;
use crun_core::leak::{Needle, Sighting};
use crun_core::outcome::Answer;
use crun_core::{Fault, Name, Result};

use crate::fixture::Status;
use crate::position::Position;
use crate::{
    Amount, Balances, Envelope, Fixture, Kind, Ledger, Opaque, Operation, Receipt, Summary,
};

const CONSERVATION: &str = "value is conserved";
const NULLIFIERS: &str = "the nullifiers are the consumed commitments";
const DANGLING: &str = "no commitment dangles";
const EVENTS: &str = "events keep step with state";
const REFUSALS: &str = "a refusal never moves the root";
const ROLLBACKS: &str = "a rollback restores the root";
const LEAKS: &str = "no amount leaks";

/// How many of the latest transfers are searched for in the public record.
const MOST_SECRETS: usize = 64;

/// How much of the public record is held at once.
const BATCH_BYTES: usize = 1 << 16;

fn require(holds: bool, invariant: &str, how: impl FnOnce() -> String) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Fault::failed(format!("the invariant `{invariant}` is broken: {}", how())))
    }
}

#[derive(Clone)]
pub struct Watcher {
    fixture: Rc<Fixture>,
    /// As the last call left them.
    revision: Digest,
    summary: Summary,
    /// Transferred amounts that have never been a public number too.
    secrets: Vec<Amount>,
    public: Pile,
    pub has_seen_a_call: bool,
}

/// A million steps add millions of numbers, and nearly all fit in 64 bits.
#[derive(Clone, Default)]
struct Pile {
    narrow: Vec<u64>,
    wide: Vec<Amount>,
}

impl Pile {
    fn push(&mut self, amount: Amount) {
        match amount.try_into() {
            Ok(amount) => self.narrow.push(amount),
            Err(_) => self.wide.push(amount),
        }
    }

    fn contains(&self, amount: &Amount) -> bool {
        match (*amount).try_into() {
            Ok(amount) => self.narrow.contains(&amount),
            Err(_) => self.wide.contains(amount),
        }
    }
}

/// Five busy bytes do not turn up by chance, even in the megabytes that a campaign publishes.
fn is_distinctive(amount: Amount) -> bool {
    amount.to_le_bytes()[..5].iter().all(|byte| (1..0xff).contains(byte))
}

impl Watcher {
    pub fn new(ledger: &mut dyn Ledger, fixture: Rc<Fixture>) -> Result<Self> {
        Ok(Self {
            fixture,
            revision: ledger.revision()?,
            summary: ledger.summary()?,
            secrets: Vec::new(),
            public: Pile::default(),
            has_seen_a_call: false,
        })
    }

    /// [`Ledger::submit`], with the checks that one call allows.
    pub fn submit(
        &mut self,
        ledger: &mut dyn Ledger,
        operation: &Operation,
        draft: &Opaque,
        envelope: &Envelope,
    ) -> Result<Answer<Receipt>> {
        self.has_seen_a_call = true;
        let is_known = self.fixture.tokens.contains(&operation.token);
        let before = is_known.then(|| Position::read(ledger, operation)).transpose()?;
        let answer = ledger.submit(operation, draft, envelope)?;
        let earlier = std::mem::replace(&mut self.summary, ledger.summary()?);
        let root_moved = std::mem::replace(&mut self.revision, ledger.revision()?) != self.revision;
        let (now, kind) = (self.summary, operation.kind.name());

        match &answer {
            Err(_) => {
                require(!root_moved, REFUSALS, || format!("a refused {kind} did"))?;
                require(now == earlier, EVENTS, || format!("a refused {kind} changed the counts"))?;
            }
            Ok(receipt) => {
                let after = is_known.then(|| Position::read(ledger, operation)).transpose()?;
                let expected = before.and_then(|before| before.after(operation));
                require(expected.is_some() && after == expected, CONSERVATION, || {
                    format!(
                        "an accepted {kind} did not move exactly its amount between its parties"
                    )
                })?;
                after.iter().for_each(|after| self.note_public([after.public, after.escrow]));

                let event =
                    operation.kind.event(&operation.token, &operation.actor, operation.to.as_ref());
                let in_step = (now.version, now.events, now.family)
                    == (earlier.version + 1, earlier.events + 1, Some(operation.kind));
                require(in_step && receipt.events == [event], EVENTS, || {
                    format!("an accepted {kind} must add its one event")
                })?;
                require(now.nullifiers == now.consumed, NULLIFIERS, || {
                    format!("their counts differ after a {kind}")
                })?;
            }
        }
        match operation.kind {
            Kind::Transfer if is_distinctive(operation.amount) => {
                self.secrets.push(operation.amount)
            }
            _ => self.note_public([operation.amount]),
        }
        Ok(answer)
    }

    fn note_public<const N: usize>(&mut self, amounts: [Amount; N]) {
        let distinctive = amounts.into_iter().filter(|amount| is_distinctive(*amount));
        distinctive.for_each(|amount| self.public.push(amount));
    }

    /// `root` is the one that the snapshot was taken at, if this watcher was there to see it.
    pub fn rolled_back(&mut self, ledger: &mut dyn Ledger, root: Option<Digest>) -> Result<()> {
        (self.revision, self.summary) = (ledger.revision()?, ledger.summary()?);
        require(root.is_none() || root == Some(ledger.root()?), ROLLBACKS, || {
            "it is another".into()
        })
    }

    /// The checks that read the whole ledger. `was_public` knows the amounts from before this watcher.
    pub fn check_whole(
        &self,
        ledger: &mut dyn Ledger,
        was_public: impl Fn(Amount) -> bool,
    ) -> Result<()> {
        self.check_books(ledger)?;
        self.check_leaks(ledger, was_public)
    }

    fn check_books(&self, ledger: &mut dyn Ledger) -> Result<()> {
        let events = ledger.events()?;
        require(events.len() as u64 == self.summary.events, EVENTS, || {
            "the log and its count differ".into()
        })?;
        let declared = self.fixture.accounts.iter().filter(|account| account.registered);
        let mut accounts: BTreeSet<(&str, &str)> =
            declared.map(|account| (&*account.token, &*account.actor)).collect();
        for event in events.iter().filter(|event| event.kind == Kind::Register.name()) {
            accounts.extend(event.field("token").zip(event.field("actor")));
        }
        require(accounts.len() as u64 == self.summary.accounts, EVENTS, || {
            "registrations and accounts differ".into()
        })?;

        let mut balances = BTreeMap::new();
        for (token, actor) in accounts {
            balances.insert((token, actor), ledger.balances(actor, token)?.unwrap_or_default());
        }
        for token in &self.fixture.tokens {
            let of_token =
                balances.range((token.as_str(), "")..).take_while(|((of, _), _)| of == token);
            let held = of_token
                .flat_map(|(_, held)| [held.spendable, held.pending])
                .fold(0, Amount::saturating_add);
            require(held == ledger.escrow(token)?, CONSERVATION, || {
                format!("the escrow of {token} is not what its accounts hold")
            })?;
        }
        self.check_commitments(ledger, balances)
    }

    /// Takes each live commitment off its owner's balances, which must then all be zero.
    fn check_commitments(
        &self,
        ledger: &mut dyn Ledger,
        balances: BTreeMap<(&str, &str), Balances>,
    ) -> Result<()> {
        let mut live: Vec<(Name, Name, Status, Amount)> = Vec::new();
        let (mut consumed, mut in_step) = (0, true);
        let has_commitments = ledger.commitments(&mut |row| {
            in_step &= row.nullified == (row.status == Status::Consumed);
            match row.status {
                Status::Consumed => consumed += 1,
                status => live.push((row.token.into(), row.owner.into(), status, row.amount)),
            }
        })?;
        require(in_step && consumed == self.summary.nullifiers, NULLIFIERS, || {
            "one set has what the other lacks".into()
        })?;
        let mut left = balances;
        for (token, owner, status, amount) in &live {
            let held = left.get_mut(&(token.as_str(), owner.as_str()));
            let balance = held.map(|held| {
                if *status == Status::Pending { &mut held.pending } else { &mut held.spendable }
            });
            let taken =
                balance.filter(|balance| **balance >= *amount).map(|balance| *balance -= amount);
            require(taken.is_some(), DANGLING, || format!("one of `{owner}` is in no balance"))?;
        }
        let is_covered = left.values().all(|held| *held == Balances::default());
        require(is_covered || !has_commitments, DANGLING, || {
            "a balance has no commitment behind it".into()
        })
    }

    fn check_leaks(
        &self,
        ledger: &mut dyn Ledger,
        was_public: impl Fn(Amount) -> bool,
    ) -> Result<()> {
        let latest = self.secrets.iter().rev().take(MOST_SECRETS);
        let secrets =
            latest.filter(|amount| !self.public.contains(amount) && !was_public(**amount));
        let needles: Vec<Needle> = secrets.map(|amount| Needle::new(*amount)).collect();
        if needles.is_empty() {
            return Ok(());
        }
        // One long search is much quicker than many short ones.
        let search = |batch: &[u8]| {
            needles.iter().find_map(|needle| match needle.find(batch) {
                Sighting::Certain(form) => Some(form),
                Sighting::Nowhere | Sighting::Doubtful => None,
            })
        };
        let (mut batch, mut form) = (Vec::new(), None);
        ledger.publish(&mut |_, bytes| {
            batch.extend_from_slice(bytes);
            if batch.len() >= BATCH_BYTES {
                form = form.or_else(|| search(&batch));
                batch.clear();
            }
        })?;
        let form = form.or_else(|| search(&batch));
        require(form.is_none(), LEAKS, || {
            format!("a transfer's amount is public as {}", form.unwrap_or_default())
        })
    }
}
