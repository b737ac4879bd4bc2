//! A scenario sees nothing that another did, and imports work wherever a closure runs.

use crate::project::Project;

#[test]
fn captured_variables_are_copied_at_the_declaration() {
    let project = Project::of(
        r#"
        let list = [];
        let add = |item| list.push(item);
        for number in 0..20 {
            scenario(`number ${number}`, || {
                add.call(number);
                expect(list).eq([number]);
                log(number);
            });
        }
        list.push("later");
        "#,
    );
    let transcript = project.transcript("p.rhai -j 1");
    assert!((0..20).all(|number| transcript.contains(&format!("{{\"note\":{number}}}"))));
}

#[test]
fn a_closure_in_a_constant_or_a_module_cannot_carry_state() {
    let counter = "let calls = 0; export const COUNTER = #{ next: || { calls += 1; calls } };";
    for (pack, counter_name) in [(counter, "COUNTER"), ("import \"./m\" as m;", "m::COUNTER")] {
        let project = Project::of(&format!(
            "{pack} scenario(\"s\", || {{ let next = {counter_name}.next; assert(next.call() == 1) }});"
        ));
        project.write("m.rhai", counter).crun("p.rhai").exits(2).says("cannot change `calls`");
    }
}

#[test]
fn top_level_imports_and_constants_work_in_scenarios_hooks_and_invariants() {
    let project = Project::of(
        r#"
        import "./lib/helpers" as helpers;
        const LIMIT = 7;
        fn limit() { global::LIMIT + helpers::one() }
        fn check() { expect([limit(), helpers::NAME]).eq([8, "helpers"]); }

        scenario("everywhere", || {
            let sim = simulator();
            on_call().then(|frame| { check(); expect(LIMIT + helpers::one()).eq(8); });
            invariant("too", || { check(); LIMIT == 7 });
            helpers::register(sim);
            check();
        });
        helpers::declare("made by a module", || check());
        scenario("with its own import", || {
            import "./lib/inner" as inner;
            expect(inner::one()).eq(1);
        });
        "#,
    );
    project.write("lib/inner.rhai", "fn one() { 1 }").write(
        "lib/helpers.rhai",
        r#"import "./inner" as inner;
        export const NAME = "helpers";
        fn one() { inner::one() }
        fn register(sim) { sim.register("alice", "usd") }
        fn declare(name, body) {
            scenario(name, body);
            scenario(name + " alone", || expect(inner::one()).eq(1));
        }"#,
    );
    project.crun("p.rhai").exits(0).says("4 passed");
    project.edit("p.rhai", "import \"./lib/inner\" as inner;", "").edit(
        "p.rhai",
        "inner::one()",
        "1",
    );
    project.crun("p.rhai").exits(0).says("4 passed");
}

#[test]
fn a_scenario_is_the_same_alone_after_another_and_on_eight_threads() {
    let body = r#"|| { let sim = simulator(); sim.register("a", "usd"); sim.deposit("a", "usd", random(1..=999));
        log([random(0..1000000), sim.observe("state.root"), || 1]);
        try { (|x| 1 / x).call(0) } catch (error) { log(error) } assert(true); }"#;
    let names = ["A", "C", "D", "B", "E"];
    let project =
        Project::of(&names.map(|name| format!("scenario(\"{name}\", {body});\n")).concat());
    let block_of_b = |line: &str| {
        let transcript = project.transcript(line);
        let from_b = &transcript[transcript.find("{\"scenario\":\"B\"}").unwrap()..];
        from_b[..from_b.find("\"digest\"").unwrap() + 76].to_owned()
    };
    let alone = block_of_b("p.rhai -k B");
    assert_eq!(block_of_b("p.rhai -j 1"), alone);
    assert_eq!(block_of_b("p.rhai -j 8"), alone);
    assert_eq!(block_of_b("p.rhai --shard 2/2"), alone);
    assert_ne!(block_of_b("p.rhai -k B --seed 1"), alone);
}

#[test]
fn backends_hooks_and_random_are_errors_outside_a_scenario() {
    for call in ["simulator()", "on_call(#{})", "random(1..6)", "expect(1)", "assert(true)"] {
        let project = Project::of(&format!(
            "try {{ {call}; }} catch {{}}\nscenario(\"s\", || assert(true));"
        ));
        project.crun("p.rhai").exits(2).says("works only inside a scenario").says("p.rhai:1:");
    }
    let project = Project::with_body("import \"./m\" as m; assert(true);");
    project
        .write("m.rhai", "random(1..6);")
        .crun("p.rhai")
        .exits(2)
        .says("works only inside a scenario");
    Project::with_body("scenario(\"inner\", || assert(true));")
        .crun("p.rhai")
        .exits(2)
        .says("inside another");
}
