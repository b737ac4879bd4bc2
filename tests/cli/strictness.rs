//! Where Rhai, left to itself, would let a mistake pass.

use crate::project::{FUNDED, Project, judge};

#[test]
fn try_does_not_catch_a_slip_of_the_pen() {
    let cases = [
        ("model.hled", "did you mean `held`?"),
        ("(|| [1].map(|x| x + model.hled)).call()", "unknown property"),
        ("balance.len()", "no form of `len`"),
        ("if balance { }", "expecting bool"),
        ("balance.held", "held"),
        ("nowhere::f()", "unknown module"),
        ("for x in balance { }", "iterable"),
        ("try { throw 1 } catch { model.hled }", "unknown property"),
        ("let x = loop { break { try { model.hled } catch { } 1 } }", "unknown property"),
    ];
    let bodies = cases.map(|(slip, _)| format!("try {{ {slip}; }} catch (error) {{ log(error) }}"));
    let cases = Vec::from_iter(bodies.iter().zip(cases).map(|(body, it)| (&**body, "error", it.1)));
    judge("let balance = 1; let model = #{ held: 1 }; assert(true);", &cases);

    let project =
        Project::of("import \"./m\" as m;\nscenario(\"s\", || { m::f(); assert(true) });");
    project.write("m.rhai", "fn f() {\n  try { typo } catch {}\n}");
    project.crun("p.rhai").exits(2).says("unknown variable `typo`").says("m.rhai:2:9");
    Project::of("try { typo } catch {}").crun("p.rhai").exits(2).says("p.rhai:1:7");
}

#[test]
fn try_still_catches_what_is_thrown_and_what_depends_on_the_data() {
    let bodies = [
        "try { let b = 2; throw a + b; } catch (thrown) { caught = thrown == 3 && a == 1; }",
        "try { a / 0; } catch { caught = true; }",
        "try { [1][a]; } catch { caught = true; }",
        r#"try { parse_int("x"); } catch { caught = true; }"#,
        "try { try { throw 7; } catch { throw; } } catch (again) { caught = again == 7; }",
        "for i in 0..9 { try { if i < 2 { continue; } caught = i == 2; break; } catch {} }",
        "caught = (|| { try { return true; } catch {} false }).call();",
    ]
    .map(|body| format!("{body} assert(caught);"));
    judge("let a = 1; let caught = false;", &bodies.each_ref().map(|body| (&**body, "pass", "")));
}

#[test]
fn a_switch_takes_the_arm_that_is_equal() {
    let truths = [
        r#"switch sim.inspect_private_balance("alice", "usd") { 900_000 => true, _ => false }"#,
        "switch secret(-5) { 5 => false, -5 => true, _ => false }",
        "switch secret(5) { 0..5 => false, 5..=9 => true, _ => false }",
        "switch secret(7) { 0..5 => false, 5..=9 => true, _ => false }",
        "switch secret(5) { 5 if false => false, 4 | 6 => false, _ => true }",
        "switch [secret(1), 2] { [1, 2] => true, _ => false }",
        "switch 2.0 { 2 => true, _ => false }",
        "switch 2 { 2.0 if false => false, 2 => true, _ => false }",
        r#"switch [1.0, #{ a: [-2], b: () }] { [1, #{ b: (), "a": [-2] }] => true, _ => false }"#,
        r#"switch () { 1 => false, "a" => false, _ => true }"#,
        r#"switch "a" { 1 => false, "a" => true, () => false }"#,
        r#"switch sim.merge("bob", "usd").reason { "frozen" => false, "empty_merge" => true }"#,
    ]
    .map(|truth| format!("assert({truth})"));
    judge(FUNDED, &truths.each_ref().map(|body| (&**body, "pass", "")));
    judge(
        &format!("{FUNDED} assert(true);"),
        &[
            (r#"switch "1" { 1 => assert(false), _ => () }"#, "fail", "cannot compare"),
            (r#"switch ["1"] { [1] => assert(false), _ => () }"#, "fail", "cannot compare"),
            (
                r#"switch [sim.merge("bob", "usd").reason] { ["emtpy_merge"] => assert(false) }"#,
                "error",
                "did you mean `empty_merge`?",
            ),
            (r#"switch secret(1) { "1" => assert(false), () => () }"#, "fail", "cannot compare"),
            (
                r#"switch `${[secret(1)]}` { "1" => assert(false) }"#,
                "error",
                "holds a private value",
            ),
            (
                r#"switch sim.merge("bob", "usd").reason { "emtpy_merge" => assert(false) }"#,
                "error",
                "did you mean `empty_merge`?",
            ),
        ],
    );
}

#[test]
fn a_shift_in_place_cannot_overflow() {
    judge(
        "let x = 3; let list = [3, 3]; assert(true);",
        &[
            ("x <<= 62;", "error", "does not fit in 64 bits"),
            ("try { list[1] <<= 64; } catch {}", "error", "does not fit in 64 bits"),
            ("x <<= 2; list[{ x += 1; 0 }] <<= 1; expect([x, list]).eq([13, [6, 3]]);", "pass", ""),
        ],
    );
}

#[test]
fn what_is_undefined_has_no_order() {
    let bodies = ["assert(!(ratio < 1.0))", "assert(!(1 >= ratio))", "expect(ratio).is_in(0..2)"];
    judge("let ratio = ();", &bodies.map(|body| (body, "fail", "`()` has no order")));
}

#[test]
fn a_system_is_always_present() {
    judge(FUNDED, &[("expect(sim).present()", "error", "every Simulator is present")]);
}

#[test]
fn an_optional_hook_must_name_somebody() {
    judge(
        &format!("{FUNDED} assert(true);"),
        &[
            (r#"on_call(#{ peer: "alcie" }).drop().optional();"#, "error", "did you mean `alice`?"),
            (r#"on_call(#{ to: "bbo" }).drop().optional();"#, "error", "did you mean `bob`?"),
            (r#"on_call(#{ from: "bob" }).drop().optional();"#, "pass", ""),
            (
                r#"on_call(#{ to: "carol" }).drop().optional(); sim.register("carol", "usd");"#,
                "pass",
                "",
            ),
        ],
    );
}

#[cfg(feature = "signing")]
#[test]
fn a_world_cannot_hide_a_misspelling() {
    judge(
        r#"import "std/signing" as signing; let w = signing::mobile_quorum("frost-ed25519");
        w.score("sign", #{ message: "m" }); w.abort("USER_CANCELLED"); assert(true);"#,
        &[
            ("expect(w).present();", "error", "every World is present"),
            (r#"on_call(#{ peer: "phnoe" }).drop().optional();"#, "error", "did you mean `phone`?"),
            (r#"on_call(#{ peer: "s2" }).drop().optional();"#, "pass", ""),
            (r#"expect(w.terminal.reason).ne("USER_CANCELED");"#, "error", "`USER_CANCELLED`?"),
            (r#"assert(w.terminal.reason != "user_cancelled");"#, "error", "`USER_CANCELLED`?"),
            (r#"expect(w.terminal.reason).ne("USER_CANCELLED");"#, "fail", "does not hold"),
            (r#"expect(w.terminal.reason).ne("keyshare-lost");"#, "pass", ""),
        ],
    );
}

#[cfg(feature = "market")]
#[test]
fn an_undefined_sortino_ratio_passes_no_negated_comparison() {
    let idle = r#"let card = market("choppy-range").run(|tick| hold());"#;
    judge(idle, &[("assert(!(card.sortino < 1.0))", "fail", "`()` has no order")]);
}
