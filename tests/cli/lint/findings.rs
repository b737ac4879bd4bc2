//! Each kind of mistake. `^` stands before the place that the finding must name.

use crate::project::Project;

const PRELUDE: &str = r#"import "std/token" as token; import "./m" as m; const STAKE = 5; let table = [];
    fn pay(sim, amount) { 0 } let sim = token::funded("usd", #{}); let any = table[0];"#;
const MODULE: &str = r#"import "std/checks" as checks; export const RATE = 1; const HIDDEN = 2;
    fn open() { 1 } private fn shut() { 2 }"#;

#[track_caller]
fn finds(cases: &[(&str, &str)]) {
    let project = Project::new();
    project.write("m.rhai", MODULE);
    for (index, (script, _)) in cases.iter().enumerate() {
        project
            .write(&format!("{index}.rhai"), format!("{PRELUDE}\n{}", script.replacen('^', "", 1)));
    }
    let run = project.crun("lint .");
    run.exits(2).says(&format!("\n{} problem", cases.len()));
    for (index, (script, said)) in cases.iter().enumerate() {
        let place = format!("/{index}.rhai:3:{}]", script.find('^').unwrap() + 1);
        let finding = run.text.split("\n\n").find(|finding| finding.contains(&place));
        assert!(finding.is_some_and(|text| text.contains(said)), "{script}\n{place}\n{}", run.text);
    }
}

#[test]
fn unknown_functions_and_methods() {
    finds(&[
        ("^simulater();", "did you mean `simulator`?"),
        ("^pya(sim, 1);", "did you mean `pay`?"),
        (r#"sim.^depsit("a", "usd", 1);"#, "did you mean `deposit`?"),
        ("any.first[0].^lenn();", "did you mean `len`?"),
        ("sim.^push(1);", "unknown method `push` of this Simulator"),
        (r#"^cash_out(sim, "a", "usd");"#, "did you mean `token::cash_out(...)`?"),
        ("token::^fundd(sim, 1, 2, 3);", "did you mean `fund`?"),
        ("^tokne::kinds([]);", "did you mean `token`?"),
        ("m::checks::^observation(sim);", "did you mean `observations`?"),
        ("m::^shut();", "private to its module"),
        (r#"{ import "./m" as inner; } ^inner::open();"#, "unknown module `inner`"),
        (r#"Fn(^"pya");"#, "did you mean `pay`?"),
        ("let f = || || [#{ a: `${^lgo(1)}` }];", "did you mean `log`?"),
        ("loop { break ^lgo(1); }", "did you mean `log`?"),
        ("try { switch 1 { 1 if ^lgo(1) => 2 } } catch {}", "did you mean `log`?"),
        ("let f = |x| x; ^f(1);", "`f.call(...)`"),
        ("^sleep(1);", "scripts have no clock"),
        (r#"sim.merge("a", "usd").^reasn;"#, "did you mean `reason`?"),
        (r#"sim.merge("a", "usd").^reason();"#, "it is a property"),
        ("expect(1).^accepted;", "it is a method"),
    ]);
}

#[test]
fn wrong_arguments() {
    finds(&[
        ("^pay(sim);", "`pay` takes 2 arguments, not 1"),
        ("sim.^pay(1);", "before the dot stands `this`"),
        (r#"sim.^transfer("a", "b", 5);"#, "`transfer` takes 4 or 5 arguments, not 3"),
        (r#"any.^merge("a");"#, ".merge(actor: string, token: string) -> Outcome"),
        (r#"sim.^transfer("a", "b", 5, #{});"#, "takes (string, string, integer, map)"),
        ("token::^kinds();", "it is defined as: kinds(events)"),
        ("expect(1).^eq();", "`eq` takes 1 argument, not 0"),
        ("table.^push();", "`push` takes 1 argument, not 0"),
        ("^type_of();", "takes 1 argument"),
        ("let f = |a| a + STAKE; f.^call(1, 2);", "the closure takes 1 argument, not 2"),
        (r#"Fn("pay").^call(1);"#, "`pay` takes 2 arguments, not 1"),
        (r#"scenario("s", ^|sim| assert(true));"#, "is called with 0 arguments, and takes 1"),
    ]);
}

#[test]
fn unknown_variables() {
    finds(&[
        ("log(^tabel);", "did you mean `table`?"),
        ("^tabel = 1;", "did you mean `table`?"),
        ("let f = |x| || x + ^tabel;", "did you mean `table`?"),
        ("let f = || ^later; let later = 1;", "unknown variable `later`"),
        ("let f = || ^f.call();", "unknown variable `f`"),
        ("log(`${1 + ^tabel}`);", "did you mean `table`?"),
        ("if true { let inner = 1; } ^inner", "unknown variable"),
        ("for (item, index) in table {} ^index", "unknown variable"),
        ("try {} catch (error) {} ^error", "unknown variable"),
        ("table[^index].a = 1;", "unknown variable"),
        ("fn f() { ^STAKE }", "`global::STAKE`"),
        ("fn f() { || ^table }", "pass it as an argument"),
        ("fn f() { global::^STAKES }", "did you mean `STAKE`?"),
        ("m::^HIDDEN", "unknown constant `m::HIDDEN`"),
        ("export ^tabel;", "did you mean `table`?"),
    ]);
}

#[test]
fn literal_names_and_checks_that_check_nothing() {
    finds(&[
        (r#"scenario("s", #{ ^tag: [] }, || 1);"#, "did you mean `tags`?"),
        (r#"sim.merge("a", "usd", #{ ^singer: any });"#, "did you mean `signer`?"),
        (r#"any.withdraw("a", "usd", 1, #{ proof: ^"froged" });"#, "did you mean `forged`?"),
        (r#"on_call(#{ kind: ^"tranfser" }).drop();"#, "did you mean `transfer`?"),
        (r#"on_call().equivocate(^"flipbit");"#, "did you mean `flip-bit`?"),
        (r#"supports(^"duoble");"#, "did you mean `double`?"),
        (r#"divergence("d", #{ op: ["merge", ^"thwa"] }, || 1);"#, "did you mean `thaw`?"),
        (r#"expect(sim.merge("a", "usd")).rejected(^"frozn");"#, "did you mean `frozen`?"),
        (r#"expect(any).rejected(#{ stage: ^"engin" });"#, "did you mean `engine`?"),
        ("^expect(1 == 2); 1", "has no operator"),
        (r#"scenario("s", || { if true { ^expect(any).on("formal") } });"#, "has no operator"),
        ("^on_call(); 1", "has no action"),
        (r#"expect(sim.merge("a", "usd")).^present();"#, "every Outcome is present"),
        ("let x = ^9223372036854775808;", "does not fit in 64 bits"),
    ]);
}

#[test]
#[cfg(feature = "market")]
fn a_misspelt_property_of_an_agent_s_tick() {
    finds(&[(r#"market("m").run(|tick| buy(tick.^prise));"#, "did you mean `price`?")]);
}
