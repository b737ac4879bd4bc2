//! The funds that one operation may change, and what it must make of them.

use crun_core::Result;

use crate::{Amount, Kind, Ledger, Operation};

#[derive(Clone, Copy, PartialEq)]
pub struct Position {
    actor: Amount,
    recipient: Amount,
    pub public: Amount,
    pub escrow: Amount,
}

fn holdings(ledger: &mut dyn Ledger, actor: &str, token: &str) -> Result<Amount> {
    Ok(ledger.balances(actor, token)?.map_or(0, |held| held.spendable.saturating_add(held.pending)))
}

impl Position {
    pub fn read(
        ledger: &mut dyn Ledger,
        Operation { actor, token, to, .. }: &Operation,
    ) -> Result<Self> {
        Ok(Self {
            actor: holdings(ledger, actor, token)?,
            recipient: to.as_ref().map_or(Ok(0), |to| holdings(ledger, to, token))?,
            public: ledger.public_balance(actor, token)?,
            escrow: ledger.escrow(token)?,
        })
    }

    /// `None` if the operation would take more than there is.
    pub fn after(self, operation: &Operation) -> Option<Self> {
        let (Self { actor, recipient, public, escrow }, amount) = (self, operation.amount);
        Some(match operation.kind {
            Kind::Deposit => Self {
                actor: actor.checked_add(amount)?,
                public: public.checked_sub(amount)?,
                escrow: escrow.checked_add(amount)?,
                ..self
            },
            Kind::Withdraw => Self {
                actor: actor.checked_sub(amount)?,
                public: public.checked_add(amount)?,
                escrow: escrow.checked_sub(amount)?,
                ..self
            },
            Kind::Transfer if !operation.is_self_transfer() => Self {
                actor: actor.checked_sub(amount)?,
                recipient: recipient.checked_add(amount)?,
                ..self
            },
            _ => self,
        })
    }
}
