//! The tests in scripts/arena. They need `npm ci --ignore-scripts --prefix scripts/arena`.

use std::time::Duration;

use assert_cmd::Command;

use crate::project::REPOSITORY;

pub fn passes(file: &str, tests: usize) {
    let output = Command::new("node")
        .args(["--test-reporter=tap", &format!("{REPOSITORY}/scripts/arena/tests/{file}.js")])
        .env("CRUN", env!("CARGO_BIN_EXE_crun"))
        .timeout(Duration::from_secs(600))
        .output()
        .expect("Node.js is installed");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains(&format!("# pass {tests}\n")), "{text}");
}

#[test]
#[ignore = "needs Node.js"]
fn the_official_sdk_finishes_a_run_and_bad_calls_are_refused() {
    passes("protocol", 4);
}

#[test]
#[ignore = "needs Node.js"]
fn fifty_agents_play_at_once_and_a_kill_loses_no_tick() {
    passes("load", 3);
}

#[test]
#[ignore = "needs Node.js and anvil"]
fn a_score_lands_on_anvil_and_verify_agrees() {
    passes("chain", 2);
}

#[test]
#[ignore = "needs Node.js and Chromium"]
fn the_pages_work_in_a_browser() {
    passes("pages", 1);
}
