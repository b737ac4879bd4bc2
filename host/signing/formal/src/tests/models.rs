//! Every claim can fail: each test breaks the model and expects the claim that should notice.

use serde_json::json;

use super::{claim, edited, ir};
use crate::Status;
use crate::plan::{Check, Negative};
use crate::terms::MODEL;

/// A clause, and the edits to the session's rules that break it.
type Break<'a> = (&'a str, &'a [(&'a str, &'a str)]);

const EARLY_ADVANCE: &[(&str, &str)] =
    &[("stage(P, S) == waits(R) and-then complete(R, P, S) .", "stage(P, S) == waits(R) .")];
const REPLAYS_PASS: &[(&str, &str)] =
    &[("else if I =/= number(S) and-then", "else if false and-then")];
const BINDS_AFTER_THE_END: &[(&str, &str)] =
    &[("lifecycle(S) == 'Running and-then not bound(P, S)", "not bound(P, S)")];
const GATE_AFTER_ONE_RESULT: &[(&str, &str)] =
    &[("if R > last(S) and-then complete(R, Q, S)", "if R > last(S)")];
const DONE: &str = "effect(moved(P, done(D), S), 'done, 'none, Xs)";

fn breaks(check: Check) -> &'static [Break<'static>] {
    match check {
        Check::PublicationBoundary => &[
            (
                "only-the-gate-publishes",
                &[(
                    "then effect(withStatus(open('AwaitingGate)",
                    "then effect(withStatus(open('Published)",
                )],
            ),
            ("the-gate-awaits-every-result", GATE_AFTER_ONE_RESULT),
            (
                "a-refusing-gate-publishes-nothing",
                &[("finish(aborted('Denied), 'refused", "finish(aborted('Withheld), 'refused")],
            ),
            ("an-end-is-final", BINDS_AFTER_THE_END),
        ],
        Check::OperationalEnvelope => &[
            (
                "the-lifecycle-follows-its-edges",
                &[(
                    "eq enabled(run('timeout, I), S) = live(S)",
                    "eq enabled(run('timeout, I), S) = true",
                )],
            ),
            (
                "frames-go-to-the-parties-or-the-coordinator",
                &[("sendTo(coordinator(S), P", "sendTo(P, P")],
            ),
            (
                "a-call-that-becomes-possible-is-queued",
                &[("Xs ; if complete(R, P, S)", "Xs ; if false")],
            ),
            (
                "a-start-sets-a-timeout",
                &[(" ; later(timeout(worldOf(S)), run('timeout, I)))", ")")],
            ),
            (
                "a-timeout-ends-a-live-session",
                &[(
                    "eq enabled(run('timeout, I), S) = live(S)",
                    "eq enabled(run('timeout, I), S) = false",
                )],
            ),
        ],
        Check::ProjectionBoundary => &[
            (
                "no-commit-depends-on-a-sigma",
                &[(DONE, "effect(moved(P, done(D), S), 'done, 'none, Xs ; sigmaOf(P, S))")],
            ),
            (
                "no-observation-depends-on-a-sigma",
                &[(
                    "waits(R), Y:Sigma) & Ms, S) = wait(P, R, S)",
                    "waits(R), sigma(nonce(I, N, T), U:Nat)) & Ms, S) = num(N) ++ wait(P, R, S)",
                )],
            ),
        ],
        Check::CommitDoneSafety => &[
            ("done-follows-every-round", EARLY_ADVANCE),
            (
                "done-has-a-cid-and-one-result",
                &[(DONE, "effect(moved(P, done(D), S), 'done, 'none, Xs ; Xs)")],
            ),
            (
                "done-publishes-nothing",
                &[(
                    DONE,
                    "effect(withStatus(open('Published), moved(P, done(D), S)), 'done, 'none, Xs)",
                )],
            ),
            (
                "done-lasts-for-the-attempt",
                &[
                    (
                        "bound(P, S) and-then stage(P, S) == idle .",
                        "bound(P, S) and-then (stage(P, S) == idle or reached(P, S) > last(S)) .",
                    ),
                    ("if equipped(P, Ks, S) then", "if stage(P, S) == idle then"),
                ],
            ),
        ],
        Check::InvalidIngressNoAccept => &[
            ("a-forged-frame-is-rejected", &[("if Mark == 'forged then", "if false then")]),
            (
                "a-late-frame-is-rejected",
                &[("else if not live(S) then 'closed", "else if false then 'closed")],
            ),
            (
                "a-misrouted-frame-is-rejected",
                &[("if K =/= score(S) then 'misrouted", "if K =/= score(S) then 'none")],
            ),
            ("a-replayed-frame-is-rejected", REPLAYS_PASS),
            (
                "a-stale-frame-is-rejected",
                &[("else if A =/= attempt(S) and-then", "else if false and-then")],
            ),
            ("a-duplicate-frame-is-rejected", &[("then 'duplicate", "then 'none")]),
            (
                "an-accepted-frame-fills-its-own-slot",
                &[("withSlot(slot(R, P, Q), S)) fi", "withSlot(slot(R, Q, P), S)) fi")],
            ),
        ],
        Check::Aff3Projection => &[
            (
                "one-party-moves-one-round",
                &[("effect(moved(P, waits(R), S)", "effect(moved(P, waits(s R), S)")],
            ),
            ("nobody-leaves-a-round-before-all-have-entered-it", EARLY_ADVANCE),
            (
                "a-new-attempt-is-at-zero",
                &[("rested(P, Ms), vacant, T)", "rested(P, Ms), Sls:Slots, T)")],
            ),
            (
                "the-gate-follows-three-rounds",
                &[("eq rounds('dkls23, K) = 3", "eq rounds('dkls23, K) = 2")],
            ),
        ],
        Check::ShareMulCurrentProfile => &[
            (
                "signing-opens-with-a-transfer-to-each-party",
                &[("sendTo(without(P, parties(S)), P", "sendTo(parties(S), P")],
            ),
            ("the-second-transfer-answers-the-first", EARLY_ADVANCE),
            (
                "combining-follows-both-transfers",
                &[(
                    "waits(R) and-then complete(R, P, S) .",
                    "waits(R) and-then complete(1, P, S) .",
                )],
            ),
        ],
        Check::CurrentProductionBlockers => &[
            (
                "a-party-without-a-share-sends-nothing",
                &[("or-else occurs(P, Ks) .", "or-else true .")],
            ),
            (
                "an-unbound-party-sends-nothing",
                &[("and-then bound(P, S) and-then stage", "and-then stage")],
            ),
            (
                "a-verdict-stops-its-party",
                &[(
                    "apply(commit('abort, reason('library)), P, S)) fi",
                    "apply(proposal(P, S), P, S)) fi",
                )],
            ),
            ("a-failed-party-blocks-the-gate", GATE_AFTER_ONE_RESULT),
            ("an-ended-session-sends-nothing", BINDS_AFTER_THE_END),
        ],
        Check::SecuritySemantics => &[
            (
                "a-nonce-serves-each-round-once",
                &[(
                    "spent(sigmaOf(P, S), nonce(number(S), attempt(S), P))",
                    "spent(sigmaOf(P, S), nonce(number(S), 1, P))",
                )],
            ),
            (
                "only-a-new-attempt-discards-a-nonce",
                &[("P =/= Q, idle, blank)", "P =/= Q, idle, Y:Sigma)")],
            ),
            ("lost-state-ends-the-attempt", &[(" and occurs('session, Keep))", ")")]),
            ("a-verdict-needs-a-taint", &[("if tainted(S) and-then enabled", "if enabled")]),
            (
                "a-taint-needs-a-bad-frame",
                &[("withTaint(Mark == 'altered or", "withTaint(true or")],
            ),
        ],
        Check::CompositionPremises => &[
            (
                "a-step-touches-one-session",
                &[(
                    "else Ks fi, store(S, Ss))",
                    "else Ks fi, store(S, store(withTaint(tainted(S), find(2, Ss)), Ss)))",
                )],
            ),
            (
                "a-frame-carries-its-own-stamp",
                &[(
                    "message(P, Q, R, stampOf(S), 'intact)) ; sendTo",
                    "message(P, Q, R, stamp(number(S), 1, score(S)), 'intact)) ; sendTo",
                )],
            ),
            ("a-foreign-frame-is-rejected", REPLAYS_PASS),
            (
                "shares-change-only-by-keygen-or-loss",
                &[("if occurs('keyshare, Keep) then Ks", "if occurs('vault, Keep) then Ks")],
            ),
        ],
    }
}

#[test]
fn every_clause_has_a_broken_model_and_is_documented() {
    let manual = include_str!("../../../../../docs/formal.md");
    let broken =
        Vec::from_iter(Check::ALL.iter().flat_map(|check| breaks(*check)).map(|one| one.0));
    for opening in ["judge(clause('", "judge(duty('"] {
        for clause in MODEL.split(opening).skip(1).filter_map(|rest| rest.split(')').next()) {
            assert!(
                broken.contains(&clause) && manual.contains(&format!("`{clause}`")),
                "{clause}"
            );
        }
    }
}

#[test]
#[ignore = "needs Maude"]
fn each_clause_of_each_check_fails_on_a_broken_model() {
    let mut missed = Vec::new();
    for &check in Check::ALL {
        let engine = if check.dkls23_subject().is_some() { "dkls23" } else { "frost-ed25519" };
        let ir = ir(engine, json!({ "mode": "prove", "checks": [check.name()] }));
        for (clause, edits) in breaks(check) {
            let claim = claim(&edited(edits), &ir, check.name());
            if claim.status != Status::Failed || !claim.message.starts_with(&format!("`{clause}`"))
            {
                missed.push((clause, claim.message));
            }
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
#[ignore = "needs Maude"]
fn a_check_fails_at_its_step_when_it_is_judged_along_a_run() {
    let check = "publication-boundary";
    let mut ir = ir("frost-ed25519", json!({ "mode": "execute", "checks": [check] }));
    ir["steps"] = json!(20);
    let held = claim(MODEL, &ir, check);
    assert_eq!((held.status, held.bound.as_str()), (Status::Unknown, "this scenario's 20 steps"));
    let failed = claim(&edited(GATE_AFTER_ONE_RESULT), &ir, check);
    assert_eq!(failed.message, "`the-gate-awaits-every-result` is broken at step 20");
}

#[test]
#[ignore = "needs Maude"]
fn each_negative_is_stuck_and_a_permissive_model_lets_it_through() {
    let permit = |commit: &str| {
        let rule = format!("eq apply({commit}, P, S) = effect(S, 'taken, 'none, none) .");
        edited(&[("op allEgress :", &format!("{rule}\n  op allEgress :"))])
    };
    for &negative in Negative::ALL {
        let permissive = match negative {
            Negative::PublishWithoutGate => vec![
                edited(&[("    if lifecycle(S) == 'AwaitingGate .", "    if live(S) .")]),
                edited(&[(
                    "ceq publish(call('publish-gate, I, P, R), S)",
                    "ceq publish(F:Frame, S)",
                )]),
            ],
            Negative::CommitDoneMissingCid => vec![permit("commit('done, F:Frame)")],
            Negative::CommitAbortWithPublicStatus => vec![permit("commit('abort, Xs ; public(K))")],
            Negative::CommitPendingNonEgress => {
                vec![
                    permit("commit('pending, Xs ; D)"),
                    edited(&[(" /\\ Xs =/= none /\\", " /\\")]),
                ]
            }
            Negative::LocalPrivateSigmaRejected => vec![permit("commit(K, Xs ; Y:Sigma)")],
        };
        let ir = ir("dkls23", json!({ "negatives": [negative.name()] }));
        assert_eq!(claim(MODEL, &ir, negative.name()).status, Status::Held);
        for model in permissive {
            let claim = claim(&model, &ir, negative.name());
            assert!(claim.message.ends_with("did not get stuck"), "{claim:?}");
            assert_eq!(claim.status, Status::Failed);
        }
    }
}
