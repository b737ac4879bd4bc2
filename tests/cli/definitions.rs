//! `crun definitions`

use crate::project::Project;

#[test]
fn the_files_declare_functions_methods_properties_and_the_stdlib() {
    let project = Project::new();
    project.write("packs/p.rhai", r#"scenario("s", || assert(true));"#);
    project.crun("definitions").exits(0).says("wrote packs/std/token.d.rhai");
    for (file, part) in [
        ("crun", "\nmodule static;\n"),
        ("crun", "\ntype Simulator = ...;\n"),
        ("crun", "/// Saves the state.\nfn snapshot(sim: Simulator) -> Snapshot;\n"),
        ("crun", "fn deposit(sim: Simulator, actor: String, token: String, amount: ?) -> Outcome;"),
        ("crun", "fn get accepted(outcome: Outcome) -> bool;"),
        ("crun", "fn secret(value: ?) -> ?;"),
        ("rhai", "\nfn push(_: ?, _: ?) -> ?;\n"),
        ("token", "\nmodule \"./token\";\n"),
        ("token", "/// The kind of each event, in order.\nfn kinds(events: ?) -> ?;\n"),
    ] {
        let text = project.read(&format!("packs/std/{file}.d.rhai"));
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    assert!(!project.read("packs/std/rhai.d.rhai").contains("sleep"));

    // They stand among the packs, and are none.
    project.crun("").exits(0).says("1 passed");
    project.crun("lint").exits(0).says("no problem in 1 file");
    project.crun("definitions packs/p.rhai").exits(2).says("packs/p.rhai");
}

#[test]
fn every_row_of_the_reference_has_a_meaning() {
    let reference = Project::new().crun("definitions --reference");
    reference.exits(0).says("`funded(token, balances)`").omits("|  |").omits("object");
}

#[cfg(all(feature = "market", feature = "signing"))]
#[test]
fn the_manuals_reference_is_current() {
    let manual =
        std::fs::read_to_string(format!("{}/docs/reference.md", crate::project::REPOSITORY));
    let is_current = Project::new().crun("definitions --reference").text == manual.unwrap();
    assert!(is_current, "run `cargo run -- definitions --reference > docs/reference.md`");
}
