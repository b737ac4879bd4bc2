//! The sandbox, and what happens past each limit.

use crate::project::{FUNDED, Project, judge};

#[test]
fn scripts_have_no_clock_and_no_eval() {
    let withheld = ["timestamp()", "sleep(1)", "sleep(1.0)", "exit(1)", "get_fn_metadata_list()"];
    judge("assert(true);", &withheld.map(|body| (body, "error", "not available")));
    Project::with_body("eval(\"1\");").crun("p.rhai").exits(2).says("eval");
}

#[test]
fn scripts_read_no_file_outside_their_project() {
    let project = Project::new();
    project
        .write("outside.rhai", "fn f() { 1 }")
        .write("inner/crun.toml", "")
        .write("inner/lib.rhai", "fn f() { 1 }");
    let absolute = project.path("inner/lib").display().to_string();
    for (path, code, message) in [
        ("../lib", 0, "1 passed"),
        ("../../outside", 2, "outside the pack's project"),
        (&absolute, 2, "absolute"),
    ] {
        project.write(
            "inner/packs/p.rhai",
            format!("import {path:?} as m; scenario(\"s\", || assert(m::f() == 1));"),
        );
        project.crun("inner/packs").exits(code).says(message);
    }
}

#[test]
fn an_endless_loop_or_recursion_ends_under_default_limits() {
    let project = Project::of(
        r#"fn down(n) { down(n + 1) }
        scenario("loop", || { loop {} });
        scenario("recursion", || down(0));
        scenario("caught recursion", || { assert(true); try { down(0) } catch {} });
        scenario("innocent", || assert(true));"#,
    );
    let run = project.crun("p.rhai");
    run.exits(2)
        .says("passed its limit of")
        .says("calls nest deeper than the limit")
        .says("1 passed, 3 failed");
}

#[test]
fn each_budget_stops_its_own_kind_of_loop() {
    for (limit, body, message) in [
        (
            "operations=1000",
            "loop { try { [1].map(|x| { loop {} }) } catch {} }",
            "1000 operations",
        ),
        ("calls=50", r#"loop { sim.deposit("bob", "usd", 1); }"#, "50 backend calls"),
        ("memory=8", "let all = []; loop { all.push([1, 2, 3]); }", "8 MiB of memory"),
        ("memory=8", r#"let text = "x"; loop { text += text; }"#, "8 MiB of memory"),
        ("memory=8", "blob(1 << 40);", "limit of memory"),
        ("memory=8", "[1].pad(9223372036854775807, 0);", "limit of memory"),
        ("seconds=1", "let all = []; all.pad(100_000, 0); loop { all.index_of(1); }", "1 seconds"),
    ] {
        Project::with_body(&format!("{FUNDED} {body}"))
            .crun(&format!("p.rhai --limit {limit}"))
            .exits(2)
            .says(message)
            .says("p.rhai");
    }
    Project::of("loop {}")
        .crun("p.rhai --limit operations=1000")
        .exits(2)
        .says("1000 operations")
        .says("p.rhai");
}

#[test]
fn a_deeply_nested_value_is_refused_wherever_it_is_walked() {
    let uses = [
        "log(deep)",
        "print(deep)",
        "`${deep}`",
        "expect(deep).present()",
        "deep == deep",
        "#{ a: deep }.to_json()",
    ];
    let set_up = "assert(true); let deep = []; for level in 0..5000 { deep = [take(deep)]; }";
    judge(set_up, &uses.map(|body| (body, "error", "nests deeper than the limit of 64")));
}

#[test]
#[cfg(unix)]
fn a_value_too_deep_to_free_is_an_error_and_no_crash() {
    let project =
        Project::with_body("let chain = || 1; loop { let link = chain; chain = || link; }");
    project.crun("p.rhai").exits(2).says("p.rhai, in s: a value nests deeper");
}

#[test]
fn sizes_and_depths_have_limits() {
    let nested = format!("let x = {}1{};", "(".repeat(5000), ")".repeat(5000));
    Project::of(&nested).crun("p.rhai").exits(2).says("nests deeper than the limit of 256");
    Project::of(&" ".repeat((16 << 20) + 1))
        .crun("p.rhai")
        .exits(2)
        .says("larger than the limit of 16 MiB");
    judge(
        r#"assert(true); let long = ""; long.pad(300_000, 'x');"#,
        &[
            ("log(long)", "error", "limit of 64 KiB"),
            (r#"simulator().register(long, "usd")"#, "error", "limit of 1024 bytes"),
        ],
    );
    let project = Project::of(
        "fn down(n) { if n == 0 { 0 } else { down(n - 1) + 1 } } scenario(\"s\", || assert(down(300) == 300));",
    );
    project.crun("p.rhai").exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn many_threads_leave_a_script_its_memory_under_a_cap_on_address_space() {
    let project = Project::of(
        r#"for n in 0..16 { scenario(`${n}`, || { for i in 0..50000 {} assert(true) }); }
        scenario("large", || assert(blob(400 << 20).len() > 0));"#,
    );
    project.shell("ulimit -v 2500000; crun p.rhai -j 16").exits(0);
}

#[test]
fn each_fixed_limit_admits_what_it_states_and_no_more() {
    let name = |size: usize| format!("scenario(\"{}\", || assert(true));", "x".repeat(size));
    let in_scenario = |body: String| format!("scenario(\"s\", || {{ {body}; assert(true) }});");
    // A note is measured with its quotes.
    let note = |size: usize| in_scenario(format!("log(\"{}\")", "x".repeat(size - 2)));
    let value = |depth| in_scenario(format!("let v = 1; for n in 0..{depth} {{ v = [v] }} log(v)"));
    let imports = |depth: usize| format!("import \"./m{depth}\" as m; {}", name(1));
    let script = |size: usize| name(1) + &" ".repeat(size - name(1).len());

    let project = Project::new();
    project.write("m1.rhai", "");
    for depth in 2..=33 {
        project.write(&format!("m{depth}.rhai"), format!("import \"./m{}\" as m;", depth - 1));
    }
    let limits: [(&dyn Fn(usize) -> String, usize); 5] =
        [(&name, 1024), (&note, 64 << 10), (&value, 64), (&imports, 32), (&script, 16 << 20)];
    for (source, limit) in limits {
        project.write("p.rhai", source(limit)).crun("p.rhai --transcript t.jsonl").exits(0);
        project.crun("diff t.jsonl t.jsonl").exits(0);
        project.write("p.rhai", source(limit + 1)).crun("p.rhai").exits(2).says("the limit of");
    }
}
