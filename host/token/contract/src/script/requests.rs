//! Reads the arguments of an operation.

use crun_core::limits::check_name;
use crun_core::{Fault, Name, Result};
use crun_runner::rhai::{Dynamic, ImmutableString, Map};
use crun_runner::{Catalogue, Options, exact_integer, type_name};

use super::Sim;
use crate::simulator::{BadProof, Request};
use crate::{Amount, Capability, Kind, Operation};

const OPTIONS: [&str; 3] = ["signer", "proof", "inputs"];

pub(super) fn describe(catalogue: &mut Catalogue) {
    catalogue.names(&["prepare"], "operation", "operation", Kind::NAMES);
    for kind in Kind::ALL {
        let takes = |key: &&str| match *key {
            "proof" => kind.needs_proof(),
            "inputs" => kind.takes_inputs(),
            _ => true,
        };
        catalogue.options(
            &[kind.name()],
            "options",
            &Vec::from_iter(OPTIONS.into_iter().filter(takes)),
        );
        if kind.needs_proof() {
            let fits = |proof: &&BadProof| kind.has_amount() || !proof.hides_overdraft();
            let proofs =
                Vec::from_iter(BadProof::ALL.iter().filter(fits).map(|proof| proof.name()));
            catalogue.names(&[kind.name()], "options.proof", "proof", &proofs);
        }
    }
}

/// A bad amount is the script's error. As a refusal it could satisfy `.rejected()` by accident.
#[inline]
pub(super) fn units(value: &Dynamic) -> Result<Amount> {
    Amount::try_from(exact_integer(value)?)
        .map_err(|_| Fault::input("an amount cannot be negative").private(true))
}

impl Sim {
    pub(super) fn request(&self, mut operation: Operation, options: &Map) -> Result<Request> {
        let options = Options::new(options, &OPTIONS)?;
        let kind = operation.kind;
        let misplaced =
            |option: &str| Fault::input(format!("`{}` takes no `{option}`", kind.name()));

        let bad_proof = options.text("proof")?.map(|name| BadProof::parse(&name)).transpose()?;
        if bad_proof.is_some() && !kind.needs_proof() {
            return Err(misplaced("proof"));
        }
        if kind == Kind::Register && bad_proof.is_some_and(BadProof::hides_overdraft) {
            return Err(Fault::input("a registration has no balance or amount to lie about")
                .help("`forged` and `mismatched` are for a transfer or a withdrawal"));
        }
        if let Some(inputs) = options.texts("inputs")? {
            if !kind.takes_inputs() {
                return Err(misplaced("inputs"));
            }
            if !self.0.capabilities.contains(&Capability::Commitments) {
                return Err(Fault::input("this backend has no commitments to choose as `inputs`")
                    .help("give the scenario `needs: [\"commitments\"]`"));
            }
            operation.inputs = Some(inputs.iter().map(|id| id.as_str().into()).collect());
        }
        let signer = options.text("signer")?.map(|signer| Name::from(signer.as_str()));
        signer.as_deref().map(|signer| check_name("a signer's name", signer)).transpose()?;
        Ok(Request { operation, signer, bad_proof })
    }

    /// The arguments of `prepare`, which are those of the operation's own function.
    pub(super) fn read_request(&self, kind: Kind, arguments: &[Dynamic]) -> Result<Request> {
        let options = arguments.last().and_then(|last| last.read_lock::<Map>());
        let arguments = &arguments[..arguments.len() - usize::from(options.is_some())];
        let name = |value: &Dynamic| -> Result<ImmutableString> {
            let wrong = |_| Fault::input(format!("a name is a string, not {}", type_name(value)));
            value.clone().into_immutable_string().map_err(wrong)
        };
        let operation = match (kind, arguments) {
            (Kind::Transfer, [from, to, token, value]) => {
                Operation::transfer(&name(from)?, &name(to)?, &name(token)?, units(value)?)
            }
            (Kind::Deposit | Kind::Withdraw, [actor, token, value]) => {
                Operation::new(kind, &name(actor)?, &name(token)?, units(value)?)
            }
            (_, [actor, token]) if !kind.has_amount() => {
                Operation::new(kind, &name(actor)?, &name(token)?, 0)
            }
            _ => {
                let kind = kind.name();
                return Err(Fault::input(format!(
                    "`prepare(\"{kind}\", ...)` takes the arguments of `{kind}`"
                )));
            }
        };
        self.request(operation, options.as_deref().unwrap_or(&Map::new()))
    }
}
