//! An operation as the wallet drew it up.

use std::cell::OnceCell;
use std::rc::Rc;

use crun_core::Result;
use crun_token::{Amount, Operation};

use crate::accounts::TokenAccount;
use crate::calls::{Call, Order};
use crate::directory::Holder;

pub struct Draft {
    pub actor: Rc<Holder>,
    pub recipient: Option<Rc<Holder>>,
    operation: Operation,
    /// The actor's, as it was when the operation was drafted.
    account: Rc<TokenAccount>,
    claimed: Option<u64>,
    call: OnceCell<Result<Call>>,
}

impl Draft {
    pub fn new(
        operation: &Operation,
        (actor, recipient): (Rc<Holder>, Option<Rc<Holder>>),
        account: Rc<TokenAccount>,
        claimed: Option<u64>,
    ) -> Self {
        Self {
            actor,
            recipient,
            operation: operation.clone(),
            account,
            claimed,
            call: OnceCell::new(),
        }
    }

    /// What the wallet spends from. `None` without an account.
    pub fn balance(&self) -> Option<Amount> {
        let held = self.account.confidential.map(|_| self.account.view.spendable);
        self.claimed.map(Amount::from).or(held)
    }

    /// `None` if the amount is wider than an instruction's. It is built when first needed, which
    /// spares an overdraft its encryption.
    pub fn call(&self) -> Result<Option<&Call>> {
        let Ok(amount) = self.operation.amount.try_into() else { return Ok(None) };
        let order = Order {
            kind: self.operation.kind,
            actor: &self.actor,
            recipient: self.recipient.as_deref(),
            amount,
            claimed: self.claimed,
        };
        self.call
            .get_or_init(|| order.build(&self.account))
            .as_ref()
            .map(Some)
            .map_err(Clone::clone)
    }
}
