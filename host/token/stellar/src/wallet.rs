//! What an owner knows of an account and the chain does not.

use crun_core::seed::Seed;
use crun_token::Amount;

use crate::crypto::{self, Domain, Field, Point, Scalar};

pub struct Keys {
    pub spending_secret: Field,
    pub viewing_secret: Field,
    pub spending_key: Point,
    pub viewing_key: Point,
}

impl Keys {
    pub fn new(seed: Seed, token: Field) -> Self {
        let spending_secret = crypto::field_from(&seed.0);
        let viewing_secret = crypto::hash(Domain::ViewingKey, spending_secret, token);
        Self {
            spending_secret,
            viewing_secret,
            spending_key: crypto::public_key(spending_secret),
            viewing_key: crypto::public_key(viewing_secret),
        }
    }
}

/// The value and blinding behind a commitment.
#[derive(Clone, Copy, Default)]
pub struct Opening {
    pub value: Amount,
    pub blinding: Scalar,
}

impl Opening {
    pub fn commitment(&self) -> Point {
        crypto::commit(self.value.into(), self.blinding)
    }

    pub fn add(&mut self, other: Self) {
        // Saturates only if the engine minted, and then the commitment no longer opens.
        self.value = self.value.saturating_add(other.value);
        self.blinding += other.blinding;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Wallet {
    pub spendable: Opening,
    pub pending: Opening,
}
