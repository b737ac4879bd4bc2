//! What a counterexample holds in place of a secret argument.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const KEY: &str = "$private";

/// Where a secret argument comes from, so that it can be replayed and is never written.
#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Reference {
    /// One of the numbers that the pack's top level and the set-up made secret, by its place in
    /// sorted order, and an offset.
    Secret { secret: usize, of: usize, plus: i64 },
    /// One of the generator's choices, likewise.
    Choice { choice: usize, of: usize },
    /// A generated number that an action made secret. It follows from the seed in any case, so it
    /// is only kept from showing as digits.
    Drawn { drawn: String },
}

impl Reference {
    /// `None` for an argument that is saved by value.
    pub fn read(argument: &Value) -> Option<Self> {
        Self::deserialize(argument.get(KEY)?).ok()
    }
}

impl From<Reference> for Value {
    fn from(reference: Reference) -> Self {
        json!({ KEY: reference })
    }
}
