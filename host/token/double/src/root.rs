//! The double's state root, and what it shows the public.

use std::hash::{BuildHasher, Hasher as _};

use crun_core::hash::{Digest, Hasher};
use crun_core::seed::Seed;
use foldhash::fast::FixedState;

use crate::state::{Account, Commitment, State};
use crate::table::Id;

/// Stands in for a hiding commitment: the seed is the blinding.
fn commitment_digest(seed: &Seed, id: Id, commitment: &Commitment) -> Digest {
    let mut hasher = Hasher::new("crun/double/commitment");
    hasher.raw(&seed.0).raw(&id.to_be_bytes()).raw(&commitment.owner.to_be_bytes());
    hasher.raw(&commitment.amount.to_be_bytes()).finish()
}

fn nullifier(seed: &Seed, commitment: Id) -> Digest {
    Hasher::new("crun/double/nullifier").raw(&seed.0).raw(&commitment.to_be_bytes()).finish()
}

fn account_digest(seed: &Seed, token: &str, account: &Account) -> Digest {
    let mut hasher = Hasher::new("crun/double/account");
    hasher.raw(&seed.0).text(&account.actor).text(token);
    hasher.raw(&[account.registered.into(), account.frozen.into()]);
    for amount in [account.public, account.spendable.total, account.pending.total] {
        hasher.raw(&amount.to_be_bytes());
    }
    hasher.finish()
}

/// Covers tokens, accounts, commitments and nullifiers. Events and used nonces are history, not state.
pub fn root(state: &State, seed: &Seed) -> Digest {
    let accounts = state
        .accounts
        .root(|_, account| account_digest(seed, &state.tokens[account.token].name, account));
    let commitments = state.commitments.root(|id, commitment| {
        let digest = commitment_digest(seed, id, commitment);
        Hasher::new("crun/double/status").raw(&digest.0).text(commitment.status.name()).finish()
    });
    let nullifiers = state.nullifiers.log.root(|_, commitment| nullifier(seed, *commitment));

    let mut hasher = Hasher::new("crun/double/root");
    hasher.raw(&accounts.0).raw(&commitments.0).raw(&nullifiers.0);
    for token in &state.tokens {
        hasher.text(&token.name).raw(&token.escrow.to_be_bytes());
    }
    hasher.finish()
}

/// Covers what [`root`] does, by counting writes rather than hashing rows.
pub fn revision(state: &State) -> Digest {
    let mut escrows = FixedState::default().build_hasher();
    state.tokens.iter().for_each(|token| escrows.write_u128(token.escrow));
    let State { accounts, commitments, nullifiers, .. } = state;
    let parts =
        [accounts.writes(), commitments.writes(), nullifiers.log.writes(), escrows.finish()];
    let mut revision = Digest::default();
    revision.0.copy_from_slice(parts.map(u64::to_le_bytes).as_flattened());
    revision
}

/// Public funds and the escrow belong to the asset outside the token, so they are not here.
pub fn publish(state: &State, seed: &Seed, visit: &mut dyn FnMut(&'static str, &[u8])) {
    for (_, account) in state.accounts.iter() {
        visit("an account", account.actor.as_bytes());
        visit("an account", state.tokens[account.token].name.as_bytes());
    }
    for (id, commitment) in state.commitments.iter() {
        visit("a commitment", state.label(id).as_bytes());
        visit("a commitment", &commitment_digest(seed, id, commitment).0);
    }
    for (_, commitment) in state.nullifiers.log.iter() {
        visit("a nullifier", &nullifier(seed, *commitment).0);
    }
    visit("the root", &root(state, seed).0);
}

#[cfg(test)]
mod tests {
    use crun_token::fixture::Status;
    use crun_token::{Backend, Fixture, Kind, Operation};

    use super::*;
    use crate::Double;

    #[test]
    fn a_change_to_any_part_of_the_root_moves_the_revision() {
        let mut start = State::new(&Fixture::default());
        let alice = start.open_wallet(0, &"alice".into());
        start.create(alice, 5, Status::Pending);
        let changes: [fn(&mut State); 4] = [
            |state| state.accounts[0].public = 0,
            |state| state.commitments[0].amount = 6,
            |state| _ = state.nullifiers.log.push(0),
            |state| state.tokens[2].escrow = 1,
        ];
        for change in changes {
            let mut state = start.clone();
            assert_eq!(revision(&state), revision(&start));
            change(&mut state);
            assert_ne!(root(&state, &Seed::default()), root(&start, &Seed::default()));
            assert_ne!(revision(&state), revision(&start));
        }
    }

    /// If this moves, logged roots in users' transcripts move: raise `RULES_VERSION`.
    #[test]
    fn the_root_of_a_known_history_is_pinned() {
        let mut ledger = Double::default().start(Seed([7; 32]), &Fixture::default()).unwrap();
        let history = [
            Operation::new(Kind::Register, "alice", "usd", 0),
            Operation::new(Kind::Register, "bob", "usd", 0),
            Operation::new(Kind::Deposit, "alice", "usd", 900_000),
            Operation::new(Kind::Merge, "alice", "usd", 0),
            Operation::transfer("alice", "bob", "usd", 417_233),
            Operation::new(Kind::Withdraw, "alice", "usd", 5),
            Operation::new(Kind::Freeze, "bob", "usd", 0),
        ];
        let mut roots = vec![ledger.root().unwrap()];
        for (nonce, operation) in (1..).zip(&history) {
            assert!(ledger.perform(operation, nonce).unwrap().is_ok());
            let root = ledger.root().unwrap();
            assert!(!roots.contains(&root));
            roots.push(root);
        }
        assert_eq!(
            ledger.root().unwrap().to_string(),
            "a279089dfe1f9fc7474bbcde98d0bc69d13fa3c56e736c470929c764060674a4"
        );
    }
}
