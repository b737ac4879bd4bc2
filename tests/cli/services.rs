//! The user's own program, played here by a few lines of shell.

use std::process::Command;

use crate::campaigns::{campaign, outcome};
use crate::project::Project;

/// A counter. `bump` adds one and `get` reads it; each other op is one way to go wrong.
const COUNTER: &str = r#"
echo $$ >> pids; sleep 600 & echo $! >> pids
count=0; calls=0
while read -r line; do
    id=${line#*:}; id=${id%%,*}; op=${line#*\"op\":\"}; op=${op%%\"*}; calls=$((calls + 1))
    case $op in
        reset) count=0; echo "$line" >> resets; reply='"ok":null' ;;
        bump) count=$((count + 1)); reply="\"ok\":$count" ;;
        get) reply="\"ok\":$count" ;;
        echo) reply="\"ok\":$line" ;;
        refuse) reply='"rejected":"full"' ;;
        leak_state) reply="\"ok\":$calls" ;;
        crash) echo "out of cheese" >&2; exit 7 ;;
        hang) echo "out of cheese" >&2; sleep 600 ;;
        flood) echo "out of cheese" >&2; cat /dev/zero ;;
        chatter) echo "out of cheese" >&2; echo "hello there"; continue ;;
        wrong_id) echo "out of cheese" >&2; id=0; reply='"ok":1' ;;
        both) echo "out of cheese" >&2; reply='"ok":1,"rejected":"no"' ;;
    esac
    printf '%s\n' "{\"id\":$id,$reply}"
done
"#;

const SERVICE: &str = "--service 'counter=sh counter.sh'";

fn with_counter(project: Project) -> Project {
    project.write("counter.sh", COUNTER);
    project
}

fn scenario(body: &str) -> Project {
    with_counter(Project::with_body(&format!("let counter = service(\"counter\");\n{body}")))
}

#[track_caller]
fn assert_none_is_left(project: &Project) {
    let is_alive = |pid: &str| {
        let state = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        let exists = Command::new("sh")
            .args(["-c", &format!("kill -0 {pid} 2>/dev/null")])
            .status()
            .unwrap()
            .success();
        exists && !state.contains(") Z ")
    };
    let pids = project.read("pids");
    // A killed process takes a moment to go.
    let gone = (0..100).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        !pids.lines().any(is_alive)
    });
    assert!(gone && !pids.is_empty(), "{pids}");
}

#[test]
fn requests_replies_hooks_and_the_transcript() {
    let project = scenario(
        r#"expect(counter.request("echo", #{ key: "a\n", list: [1, ()] }).value).eq(#{ id: 2, op: "echo", args: #{ key: "a\n", list: [1, ()] } });
        expect(counter.request("refuse")).rejected("full", #{ stage: "engine" });
        expect(counter.request("refuse").reason).ne("empty");
        on_call(#{ op: "bump", nth: 1 }).duplicate();
        on_call(#{ op: "bump", nth: 2 }).drop();
        expect(counter.request("bump").deliveries.map(|each| each.value)).eq([1, 2]);
        expect(counter.request("bump")).lost();
        expect(service("counter").request("get").value).eq(2);
        on_call(#{ to: "counter", nth: 1 }).equivocate("flip-bit");
        expect(counter.request("echo", #{ n: 4 }).value.args.n).eq(5);
        expect(counter.request("echo", #{ n: secret(417233) }).value.args.n).eq(417233);"#,
    );
    let transcript = project.transcript(&format!("p.rhai {SERVICE}"));
    assert!(
        transcript.contains(
            r#"{"op":"get","args":{"service":"counter","data":{}},"result":"accepted","value":2}"#
        ),
        "{transcript}"
    );
    assert!(!transcript.contains("417233") && !transcript.contains("counter.sh"));
    assert_none_is_left(&project);

    scenario(r#"counter.request("refuse"); assert(true);"#)
        .crun(&format!("p.rhai {SERVICE}"))
        .exits(1)
        .says("never read");
    scenario(r#"expect(counter.request("get")).rejected("full");"#)
        .crun(&format!("p.rhai {SERVICE}"))
        .exits(1);
}

#[test]
fn every_scenario_and_every_run_starts_with_a_reset_and_its_own_seed() {
    let project = with_counter(Project::of(
        r#"for name in ["a", "b"] { scenario(name, || expect(service("counter").request("bump").value).eq(1)); }
        fuzz("c", #{ runs: 10, depth: 3 }, || {
            let bumps = 0;
            action("bump", || { bumps += 1; expect(service("counter").request("bump").value).eq(bumps); });
        });"#,
    ));
    project.crun(&format!("p.rhai -j 1 {SERVICE}")).exits(0);
    let seeds: std::collections::HashSet<String> = project
        .read("resets")
        .lines()
        .map(|line| line.split("seed").nth(1).unwrap().into())
        .collect();
    assert_eq!((seeds.len(), project.read("pids").lines().count()), (12, 2));
}

#[test]
fn a_broken_program_is_a_harness_error_that_shows_its_stderr_and_leaves_nothing() {
    for (op, cause) in [
        ("crash", "ended (exit status: 7) before it answered `crash`"),
        ("hang", "did not answer `hang` within 1 seconds"),
        ("flood", "more than the limit of 8 MiB"),
        ("chatter", "hello there"),
        ("wrong_id", "its `id` is not the request's"),
        ("both", "either `ok` or `rejected`"),
    ] {
        let project = with_counter(Project::of(&format!(
            r#"scenario("breaks", || {{ try {{ expect(service("counter").request("{op}")).rejected() }} catch {{}} }});
            scenario("goes on", || expect(service("counter").request("bump").value).eq(1));"#
        )));
        let run = project.crun(&format!("p.rhai -j 1 --limit reply=1 {SERVICE}"));
        run.exits(3).says(cause).says("out of cheese").says("1 passed, 1 failed");
        assert_none_is_left(&project);
    }
    scenario("")
        .crun("p.rhai --service counter=./no-such-program")
        .exits(3)
        .says("cannot start the service `counter`");
}

#[test]
fn a_crash_in_a_campaign_comes_with_its_steps_and_is_not_saved() {
    let set_up = r#"let counter = service("counter"); action("a", || counter.request(if counter.request("bump").value == 3 { "crash" } else { "get" }));"#;
    let project = with_counter(campaign("", set_up));
    project.crun(&format!("p.rhai {SERVICE}")).exits(3).says("3 steps:").says("out of cheese");
    assert!(!project.path("regressions").exists());
    assert_none_is_left(&project);
}

#[test]
fn a_program_that_answers_differently_the_second_time_is_nondeterministic() {
    // It is caught whether or not the changing answer breaks a check.
    for check in ["assert(true)", "assert(seen < 9)"] {
        let set_up = format!(
            r#"let counter = service("counter");
            action("a", || {{ if counter.request("bump").value > 2 {{ let seen = counter.request("leak_state").value; {check} }} }});"#
        );
        let project = with_counter(campaign("depth: 10", &set_up));
        let entry = outcome(&project, &format!("-j 1 --seed 6 {SERVICE}"));
        let message = entry["failure"]["message"].as_str().unwrap();
        assert!(
            message.contains("nondeterministic")
                && message.contains("seed 6")
                && message.ends_with("at step 3"),
            "{entry:#}"
        );
        assert_eq!(entry["counterexample"].as_array().unwrap().len(), 3);
        assert!(!project.path("regressions").exists());
    }
}

#[test]
fn a_service_is_named_by_an_option_or_in_crun_toml() {
    let project = scenario(r#"expect(counter.request("get").value).eq(0);"#);
    project
        .crun("p.rhai")
        .exits(2)
        .says("unknown service `counter`")
        .says("--service counter=COMMAND");
    project.crun("p.rhai --service counter").exits(2).says("NAME=CMD");
    project.crun("p.rhai --service \"counter=sh 'x\"").exits(2).says("open quote");

    project.write("sub/counter.sh", COUNTER).write("sub/packs/p.rhai", project.read("p.rhai"));
    project
        .write("sub/crun.toml", "\u{feff}[services]\r\ncounter = \"sh counter.sh\"\r\n")
        .crun("sub/packs")
        .exits(0);
    assert!(project.path("sub/pids").exists());
    project
        .write("sub/crun.toml", "\n[servcies]")
        .crun("sub/packs")
        .exits(2)
        .says("unknown field `servcies`")
        .says("sub/crun.toml:2");
}

#[test]
fn an_exec_backend_gets_the_token_operations_as_ops() {
    let program = r#"while read -r line; do
        echo "$line" >> lines; id=${line#*:}; id=${id%%,*}
        case $line in
            *ghost*) echo "{\"id\":$id,\"rejected\":\"not_registered\"}" ;;
            *mallory*) echo "{\"id\":$id,\"rejected\":\"E42\"}" ;;
            *escrow*) echo "{\"id\":$id,\"ok\":-1}" ;;
            *) echo "{\"id\":$id,\"ok\":7}" ;;
        esac
    done"#;
    let project = Project::with_body(
        r#"let sim = simulator();
        expect(sim.transfer("alice", "bob", "usd", "10000000000000000001", #{ proof: "wrong_operation" })).accepted();
        expect(sim.deposit("ghost", "usd", 5)).rejected("not_registered");
        expect(sim.merge("bob", "usd", #{ signer: "mallory" })).rejected("other").rejected("E42");
        expect(sim.inspect_private_balance("alice", "usd")).eq(7);"#,
    );
    let backend = "--backend 'exec:sh token.sh'";
    project.write("token.sh", program).transcript(&format!("p.rhai {backend}"));
    let sent = r#""op":"transfer","args":{"amount":"10000000000000000001","from":"alice","nonce":1,"proof":"invalid","to":"bob","token":"usd"}"#;
    assert!(project.read("lines").contains(sent), "{}", project.read("lines"));

    project.crun("replay out.jsonl p.rhai").exits(2).says("--backend exec:COMMAND");
    project.crun(&format!("replay out.jsonl p.rhai {backend}")).exits(0);
    project
        .edit("out.jsonl", "\"exec\"", "\"exec:touch pwned\"")
        .crun("replay out.jsonl p.rhai")
        .exits(2);
    assert!(!project.path("pwned").exists());
    project
        .edit("p.rhai", "eq(7);", "eq(7); sim.escrow(\"usd\");")
        .crun(&format!("p.rhai {backend}"))
        .exits(3)
        .says("reply to `escrow` must be");
}

/// A project with the service `s`, which answers an `ask` by running `answer`, then `after`.
fn answering(project: Project, answer: &str, after: &str) -> Project {
    let script = format!(
        r#"resets=0
        while read -r line; do
            id=${{line#*:}}; id=${{id%%,*}}
            case $line in
                *reset*) resets=$((resets + 1)); echo "{{\"id\":$id,\"ok\":null}}" ;;
                *) {answer}; echo "{{\"id\":$id,$reply}}"; {after} ;;
            esac
        done"#
    );
    project.write("s.sh", script).write("crun.toml", "[services]\ns = 'sh s.sh'");
    project
}

const ASK: &str = r#"expect(service("s").request("ask", #{ x: secret(617_233) })).accepted();"#;

#[test]
fn a_program_that_breaks_after_its_last_reply_does_not_pass() {
    for (after, cause) in [
        ("echo fatal >&2; exit 9", "stderr:   fatal"),
        ("echo chatter", "wrote more after its last reply"),
    ] {
        answering(Project::with_body(ASK), r#"reply='"ok":1'"#, after)
            .crun("p.rhai")
            .exits(3)
            .says(cause);
    }
}

#[test]
fn an_echoed_secret_stays_off_the_console_and_out_of_the_transcript() {
    let project =
        answering(Project::with_body(ASK), r#"reply='"rejected":"too much: 617233"'"#, ":");
    project.crun("p.rhai --transcript t.jsonl").exits(1).says("too much").omits("617233");
    assert!(
        project.read("t.jsonl").contains("too much") && !project.read("t.jsonl").contains("617233")
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_holds_the_pipes_does_not_hold_crun() {
    let answer =
        "setsid sh -c 'echo $$ > daemon; exec sleep 20' & until [ -s daemon ]; do :; done; exit 4";
    let project = answering(Project::with_body(ASK), answer, ":");
    project.crun("p.rhai").exits(3).says("before it answered `ask`");
    let kill =
        Command::new("sh").args(["-c", &format!("kill {}", project.read("daemon"))]).status();
    assert!(kill.unwrap().success(), "crun waited for the daemon to end");
}

#[test]
fn a_failure_that_needs_a_used_process_is_nondeterminism() {
    let project = campaign(
        "depth: 2",
        r#"let s = service("s"); action("a", || expect(s.request("ask").value).eq(0));"#,
    );
    answering(project, r#"reply="\"ok\":$((resets > 45))""#, ":")
        .crun("p.rhai -j 1")
        .exits(1)
        .says("nondeterministic")
        .omits("saved in");
}

#[test]
fn two_projects_in_one_run_cannot_share_a_service_name() {
    let project = answering(Project::with_body(ASK), r#"reply='"ok":1'"#, ":");
    project
        .write("b/p.rhai", project.read("p.rhai"))
        .write("b/crun.toml", "[services]\ns = 'false'");
    project.crun(".").exits(2).says("names a service `s` too");
    project.crun(". --service 's=sh s.sh'").exits(0);
}

#[test]
fn a_reply_may_be_written_as_windows_does_and_a_request_may_outgrow_the_pipe() {
    let project = scenario(
        r#"let long = ""; long.pad(200_000, 'x');
        assert(counter.request("echo", #{ long: long }).value.args.long == long);"#,
    );
    project.edit("counter.sh", r"'%s\n'", r"'\357\273\277%s\r\n'");
    project.crun(&format!("p.rhai {SERVICE}")).exits(0);
}
