//! Reads a processed transaction as an indexer does: its kind from the token program's log, and
//! its parties from the instruction's accounts.

use crun_core::outcome::Event;
use crun_core::{Fault, Result};
use crun_token::Kind;
use solana_transaction::Transaction;

use crate::audit::Published;
use crate::directory::Directory;

/// What the program logs for each instruction. Any other message is a harness fault.
const MESSAGES: [(&str, Kind); 7] = [
    ("ConfidentialTransferInstruction::ConfigureAccount", Kind::Register),
    ("ConfidentialTransferInstruction::Deposit", Kind::Deposit),
    ("ConfidentialTransferInstruction::ApplyPendingBalance", Kind::Merge),
    ("ConfidentialTransferInstruction::Transfer", Kind::Transfer),
    ("ConfidentialTransferInstruction::Withdraw", Kind::Withdraw),
    ("Instruction: FreezeAccount", Kind::Freeze),
    ("Instruction: ThawAccount", Kind::Thaw),
];

/// A transfer's accounts are the source, the mint and then this.
const RECIPIENT: usize = 2;

fn kind_of(logs: &[String]) -> Result<Kind> {
    let messages: Vec<_> =
        logs.iter().filter_map(|line| line.strip_prefix("Program log: ")).collect();
    let known = MESSAGES.iter().find(|(message, _)| messages == [*message]);
    known.map(|(_, kind)| *kind).ok_or_else(|| {
        Fault::harness(format!("the token program logged {messages:?}, which crun does not know"))
    })
}

pub fn read(
    transaction: &Transaction,
    logs: &[String],
    directory: &Directory,
) -> Result<(Event, Published)> {
    let kind = kind_of(logs)?;
    let party = |index| directory.at(&transaction.key(0, index).copied().unwrap_or_default());
    let actor = party(0)?;
    let recipient = (kind == Kind::Transfer).then(|| party(RECIPIENT)).transpose()?;
    let event = kind.event(&actor.mint.name, &actor.name, recipient.map(|to| &to.name));
    Ok((event, Published { kind, mint: actor.mint.clone(), data: transaction.data(0).to_vec() }))
}

/// Drops the compute budget from a log line. It is a round constant, which the search for a leak
/// would take for an amount of that size.
pub fn without_budget(line: &str) -> &str {
    let usage = line.strip_suffix(" compute units").and_then(|line| line.rsplit_once(" of "));
    usage.map_or(line, |(consumed, _)| consumed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_known_message_makes_an_event() {
        let thaw = || "Program log: Instruction: ThawAccount".to_string();
        assert_eq!(kind_of(&["Program Tokenz invoke [1]".into(), thaw()]), Ok(Kind::Thaw));
        for logs in [vec![], vec![thaw(), thaw()], vec!["Program log: Instruction: Burn".into()]] {
            assert_eq!(kind_of(&logs).unwrap_err().kind, crun_core::FaultKind::Harness);
        }
    }
}
