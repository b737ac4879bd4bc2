//! How a counterexample names a secret argument without holding it.

use crun_core::campaign::Reference;
use crun_core::secrets::{Field, Secrets, credentials};
use crun_core::seed::Seed;
use crun_core::{Fault, Result};
use rhai::Dynamic;
use serde_json::Value;

use super::Fuzzing;
use super::action::Generator;
use super::stage::Stage;
use crate::scene::Scene;
use crate::value::{Reveal, from_json, to_json, to_literal};

/// A number within a hundredth of a secret gives it away.
const NEARNESS: u64 = 100;

/// Turns one run's arguments into what is saved of them, and back.
pub(super) struct References {
    /// The numbers that the top level and the set-up made secret. They are sorted, as choices
    /// are, so that a reference outlives a change of their order.
    declared: Vec<i64>,
    /// All that the run holds secret, but for the amounts that it drew.
    secrets: Secrets,
    pad: u64,
}

impl Stage<'_> {
    pub(super) fn references(&self, scene: &Scene, fuzzing: &Fuzzing) -> References {
        let mut declared = self.pack.files.secrets.borrow().clone();
        declared.extend(&*fuzzing.set_up_secrets.borrow());
        declared.retain(|secret| *secret != 0);
        declared.sort_unstable();
        declared.dedup();
        let secrets = scene.secrets.with_echoes_alone(&fuzzing.step_secrets.borrow());
        References {
            declared,
            secrets,
            pad: Seed::default().child("reference").rng().up_to(u64::MAX),
        }
    }
}

impl References {
    pub fn save(&self, parameter: &str, generator: &Generator, value: &Dynamic) -> Result<Value> {
        let plain = to_json(value, Reveal::Yes)?;
        let mut masked = to_json(value, Reveal::No)?;
        credentials::mask(&mut masked, Field::of(parameter));
        self.secrets.mask_data(&mut masked, Field::of(parameter));
        let near = value.as_int().ok().and_then(|number| self.near_a_secret(number));
        if masked == plain && near.is_none() {
            return Ok(plain);
        }
        let reference = match (generator, value.as_int()) {
            (Generator::Choice(items), _)
                if let Some(choice) = position(&sorted(items), &plain) =>
            {
                Reference::Choice { choice, of: items.len() }
            }
            _ if let Some(near) = near => near,
            (_, Ok(number)) => {
                Reference::Drawn { drawn: format!("{:016x}", number as u64 ^ self.pad) }
            }
            // It was saved before its generator changed.
            _ => return Ok(masked),
        };
        Ok(reference.into())
    }

    fn near_a_secret(&self, number: i64) -> Option<Reference> {
        let distances =
            self.declared.iter().enumerate().map(|(index, it)| (number.abs_diff(*it), index));
        let (_, secret) = distances
            .filter(|(distance, index)| {
                *distance <= self.declared[*index].unsigned_abs() / NEARNESS
            })
            .min()?;
        Some(Reference::Secret {
            secret,
            of: self.declared.len(),
            plus: number - self.declared[secret],
        })
    }

    /// A saved value is used even if its generator has changed.
    pub fn load(&self, parameter: &str, generator: &Generator, saved: &Value) -> Result<Dynamic> {
        let items = match generator {
            Generator::Choice(items) => &items[..],
            Generator::Range(..) => &[],
        };
        let value = match Reference::read(saved) {
            // The choice itself, if it is still there: JSON cannot tell a float from a `dec`.
            None => Some(
                position(items, saved).map_or_else(|| from_json(saved), |at| items[at].clone()),
            ),
            Some(Reference::Choice { choice, of }) => {
                sorted(items).get(choice).filter(|_| items.len() == of).cloned()
            }
            Some(Reference::Secret { secret, of, plus }) => {
                let secret = self.declared.get(secret).filter(|_| self.declared.len() == of);
                secret.and_then(|secret| secret.checked_add(plus)).map(Dynamic::from)
            }
            Some(Reference::Drawn { drawn }) => {
                u64::from_str_radix(&drawn, 16).ok().map(|drawn| ((drawn ^ self.pad) as i64).into())
            }
        };
        value.ok_or_else(|| {
            Fault::input(format!(
                "a saved counterexample can no longer be replayed: its private `{parameter}` is named by its place among secrets or choices, and their number has changed"
            ))
            .help("correct the place, which counts from 0 in sorted order, and `of` in that file; or delete the entry")
        })
    }
}

fn sorted(items: &[Dynamic]) -> Vec<Dynamic> {
    let mut items = items.to_vec();
    items.sort_by_cached_key(|item| to_literal(item, Reveal::Yes).ok());
    items
}

fn position(items: &[Dynamic], wanted: &Value) -> Option<usize> {
    items.iter().position(|item| to_json(item, Reveal::Yes).is_ok_and(|item| item == *wanted))
}
