//! The example's pack passes, and its campaign can fail.

use std::fs;

use assert_cmd::Command;

fn run(command: &[&str], pack: &str) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("card.rhai"), pack).unwrap();
    let mut crun = Command::new(env!("CARGO_BIN_EXE_crun-allowance"));
    let output = crun.args(command).arg(folder.path()).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn hooks_campaigns_and_shrinking_work_on_a_domain_from_another_crate() {
    let pack = include_str!("../card.rhai");
    let (code, text) = run(&[], pack);
    assert!(code == Some(0) && text.contains("2 passed"), "{text}");

    let (code, text) = run(&[], &pack.replace("card.next_day();", ""));
    assert!(code == Some(1) && text.contains("spend(#{ amount: 1 });\n      sleep();"), "{text}");
}

#[test]
fn lint_knows_the_domain() {
    let pack = include_str!("../card.rhai");
    assert_eq!(run(&["lint"], pack).0, Some(0));

    let (code, text) =
        run(&["lint"], &pack.replace("card.next_day();", "card.nextday(); card.spend();"));
    assert_eq!(code, Some(2));
    assert!(text.contains("did you mean `next_day`?"), "{text}");
    assert!(text.contains(".spend(value: integer) -> Outcome"), "{text}");
}
