//! `crun ir`, `--bundle`, the reports, and the formal model from the script's side.

use std::process::Command;

use serde_json::{Value, json};

use super::{SIGN, WORLD};
use crate::project::{Project, judge};

const FORMAL: &str =
    r#"w.formal(#{ family: "frost", mode: "execute", compare: ["accepted-ingress"] });"#;

fn project() -> Project {
    Project::with_body(&format!(
        r#"{WORLD} let hook = on_ingress(#{{ to: "phone", nth: 1 }}).duplicate(); {SIGN}
        w.step(12); hook.off(); w.restart("phone", ["vault", "keyshare"]); w.reconnect("phone"); w.run();
        expect(w.lifecycle.state).eq("Published").on("cross"); {FORMAL}"#
    ))
}

/// Runs where no program, and so no Maude, can be found.
fn without_maude(project: &Project, arguments: &[&str]) -> (Option<i32>, String) {
    let mut crun = Command::new(env!("CARGO_BIN_EXE_crun"));
    let output = crun.current_dir(project.path("")).env("PATH", project.path("")).args(arguments);
    let output = output.output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_ir_is_one_canonical_line_for_each_scenario() {
    let project = project();
    let (code, text) = without_maude(&project, &["ir", "p.rhai"]);
    let ir: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((code, &text), (Some(0), &format!("{ir}\n")));
    let hook = json!({
        "at": 0, "off_at": 12, "on": "ingress", "filters": { "to": "phone" }, "nth": 1,
        "after": null, "before": null, "action": { "name": "duplicate" },
    });
    assert_eq!(ir["hooks"], json!([hook]));
    let directives = json!([
        { "at": 0, "do": "score", "session": 1 },
        { "at": 0, "do": "step", "until": 12 },
        { "at": 12, "do": "restart", "peer": "phone", "preserve": ["vault", "keyshare"] },
        { "at": 13, "do": "reconnect", "peer": "phone" },
        { "at": 14, "do": "run", "until": ir["steps"] },
    ]);
    assert_eq!(ir["directives"], directives);
    let expectation = json!({
        "at": ir["steps"], "session": 1, "subject": "lifecycle.state", "operator": "eq",
        "operand": "Published", "evaluator": "cross",
    });
    assert_eq!(ir["expectations"], json!([expectation]));
    assert_eq!(ir["formal"]["compare"], json!(["accepted-ingress"]));

    project.edit("p.rhai", "w.step(12);", "// A comment.\n w.step(12);");
    assert_eq!(project.crun("ir p.rhai").text, text);
    project.edit("p.rhai", "Published", "Aborted").crun("ir p.rhai").exits(1).omits("crun_ir");
    Project::with_body("assert(true);").crun("ir p.rhai").exits(4).says("`world`");
}

#[test]
fn the_ir_needs_no_maude_where_the_model_makes_the_only_check() {
    let project = Project::with_body(&format!("{WORLD} {SIGN} w.run(); {FORMAL}"));
    let (code, text) = without_maude(&project, &["ir", "p.rhai"]);
    assert!(code == Some(0) && text.contains("crun_ir"), "{text}");
    assert_eq!(without_maude(&project, &["lint", "p.rhai"]).0, Some(0));
}

#[test]
fn the_bundle_and_the_reports_hold_the_same_document_also_for_a_failure() {
    let project = project();
    project.edit("p.rhai", FORMAL, &format!("{FORMAL} assert(false);"));
    project.crun("p.rhai --bundle out --report json=r.json --report markdown=r.md").exits(1);
    let entry = &project.json("out/index.json")["scenarios"][0];
    assert_eq!(entry["status"], "fail");
    let names = ["ir.json", "journal.json", "diagnostics.json", "terms.maude", "claims.json"];
    assert_eq!(entry["files"], json!(names));
    let path = |name| format!("out/{}/{name}", entry["folder"].as_str().unwrap());
    let [ir, journal, diagnostics] = [0, 1, 2].map(|file| project.json(&path(names[file])));
    assert_eq!(ir, project.json("r.json")["scenarios"][0]["ir"]);
    assert!(project.read("r.md").contains("action: (name: duplicate)"));
    assert_eq!(ir["steps"], journal["steps"].as_array().unwrap().len());
    let session = &diagnostics["sessions"][0];
    assert_eq!(session["evidence"][1]["reason"], "duplicate");

    // No share, nonce or payload: every long run of hex is accounted for as public.
    let artifact = &session["artifacts"][0];
    let mut public = vec![&artifact["public_key"], &artifact["signature"], &artifact["digest"]];
    public.extend(journal["steps"].as_array().unwrap().iter().map(|step| &step["cid"]));
    for text in names.map(|name| project.read(&path(name))) {
        let runs = text.split(|c: char| !c.is_ascii_hexdigit()).filter(|run| run.len() > 16);
        runs.for_each(|run| assert!(public.contains(&&run.into()), "{run}"));
    }
}

#[test]
#[ignore = "needs Maude"]
fn the_model_evaluates_an_expectation_at_the_step_where_it_was_read() {
    let project = project();
    project.crun("p.rhai --forbid-skips --bundle out").exits(0);
    let folder = project.json("out/index.json")["scenarios"][0]["folder"].take();
    let claims = project.read(&format!("out/{}/claims.json", folder.as_str().unwrap()));
    assert!(claims.contains("accepted-ingress") && claims.contains("held"), "{claims}");

    let all = r#"expect(w.lifecycle.state).on("formal").eq("Created"); w.step(6);
        expect(w.site("NonceCommit").pending_frontier).on("formal").eq(["nonceCommit"]);
        expect(w.artifact("SignaturePublic")).on("formal").absent(); w.run();
        expect(w.artifact("SignaturePublic")).on("cross").present();
        expect(w.terminal.kind).on("formal").eq("Done");
        expect(w.evidence(#{ kind: "mobile-node-receipt" })).on("formal").present();
        expect(w.evidence(#{ class: "Blame" })).on("formal").absent();"#;
    let early = r#"w.step(6); expect(w.lifecycle.state).on("formal").eq("Published"); w.run();"#;
    let two = format!(r#"signing::servers("dkls23"); w.run(); {FORMAL}"#);
    judge(
        &format!("{WORLD} {SIGN}"),
        &[(all, "pass", ""), (early, "fail", "on the formal model"), (&two, "error", "one world")],
    );
}
