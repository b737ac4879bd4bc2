//! Each turn of a loop has its own variables, and a generator is not silently left behind by one.

use crate::campaigns::campaign;
use crate::project::{FUNDED, judge};

#[test]
fn a_closure_keeps_the_item_of_its_own_turn() {
    let each = |making: &str| {
        format!("let made = []; {making} expect(made.map(|it| it.call())).eq([0, 1, 2]);")
    };
    let bodies = [
        "for n in 0..3 { made.push(|| n); }",
        "for (_item, index) in [7, 8, 9] { made.push(|| index); }",
        "for n in 0..9 { if n == 3 { break; } made.push(|| n); if n == 1 { continue; } }",
        "for n in [0, 10, 20] { made.push(|| n); n /= 10; }",
        "for n in 0..3 { for m in [0] { made.push(|| n + m); } }",
        "for n in 0..3 { let inner = || || n; made.push(inner.call()); }",
        "let n = 0; while n < 3 { made.push(|| n); n += 1; }",
        "let n = 0; while n < 3 { let read = || n; made += [read]; n += 1; }",
        "let n = -1; for _item in [7, 8, 9] { n += 1; made.push(|| n); }",
        "let item; for n in 0..3 { item = n; made.push(|| item); }",
        "let n = 0; do { made.push(|| n); n += 1; } until n == 3;",
        "let n = 0; loop { if n == 3 { break; } made.push(|| n); n += 1; }",
    ]
    .map(each);
    judge("", &Vec::from_iter(bodies.iter().map(|body| (body.as_str(), "pass", ""))));
}

#[test]
fn what_a_loop_only_adds_to_is_still_shared() {
    let body = "let total = 0; let made = []; let n = 0;
        while n < 3 { made.push(|| total); total += 5; n += 1; }
        for m in 0..2 { made.push(|| total); total += m; }
        expect(made.map(|it| it.call())).eq([16, 16, 16, 16, 16]);";
    let setting =
        "let n = 0; while n < 4 { [1].for_each(|| { n += 1; }); n += 1; } expect(n).eq(4);";
    judge("", &[(body, "pass", ""), (setting, "pass", "")]);
}

#[test]
fn invariants_hooks_and_tracked_subjects_of_a_loop_each_have_their_own_item() {
    judge(
        &format!(
            r#"{FUNDED} let held = |who| sim.inspect_private_balance(who, "usd"); let actors = ["alice", "bob"];"#
        ),
        &[
            (
                "for who in actors { invariant(`${who} is poor`, || held.call(who) < 9); }",
                "fail",
                "alice is poor",
            ),
            (
                "let who; for i in 0..2 { who = actors[i]; invariant(`${who} is poor`, || held.call(who) < 9); }",
                "fail",
                "alice is poor",
            ),
            (
                r#"let all = []; for who in actors { all.push(track(|| held.call(who))); }
                sim.withdraw("alice", "usd", 1); expect(all[1]).stable(); expect(all[0]).stable();"#,
                "fail",
                "the subject changed",
            ),
            (
                r#"let seen = []; for who in actors { on_call(#{ kind: "deposit", peer: who }).then(|frame| seen.push(who)); }
                for who in actors { sim.deposit(who, "usd", 1); } expect(seen).eq(actors);"#,
                "pass",
                "",
            ),
        ],
    );
    campaign(
        "",
        r#"let owed = #{ x: 0, y: 0 };
        for key in owed.keys() { action(key, || { owed[key] += 1; }); }
        invariant("x owes nothing", || owed.x == 0);"#,
    )
    .crun("p.rhai")
    .exits(1)
    .says("x();");
}

#[test]
fn a_generator_that_its_variable_outgrows_is_an_error() {
    let run = |generators: &str, change: &str| {
        let set_up = format!(
            r#"let ids = ["first", "second"]; let model = #{{ ids: ids, by_id: #{{ first: 1 }} }}; let kept = ids;
            action("change", || {{ {change}; }});
            let generators = {generators};
            action("use", generators, |a| assert(true));"#
        );
        campaign("runs: 8", &set_up).crun("p.rhai")
    };
    for (generators, change) in [
        ("#{ id: ids }", "ids.push(`id ${ids.len()}`)"),
        ("#{ id: ids }", "ids[0] = `id`"),
        ("#{ id: model.ids }", "model.ids.push(`id`)"),
        ("#{ id: model.by_id.keys() }", "model.by_id.other = 1"),
        ("#{ id: 0..ids.len() }", "ids.push(`first`)"),
        ("#{ id: 0..=model.ids.len - 1 }", "model.ids.push(`first`)"),
    ] {
        run(generators, change).exits(2).says("the generator `id` is a copy").says("p.rhai:4:");
    }
    for (generators, change) in [
        ("#{ id: kept }", "ids.push(`id`)"),
        ("#{ id: ids }", "model.ids.push(`id`); ids.reverse(); ids.pop()"),
        ("#{ id: model.by_id.keys() }", "model.by_id.first += 1"),
        ("#{ id: 0..1000 }", "ids.push(`id`)"),
    ] {
        run(generators, change).exits(0);
    }
}
