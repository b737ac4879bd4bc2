//! A false or a refusal that nobody acts on.

use crate::campaigns::campaign;
use crate::project::{FUNDED, Project, judge};

const UNHEEDED: &str = "nothing acts on";

#[test]
fn a_false_condition_cannot_be_dropped() {
    let set_up = format!(
        r#"{FUNDED} assert(true); let flags = #{{ ok: false }}; let refuse = || sim.merge("ghost", "usd");"#
    );
    let conditions = [
        "1 == 2",
        "1 > 0 && 1 > 2",
        "!true",
        "3 in [1]",
        "[1].all(|n| n > 1)",
        "flags.ok",
        r#"flags["ok"]"#,
        "refuse.call().accepted",
    ];
    let places = [
        "X",
        "X; 1",
        "if true { X }",
        "for n in 0..2 { X; }",
        "try { X; 1 } catch {}",
        "switch 1 { 1 => X }; 1",
        "return X;",
        "let ok = X; ok",
        "[1].map(|n| { X; n })",
    ];
    let bodies =
        Vec::from_iter(conditions.iter().flat_map(|it| places.map(|place| place.replace('X', it))));
    judge(&set_up, &Vec::from_iter(bodies.iter().map(|body| (body.as_str(), "fail", UNHEEDED))));
    judge(
        &set_up,
        &[
            ("return false;", "fail", UNHEEDED),
            ("refuse.call().reason; 1", "fail", UNHEEDED),
            (
                r#"on_call().then(|frame| frame.peer == "bob"); sim.deposit("alice", "usd", 1);"#,
                "fail",
                UNHEEDED,
            ),
            (r#"invariant("i", || { 1 == 2; true });"#, "fail", UNHEEDED),
            ("1 == 1; refuse.call().rejected; 1 < 2", "pass", ""),
            ("flags.remove(`ok`)", "pass", ""),
            (
                "[false].pop(); refuse.call().accepted && log(1); let no = || 1 == 2; no.call(); 1",
                "pass",
                "",
            ),
        ],
    );
    let helpers = "fn is_paid(n) { n == 0 }\nfn pay(n) { if n > 0 { return false; } true }";
    for (body, code) in [("is_paid(1)", 1), ("is_paid(0)", 0), ("pay(1)", 0)] {
        Project::of(&format!("{helpers}\nscenario(\"s\", || {{ assert(true); {body} }});"))
            .crun("p.rhai")
            .exits(code);
    }
}

#[test]
fn an_action_cannot_end_in_a_false_comparison() {
    let run = |body: &str| {
        let set_up = format!(
            r#"{FUNDED} let flags = #{{}}; invariant("i", || true); action("a", #{{ n: 0..=2_000_000 }}, |a| {{ {body} }});"#
        );
        campaign("runs: 8", &set_up).crun("p.rhai")
    };
    run("a.n < 50").exits(1).says("what the action ends in is false").says("a(#{ n: 50 })");
    run("a.n < 50; 1").exits(1).says("this condition is false");
    run("flags.n = a.n < 50; flags.remove(`n`)").exits(0);
    run(r#"sim.withdraw("alice", "usd", a.n).accepted"#).exits(0);
}

#[test]
fn a_predicate_must_return_a_bool() {
    let calls = [
        "rows.filter(P)",
        "rows.some(P)",
        "rows.all(P)",
        "rows.find(P)",
        "rows.index_of(P)",
        "rows.find(P, 0)",
        "rows.drain(P)",
        "rows.retain(P)",
        "try { rows.filter(P) } catch {}",
    ];
    let predicates =
        ["|row| row.error", "|row| { row.get(`other`) }", "|| this.error", "|row, index| index"];
    let mut bodies =
        Vec::from_iter(calls.iter().flat_map(|call| predicates.map(|it| call.replace('P', it))));
    bodies
        .extend(["rows[0].filter(|key, value| value)", "[1, 2].dedup(|a, b| 1)"].map(String::from));
    let cases = Vec::from_iter(
        bodies.iter().map(|body| (body.as_str(), "error", "must return true or false")),
    );
    judge(r#"let rows = [#{ error: "overdrawn" }]; assert(true);"#, &cases);
}

#[test]
fn predicates_are_called_as_rhai_calls_them() {
    Project::of(
        r#"fn is_odd(n) { n % 2 == 1 }
        const FIXED = [1, 2];
        scenario("s", || {
            let all = [1, 2, 3, 4];
            expect([all.filter(|| this > 2), all.filter(|n, at| at < 1), all.filter(is_odd), all.filter("is_odd")])
                .eq([[3, 4], [1], [1, 3], [1, 3]]);
            expect([all.find(is_odd, 1), all.find(|n| n > 9), all.index_of(is_odd, -2), all.index_of(|n| n > 9)]).eq([3, (), 2, -1]);
            assert([1, ()].some(|n| n > 0) && ![1, ()].all(|n| n > 1) && FIXED.all(|n| n > 0));
            expect([all.drain(|n| n == 1), all.retain(|n| n < 4), all]).eq([[1], [4], [2, 3]]);
            let map = #{ a: 1, b: 2, c: 3 };
            expect([map.filter(|key| this > 2), map.drain(|key, n| key == "a"), map.retain(|key, n| n == 2), map])
                .eq([#{ c: 3 }, #{ a: 1 }, #{ c: 3 }, #{ b: 2 }]);
        });
        scenario("constant", || { FIXED.drain(|n| true); assert(true); });"#,
    )
    .crun("p.rhai")
    .says("pass  s")
    .says("ERROR constant");
}

#[test]
fn a_false_or_a_refusal_cannot_hide_inside_another_value() {
    let twice = r#"on_call(#{ kind: "transfer" }).duplicate(); let sent = sim.transfer("alice", "ghost", "usd", 5);"#;
    let lost = twice.replace("duplicate", "drop_reply");
    judge(
        FUNDED,
        &[
            ("expect(1 == 2).present()", "fail", "neither present nor absent"),
            ("expect(track(|| false)).absent()", "fail", "neither present nor absent"),
            ("expect(|| false).present()", "error", "every closure is present"),
            ("assert(true, 1 == 2)", "error", "is a message"),
            (r#"invariant("i", || { assert(true); [1, 9].map(|n| n < 5) });"#, "fail", "is broken"),
            (&format!("{lost} expect(sent).lost();"), "fail", "never read"),
            (&format!("{lost} expect(sent.deliveries[0]).rejected();"), "pass", ""),
            ("expect(true).present(); expect(false).ne(())", "pass", ""),
            (&format!("{twice} expect(sent.deliveries[1]).rejected();"), "fail", "never read"),
            (
                &format!("{twice} for each in sent.deliveries {{ expect(each).rejected(); }}"),
                "pass",
                "",
            ),
        ],
    );
}
