//! A `crun` on the system's allocator. Without arguments, it tests itself.

use std::alloc::System;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use crun_cli::Crun;
use crun_cli::runner::MeteredAllocator;

#[global_allocator]
static ALLOCATOR: MeteredAllocator<System> = MeteredAllocator(System);

fn expect(program: &Path, body: &str, code: i32, words: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("p.rhai"), format!(r#"scenario("s", || {{ {body} }});"#)).unwrap();
    let mut command = Command::new(program);
    let output =
        command.args(["p.rhai", "--limit", "memory=8"]).current_dir(&folder).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.code() == Some(code) && text.contains(words), "{text}");
}

fn main() -> ExitCode {
    if env::args().any(|argument| argument == "p.rhai") {
        return Crun::default().main();
    }
    let metered = env::current_exe().unwrap();
    expect(&metered, "assert(true);", 0, "1 passed");
    expect(&metered, "let all = []; loop { all.push([1, 2, 3]); }", 2, "8 MiB of memory");
    // With this feature, the shipped `main` declares no allocator.
    expect(env!("CARGO_BIN_EXE_crun").as_ref(), "assert(true);", 3, "`MeteredAllocator`");
    ExitCode::SUCCESS
}
