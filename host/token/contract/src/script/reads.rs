//! The script functions that only look at a token.

use crun_core::private::Private;
use crun_core::{Fault, Name, Result, vocabulary};
use crun_runner::rhai::{Dynamic, Engine};
use crun_runner::{Call, Host, OutcomeHandle, events_to_array, from_number, script_fn};

use super::{Sim, observe};
use crate::{Amount, Balances, Ledger};

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// The spendable balance. It is zero without an account, and an error for a name that no
        /// operation or fixture uses.
        scenario "inspect_private_balance"(call, sim: &mut Sim, actor: &str, token: &str) => {
            Ok(private(call, sim.balances(call, actor, token)?.spendable))
        },
        /// The pending balance, likewise.
        scenario "inspect_private_pending"(call, sim: &mut Sim, actor: &str, token: &str) => {
            Ok(private(call, sim.balances(call, actor, token)?.pending))
        },
        /// The actor's public funds: an integer, or a `big` past 63 bits.
        scenario "public_balance"(call, sim: &mut Sim, actor: &str, token: &str) => {
            sim.require_token(token)?;
            sim.note_public_read(call, actor)?;
            Ok(public(call, sim.read(call, |ledger| ledger.public_balance(actor, token))?))
        },
        /// What the token holds against all confidential balances, in the same form.
        scenario "escrow"(call, sim: &mut Sim, token: &str) => {
            sim.require_token(token)?;
            Ok(public(call, sim.read(call, |ledger| ledger.escrow(token))?))
        },
        /// The amount of an accepted operation, as the auditor reads it.
        scenario "audit"(call, sim: &mut Sim, outcome: OutcomeHandle) => {
            Ok(private(call, sim.audit(call, &outcome)?))
        },
        /// Every event so far, as maps with `kind`, `token`, `actor` and, for a transfer, `to`.
        scenario "events"(call, sim: &mut Sim) => {
            Ok(events_to_array(&sim.read(call, |ledger| ledger.events())?))
        },
        /// One observation of the state, such as `state.root` or `count.accounts`.
        scenario "observe"(call, sim: &mut Sim, key: &str) => {
            sim.read(call, |ledger| observe::observe(call, ledger, key))
        },
    }
}

#[inline]
pub(super) fn private(call: &Call, amount: Amount) -> Private {
    call.note_amount(amount);
    Private((amount as i128).into())
}

/// An integer, or a `big` when it is large.
fn public(call: &Call, amount: Amount) -> Dynamic {
    call.note_amount(amount);
    from_number((amount as i128).into())
}

impl Sim {
    #[inline]
    pub(super) fn read<T>(
        &self,
        call: &Call,
        read: impl FnOnce(&mut dyn Ledger) -> Result<T>,
    ) -> Result<T> {
        let result = read(&mut **self.0.simulator.ledger());
        self.used(call);
        result
    }

    #[inline]
    pub(super) fn require_token(&self, token: &str) -> Result<()> {
        let tokens = &self.fixture().tokens;
        match tokens.iter().any(|known| known == token) {
            true => Ok(()),
            false => Err(vocabulary::unknown("token", token, tokens.iter().map(Name::as_str))),
        }
    }

    #[inline]
    pub fn account(&self, call: &Call, actor: &str, token: &str) -> Result<Option<Balances>> {
        self.require_token(token)?;
        self.read(call, |ledger| ledger.balances(actor, token))
    }

    #[inline]
    fn balances(&self, call: &Call, actor: &str, token: &str) -> Result<Balances> {
        if let Some(balances) = self.account(call, actor, token)? {
            return Ok(balances);
        }
        self.require_named(call, actor).map(|()| Balances::default())
    }

    fn audit(&self, call: &Call, outcome: &OutcomeHandle) -> Result<Amount> {
        let transaction = self.transaction_of(outcome)?;
        let kind = transaction.request.operation.kind;
        if !kind.has_amount() {
            return Err(Fault::input(format!("`{}` has no amount to audit", kind.name())));
        }
        let published = transaction.published().filter(|_| outcome.peek().refusal().is_none());
        let published = published.ok_or_else(|| {
            Fault::failed("there is nothing to audit: the engine did not accept the operation")
        })?;
        self.read(call, |ledger| ledger.audit(published))
    }
}
