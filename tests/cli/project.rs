//! A throwaway folder to run the real binary in.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process;
use std::time::Duration;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub const BACKENDS: &[&str] = &[
    "double",
    #[cfg(feature = "stellar")]
    "stellar",
    #[cfg(feature = "solana")]
    "solana",
];

/// Alice can spend 900,000 and Bob is registered.
pub const FUNDED: &str = r#"let sim = simulator(); sim.register("alice", "usd"); sim.register("bob", "usd");
    sim.deposit("alice", "usd", 900_000); sim.merge("alice", "usd");"#;

/// The packs that skip nothing on any token backend, and then the rest of the token's.
pub const NEUTRAL: [&str; 5] = ["privacy", "lifecycle", "conformance", "divergence", "fuzz"];
const OTHERS: [&str; 2] = ["negative", "adversarial"];

/// Shipped packs, as words of a command line.
pub fn paths(packs: &[&str]) -> String {
    packs.iter().map(|pack| format!("'{REPOSITORY}/packs/{pack}.rhai' ")).collect()
}

pub fn token_packs() -> String {
    paths(&NEUTRAL) + &paths(&OTHERS)
}

pub struct Project {
    folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
}

pub struct Run {
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
}

pub fn crun_in(folder: &Path, arguments: &[&str]) -> Run {
    finish(command_in(folder, env!("CARGO_BIN_EXE_crun"), arguments), "")
}

/// Free of what a CI service or a terminal sets, which would change the output.
fn command_in(folder: &Path, program: &str, arguments: &[&str]) -> process::Command {
    let mut command = process::Command::new(program);
    command.current_dir(folder).args(arguments);
    for name in
        ["CI", "CLICOLOR", "CLICOLOR_FORCE", "GITHUB_ACTIONS", "GITHUB_WORKSPACE", "NO_COLOR"]
    {
        command.env_remove(name);
    }
    command
}

fn finish(command: process::Command, input: &str) -> Run {
    let mut command = Command::from_std(command);
    let output = command.write_stdin(input).timeout(Duration::from_secs(900)).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!text.contains("panicked") && !text.contains("internal error"), "{text}");
    Run { code: output.status.code().unwrap_or_else(|| panic!("killed by a signal: {text}")), text }
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// Sets a variable in the environment of each later run.
    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) -> &mut Self {
        self.variables.push((name, value.into()));
        self
    }

    /// A project whose `p.rhai` is `source`.
    pub fn of(source: &str) -> Self {
        let project = Self::new();
        project.write("p.rhai", source);
        project
    }

    /// A project whose `p.rhai` has one scenario, `s`.
    pub fn with_body(body: &str) -> Self {
        Self::of(&format!("scenario(\"s\", || {{\n{body}\n}});"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks {from}");
        self.write(name, text.replace(from, to))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `line` is split as a shell would.
    pub fn crun(&self, line: &str) -> Run {
        self.feed(line, "")
    }

    /// With `input` on standard input.
    pub fn feed(&self, line: &str, input: &str) -> Run {
        finish(self.command(line), input)
    }

    pub fn command(&self, line: &str) -> process::Command {
        let arguments = shlex::split(line).unwrap();
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        self.program(env!("CARGO_BIN_EXE_crun"), &arguments)
    }

    /// Runs `script` in sh, with crun on its path.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        self.script("sh", script)
    }

    /// Like [`Self::shell`], but it stops at the first command that fails.
    #[cfg(unix)]
    pub fn bash(&self, script: &str) -> Run {
        self.script("bash", &format!("set -e -o pipefail\n{script}"))
    }

    #[cfg(unix)]
    fn script(&self, shell: &str, script: &str) -> Run {
        let folder = Path::new(env!("CARGO_BIN_EXE_crun")).parent().unwrap().display();
        let script = format!("PATH='{folder}':$PATH\n{script}");
        finish(self.program(shell, &["-c", &script]), "")
    }

    fn program(&self, program: &str, arguments: &[&str]) -> process::Command {
        let mut command = command_in(self.folder.path(), program, arguments);
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn transcript(&self, line: &str) -> String {
        self.crun(&format!("{line} --transcript out.jsonl")).exits(0);
        self.read("out.jsonl")
    }
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "no `{text}` in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(!self.text.contains(text), "`{text}` is in:\n{}", self.text);
        self
    }
}

/// Runs each body as a scenario after `set_up`, and checks its status and part of its message or help.
#[track_caller]
pub fn judge_on(backend: &str, set_up: &str, cases: &[(&str, &str, &str)]) {
    let scenario = |(index, (body, ..)): (usize, &(&str, &str, &str))| {
        format!("scenario(\"{index}\", || {{ {set_up}\n{body} }});\n")
    };
    let project = Project::of(&cases.iter().enumerate().map(scenario).collect::<String>());
    let run = project.crun(&format!("p.rhai --backend {backend} --report json=r.json"));
    let report = project.json("r.json");
    let results = report["scenarios"].as_array().unwrap();
    assert_eq!(results.len(), cases.len(), "{}", run.text);
    for ((body, status, message), result) in cases.iter().zip(results) {
        let said = format!("{} {}", result["failure"]["message"], result["failure"]["help"]);
        assert!(
            result["status"] == *status && said.contains(message),
            "{body}\non {backend} gave {result:#}"
        );
    }
}

#[track_caller]
pub fn judge(set_up: &str, cases: &[(&str, &str, &str)]) {
    judge_on("double", set_up, cases);
}
