//! `crun bench` with scripts, and `crun init`.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::project;
use crate::arena::Server;
use crate::project::Run;

pub fn address_in(run: &Run) -> &str {
    &run.text[run.text.find(":0x").unwrap() + 1..][..42]
}

#[test]
fn a_script_gets_the_published_score_with_no_set_up_and_the_trace_verifies() {
    let project = project();
    let run = project
        .crun("bench -s fakeout-pump --agent swing.rhai --rules crucible --report json=r.json");
    let report = project.json("r.json");
    let score = &report["runs"][0]["score"];
    assert_eq!((&report["status"], &score["rules"]), (&"pass".into(), &"crucible".into()));
    assert_eq!(score["sortino"], 13.193215448052467);
    assert_eq!(score["max_drawdown"], 0.00010706845658987732);
    assert!((-0.031..-0.029).contains(&score["buy_and_hold_return"].as_f64().unwrap()));
    for printed in ["run_id", "trace_hash", "leaderboard_url"] {
        run.exits(0).says(score[printed].as_str().unwrap());
    }
    project.crun(&format!("verify {}", score["trace"])).exits(0);

    let run = project.crun("bench -s three.csv --agent swing.rhai --data 'my data'");
    let printed = run.text.lines().find_map(|line| line.split_once(" crun ")).unwrap().1;
    project.crun(printed).exits(0);
}

#[test]
fn several_agents_and_scenarios_run_side_by_side_and_one_failure_spoils_no_other() {
    let project = project();
    project.write(
        "counts.rhai",
        "let n = 0; let decide = |tick| { n += 1; assert(n < 9); buy(0.1) };",
    );
    let run = project.crun("bench -s three.csv,luna-collapse --agent swing.rhai --agent counts.rhai --report json=r.json");
    run.exits(1).says("counts.rhai:1").says("n/a").says("buy and hold  max drawdown");
    let report = project.json("r.json");
    let statuses: Vec<_> =
        report["runs"].as_array().unwrap().iter().map(|run| &run["status"]).collect();
    assert_eq!(statuses, ["pass", "pass", "pass", "fail"]);
    assert_eq!(report["runs"][1]["score"]["trades"], 3);
}

#[test]
fn a_report_never_replaces_an_input() {
    let project = project();
    for input in ["./swing.rhai", "three.csv"] {
        let before = project.read(input);
        let run =
            project.crun(&format!("bench -s three.csv --agent swing.rhai --report json={input}"));
        run.exits(2).says("would replace an input");
        assert_eq!(project.read(input), before);
    }
}

#[test]
fn a_script_has_its_state_constants_and_imports_inside_the_sandbox() {
    let project = project();
    let run = |script| {
        project
            .write("a.rhai", script)
            .crun("bench -s three.csv --agent a.rhai --limit operations=9999")
    };
    project.write("own.rhai", "fn size() { 2 }");
    run(r#"import "./own" as own; const AT = 2;
        fn decide(tick) {
            this.seen = (this.get("seen") ?? 0) + 1;
            log(`seen ${this.seen}`);
            if this.seen == global::AT { buy(own::size()) } else { hold() }
        }"#)
    .exits(0)
    .says("seen 3")
    .says("1 filled");
    for (script, cause) in [
        ("fn decide(tick) { loop {} }", "limit of 9999 operations"),
        ("loop {}", "limit of 9999 operations"),
        ("fn decide(tick) { decide(tick) }", "limit"),
        ("fn decide(tick) { 1 }", "not an order"),
        ("fn decide() { hold() }", "fn decide(tick)"),
        (r#"fn decide(tick) { market("fakeout-pump") }"#, "market"),
        (r#"import "/own" as own;"#, "absolute"),
        ("fn decide(tick) {", "syntax error"),
    ] {
        run(script).exits(2).says(cause);
    }
}

#[test]
fn bad_options_are_named() {
    let project = project();
    for (options, cause) in [
        ("--agent swing.rhai", "no scenario"),
        ("-s fakeout-pmp --agent swing.rhai", "`fakeout-pump`"),
        ("-s none.csv --agent swing.rhai", "none.csv"),
        ("-s three.csv --agent none.rhai", "none.rhai"),
        ("-s three.csv --agent swing.rhai --rules lax", "crucible, standard"),
        ("-s three.csv --agent swing.rhai -t x", "token id"),
        ("-s three.csv --agent swing.rhai --report junit=x", "json=FILE"),
        ("-s three.csv --agent swing.rhai --mcp-url arena", "http://"),
        ("-s three.csv --provider opnai", "`openai`"),
        ("-s three.csv --provider openai-compatible -m x", "base URL"),
    ] {
        project.crun(&format!("bench {options}")).exits(2).says(cause);
    }
}

#[test]
fn a_server_that_is_no_arena_is_named_without_the_rest_of_its_url() {
    let project = project();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().for_each(drop));
    let run = project.crun(&format!("bench --list --mcp-url {origin}/v1?key=hunter2"));
    run.exits(3).says(&format!("no answer from the arena at {origin}:")).omits("hunter2");
}

#[test]
fn the_list_shows_manifests_and_watch_prints_the_live_page() {
    let project = project();
    assert_eq!(project.crun("bench --list").exits(0).text.matches("(synthetic,").count(), 7);
    project.crun("bench --list -s three.csv").exits(0).says("3 ticks, from 100 at 2026-01-01");
    project
        .crun("bench -s three.csv --agent swing.rhai --watch")
        .exits(0)
        .says("at http://127.0.0.1:");
}

#[test]
fn credentials_are_private_never_replaced_and_good_on_a_server_that_allows_them() {
    let project = project();
    let made = project.write(".gitignore", "target").crun("bench --credentials -t 7");
    let file = project.read("crucible.env");
    made.exits(0).omits(&file.split("PRIVATE_KEY=0x").nth(1).unwrap()[..64]);
    assert_eq!(project.read(".gitignore"), "target\ncrucible.env\n");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&project.path("crucible.env").metadata().unwrap())
            & 0o777,
        0o600
    );
    project.crun("bench --credentials").exits(2).says("exists");
    assert_eq!(project.read("crucible.env"), file);

    let server = Server::start(
        &project,
        &["--allow", &format!("7:{}", address_in(&made)), "--scenario", "three.csv"],
    );
    let bench =
        format!("bench --mcp-url http://{}/v1 -s three.csv --agent swing.rhai", server.address);
    project.crun(&bench).exits(0).says("standard").says("by replaying the trace that 0x");
    project.crun(&format!("{bench} -t 8")).exits(2).says("UNAUTHORIZED").says("--allow 8:");
    project.crun(&format!("{bench} --rules crucible")).exits(2).says("its own rules");
}

#[test]
fn a_server_s_score_is_shown_only_if_its_trace_holds() {
    let project = project();
    let allowed = format!("1:{}", address_in(&project.crun("bench --credentials")));
    let server = Server::start(&project, &["--allow", &allowed, "--scenario", "three.csv"]);
    for (from, to, code, said) in [
        ("nothing", "changed", 0, "total return"),
        (r#"totalReturnPct\":0,"#, r#"totalReturnPct\":1,"#, 1, "the arena's score is not"),
        (r#"\"price\":110,"#, r#"\"price\":111,"#, 1, "showed on tick 1 is not"),
        (r#"\"standard\""#, r#"\"crucible\""#, 1, "not that of this run"),
        (
            r#""framework":"crun","agentVersion":"","provider""#,
            r#""framework":"mine","agentVersion":"","provider""#,
            1,
            "not those that the arena signed",
        ),
        ("GET /traces/", "GET /nobody/", 3, "HTTP 404 for traces/0x"),
        (r#"\"traceHash\""#, r#"\"otherHash\""#, 1, "signed no trace"),
    ] {
        let url =
            format!("http://{}/v1", relay(&server.address, move |text| text.replace(from, to)));
        let run = project.crun(&format!("bench --mcp-url {url} -s three.csv --agent swing.rhai"));
        assert_eq!(run.exits(code).says(said).text.contains("total return"), code == 0);
    }
}

#[test]
fn a_server_escapes_no_check_by_spoiling_its_evidence() {
    let project = project();
    project
        .write("buyer.rhai", "fn decide(tick) { if tick.index == 0 { buy(1) } else { hold() } }");
    let allowed = format!("1:{}", address_in(&project.crun("bench --credentials")));
    let no_trace = ("traceH", "otherH");
    for (rules, edits, code, said) in [
        ("standard", vec![(r#"{\"fill\":{\"orderId"#, r#"{\"none\":{\"orderId"#)], 0, "1 filled"),
        (
            "standard",
            vec![no_trace, ("standard", "homemade"), ("details", "ignored")],
            0,
            "the server's word alone",
        ),
        ("crucible", vec![no_trace], 0, "1 filled"),
        ("crucible", vec![no_trace, (r#"\"price\":110"#, r#"\"price\":-10"#)], 1, "be replayed"),
    ] {
        let options = ["--allow", &allowed, "--scenario", "three.csv", "--rules", rules];
        let server = Server::start(&project, &options);
        let edit = move |text: &str| {
            edits.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
        };
        let url = format!("http://{}/v1", relay(&server.address, edit));
        let bench = format!("bench --mcp-url {url} -s three.csv --agent buyer.rhai");
        project.crun(&bench).exits(code).says(said);
    }
}

#[test]
fn a_run_outlives_its_session() {
    let project = project();
    let allowed = format!("1:{}", address_in(&project.crun("bench --credentials")));
    let server = Server::start(&project, &["--allow", &allowed, "--scenario", "three.csv"]);
    let expired = Arc::new(AtomicBool::new(false));
    let seen = expired.clone();
    let address = relay(&server.address, move |text| {
        match text.contains(r#""tickId":1}"#) && !seen.swap(true, Ordering::Relaxed) {
            true => text.replace("mcp-session-id: ", "mcp-session-id: old"),
            false => text.into(),
        }
    });
    let bench = format!("bench --mcp-url http://{address}/v1 -s three.csv --agent swing.rhai");
    project.crun(&bench).exits(0).says("total return");
    assert!(expired.load(Ordering::Relaxed));
}

/// The address of a relay to `server` that edits what passes, both ways.
fn relay(server: &str, edit: impl Fn(&str) -> String + Clone + Send + 'static) -> SocketAddr {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
    let address = listener.local_addr().unwrap();
    let pass = move |mut source: TcpStream, mut sink: TcpStream| {
        let mut bytes = vec![0; 1 << 16];
        while let Ok(count @ 1..) = source.read(&mut bytes) {
            let text = edit(&String::from_utf8_lossy(&bytes[..count]));
            let _ = sink.write_all(text.as_bytes());
        }
        let _ = sink.shutdown(Shutdown::Write);
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&server).unwrap();
            let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for ((source, sink), pass) in [((client, server), pass.clone()), (back, pass.clone())] {
                thread::spawn(move || pass(source, sink));
            }
        }
    });
    address
}

#[test]
fn the_rhai_starter_trades_on_the_local_server_and_overwrites_nothing() {
    let mut project = project();
    let made = project.crun("init --agent rhai");
    made.exits(0).says("prompt.md");
    assert_eq!(project.read(".gitignore"), "crucible.env\n");
    let server = Server::start(&project, &["--allow", &format!("1:{}", address_in(&made))]);
    project.set("CRUCIBLE_MCP_URL", format!("http://{}/v1", server.address));
    project.crun("bench --agent agent.rhai").exits(0).says("2 filled").says("total return  +");
    project.crun("init --agent python").exits(2).says("prompt.md exists");
    assert!(!project.path("agent.py").exists());
}
