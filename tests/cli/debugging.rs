//! `crun debug`, with commands from a pipe.

use std::io::Write;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::project::{Project, Run};

const PACK: &str = r#"import "std/token" as token;
const FEE = 3;
fn twice(n) { n * 2 }
scenario("pays", || {
    let sim = token::funded("usd", #{ alice: 900_000, bob: 0 });
    let paid = 0;
    for amount in [417_233, 20_000, 30_000] {
        sim.transfer("alice", "bob", "usd", amount);
        paid += 1;
    }
    log("all paid");
    expect(paid).eq(3);
});
scenario("pays too much", || {
    let sim = token::funded("usd", #{ alice: 900_000, bob: 0 });
    let unused = 41;
    assert(false);
});
"#;

const CAMPAIGN: &str = r#"fuzz("counts", || {
    let sim = simulator();
    sim.register("alice", "usd");
    let total = 0;
    action("add", #{ n: 1..=3 }, |a| {
        sim.deposit("alice", "usd", a.n);
        total += a.n;
    });
    invariant("it stays small", || total < 6);
});"#;

fn debug(options: &str, commands: &[&str]) -> Run {
    Project::of(PACK).feed(&format!("debug p.rhai {options}"), &commands.join("\n"))
}

#[test]
fn it_steps_by_operation_and_by_statement_and_says_where_it_is() {
    debug("-k pays", &["step", "where", "next", "variables", "next", "paid", "last", "quit"])
        .exits(130)
        .says("next: register(actor: \"alice\", token: \"usd\")\n  p.rhai:5: let sim")
        .says("(crun) step\ndone: register(actor: \"alice\", token: \"usd\"): accepted")
        .says("(crun) where\n  std/token:")
        .says("fund(sim, actor, token, balances[actor]);\n  p.rhai:5: let sim")
        .says("  p.rhai:8: sim.transfer(")
        .says("paid = 0\nsim = <Simulator>\n")
        .says("(crun) paid\n1\n(crun) last\ntransfer(");
}

#[test]
fn breakpoints_are_selectors_and_can_be_listed_and_deleted() {
    let commands = [
        r#"break on_call(#{ kind: "transfer", nth: 2 })"#,
        r#"break on_call(#{ kind: "prove", op: "transfer" })"#,
        r#"break on_call(#{ kind: "tranfser" })"#,
        "break 5",
        "continue",
        "delete 2",
        "delete 2",
        "continue",
        "paid",
        "breakpoints",
        "continue",
    ];
    debug("-k pays", &commands)
        .exits(0)
        .says("did you mean `transfer`")
        .says("a breakpoint is a selector, not an integer")
        .says("breakpoint 2: on_call(#{ kind: \"prove\"")
        .says("no breakpoint has the number `2`")
        .says("breakpoint 1: on_call(#{ kind: \"transfer\"")
        .says("(crun) paid\n1\n")
        .says("(crun) breakpoints\n1: on_call(#{ kind: \"transfer\", nth: 2 }) (1 hit)\n(crun)")
        .says("1 passed");
}

#[test]
fn a_breakpoint_takes_no_call_from_a_hook_and_sees_a_captured_simulator() {
    let project = Project::with_body(
        r#"let sim = simulator();
        let world = #{ sim: simulator() };
        let read = || sim.escrow("usd") + world.sim.escrow("usd");
        on_call(#{ kind: "deposit", nth: 1 }).drop();
        sim.register("alice", "usd");
        expect(sim.deposit("alice", "usd", 5)).lost();
        world.sim.register("bob", "usd");"#,
    );
    let commands =
        "break on_call()\nc\nc\nsim.escrow(\"usd\") + 7\nc\nworld.sim.escrow(\"usd\") + 8";
    project.feed("debug p.rhai", commands).exits(0).says("+ 7\n7\n").says("+ 8\n8\n");
}

#[test]
fn script_at_the_prompt_has_the_packs_functions_and_acts_on_the_system() {
    let commands = [
        "next",
        "let mine = twice(FEE) + 1",
        "[1, 2].map(|n| n + mine)",
        r#"token::pay(sim, "alice", "bob", "usd", 5).accepted"#,
        r#"sim.inspect_private_balance("bob", "usd") == 5"#,
        "log(last.accepted)",
        "paid = 7",
        "help",
    ];
    debug("-k pays", &commands)
        .exits(0)
        .says("[8, 9]")
        .says(".accepted\ntrue\n")
        .says("== 5\ntrue\n")
        .says("log: true")
        .says("the prompt has copies")
        .says("delete N");
}

#[test]
fn a_mistake_at_the_prompt_neither_ends_the_scenario_nor_changes_its_verdict() {
    let mistakes = [
        "next",
        "1 +",
        "nothing",
        "sim.tranfser()",
        "expect(1).eq(2)",
        "expect(1)",
        "throw 5",
        "return 5",
        "loop {}",
        r#"sim.withdraw("bob", "usd", 1)"#,
        r#"on_call(#{ kind: "thaw" })"#,
        r#"on_call(#{ kind: "thaw" }).drop()"#,
        "fn endless() { endless() } endless()",
    ];
    debug("-k pays --limit operations=20000", &mistakes)
        .exits(0)
        .says("syntax error")
        .says("unknown variable `nothing`")
        .says("limit of 20000 operations")
        .says("rejected with");

    let unread = Project::with_body(
        "let sim = simulator();\nlet r = sim.merge(\"a\", \"usd\");\nsim.register(\"a\", \"usd\");\nassert(true)",
    );
    unread.feed("debug p.rhai", "step\nr.reason\nlast.reason").exits(1).says("never read");
    let unchecked = Project::with_body("simulator().register(\"a\", \"usd\");");
    unchecked.feed("debug p.rhai", "assert(true)").exits(1).says("checked nothing");
}

#[test]
fn it_stops_at_a_failure_with_the_variables_in_sight() {
    debug("-k much", &["continue", "unused + 1", r#"sim.escrow("usd") > 0"#, "where", "quit"])
        .exits(1)
        .says("stopped at the failure")
        .says("unused + 1\n42\n")
        .says("> 0\ntrue\n")
        .says("p.rhai:17: assert(false);");
    debug("-k much", &[]).exits(1).says("p.rhai:17:5").says("1 failed");
}

#[test]
fn private_values_show_only_with_reveal() {
    let commands =
        ["next", "step", "vars", r#"sim.inspect_private_pending("bob", "usd") + 1"#, "where"];
    debug("-k pays", &commands).says("+ 1\n<private>\n").omits("417").omits("900").omits("20000");
    debug("-k pays --reveal", &commands).says("+ 1\n417234\n").says("amount = 20000");
    let unused = Project::with_body(r#"let amount = 417233; simulator().register("a", "usd");"#);
    unused.feed("debug p.rhai", "vars\n888123\n").says("amount = <private>").omits("888123");
}

#[test]
fn a_script_means_the_same_under_the_debugger() {
    let project = Project::of(
        r#"const BASE = 10;
        fn first_even(list) { for n in list { if n % 2 == 0 { return n + global::BASE; } } }
        scenario("s", || {
            let large = [];
            for n in 1..3000 { if n == 2 { continue; } push(large, n); }
            let seen = 0;
            let count = || seen += 1;
            count.call();
            { let seen = 7; }
            try { throw 5; } catch (thrown) { seen += thrown; }
            let word = switch seen { 6 => { "six"; } _ => "other" };
            expect([first_even(large), word, loop { break 3; }]).eq([14, "six", 3]);
        });"#,
    );
    project.crun("p.rhai").exits(0);
    let run = project.feed("debug p.rhai", "word\nlarge\ninvariant(\"i\", || true)");
    run.exits(0).says("\"six\"").says("so it was not kept").says("declared at the prompt");
}

#[test]
fn it_takes_exactly_one_scenario() {
    debug("-k pay", &[]).exits(2).says("2 match").says("pays too much");
    debug("-k absent", &[]).exits(4);
}

#[test]
fn a_counterexample_is_played_action_by_action_and_no_file_is_written() {
    let project = Project::of(CAMPAIGN);
    let commands = "total\nstep\na.n\nnext\ntotal\nnext\ntotal\nsim.escrow(\"usd\")";
    let check = |project: &Project| {
        project
            .feed("debug p.rhai", commands)
            .exits(1)
            .says("action 1 of 2: add(#{ n: 3 });\n(crun) total\n0\n")
            .says("next: deposit(")
            .says("a.n\n3\n")
            .says("action 2 of 2: add(#{ n: 3 });\n(crun) total\n3\n")
            .says("`it stays small` is broken")
            .says("total\n6\n(crun) sim.escrow(\"usd\")\n6\n");
    };
    check(&project);
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
    project.crun("p.rhai").exits(1).says("saved in");
    check(&project);
    project
        .edit("p.rhai", "< 6", "< 600")
        .crun("debug p.rhai --runs 3")
        .exits(0)
        .says("no counterexample");
}

#[cfg(unix)]
#[test]
fn time_at_the_prompt_counts_toward_no_limit() {
    let project = Project::with_body(
        r#"let echo = service("echo");
        expect(echo.request("a").value).eq(1);
        for actor in ["a", "b"] { simulator().register(actor, "usd"); }
        expect(echo.request("b").value).eq(1);"#,
    );
    project.write(
        "echo.sh",
        r#"n=0; while read -r _; do n=$((n + 1)); echo "{\"id\":$n,\"ok\":1}"; done"#,
    );
    let mut command = project
        .command("debug p.rhai --service 'echo=sh echo.sh' --limit seconds=1 --limit reply=1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    for (line, milliseconds) in
        [("break on_call(#{ kind: \"register\" })\nc\n", 1400), ("c\n", 400)]
    {
        input.write_all(line.as_bytes()).unwrap();
        thread::sleep(Duration::from_millis(milliseconds));
    }
    drop(input);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[cfg(feature = "signing")]
#[test]
fn a_signing_world_steps_by_frame() {
    let project = Project::with_body(
        r#"import "std/signing" as signing;
        let w = signing::servers("frost-ed25519");
        w.disconnect("s3"); w.score("sign", #{ message: "m" });
        w.run();
        expect(w.lifecycle.state).eq("Published");"#,
    );
    let commands = [
        "next",
        "step",
        "step",
        r#"break on_ingress(#{ to: "s2", nth: 1 })"#,
        r#"break on_call(#{ kind: "publish-gate" })"#,
        "continue",
        "w.lifecycle.state",
        "continue",
        "w.lifecycle.state",
        "where",
    ];
    project
        .feed("debug p.rhai", &commands.join("\n"))
        .exits(0)
        .says("next: on_call(#{ kind: \"bind-decision\"")
        .says("next: #{ kind: \"disconnect\", peer: \"s3\" }")
        .says("done: bind-decision(")
        .says("breakpoint 1: on_ingress(")
        .says("\"Running\"")
        .says("\"AwaitingGate\"")
        .says("p.rhai:5: w.run();");
}
