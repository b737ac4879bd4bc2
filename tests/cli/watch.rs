//! `--watch`

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crate::project::Project;

const PATIENCE: Duration = Duration::from_secs(120);
const IDLE: &str = "watching for changes";

struct Watch {
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(project: &Project, options: &str) -> Self {
        let (reader, writer) = io::pipe().unwrap();
        let mut command = project.command(&format!("--watch {options}"));
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (send, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).all(|line| send.send(line).is_ok())
        });
        Self { child, lines }
    }

    #[track_caller]
    fn until(&self, wanted: &str) -> String {
        let mut text = String::new();
        while !text.contains(wanted) {
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else {
                panic!("no `{wanted}` in:\n{text}")
            };
            text.extend([&line, "\n"]);
        }
        text
    }

    /// The very next run must say all of this, so one that nothing called for fails the test.
    #[track_caller]
    fn runs(&self, wanted: &[&str]) {
        let text = self.until(IDLE);
        assert!(wanted.iter().all(|part| text.contains(part)), "not all of {wanted:?} in:\n{text}");
    }

    fn interrupt(&mut self) -> Option<i32> {
        let id = self.child.id().to_string();
        Command::new("sh").args(["-c", "kill -INT $0", &id]).status().unwrap();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// As vim and many others save.
fn save(project: &Project, name: &str, text: &str) {
    project.write(".swap", text);
    fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
    fs::rename(project.path(".swap"), project.path(name)).unwrap();
}

fn passing(name: &str) -> String {
    format!("scenario(\"{name}\", || assert(true));")
}

#[test]
fn a_save_of_anything_that_a_run_reads_starts_the_next() {
    let project = Project::new();
    let pack = r#"import "../lib/limits" as limits;
        scenario("s", || expect(simulator(#{ fixture: "../data/f.json" }).escrow("usd")).eq(limits::ESCROW));"#;
    project.write("packs/p.rhai", pack).write("lib/limits.rhai", "export const ESCROW = 0;");
    let mut watch = Watch::start(&project, "");
    watch.runs(&["f.json", "1 failed"]);
    save(&project, "data/f.json", "{");
    watch.runs(&["f.json changed", "1 failed"]);
    save(
        &project,
        "data/f.json",
        r#"{ "version": 1, "accounts": [{ "actor": "a", "token": "usd" }] }"#,
    );
    watch.runs(&["f.json changed", "1 passed"]);
    save(&project, "lib/limits.rhai", "export const ESCROW = ;");
    watch.runs(&["limits.rhai changed", "syntax error"]);
    save(&project, "lib/limits.rhai", "export const ESCROW = -1;");
    watch.runs(&["expected: -1"]);
    save(&project, "packs/new/deep/q.rhai", &passing("added"));
    watch.runs(&["q.rhai changed", "pass  added"]);
    fs::remove_file(project.path("packs/p.rhai")).unwrap();
    watch.runs(&["1 passed, 0 failed"]);
    save(&project, "crun.toml", "[servcies]");
    watch.runs(&["crun.toml changed", "servcies"]);
    assert_eq!(watch.interrupt(), Some(130));
}

#[test]
fn its_own_outputs_start_no_run_and_nothing_piles_up() {
    let project = Project::new();
    let failing = r#"fuzz("c", || { action("a", || assert(false)); });"#;
    project.write("packs/p.rhai", failing);
    let watch = Watch::start(&project, "--report json=packs/r.json --transcript packs/t.jsonl");
    watch.runs(&["saved in"]);
    let open = || fs::read_dir(format!("/proc/{}/fd", watch.child.id())).map(Iterator::count).ok();
    let mut counts = Vec::new();
    for round in 0..3 {
        project.write("packs/notes.txt", round.to_string());
        thread::sleep(Duration::from_millis(200));
        counts.push(open());
        save(&project, "packs/p.rhai", &passing(&"x".repeat(round + 1)));
        watch.runs(&["p.rhai changed", &format!("pass  {}\n", "x".repeat(round + 1))]);
    }
    assert!(counts[2] <= counts[0], "{counts:?}");
}

#[test]
fn mending_a_regression_file_starts_the_next_run() {
    let project = Project::new();
    project.write("packs/p.rhai", passing("s"));
    project.write("packs/regressions/p.json", include_str!("../stored/regressions-v1.json"));
    let watch = Watch::start(&project, "");
    watch.runs(&["can no longer be replayed"]);
    fs::remove_file(project.path("packs/regressions/p.json")).unwrap();
    assert!(!watch.until(IDLE).contains("did not pass"));
}

#[test]
fn a_save_during_a_run_is_not_lost() {
    let project = Project::new();
    let pack = r#"import "./word" as word; print(word::WORD); scenario("s", || expect(service("gate").request("a")).accepted());"#;
    let gate = r#"until [ -e open ]; do sleep 0.02; done
        n=0; while read -r _; do n=$((n + 1)); echo "{\"id\":$n,\"ok\":1}"; done"#;
    project
        .write("p.rhai", pack)
        .write("word.rhai", "export const WORD = \"old\";")
        .write("gate.sh", gate);
    let watch = Watch::start(&project, "p.rhai --service 'gate=sh gate.sh' --limit reply=120");
    watch.until("old");
    save(&project, "word.rhai", "export const WORD = \"newer\";");
    project.write("open", "");
    watch.runs(&["1 passed"]);
    watch.runs(&["word.rhai changed", "newer"]);
    save(&project, "gate.sh", "exit 7");
    watch.runs(&["gate.sh changed", "1 failed"]);
}

#[cfg(feature = "market")]
#[test]
fn a_save_of_a_price_file_starts_a_run() {
    let project = Project::with_body(r#"expect(market("p.csv").ticks).eq(3)"#);
    project.write("p.csv", "time,close\n2026-01-01,5\n2026-01-02,6\n");
    let watch = Watch::start(&project, "p.rhai");
    watch.runs(&["1 failed"]);
    save(&project, "p.csv", &(project.read("p.csv") + "2026-01-03,7\n"));
    watch.runs(&["p.csv changed", "1 passed"]);
}

#[test]
fn an_interrupt_ends_it_and_its_run() {
    let project =
        Project::of(r#"print("loaded"); fuzz("c", || { action("a", || assert(true)); });"#);
    let mut watch = Watch::start(&project, "p.rhai --time 10m -j 1");
    watch.until("loaded");
    assert_eq!(watch.interrupt(), Some(130));
    // The pipe closes only when the run has gone too.
    while watch.lines.recv_timeout(PATIENCE).is_ok() {}
    assert_eq!(watch.lines.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[test]
fn what_no_save_would_mend_is_refused() {
    let project = Project::of(&passing("s"));
    for (options, cause) in [
        ("p.rhai --bless", "--bless"),
        ("p.rhai --shard 1/2", "--shard"),
        ("p.rhai --backend doubel", "did you mean"),
        ("q.rhai", "cannot read"),
    ] {
        project.crun(&format!("--watch {options}")).exits(2).says(cause);
    }
}
