//! `observe`: the closed vocabulary of what a token shows of its state.

use crun_core::{Result, vocabulary};
use crun_runner::Call;
use crun_runner::rhai::Dynamic;

use super::reads::private;
use crate::{Ledger, Observed, Summary};

const ROOT: &str = "state.root";

type Field = fn(Summary) -> Dynamic;

const SUMMARY: [(&str, Field); 5] = [
    ("state.version", |summary| count(summary.version)),
    ("count.accounts", |summary| count(summary.accounts)),
    ("count.frozen", |summary| count(summary.frozen)),
    ("count.events", |summary| count(summary.events)),
    ("operation.family", |summary| summary.family.map_or(Dynamic::UNIT, |kind| kind.name().into())),
];

fn count(count: u64) -> Dynamic {
    (count as i64).into()
}

pub(super) fn observe(call: &Call, ledger: &mut dyn Ledger, key: &str) -> Result<Dynamic> {
    match ledger.observe(key)? {
        Some(Observed::Nothing) => Ok(Dynamic::UNIT),
        Some(Observed::Count(number)) => Ok(count(number)),
        Some(Observed::Text(text)) => Ok(text.as_str().into()),
        Some(Observed::List(names)) => {
            Ok(names.iter().map(|name| Dynamic::from(name.to_string())).collect())
        }
        Some(Observed::Private(amount)) => Ok(Dynamic::from(private(call, amount))),
        None if key == ROOT => Ok(ledger.root()?.to_string().into()),
        None if let Some((_, field)) = SUMMARY.iter().find(|(name, _)| *name == key) => {
            ledger.summary().map(field)
        }
        None => {
            let own = ledger.observations();
            let shared = SUMMARY.iter().map(|(name, _)| *name).chain([ROOT]);
            Err(vocabulary::unknown(
                "observation",
                key,
                shared.chain(own.iter().map(String::as_str)),
            ))
        }
    }
}
