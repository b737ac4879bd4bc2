//! Each operator holds where it should, and can fail.

use crate::project::{FUNDED, judge};

#[test]
fn every_operator_passes_and_fails() {
    let pairs = [
        ("expect(2).eq(2)", "expect(2).eq(3)"),
        ("expect(2).ne(3)", "expect(2).ne(2)"),
        ("expect(2).lt(3)", "expect(2).lt(2)"),
        ("expect(2).le(2)", "expect(3).le(2)"),
        ("expect(3).gt(2)", "expect(2).gt(2)"),
        ("expect(2).ge(2)", "expect(2).ge(3)"),
        ("expect(2).ge(1).le(6)", "expect(7).ge(1).le(6)"),
        (r#"expect("a").lt("b")"#, r#"expect("b").lt("a")"#),
        (
            r#"expect("9").lt("100000000000000000000")"#,
            r#"expect("9").gt("100000000000000000000")"#,
        ),
        (
            r#"expect("100000000000000000000").gt(secret(9))"#,
            r#"expect("100000000000000000000").lt(9)"#,
        ),
        ("expect(2).eq(2.0)", "expect(9007199254740993).eq(9007199254740992.0)"),
        ("expect(secret(2)).lt(2.5)", "expect(secret(3)).lt(2.5)"),
        ("expect(()).ne(0)", "expect(()).lt(1)"),
        (
            "expect([1, #{ a: secret(2) }]).eq([1, #{ a: 2 }])",
            "expect([1, #{ a: 2 }]).eq([1, #{ a: 2, b: 3 }])",
        ),
        ("expect([1, 2]).ne([1])", "expect([1, 2]).eq([1])"),
        (r#"expect([1, "a"]).contains("a")"#, "expect([1, 2]).contains(3)"),
        (r#"expect("abc").contains("bc")"#, r#"expect("abc").contains("cb")"#),
        (r#"expect(#{ a: 1 }).contains("a")"#, r#"expect(#{ a: 1 }).contains("b")"#),
        ("expect(6).is_in(1..=6)", "expect(6).is_in(1..6)"),
        ("expect(secret(2)).is_in([1, 2])", "expect(2).is_in([])"),
        ("expect([2, 1]).subset_of([1, 2, 3])", "expect([1, 4]).subset_of([1, 2, 3])"),
        ("expect(#{ a: 1 }).subset_of(#{ a: 1, b: 2 })", "expect(#{ a: 2 }).subset_of(#{ a: 1 })"),
        ("expect(0).present()", "expect([]).present()"),
        ("expect(()).absent()", "expect(false).absent()"),
        (
            r#"expect(sim.withdraw("alice", "usd", 1)).accepted()"#,
            r#"expect(sim.merge("ghost", "usd")).accepted()"#,
        ),
        (
            r#"expect(sim.merge("ghost", "usd")).rejected()"#,
            r#"expect(sim.withdraw("alice", "usd", 1)).rejected()"#,
        ),
        (
            r#"expect(sim.merge("bob", "usd")).rejected("empty_merge")"#,
            r#"expect(sim.merge("bob", "usd")).rejected("frozen")"#,
        ),
        (
            r#"expect(sim.withdraw("bob", "usd", 1)).rejected("insufficient_balance", #{ stage: "prover" })"#,
            r#"expect(sim.withdraw("bob", "usd", 1)).rejected("insufficient_balance", #{ stage: "engine" })"#,
        ),
        (
            r#"on_call().drop(); expect(sim.merge("bob", "usd")).lost()"#,
            r#"expect(sim.merge("bob", "usd")).lost()"#,
        ),
        (
            "expect(sim).hides(900_000)",
            r#"sim.register("900000", "usd"); expect(sim).hides(900_000)"#,
        ),
        (
            r#"sim.register("900000", "usd"); expect(sim).exposes(900_000)"#,
            "expect(sim).exposes(900_000)",
        ),
        ("expect([#{ a: 1 }]).hides(900_000)", "expect([#{ a: 900_000 }]).hides(900_000)"),
        (
            r#"let t = track(|| sim.escrow("usd")); sim.transfer("alice", "bob", "usd", 1); expect(t).stable().eq(900_000)"#,
            r#"let t = track(|| sim.escrow("usd")); sim.deposit("bob", "usd", 1); sim.withdraw("alice", "usd", 1); expect(t).stable()"#,
        ),
        ("assert(1 < 2)", "assert(2 < 1)"),
        (r#"assert(true, "why")"#, r#"assert(false, "why")"#),
    ];
    let cases: Vec<_> = pairs
        .iter()
        .flat_map(|(holds, fails)| [(*holds, "pass", ""), (*fails, "fail", "")])
        .collect();
    judge(FUNDED, &cases);
}

#[test]
fn bare_operators_keep_their_meaning_and_precedence() {
    let truths = [
        "1 + 2 == 3 && 2 * 2 != 5 || false",
        "1 < 2 == 2 >= 2",
        "-1 < 0 && 0 > -1 && 1 <= 1.0 && 1 << 2 > 3",
        r#""a" < "b" && 'a' == "a" && () == () && () != 1"#,
        "[1, [2]] == [1, [2]] && #{ a: 1 } != #{ a: 2 } && 2 in [1, 2] && 3 !in [1, 2] && 2 in 1..3",
        "secret(2) + 3 == 5 && 7 - secret(2) > 4 && secret(7) / 2 * 2 % 4 == secret(2) && -secret(1) < 0",
        r#"secret("18446744073709551616") > 9223372036854775807 && max(secret(1), 2) == 2"#,
        "[secret(1), secret(2)].index_of(2) == 1 && secret(3) in 1..5 && [1, 2].index_of(|x| x > 1) == 1",
        "{ let total = 0; total += secret(5); type_of(total) == \"private\" }",
        "(switch 3 { 3 if 1 < 2 => 1, _ => 0 }) == 1",
    ];
    let bodies = truths.map(|truth| format!("assert({truth})"));
    judge("", &bodies.iter().map(|body| (body.as_str(), "pass", "")).collect::<Vec<_>>());
}

#[test]
fn an_invariant_runs_before_each_later_operation_and_at_the_end() {
    judge(
        FUNDED,
        &[
            (
                r#"let seen = []; invariant("count", || { seen.push(sim.observe("state.version")); seen.len() < 4 });
                sim.withdraw("alice", "usd", 1); sim.withdraw("alice", "usd", 1); expect(seen).eq([4, 5]);"#,
                "pass",
                "",
            ),
            (
                r#"invariant("none frozen", || sim.observe("count.frozen") == 0); sim.freeze("bob", "usd"); sim.thaw("bob", "usd");"#,
                "fail",
                "`none frozen` is broken",
            ),
            (
                r#"invariant("last", || { expect(sim.observe("count.frozen")).eq(0) }); sim.freeze("bob", "usd");"#,
                "fail",
                "`last` is broken",
            ),
            (
                r#"let frozen = || sim.observe("count.frozen"); invariant("via a closure", || frozen.call() == 0); sim.withdraw("alice", "usd", 1);"#,
                "pass",
                "",
            ),
            (
                r#"invariant("stale", || sim.escrow("usd") > 0); sim = simulator();"#,
                "error",
                "cannot change `sim`",
            ),
        ],
    );
}

#[test]
fn random_stays_in_its_range_and_refuses_an_empty_one() {
    judge(
        "",
        &[
            (
                "let seen = #{}; for i in 0..200 { seen[`${random(1..=3)}`] = 1; } expect(seen.keys()).eq([\"1\", \"2\", \"3\"])",
                "pass",
                "",
            ),
            (
                "expect(random(4..5)).eq(4); expect(random([\"a\", \"b\"])).is_in([\"a\", \"b\"])",
                "pass",
                "",
            ),
            ("random(5..5)", "error", "nothing to choose from"),
            ("random(6)", "error", "needs a range or an array"),
        ],
    );
}
