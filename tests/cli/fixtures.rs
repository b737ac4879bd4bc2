//! A poisoned fixture never starts a simulator.

use crate::project::{BACKENDS, Project};

fn project(fixture: &str) -> Project {
    let project = Project::with_body(
        r#"log(simulator(#{ fixture: "f.json" }).observe("state.root")); assert(true);"#,
    );
    project.write("f.json", fixture);
    project
}

fn accounts(accounts: &[&str]) -> String {
    let accounts: Vec<String> =
        accounts.iter().map(|account| format!("{{\"token\": \"usd\", {account}}}")).collect();
    format!("{{\"version\": 1, \"accounts\": [\n{}\n]}}", accounts.join(",\n"))
}

#[test]
fn a_poisoned_fixture_is_refused_with_its_cause_and_place() {
    let note = |id: &str, amount: &str| {
        format!(r#"{{"id": "{id}", "amount": {amount}, "status": "spendable"}}"#)
    };
    let holding =
        |notes: &[String]| format!(r#""actor": "a", "commitments": [{}]"#, notes.join(","));
    let largest = "\"170141183460469231731687303715884105727\"";
    for (fixture, cause) in [
        ("".to_owned(), "EOF while parsing"),
        (" \n".into(), "the file is empty"),
        ("// ours\n{}".into(), "JSON has no comments"),
        ("```json\n{}\n```".into(), "code fence"),
        ("{'version': 1}".into(), "double quotes"),
        ("{“version”: 1}".into(), "a typographic quote"),
        (r#"{"version": "1"}"#.into(), r#"write `"version": 1`"#),
        (accounts(&[r#""actor": "a", "spendable": NaN"#]), "JSON has only numbers"),
        (accounts(&[r#""actor": "a", "spendable": 417233.0"#]), "no point"),
        ("[1]".into(), "a fixture is a JSON object"),
        ("{}".into(), "missing field `version`"),
        (r#"{"version": 2, "ledgers": []}"#.into(), "format version 2"),
        (r#"{"version": 1} {"#.into(), "trailing characters"),
        (r#"{"version": 1, "tokens": ["usd", "usd"]}"#.into(), "tokens: `usd` is listed twice"),
        (r#"{"version": 1, "tokens": []}"#.into(), "from 1 to 256 tokens"),
        (
            r#"{"version": 1, "tokens": ["eur"], "accounts": [{"actor": "a", "token": "usd"}]}"#
                .into(),
            "unknown token `usd`",
        ),
        (format!("{{\"version\": 1, \"description\": {}", "[".repeat(100_000)), "description"),
        (
            accounts(&[r#""actor": "a", "spendable": null"#]),
            "expected an integer or a string of digits",
        ),
        (accounts(&[r#""actor": "a", "commitments": [417233]"#]), "invalid type: integer"),
        (accounts(&[r#""actor": "a", "frozn": true"#]), "did you mean `frozen`?"),
        (
            accounts(&[r#""actor": "a", "spendable": 1, "spendable": 417233"#]),
            "duplicate field `spendable`",
        ),
        (
            accounts(&[r#""actor": "a", "spendable": -417233"#]),
            "accounts[0].spendable: an amount cannot be negative",
        ),
        (accounts(&[r#""actor": "a", "spendable": 417233.5"#]), "f.json:2:"),
        (
            accounts(&[r#""actor": "a", "pending": 1e20"#]),
            "a whole number with no point or exponent",
        ),
        (accounts(&[r#""actor": "a", "public": "417,233""#]), "digits alone"),
        (
            accounts(&[r#""actor": "a""#, r#""actor": "a""#]),
            "accounts[1]: `a` has a second account",
        ),
        (
            accounts(&[r#""actor": "a", "registered": false, "pending": 417233"#]),
            "an unregistered account",
        ),
        (
            accounts(&[&format!("\"spendable\": 417233, {}", holding(&[note("x", "1")]))]),
            "not the sum",
        ),
        (accounts(&[&holding(&[note("x", "1"), note("x", "1")])]), "`x` is declared twice"),
        (accounts(&[&holding(&[note("cm-7", "1")])]), "reserved"),
        (accounts(&[&holding(&[note("x", largest), note("y", "1")])]), "add up to more than"),
    ] {
        project(&fixture).crun("p.rhai").exits(2).says(cause).says("f.json").omits("417233");
    }
    project("")
        .edit("p.rhai", "f.json", "g.json")
        .crun("p.rhai")
        .exits(2)
        .says("did you mean `f.json`?");
}

#[test]
fn order_spelling_and_line_ends_change_no_root() {
    let (first, second) =
        (r#""actor": "a", "spendable": 5"#, r#""actor": "b", "pending": 7, "frozen": true"#);
    for backend in BACKENDS {
        let transcript =
            |fixture: &str| project(fixture).transcript(&format!("p.rhai --backend {backend}"));
        let clean = transcript(&accounts(&[first, second]));
        let respelt = accounts(&[second, &first.replace('5', "\"5\"")]).replace('\n', "\r\n");
        assert_eq!(transcript(&format!("\u{feff}{respelt}")), clean);
        assert_ne!(transcript(&accounts(&[&first.replace('5', "6"), second])), clean);
    }
}

#[test]
#[cfg(feature = "stellar")]
fn a_posture_that_the_real_engine_cannot_take_is_refused() {
    project(r#"{"version": 1, "replay_guard": false}"#)
        .crun("p.rhai --backend real")
        .exits(2)
        .says("cannot take");
    let rich = accounts(&[r#""actor": "a", "spendable": "9223372036854775808""#]);
    project(&rich).crun("p.rhai --backend real").exits(2).says("trustline");
}
