//! The score of a finished run, checked against the best evidence that its arena gives.

use std::sync::Arc;

use crun_core::{Fault, Result};
use crun_market::{Kind, Rules, Run, Scenario, figures};
use crun_protocol::{B256, Ticked};
use crun_trace::Verified;

use super::arena_client::ArenaClient;
use super::audit::{self, Turn};
use super::results::{Checked, Score};

/// What to replay a run on.
struct Evidence {
    scenario: Arc<Scenario>,
    rules: Rules,
    checked: Checked,
}

pub fn score(
    arena: &ArenaClient,
    id: &str,
    run_id: B256,
    turns: &[Turn],
    last: Ticked,
) -> Result<Score> {
    let claimed = last.scorecard.ok_or_else(|| Fault::harness("the arena sent no scorecard"))?;
    // A server that names no rules is Crucible's own.
    let rules = last.rules.unwrap_or_else(|| Rules::CRUCIBLE.name.into());
    let evidence =
        match (arena.own_scenario(id), arena.server().zip(last.trace_hash), Rules::named(&rules)) {
            (Some(own), _, Ok(rules)) => {
                Some(Evidence { scenario: own.clone(), rules, checked: Checked::Embedded })
            }
            (None, Some((server, hash)), _) => {
                let trace = server.verified_trace(run_id)?;
                let Verified { header, attestation, signers, .. } = &trace;
                let is_ours = (header.run_id, &header.domain, &*header.scenario_id)
                    == (run_id, &arena.domain, id)
                    && (header.rules.name, attestation.trace_hash) == (&*rules, hash)
                    && signers.iter().eq([&arena.key.address()]);
                if !is_ours {
                    return Err(Fault::failed("the arena's trace is not that of this run"));
                }
                let origin = figures::origin(id, trace.scenario.fingerprint());
                let checked = Checked::Trace { arena: attestation.arena, origin };
                Some(Evidence { rules: header.rules, scenario: trace.scenario, checked })
            }
            (None, None, Ok(rules)) if rules == Rules::CRUCIBLE => {
                let seen = audit::witnessed(turns).map_err(|fault| {
                    Fault::failed(format!("the arena's prices cannot be replayed: {fault}"))
                })?;
                Some(Evidence { scenario: seen.into(), rules, checked: Checked::Fills })
            }
            (None, None, Ok(_)) => {
                let message = format!("the arena names the rules `{rules}`, and signed no trace");
                return Err(Fault::failed(message));
            }
            _ => None,
        };
    let replay = |from: &Evidence| audit::replay(&from.scenario, from.rules, turns, &claimed);
    let replayed = evidence.as_ref().map(replay).transpose()?;
    let orders = turns.iter().filter(|turn| turn.order.kind() != Kind::Noop).count();
    let fills = turns.iter().filter(|turn| turn.filled_at.is_some()).count();
    let trades = replayed.as_ref().map_or(fills, |card| card.trades);
    Ok(Score {
        buy_and_hold_return: buy_and_hold(id, evidence.as_ref(), turns)?,
        rules,
        sortino: claimed.sortino,
        total_return: claimed.total_return_pct,
        max_drawdown: claimed.max_drawdown_pct.abs(),
        win_rate: claimed.win_rate,
        trades,
        refused: orders.saturating_sub(trades),
        liquidated: replayed.or(last.details).is_some_and(|card| card.liquidated),
        checked: evidence.map_or(Checked::No, |evidence| evidence.checked),
        run_id,
        trace_hash: last.trace_hash,
        trace: arena.trace_file(run_id).or(last.trace_url),
        run_url: last.run_url,
        leaderboard_url: last.leaderboard_url,
        tx_hash: last.tx_hash,
        publish_error: last.publish_error.filter(|_| arena.server().is_some()),
    })
}

/// Exact where the whole scenario is known. Otherwise nothing tells of its slippage.
fn buy_and_hold(id: &str, evidence: Option<&Evidence>, turns: &[Turn]) -> Result<f64> {
    let prices = || turns.iter().map(|turn| turn.seen.price);
    let was_played = |known: &Scenario| known.ticks().iter().map(|tick| tick.last).eq(prices());
    let whole = evidence.and_then(|Evidence { scenario, rules, checked }| match checked {
        Checked::Fills => Some((crun_market::built_in(id).ok().filter(was_played)?.into(), *rules)),
        _ => Some((scenario.clone(), *rules)),
    });
    match (whole, turns) {
        (Some((scenario, rules)), _) => Ok(Run::buy_and_hold(scenario, rules)?.total_return),
        (None, [Turn { seen: first, .. }, ..]) => {
            let units = first.position + first.cash / first.ask;
            Ok(units * prices().next_back().unwrap_or(first.price) / first.equity - 1.0)
        }
        (None, []) => Ok(0.0),
    }
}
