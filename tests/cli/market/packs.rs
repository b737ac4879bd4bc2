//! `market` in packs.

use super::project;
use crate::project::judge;

const SET_UP: &str = r#"let m = market("fakeout-pump");
    let once = |qty| |tick| if tick.index == 3 { buy(qty) } else { hold() };"#;

#[test]
fn a_market_run_cannot_pass_falsely() {
    judge(
        SET_UP,
        &[
            ("m.run(|tick| hold());", "fail", "checked nothing"),
            ("expect(m.run(once.call(99)).trades).eq(0);", "fail", "leverage_cap"),
            ("expect(m.run(once.call(99)).refused).eq(1);", "pass", ""),
            (r#"expect(m.run(once.call(0)).refusals[0]).rejected("order_too_small");"#, "pass", ""),
            (r#"expect(m.run(once.call(0)).refusals[0]).rejected("leverage_cap");"#, "fail", ""),
            ("expect(m.run(|tick| hold()).sortino).ge(0.0);", "fail", ""),
            ("try { m.run(|tick| { assert(tick.index < 9); hold() }); } catch {}", "fail", ""),
            ("m.run(|tick| if tick.index < 9 { hold() });", "error", "on tick 9"),
            (
                "m.run(|tick| { if tick.index == 3 { buy(1); } hold() });",
                "error",
                "only makes a value",
            ),
            ("m.run(once.call(99)).refused; assert(true);", "fail", "nothing acts on it"),
            (
                "expect(m.run(|tick| if 0.0 / tick.index < 1 && tick.index < 3 { buy(1) } else { hold() }).trades).eq(2);",
                "pass",
                "",
            ),
            ("m.run(|tick| { assert(!(0.0 / tick.index > 1.0)); hold() });", "fail", "NaN"),
            ("m.run(|tick| hold()); assert(!(0.0 / 0.0 > 1.0));", "fail", "NaN"),
            ("m.run(|tick| buy(-1));", "error", "not -1.0"),
            ("m.run(|tick| buy(0.0 / 0.0));", "error", "not NaN"),
            (r#"m.run(|tick| buy("1"));"#, "error", "not a string"),
            (
                r#"expect(m.run(once.call(dec("0.1"))).trace_hash).eq(m.run(once.call(0.1)).trace_hash);"#,
                "pass",
                "",
            ),
            (
                "expect(m.run(once.call(big(2))).trace_hash).eq(m.run(once.call(2)).trace_hash);",
                "pass",
                "",
            ),
            ("m.run(|| hold());", "error", "|tick|"),
            ("m.run(|tick| tick.prize);", "error", "`price`"),
            ("m.run(|tick| tick.average(0));", "error", "1 or more"),
            ("m.buy_and_hold().sortina;", "error", "`sortino`"),
            (r#"market("luna-colapse");"#, "error", "`luna-collapse`"),
            (r#"market("choppy-range", #{ rules: "crucibel" });"#, "error", "`crucible`"),
            (r#"market("/prices.csv");"#, "error", "absolute"),
            (r#"llm(#{ provider: "ollama", base_url: "x" });"#, "error", "unknown option"),
        ],
    );
}

#[test]
fn hooks_and_invariants_act_on_orders() {
    let trades = |hook, count| format!("{hook}; expect(m.run(once.call(1)).trades).eq({count});");
    judge(
        SET_UP,
        &[
            (&trades(r#"on_call(#{ kind: "buy" }).duplicate()"#, 2), "pass", ""),
            (&trades(r#"on_call(#{ kind: "buy" }).drop()"#, 0), "pass", ""),
            (&trades(r#"on_call(#{ kind: "buy" }).drop_reply()"#, 1), "pass", ""),
            (&trades(r#"on_call(#{ kind: "sell" }).drop()"#, 1), "fail", "never fired"),
            (&trades(r#"on_call(#{ kind: "buy" }).deny("HALT")"#, 0), "fail", "HALT"),
            (&trades(r#"on_call().equivocate("flip-bit")"#, 0), "error", "not signed"),
            (
                r#"let held = 0.0; invariant("small", || held < 1.5);
                m.run(|tick| { held = tick.position; if held < 2.0 { buy(1) } else { sell(2) } });"#,
                "fail",
                "small",
            ),
        ],
    );
}

#[test]
fn an_agent_sees_the_past_and_keeps_its_variables_and_imports() {
    let project = project();
    project.write(
        "own.rhai",
        "fn size() { 2 } fn agent() { |tick| buy(size()) } fn play(m, f) { m.run(f) }",
    );
    let pack = r#"import "./own" as own; const FIRST = 0;
    scenario("s", || {
        let ticks = [];
        let m = market("three.csv");
        let agent = |tick| { ticks.push(tick); if tick.index == FIRST { buy(own::size()) } else { hold() } };
        expect(m.run(agent).trace_hash).eq(own::play(m, agent).trace_hash);
        expect(ticks[1].prices(9)).eq([100.0, 110.0]);
        expect([ticks[2].average(2), ticks[2].position, ticks[2].remaining]).eq([104.5, 2.0, 1]);
        expect(m.run(own::agent()).trades).eq(3);
    });"#;
    project.write("p.rhai", pack).crun("p.rhai").exits(0);
}

#[test]
fn the_transcript_holds_no_quantity_and_still_changes_with_one() {
    let project = project();
    let pack =
        r#"scenario("s", || assert(market("three.csv").run(|tick| buy(1.234567)).trades == 3));"#;
    let before = project.write("p.rhai", pack).transcript("p.rhai");
    assert!(before.contains(r#""rules":"standard""#) && !before.contains("234567"));
    assert_ne!(project.edit("p.rhai", "567", "568").transcript("p.rhai"), before);
}

#[test]
fn a_campaign_shrinks_to_the_smallest_losing_size() {
    let pack = r#"fuzz("f", || {
        action("trade", #{ size: 1..=200 }, |a| {
            let card = market("three.csv").run(|tick| if tick.index == 0 { buy(a.size) } else { hold() });
            expect(card.max_drawdown).lt(0.1);
        });
    });"#;
    project().write("p.rhai", pack).crun("p.rhai").exits(1).says("size: 100 }");
}

#[test]
fn an_invariant_sees_each_tick_with_no_trade_and_enters_the_transcript_only_if_it_breaks() {
    let pack = |cap: &str| {
        format!(
            r#"scenario("s", || {{
                let price = 100.0;
                invariant("under the cap", || price < {cap});
                market("three.csv").run(|tick| {{ price = tick.price; hold() }});
            }});"#
        )
    };
    let project = project();
    project
        .write("p.rhai", pack("105.0"))
        .crun("p.rhai")
        .exits(1)
        .says("`under the cap` is broken");
    let short = project.write("p.rhai", pack("111.0")).transcript("p.rhai");
    project.write("three.csv", project.read("three.csv") + "2026-01-04,100\n2026-01-05,100\n");
    assert_eq!(project.transcript("p.rhai").lines().count(), short.lines().count());
}
