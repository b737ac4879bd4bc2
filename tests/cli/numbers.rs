//! No number is rounded, wrapped, joined as text or ordered by its letters.

use crate::project::{Project, judge, judge_on};

#[track_caller]
fn all_hold(conditions: &[&str]) {
    let bodies = Vec::from_iter(conditions.iter().map(|it| format!("assert({it})")));
    judge("", &Vec::from_iter(bodies.iter().map(|body| (body.as_str(), "pass", ""))));
}

#[test]
fn exact_numbers_mix_with_each_other_and_with_integers_and_floats() {
    all_hold(&[
        &format!(r#"big(2) ** 256 - 1 == big("0x{}")"#, "f".repeat(64)),
        "(big(1) << 512) >> 511 == 2 && 1 << big(70) == big(2) ** 70",
        "big(9223372036854775807) + 1 > 9223372036854775807 && -big(7) / 2 == -3 && 7 % big(4) == 3",
        r#"dec("0.1") + 0.2 == dec("0.3") && 0.1 + dec("0.2") == 0.3 && dec("1.50") == 1.5"#,
        r#"(dec("19.99") * 3).to_string() == "59.97" && `${dec("100.00") / 4}` == "25.00""#,
        r#"dec(100).div(3, 2, "up") == 33.34 && dec("2.5").round(0, "half_even") == 2"#,
        r#"dec("-2.5").round() == -3 && dec("-2.5").floor() == -3 && dec("2.1").ceiling() == 3"#,
        r#"max(big(1), dec("1.5")) == 1.5 && min(3, big(2)) == 2 && abs(dec("-1.5")) == 1.5"#,
        r#"type_of(big("1") + 1) == "big" && type_of(big(1) + dec(1)) == "dec""#,
        r#"big(255).to_hex() == "ff" && dec("3.00").to_int() == 3 && dec("0.5").to_float() == 0.5"#,
        r#"{ let n = 1; n += big(1); n <<= 70; n *= dec("0.5"); n == big(2) ** 70 }"#,
        r#"big(3) in 0..4 && dec("3.5") !in 0..=3 && dec("1.0") in [1, 2] && [big(1)] == [1]"#,
        r#"switch dec("2.0") { 2 => true, _ => false } && switch big(3) { 0..5 => true, _ => false }"#,
        r#"switch dec("4.99999999999999999999") { 5.0 => false, 0..5 => true, _ => false }"#,
        r#"secret(dec("1.25")) * 2 == 2.5 && secret(big(2) ** 200) + 1 > big(2) ** 200"#,
        r#"parse_json(`{"a": 1.000000000000000001}`).a == dec("1.000000000000000001")"#,
        r#""fee " + dec("0.10") == "fee 0.10" && big(5) + " units" == "5 units" && "n" + 1 == "n1""#,
    ]);
}

#[test]
fn a_float_does_not_round_a_large_integer() {
    all_hold(&[
        "{ let wei = 1_000_000_000_000_000_001; wei - 1e18 == 1 && wei / 1e18 > 1 && 1e18 + 1 == wei }",
        "{ let wei = 10 ** 18 + 1; wei *= 1.0; wei -= 1e18; wei == 1 }",
        "{ let total = 0.0; total += 10 ** 18 + 1; total - 10 ** 18 == 1 && max(10 ** 18 + 1, 0.0) > 10 ** 18 }",
        "{ let small = 7; type_of(small * 0.5) == `f64` && small / 2 == 3 && small % 4 == 3 }",
        "{ let bits = 1; let n = 8; n >>= bits; n >> bits == 2 && big(8) >> bits == 4 && -1 >> 64 * bits == -1 }",
    ]);
    let back = ["3 >> -63", "let n = 3; n >>= -63"];
    judge("assert(true);", &back.map(|body| (body, "error", "takes 0 to 63 bits")));
}

#[test]
fn what_cannot_be_exact_is_an_error_that_names_the_fix() {
    judge(
        "assert(true);",
        &[
            ("dec(100) / 3", "error", "a.div(b, 2"),
            ("try { big(1) / 0 } catch {}", "error", "divided by zero"),
            (r#"big("1.5")"#, "error", "has a fraction"),
            (r#"dec("1.5").to_int()"#, "error", "has a fraction"),
            ("(big(1) << 63).to_int()", "error", "does not fit"),
            (r#"dec("1,000.50")"#, "error", "not a number"),
            ("dec(())", "error", "takes a number or its text"),
            (r#"dec(1).round(2, "half_evn")"#, "error", "did you mean `half_even`"),
            ("let n = big(2); loop { n *= n; }", "error", "4096 bits"),
            ("9223372036854775807 + 1", "error", "`big(x)`"),
            (r#"parse_float("1.000000000000000001")"#, "error", "dec(text)"),
            (r#"big(2) * "3""#, "error", "takes numbers"),
        ],
    );
    for literal in ["1.000000000000000001", "1e999", "9007199254740993.0"] {
        let project = Project::with_body(&format!("expect({literal}).gt(0);"));
        project.crun("p.rhai").exits(2).says("a float would round").says("p.rhai:2:");
    }
}

#[test]
fn numbers_in_text_are_ordered_by_value_or_refused() {
    all_hold(&[
        r#""100.00" > "20.00" && "-5" < "-3" && "-100" < "20" && "0x10" > "0x9" && "1e3" > "200""#,
        &format!(r#""1{}" > "5000000000000000000000""#, "0".repeat(77)),
        r#"max("100", "20") == "100" && min("-1", "-2") == "-2" && "007" != "7""#,
        r#"["100.5", "20", "-3"].order() == ["-3", "20", "100.5"]"#,
        r#"{ let all = [dec("2.5"), 1, big(3), 0.5]; all.sort_desc(); all == [3, 2.5, 1, 0.5] }"#,
        r#"[0.3, 0.1, 0.2].order(|a, b| a - b) == [0.1, 0.2, 0.3] && [2, 1].order(|a, b| a < b) == [1, 2]"#,
        r#"["b", "10", "", "9"].order() == ["", "9", "10", "b"] && ["user9", "user10"].order() == ["user10", "user9"]"#,
        r#"'a' > '9' && "user10" < "user9" && "INV-10" < "INV-9""#,
        r#""alice" < "bob" && "2027-01-05" < "2027-10-01" && "12345678" < "9abcdef0" && "tx_07" < "tx_10""#,
        r#"big(10) ** 19 == "10000000000000000000" && 5 < "10000000000000000000" && dec(5) < "20.00""#,
    ]);
    let misled = "their letters would order wrongly";
    judge(
        "",
        &[
            (r#"expect("100.00").le("20.00")"#, "fail", "`le` does not hold"),
            (r#"expect("$100").le("$20")"#, "fail", misled),
            (r#"expect("1,000.00").le("2,00")"#, "fail", misled),
            (r#"expect("-5 USD").gt("-3 USD")"#, "fail", misled),
            (r#"["$100", "$20"].sort()"#, "fail", misled),
            (r#"expect("0.00").ne("0")"#, "fail", "are the same number"),
            (r#"expect("NaN").gt("100")"#, "fail", "text that is no number"),
            (r#"expect("100").ne(20)"#, "fail", "`dec(text)`"),
            ("[2, 1].sort(|a, b| ())", "error", "must return a number or a bool"),
        ],
    );
}

#[test]
fn numbers_are_never_joined() {
    let bodies = [
        "text + 1",
        "1.5 + text",
        "text + text",
        "text - text",
        "text += 1",
        "text += text",
        "let total = 0; total += text",
        "let row = #{ sum: text }; row.sum += text",
        "big(1) + text",
        "secret(1) + text",
        "let n = 0; n = text; n + n",
        "let n = 0; for i in 0..2 { n += n; n = text; }",
        "let n = 0; let set = || n = text; set.call(); n + n",
        "let twice = |n| { n + n; for n in 0..1 {} }; twice.call(text)",
        "let twice = || { let sum = text + text; let text = 1; }; twice.call()",
        "let n = 0; try { throw text; } catch (n) { n + n; }",
    ];
    judge(
        r#"let text = "100"; assert(true);"#,
        &bodies.map(|body| (body, "error", "treat a number as text")),
    );
    all_hold(&[
        r#"{ let n = "1"; n + "000" == "1000" && `${n}${n}` == "11" && n + "." + n == "1.1" }"#,
        r#"{ let text = "0" + 5; text += "0"; text + "0" == "0500" }"#,
    ]);
}

#[test]
fn nan_and_infinity_satisfy_no_check() {
    let checks = [
        "assert(!(x < 1.0))",
        "assert(x > 1 || true)",
        "assert(x != 1.0)",
        "expect(x).gt(0)",
        "expect(x).ne(())",
        "expect(x).present()",
        "expect([x]).ne([1.0])",
        "expect(big(1)).lt(x)",
        "assert(x !in 0..5)",
        "assert(max(0.0, x) >= 0.0)",
        "assert(dec(x) != ())",
        "[x, 1.0].sort()",
    ];
    for (x, word) in [("0.0 / 0.0", "NaN"), ("1.0 / 0.0", "infinite")] {
        judge(&format!("let x = {x};"), &checks.map(|check| (check, "fail", word)));
        judge(&format!("let x = {x};"), &[("assert(x != () && !x.is_finite())", "pass", "")]);
    }
}

#[test]
fn a_token_takes_and_gives_exact_numbers() {
    let fixture = r#"{"version": 1, "tokens": ["usd"], "accounts": [{"actor": "a", "token": "usd", "public": 70000000000000000001}]}"#;
    let project = Project::with_body(
        r#"let sim = simulator(#{ fixture: "f.json" });
        sim.deposit("a", "usd", big(10) ** 19);
        sim.deposit("a", "usd", dec("10000000000000000000.00"));
        expect(sim.escrow("usd") + 1).eq(big("20000000000000000001"));
        expect(sim.public_balance("a", "usd")).eq("50000000000000000001").gt("6");"#,
    );
    project.write("f.json", fixture).crun("p.rhai").exits(0);
    judge_on(
        "double",
        r#"let sim = simulator(); sim.register("a", "usd");"#,
        &[
            (r#"sim.deposit("a", "usd", dec("1.5"))"#, "error", "has a fraction"),
            (r#"sim.deposit("a", "usd", big(2) ** 127)"#, "error", "2^127 - 1"),
        ],
    );
}

#[cfg(unix)]
mod replies {
    use crate::campaigns::campaign;
    use crate::project::Project;
    use crate::replier::with_replies;

    const REPLY: &str = "[1.000000000000000001, 1.50, 1e2, 18446744073709551617, 7, \"2.5\"]";

    #[test]
    fn a_reply_keeps_every_digit_in_the_script_and_the_transcript() {
        let project = Project::with_body(
            r#"let api = service("api");
            let got = api.request("read").value;
            expect(got.map(|it| type_of(it))).eq(["dec", "dec", "dec", "big", "i64", "string"]);
            expect(got[0]).gt(1).lt(dec("1.00000000000000001"));
            expect(got[3] - 1).eq(big(2) ** 64);
            expect(api.request("echo", #{ sent: got }).value.sent).eq(got);"#,
        );
        let project = with_replies(project, &[("read", REPLY)]);
        let transcript = project.transcript("p.rhai");
        assert!(
            transcript.contains(
                r#""value":[1.000000000000000001,1.5,100.0,18446744073709551617,7,"2.5"]"#
            ),
            "{transcript}"
        );
        assert!(
            transcript.contains(
                r#""sent":[1.000000000000000001,1.5,100,"18446744073709551617",7,"2.5"]"#
            ),
            "{transcript}"
        );

        project.crun("p.rhai --bless").exits(0);
        project.edit("read.reply", "1.50", "1.5").crun("p.rhai --check").exits(0);
        project
            .edit("read.reply", "001,", "002,")
            .crun("p.rhai --check")
            .exits(1)
            .says("1.000000000000000002");
    }

    #[test]
    fn texts_from_a_reply_are_not_joined_even_in_a_module() {
        let project = Project::of(
            r#"import "./sums" as sums; scenario("s", || {
            let got = service("api").request("read").value;
            expect(sums::add(got.a, got.b)).ne(());
        });"#,
        );
        let project = with_replies(project, &[("read", r#"{"a": "100", "b": "20"}"#)]);
        project.write("sums.rhai", "fn add(a, b) {\n a + b }");
        project.crun("p.rhai").exits(2).says("treat a number as text").says("sums.rhai:2:4");
        project.write("sums.rhai", "fn add(a, b) { dec(a) + dec(b) }").crun("p.rhai").exits(0);
    }

    #[test]
    fn nan_is_not_sent_and_a_number_past_the_limit_is_not_read() {
        let sending = Project::with_body(r#"service("api").request("echo", #{ x: 0.0 / 0.0 });"#);
        with_replies(sending, &[]).crun("p.rhai").exits(1).says("NaN");
        let reading = Project::with_body(r#"expect(service("api").request("read")).accepted();"#);
        with_replies(reading, &[("read", "1e999999999")]).crun("p.rhai").exits(3).says("4096 bits");
    }

    #[test]
    fn a_saved_choice_comes_back_as_the_kind_of_number_that_it_was() {
        let project = campaign(
            "",
            r#"action("a", #{ x: [0.5], y: [dec("0.10")], z: [big(2) ** 70] }, |a| {
            assert(`${type_of(a.x)} ${a.y} ${type_of(a.z)}` != "f64 0.10 big");
        });"#,
        );
        project.crun("p.rhai").exits(1).says("shrunk");
        project.crun("p.rhai").exits(1).says("saved earlier");
    }
}
