//! Against programs in Node and Python. Node's packages come from `npm ci --prefix scripts/arena`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use super::bench::address_in;
use super::mock::{BUY, Mock, say};
use super::{SETTINGS, project};
use crate::arena::Server;
use crate::project::{Project, REPOSITORY};

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{command:?}: {text}");
    text
}

#[test]
#[ignore = "needs Node"]
fn bench_finishes_a_run_on_a_server_built_on_the_official_sdk() {
    let mut node = Command::new("node");
    node.arg(Path::new(REPOSITORY).join("scripts/arena/sdk-server.js"));
    let mut server = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let project = project();
    project.write(
        "a.rhai",
        r#"fn decide(t) { if t.index == 1 { buy(2.5, "é \"up\"") } else { hold() } }"#,
    );
    let bench = format!("bench --mcp-url {url} -s all --agent a.rhai");
    project.crun(&bench).exits(2).says("AGENT_PRIVATE_KEY");
    project.crun("bench --credentials -t 42").exits(0);
    let run = project.crun(&format!("{bench} -n mainnet --framework f --agent-version v2 --watch"));
    for said in
        ["/mainnet/f/v2", "crucible", "0.6746", "+1.00%", "+50.00%", "0.75%", "1 filled", "no gas"]
    {
        run.exits(0).says(said);
    }
    run.says("against the prices and fills that the server sent");
    let flattered = project.crun(&format!("{bench} --agent-version favourite"));
    flattered.exits(1).says("score is not what the replay gives").omits("total return");
    project.crun(&format!("{bench} -t 1")).exits(2).says("UNAUTHORIZED");
    project.crun(&format!("{bench} --list")).exits(0).says("climb: Climb");
    server.wait().unwrap();
}

/// Runs a starter with its own rule, which is the Rhai starter's, and then with a model.
fn starter_trades(language: &str, command: impl Fn(&Project) -> Command) {
    let project = project();
    let made = project.crun(&format!("init --agent {language}"));
    assert!(project.read(".gitignore").lines().any(|line| line == "crucible.env"));
    let allowed = format!("1:{}", address_in(made.exits(0)));
    let server = Server::start(&project, &["--allow", &allowed, "--scenario", "three.csv"]);
    project.edit("crucible.env", "127.0.0.1:8080", &server.address);
    let mut agent = command(&project);
    agent.current_dir(project.path("")).env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
    SETTINGS.split(' ').for_each(|name| _ = agent.env_remove(name));

    project.crun("init --agent rhai other").exits(0);
    project.crun("bench --agent other/agent.rhai --report json=r.json").exits(0);
    let expected = project.json("r.json")["runs"][0]["score"]["total_return"].to_string();
    let text = output(&mut agent);
    assert!(text.contains(&format!("\"totalReturnPct\": {expected:.12}")), "{expected}: {text}");

    let mock = Mock::start("ollama", [say(BUY), say("no")]);
    let text = output(agent.envs([
        ("SCENARIO", "three.csv"),
        ("LLM_MODEL", "m"),
        ("LLM_BASE_URL", &mock.url),
    ]));
    assert!(
        text.contains("tick 1: the model's reply is unusable") && text.contains("-0.0002"),
        "{text}"
    );
    assert_eq!(mock.body(0)["messages"][0]["content"], project.read("prompt.md"));
}

#[test]
#[ignore = "needs Node"]
fn the_typescript_starter_compiles_strictly_and_trades_on_the_local_server() {
    starter_trades("typescript", |project| {
        let installed = Path::new(REPOSITORY).join("scripts/arena/node_modules");
        let manifest = project.json("package.json");
        for group in ["dependencies", "devDependencies"] {
            for (name, version) in manifest[group].as_object().unwrap() {
                let found =
                    project.json(installed.join(name).join("package.json").to_str().unwrap());
                assert_eq!(&found["version"], version, "{name}");
            }
        }
        std::os::unix::fs::symlink(installed, project.path("node_modules")).unwrap();
        output(Command::new("npm").args(["run", "check"]).current_dir(project.path("")));
        let mut npm = Command::new("npm");
        npm.args(["start", "--offline", "--no-update-notifier"]);
        npm
    });
}

#[test]
#[ignore = "needs Python, and installs the starter's packages"]
fn the_python_starter_trades_on_the_local_server() {
    starter_trades("python", |project| {
        let venv = Path::new(env!("CARGO_TARGET_TMPDIR")).join("starter");
        if !venv.join("bin/pip").exists() {
            output(Command::new("python3").args(["-m", "venv"]).arg(&venv));
        }
        let mut pip = Command::new(venv.join("bin/pip"));
        output(pip.args(["install", "--quiet", "-r"]).arg(project.path("requirements.txt")));
        let mut python = Command::new(venv.join("bin/python"));
        python.arg("agent.py");
        python
    });
}
