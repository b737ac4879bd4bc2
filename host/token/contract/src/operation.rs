//! What a script can ask of a token.

use crun_core::outcome::Event;
use crun_core::{Name, named_enum};

/// At most [`crun_core::amounts::LARGEST`].
pub type Amount = u128;

named_enum! {
    pub enum Kind as "operation" {
        Register = "register",
        Deposit = "deposit",
        Merge = "merge",
        Transfer = "transfer",
        Withdraw = "withdraw",
        Freeze = "freeze",
        Thaw = "thaw",
    }
}

impl Kind {
    pub fn has_amount(self) -> bool {
        matches!(self, Self::Deposit | Self::Transfer | Self::Withdraw)
    }

    pub fn needs_proof(self) -> bool {
        matches!(self, Self::Register | Self::Transfer | Self::Withdraw)
    }

    pub fn takes_inputs(self) -> bool {
        matches!(self, Self::Merge | Self::Transfer | Self::Withdraw)
    }

    /// The token's issuer signs these, not the account's owner.
    pub fn is_issuers(self) -> bool {
        matches!(self, Self::Freeze | Self::Thaw)
    }

    /// The event of an accepted operation, in the shape that every backend gives it.
    #[inline]
    pub fn event(self, token: &Name, actor: &Name, to: Option<&Name>) -> Event {
        let mut event = Event { kind: self.name(), fields: <_>::default() };
        event.fields.push(("token", token.clone()));
        event.fields.push(("actor", actor.clone()));
        if let Some(to) = to {
            event.fields.push(("to", to.clone()));
        }
        event
    }
}

/// Has no `Debug`, so that its amount cannot slip into a message.
#[derive(Clone)]
pub struct Operation {
    pub kind: Kind,
    pub actor: Name,
    pub token: Name,
    /// A transfer's recipient.
    pub to: Option<Name>,
    /// Zero for a kind that has none.
    pub amount: Amount,
    /// The commitments to consume, when the script chose them.
    pub inputs: Option<Vec<Name>>,
}

impl Operation {
    #[inline]
    pub fn new(kind: Kind, actor: &str, token: &str, amount: Amount) -> Self {
        Self { kind, actor: actor.into(), token: token.into(), to: None, amount, inputs: None }
    }

    pub fn has_zero_amount(&self) -> bool {
        self.kind.has_amount() && self.amount == 0
    }

    pub fn is_self_transfer(&self) -> bool {
        self.to.as_ref() == Some(&self.actor)
    }

    pub fn transfer(from: &str, to: &str, token: &str, amount: Amount) -> Self {
        Self { to: Some(to.into()), ..Self::new(Kind::Transfer, from, token, amount) }
    }
}
