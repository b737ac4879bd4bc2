//! Chooses the token backends and their prover. A script never can.

use std::sync::Arc;
use std::time::Duration;

use crun_core::limits::Budget;
use crun_core::transcript::Setup;
use crun_core::{Fault, Result, vocabulary};
use crun_exec::Exec;
use crun_service::Program;
use crun_token::Member;

use crate::Crun;
use crate::options::{Engine, PROVERS, REAL_PROVER};

pub const EXEC: &str = "exec";

const NETWORKS: [&str; 4] = ["testnet", "mainnet", "futurenet", "devnet"];

/// Backends that are behind a Cargo feature of the same name.
const OPTIONAL: [&str; 2] = ["stellar", "solana"];

/// The names in a list of backends, and the command that may end it. A command can hold commas.
fn split(list: &str) -> (Vec<&str>, Option<&str>) {
    let mut names = Vec::new();
    let mut rest = list;
    loop {
        match (rest.trim_start().strip_prefix("exec:"), rest.split_once(',')) {
            (Some(command), _) => return (names, Some(command)),
            (None, Some((name, others))) => {
                names.push(name);
                rest = others;
            }
            (None, None) => return (names.into_iter().chain([rest]).collect(), None),
        }
    }
}

/// The user's own backend, if there is one.
pub fn program(engine: &Engine, budget: Budget) -> Result<Option<Program>> {
    let patience = Duration::from_secs(budget.reply_seconds);
    let program = |command| Program::new("the backend".into(), command, ".".into(), patience);
    split(&engine.backend).1.map(program).transpose()
}

impl Crun {
    pub(crate) fn choose(&self, engine: &Engine, budget: Budget) -> Result<(Vec<Member>, Setup)> {
        let (names, _) = split(&engine.backend);
        let mut members: Vec<Member> = Vec::new();
        for name in names {
            let member = self.named(name)?;
            if members.iter().any(|(other, _)| *other == member.0) {
                return Err(Fault::input(format!("the backend `{}` is listed twice", member.0)));
            }
            members.push(member);
        }
        if let Some(program) = program(engine, budget)? {
            members.push((EXEC, Arc::new(Exec::new(program))));
        }
        let list = |members: &[Member], show: fn(&Member) -> String, separator| {
            members.iter().map(show).collect::<Vec<_>>().join(separator)
        };
        let backend = list(&members, |(name, _)| name.to_string(), ",");
        let prover = engine.prover.to_lowercase();
        if !PROVERS.contains(&prover.as_str()) {
            return Err(vocabulary::unknown("prover", &engine.prover, PROVERS));
        }
        if prover == REAL_PROVER && !use_real_proofs(&mut members, budget)? {
            return Err(Fault::input(format!("`{backend}` has no real prover"))
                .help("`--prover real` is for `--backend stellar` and `--backend solana`"));
        }
        let engines = list(&members, |(_, backend)| backend.engine(), "; ");
        Ok((members, Setup { backend, engine: engines, prover, seed: engine.seed }))
    }

    fn named(&self, name: &str) -> Result<Member> {
        let wanted = name.trim().to_lowercase();
        let wanted = if wanted == "real" { "stellar" } else { &wanted };
        let found = self.backends.iter().find(|(name, _)| *name == wanted);
        found.cloned().ok_or_else(|| self.refuse(wanted))
    }

    fn refuse(&self, wanted: &str) -> Fault {
        if NETWORKS.contains(&wanted) {
            Fault::input(format!("the backend `{wanted}` is unsupported: no run reaches a network"))
                .help("`--backend stellar` runs the real contract in this process")
        } else if wanted == EXEC {
            Fault::input("the backend `exec` needs its program")
                .help("write `--backend exec:COMMAND`")
        } else if OPTIONAL.contains(&wanted) {
            Fault::input(format!("this crun was built without the `{wanted}` feature"))
        } else {
            vocabulary::unknown(
                "backend",
                wanted,
                self.backends.iter().map(|(name, _)| *name).chain(["real"]),
            )
        }
    }
}

/// False if no backend has any. In lockstep, a double keeps its own beside the real engines.
fn use_real_proofs(members: &mut [Member], budget: Budget) -> Result<bool> {
    let mut any = false;
    for (_, backend) in members {
        if let Some(real) = backend.with_real_proofs(Duration::from_secs(budget.proof_seconds))? {
            (*backend, any) = (real, true);
        }
    }
    Ok(any)
}
