use serde_json::{Value, json};

use super::{claim, ir, report};
use crate::terms::MODEL;
use crate::{Plan, Status, terms};

#[test]
fn a_wrong_block_names_its_cause() {
    for (block, said) in [
        (json!([]), "takes a map"),
        (json!({ "check": [] }), "did you mean `checks`"),
        (json!({ "family": "gg20" }), "unknown formal family `gg20`"),
        (json!({ "family": "cggmp24" }), "does not model the engine `frost-ed25519`"),
        (json!({ "mode": "proof" }), "unknown formal mode `proof`"),
        (json!({ "mode": 1 }), "`mode` of `formal` must be a string"),
        (json!({ "checks": ["publication"] }), "unknown formal check"),
        (json!({ "checks": "publication-boundary" }), "an array of names"),
        (json!({ "negatives": ["x"] }), "unknown formal negative `x`"),
        (json!({ "compare": ["evidence-clas"] }), "did you mean `evidence-class`"),
        (json!({ "checks": ["aff3-projection"] }), "`aff3-projection` has no meaning"),
        (json!({ "checks": ["share-mul-current-profile"] }), "by oblivious transfer"),
        (json!({ "mode": "kprove", "checks": [] }), "needs a check or a negative"),
        (json!({ "faults": 0 }), "from 1 to 4, not 0"),
        (json!({ "parties": -2 }), "from 2 to 4, not -2"),
    ] {
        let fault = Plan::parse(&block, "frost-ed25519").unwrap_err();
        assert!(format!("{fault} {:?}", fault.help).contains(said), "{block}: {fault:?}");
    }
}

#[test]
fn other_names_and_defaults_have_one_canonical_form() {
    let canonical = |block| Plan::parse(&block, "dkls23").unwrap().to_json();
    assert_eq!(canonical(json!({ "mode": "krun" })), canonical(json!({ "mode": "execute" })));
    assert_eq!(canonical(json!({ "mode": "kprove" }))["mode"], "prove");
    let everything = canonical(json!({}));
    let lengths =
        ["checks", "negatives", "compare"].map(|key| everything[key].as_array().unwrap().len());
    assert_eq!(lengths, [10, 5, 5]);
    assert_eq!(canonical(everything.clone()), everything);
    assert_eq!(canonical(json!({ "compare": ["evidence-class"] }))["checks"], json!([]));
}

const AWKWARD: &str = "\") .\nquit\n---( '\\ \0 é";

fn with_awkward_text() -> Value {
    let text = ir("dkls23", Value::Null).to_string();
    let mut ir: Value =
        serde_json::from_str(&text.replace("\"s1\"", &json!(AWKWARD).to_string())).unwrap();
    ir["scenario"] = json!(AWKWARD);
    ir["steps"] = json!(2);
    ir["hooks"] = json!([
        { "at": 0, "on": "call", "filters": { "kind": AWKWARD }, "action": { "name": "drop" } },
        { "at": 0, "on": "call", "filters": { "peer": AWKWARD }, "action": { "name": "delay", "ms": 5 } },
    ]);
    ir
}

#[test]
fn the_terms_hold_a_users_text_only_in_escaped_form() {
    let terms = terms(&with_awkward_text()).unwrap();
    assert!(terms.is_ascii());
    assert_eq!(terms.lines().filter(|line| line.starts_with("quit")).count(), 1);
    for (pointer, what) in [("/hooks/0/on", "selector"), ("/hooks/0/action/name", "action")] {
        let mut ir = with_awkward_text();
        *ir.pointer_mut(pointer).unwrap() = json!(AWKWARD);
        assert!(crate::terms(&ir).unwrap_err().message.starts_with(&format!("unknown {what}")));
    }
}

#[test]
#[ignore = "needs Maude"]
fn a_users_text_comes_back_unchanged() {
    let report = report(MODEL, &with_awkward_text());
    assert_eq!(report.fault(), None);
    let step = &report.journal["steps"][1];
    assert_eq!((&step["peer"], &step["hook"]), (&json!(AWKWARD), &json!("delay")));
}

#[test]
fn an_ir_of_another_version_or_shape_is_refused() {
    for (key, value, said) in [("crun_ir", json!(2), "got 2"), ("steps", json!("x"), "steps")] {
        let mut ir = ir("dkls23", Value::Null);
        ir[key] = value;
        assert!(terms(&ir).unwrap_err().message.contains(said));
    }
}

#[test]
#[ignore = "needs Maude"]
fn a_run_that_the_rules_do_not_allow_fails_at_its_step() {
    let score = json!({ "at": 0, "do": "score", "session": 1 });
    for (key, value, said) in [
        ("steps", json!(500), "step 29: the model ran out of frames"),
        (
            "directives",
            json!([score, { "at": 0, "do": "run", "until": 5 }]),
            "step 6: the session ran out",
        ),
        ("verdicts", json!([{ "step": 9, "blames": [] }]), "comes after the last step"),
        ("verdicts", json!([{ "step": 4, "blames": ["s2"] }]), "step 4: the library refused"),
    ] {
        let mut ir = ir("dkls23", Value::Null);
        ir["steps"] = json!(5);
        ir[key] = value;
        let claim = claim(MODEL, &ir, "execution");
        assert!(claim.status == Status::Failed && claim.message.contains(said), "{claim:?}");
    }
}

#[test]
#[ignore = "needs Maude"]
fn a_block_that_tries_nothing_is_unknown() {
    let ir = ir("dkls23", json!({ "checks": [] }));
    assert_eq!(claim(MODEL, &ir, "execution").status, Status::Unknown);
}
