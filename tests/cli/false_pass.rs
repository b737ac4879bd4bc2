//! The ways in which a scenario could pass without meaning it. None may.

use crate::project::{FUNDED, Project, judge};

#[test]
fn a_failed_check_cannot_be_caught_or_dropped() {
    let bodies = [
        "try { expect(1).eq(2); } catch {}",
        "try { assert(false); } catch (error) { log(error); }",
        "try { [1].map(|x| assert(false)); } catch {}",
        "try { [2, 1].sort(|a, b| { assert(false); 0 }); } catch {}",
        "[1, 1].dedup(|a, b| { assert(false); true });",
        r#"on_call().then(|frame| { try { assert(false) } catch {} }); sim.withdraw("alice", "usd", 1);"#,
        r#"on_call().then(|frame| assert(false)); try { sim.withdraw("alice", "usd", 1) } catch {}"#,
        r#"invariant("i", || { try { assert(false) } catch {} true });"#,
        "[1, 2].dedup(|a, b| { throw 1; });",
        "loop { try { assert(false) } catch {} }",
    ];
    judge(&format!("{FUNDED} assert(true);"), &bodies.map(|body| (body, "fail", "")));
}

#[test]
fn a_refusal_must_be_read() {
    let unread = "never read the outcome";
    judge(
        &format!("{FUNDED} assert(true); let refuse = || sim.merge(\"ghost\", \"usd\");"),
        &[
            ("refuse.call();", "fail", unread),
            ("let kept = refuse.call();", "fail", unread),
            (
                "let kept = [refuse.call(), refuse.call()]; expect(kept[1]).rejected();",
                "fail",
                unread,
            ),
            (
                "let kept = refuse.call(); log(kept); log(kept.events); log(kept.lost);",
                "fail",
                unread,
            ),
            ("loop { refuse.call(); }", "fail", unread),
            ("refuse.call(); expect(1).eq(2);", "fail", unread),
            (
                r#"on_call(#{ kind: "withdraw" }).then(|frame| refuse.call()); sim.withdraw("alice", "usd", 1);"#,
                "fail",
                unread,
            ),
            (r#"sim.prepare("withdraw", "bob", "usd", 1);"#, "fail", unread),
            (r#"sim.submit(sim.prepare("withdraw", "bob", "usd", 1));"#, "fail", unread),
            (r#"invariant("i", || { refuse.call(); true });"#, "fail", unread),
            ("if refuse.call().accepted { throw 1; }", "pass", ""),
            (
                r#"let kept = refuse.call(); sim.withdraw("alice", "usd", 1); sim.withdraw("alice", "usd", 1); log(kept.reason);"#,
                "pass",
                "",
            ),
        ],
    );
}

#[test]
fn something_must_be_checked() {
    judge(
        FUNDED,
        &[
            ("", "fail", "the scenario checked nothing"),
            ("1 == 1", "fail", "the scenario checked nothing"),
            ("assert(true); expect(1);", "fail", "has no operator"),
            ("let open = expect(1); expect(2).eq(2);", "fail", "has no operator"),
            ("expect(1).accepted;", "error", "an operator is a call"),
            (r#"assert(true); invariant("i", || {});"#, "fail", "`i` checked nothing"),
            (r#"invariant("i", || false);"#, "fail", "returned false"),
            (r#"invariant("i", || true);"#, "pass", ""),
            (
                r#"assert(true); try { expect(sim.transfer("alice", "bob", 5)).accepted() } catch {}"#,
                "error",
                "no form of `transfer`",
            ),
            ("assert(1)", "error", "needs true or false"),
            ("assert(true); exit();", "error", "not available"),
            ("expect(true).accepted()", "error", "needs an outcome"),
        ],
    );
}

#[test]
fn a_hook_must_fire() {
    judge(
        &format!("{FUNDED} assert(true);"),
        &[
            (r#"on_call(#{ kind: "transfer" }).drop();"#, "fail", "never fired"),
            (
                r#"on_call(#{ from: "alcie" }).drop(); sim.withdraw("alice", "usd", 1);"#,
                "fail",
                "never fired",
            ),
            (r#"on_call().drop().off(); sim.withdraw("alice", "usd", 1);"#, "fail", "never fired"),
            (r#"on_call(#{ kind: "transfer" });"#, "fail", "has no action"),
            (r#"on_call(#{ kind: "transfer" }).drop().optional();"#, "pass", ""),
        ],
    );
}

#[test]
fn unlike_types_do_not_compare() {
    let bodies = [
        r#"assert(1 != "1")"#,
        r#"assert(!(1 == "1"))"#,
        r#"assert(!(1 < "2"))"#,
        "assert(true != 1)",
        r#"assert([1] != ["1"])"#,
        r#"assert("1" !in [1, 2])"#,
        r#"assert(secret(1) != "1")"#,
        r#"assert([1].index_of("1") < 0)"#,
        r#"expect(1).ne("1")"#,
        r#"expect(#{ a: 1 }).ne(#{ a: "1" })"#,
        r#"expect(sim.withdraw("alice", "usd", 1)).ne(false)"#,
        r#"try { 1 != "1" } catch {} assert(true)"#,
    ];
    judge(FUNDED, &bodies.map(|body| (body, "fail", "cannot compare")));
}

#[test]
fn a_name_outside_its_vocabulary_gets_the_nearest() {
    let cases = [
        (r#"sim.merge("alice", "usd", #{ singer: "bob" })"#, "`signer`"),
        (r#"simulator(#{ fixtures: "f.json" })"#, "`fixture`"),
        (r#"sim.merge("ghost", "usd").reasn"#, "`reason`"),
        ("let model = #{ held: 1 }; model.hled", "`held`"),
        (r#"expect(sim.merge("bob", "usd")).rejected("emtpy_merge")"#, "`empty_merge`"),
        (
            r#"expect(sim.merge("bob", "usd")).rejected("empty_merge", #{ stage: "engin" })"#,
            "`engine`",
        ),
        (
            r#"expect(sim.merge("bob", "usd")).rejected("empty_merge", #{ stag: "engine" })"#,
            "`stage`",
        ),
        (r#"on_call(#{ kind: "tranfser" }).drop().optional()"#, "`transfer`"),
        (r#"on_call(#{ knid: "transfer" }).drop().optional()"#, "`kind`"),
        (r#"on_call().equivocate("flipbit")"#, "`flip-bit`"),
        (r#"sim.withdraw("alice", "usd", 1, #{ proof: "invalld" })"#, "`invalid`"),
        (r#"sim.prepare("withdrw", "alice", "usd", 1)"#, "`withdraw`"),
        (r#"sim.observe("state.rooot")"#, "`state.root`"),
        (r#"sim.observe("balance.alcie.usd")"#, "`balance.alice.usd`"),
        (r#"sim.inspect_private_balance("alcie", "usd")"#, "`alice`"),
        (r#"sim.escrow("uds")"#, "`usd`"),
        (r#"expect(sim.merge("bob", "usd").reason).ne("emtpy_merge")"#, "`empty_merge`"),
        (r#"assert(sim.freeze("bob", "usd").stage != "engin")"#, "`engine`"),
        (r#"supports("duoble")"#, "`double`"),
        (r#"sim.depsit("alice", "usd", 1)"#, "`deposit`"),
        (r#"try { sim.observe("state.rooot") } catch {}"#, "`state.root`"),
        (r#"try { sim.depsit("alice", "usd", 1) } catch {}"#, "`deposit`"),
    ];
    let help = cases.map(|(_, nearest)| format!("did you mean {nearest}?"));
    let cases: Vec<_> =
        cases.iter().zip(&help).map(|((body, _), help)| (*body, "error", help.as_str())).collect();
    judge(&format!("{FUNDED} assert(true);"), &cases);

    for (options, nearest) in
        [(r#"#{ tag: ["a"] }"#, "`tags`"), (r#"#{ needs: ["comitments"] }"#, "`commitments`")]
    {
        Project::of(&format!("scenario(\"s\", {options}, || assert(true));"))
            .crun("p.rhai")
            .exits(2)
            .says(nearest);
    }
}

#[test]
fn hides_and_stable_need_something_to_judge() {
    judge(
        FUNDED,
        &[
            ("expect(()).hides(900_000)", "fail", "nothing to search"),
            ("expect(sim).hides(417_233)", "fail", "never an amount or a balance"),
            ("expect(sim).hides(secret(417_233))", "fail", "never an amount or a balance"),
            (
                r#"sim.withdraw("alice", "usd", 9999); expect(sim).hides(9999)"#,
                "fail",
                "too small to judge",
            ),
            (r#"sim.withdraw("alice", "usd", 9999); expect(sim).hides(890_001)"#, "pass", ""),
            (
                r#"expect(sim.withdraw("alice", "usd", 1)).hides(900_000)"#,
                "error",
                "cannot search an outcome",
            ),
            (r#"expect(sim.observe("state.root")).stable()"#, "fail", "history"),
            (r#"expect(track(|| sim.observe("state.root"))).stable()"#, "fail", "no history"),
            (
                r#"let t = track(|| ()); sim.withdraw("alice", "usd", 1); expect(t).stable()"#,
                "fail",
                "never present",
            ),
        ],
    );
}

#[test]
fn an_error_or_a_loss_is_no_rejection() {
    judge(
        FUNDED,
        &[
            (
                r#"on_call().drop(); expect(sim.merge("ghost", "usd")).rejected()"#,
                "fail",
                "was lost",
            ),
            (
                r#"on_call().drop_reply(); expect(sim.deposit("bob", "usd", 1)).accepted()"#,
                "fail",
                "was lost",
            ),
            (r#"expect(sim.deposit("bob", "usd", -1)).rejected()"#, "error", "cannot be negative"),
            (
                r#"let never_built = sim.withdraw("bob", "usd", 1); log(never_built.reason); expect(sim.resubmit(never_built)).rejected()"#,
                "fail",
                "nothing to send again",
            ),
            (
                r#"expect(sim.deposit("bob", "usd", 1, #{ proof: "invalid" })).rejected()"#,
                "error",
                "takes no `proof`",
            ),
        ],
    );
}

#[test]
fn a_return_at_the_top_level_cannot_drop_scenarios() {
    let project =
        Project::of(r#"scenario("a", || assert(true)); return; scenario("b", || assert(false));"#);
    project.crun("p.rhai").exits(2).says("`return` at the top level");
}
