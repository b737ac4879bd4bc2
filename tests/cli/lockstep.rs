//! Several backends at once, and declared divergences.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::project::{FUNDED, Project, REPOSITORY, judge_on};

const ALL: &str = "double,stellar,solana";
const EMPTY_MERGE: &str = r#"#{ op: "merge", double: "empty_merge", stellar: "accepted" }"#;

fn declaring(sides: &str, witness: &str, body: &str) -> Project {
    Project::of(&format!(
        "divergence(\"known\", {sides}, || {{ {FUNDED} {witness} }});
        scenario(\"s\", || {{ {FUNDED} {body} }});"
    ))
}

#[test]
fn a_disagreement_fails_and_shows_each_side() {
    let project = Project::with_body(&format!(
        r#"{FUNDED} try {{ expect(sim.transfer("alice", "alice", "usd", 417_233)).rejected(); }} catch {{}}"#
    ));
    for backends in [ALL, "solana,double", "' Double , REAL'"] {
        let run = project.crun(&format!("p.rhai --backend {backends} --report json=r.json"));
        run.exits(1).says("the backends disagree on `transfer`").says("p.rhai:3:");
        run.says("rejected with self_transfer by the engine on double").says("accepted on s");
        assert!(!project.read("r.json").contains("417"));
    }
    project.crun("p.rhai --backend stellar,solana").exits(1).omits("disagree");
}

#[test]
fn reasons_must_agree_too_and_stages_and_codes_need_not() {
    judge_on(
        ALL,
        FUNDED,
        &[
            (r#"expect(sim.merge("ghost", "usd")).rejected("not_registered")"#, "pass", ""),
            (r#"expect(sim.merge("bob", "yen")).rejected("unknown_token")"#, "pass", ""),
            (
                r#"expect(sim.withdraw("alice", "usd", 1, #{ proof: "invalid" })).rejected()"#,
                "pass",
                "",
            ),
            (
                r#"expect(sim.withdraw("alice", "usd", 1, #{ proof: "missing" })).rejected()"#,
                "fail",
                "missing_proof on double, invalid_proof on stellar",
            ),
            // Solana's prover refuses what the others would take to their engines.
            (
                r#"expect(sim.prepare("withdraw", "ghost", "usd", "18446744073709551616")).rejected()"#,
                "fail",
                "not_registered on stellar, overflow on solana",
            ),
            (r#"expect(sim).hides(900_000)"#, "fail", "public"),
            (
                r#"assert(supports("lockstep") && !supports("double") && !supports("real"))"#,
                "pass",
                "",
            ),
        ],
    );
    judge_on(ALL, "", &[("simulator()", "fail", "checked nothing")]);
}

#[test]
#[cfg(unix)]
fn a_balance_that_differs_is_found_and_stays_private() {
    // Accepts everything. Bob has nothing until an op that matches the argument has come.
    let program = r#"held=0; while read -r line; do
        id=${line#*:}; id=${id%%,*}; reply=0
        case $line in
            *inspect_private_balance*bob*) reply=$held ;;
            *$1*) held=271828 ;;
        esac
        echo "{\"id\":$id,\"ok\":$reply}"
    done"#;
    let project = Project::with_body(
        r#"let sim = simulator(); sim.register("bob", "usd"); let start = sim.snapshot();
        sim.freeze("bob", "usd");
        sim.rollback(start);
        sim.register("carol", "usd");"#,
    );
    project.write("token.sh", program);
    // After the step, after a rollback, and at the end for one who was no party to the step.
    for (culprit, line) in [("freeze", 3), ("rollback", 4), ("register*carol", 2)] {
        let run =
            project.crun(&format!("p.rhai --backend 'double,exec:sh token.sh {culprit} a,b'"));
        run.exits(1).says("double and exec disagree on the private balances").omits("271828");
        run.says(&format!("p.rhai:{line}:"));
    }
    project
        .crun("p.rhai --reveal --backend 'double,exec:sh token.sh freeze'")
        .says("271828 spendable");
}

#[test]
#[cfg(unix)]
fn neither_an_early_refusal_nor_a_declaration_hides_what_a_backend_did() {
    // Bob gains from the first op that matches the argument, until a rollback. No spend is covered.
    let program = r#"held=0; while read -r line; do
        id=${line#*:}; id=${id%%,*}; reply='"ok":0'
        case $line in *$1*) held=5 ;; *rollback*) held=0 ;; esac
        case $line in
            *inspect_private_balance*) reply="\"ok\":$held" ;;
            *public_balance*) reply='"ok":1000000000000' ;;
            *withdraw*) reply='"rejected":"insufficient_balance"' ;;
        esac
        echo "{\"id\":$id,$reply}"
    done"#;
    let project = Project::of(
        r#"divergence("known", #{ op: "merge", double: "empty_merge", exec: "accepted" }, || {
            let sim = simulator(); sim.register("bob", "usd");
            expect(sim.withdraw("bob", "usd", 1)).rejected();
            sim.merge("bob", "usd")
        });"#,
    );
    project.write("token.sh", program);
    let run =
        |culprit| project.crun(&format!("p.rhai --backend 'double,exec:sh token.sh {culprit}'"));
    run("withdraw").exits(1).says("disagree on the private balances").says("p.rhai:3:");
    run("merge").exits(1).says("exec may accept this `merge`, but did not move exactly its amount");
}

#[test]
fn after_a_declared_divergence_every_backend_has_refused() {
    let project = declaring(
        r#"#{ op: "transfer", double: "self_transfer", stellar: "accepted", solana: "accepted" }"#,
        r#"sim.transfer("alice", "alice", "usd", 1)"#,
        r#"let root = sim.observe("state.root");
        expect(sim.transfer("alice", "alice", "usd", 400)).rejected("self_transfer");
        expect(sim.observe("state.root")).eq(root);
        expect(sim.transfer("alice", "bob", "usd", 900_000)).accepted();"#,
    );
    for backends in [ALL, "solana,double"] {
        let transcript = project.transcript(&format!("p.rhai --forbid-skips --backend {backends}"));
        assert_eq!(transcript.matches(r#""check":"excused""#).count(), 2);
        project.crun("replay out.jsonl p.rhai").exits(0).says(&format!("backend {backends}"));
    }
}

#[test]
fn a_declaration_excuses_only_its_own_operation_backends_case_and_pack() {
    let merge = r#"sim.merge("alice", "usd")"#;
    let project = declaring(EMPTY_MERGE, merge, &format!("expect({merge}).rejected();"));
    project.crun("p.rhai --backend double,stellar").exits(0);
    project.crun("p.rhai -k s --exact --backend double,solana").exits(1).says("disagree");
    project.write("q.rhai", format!("scenario(\"q\", || {{ {FUNDED} {merge}.accepted }});"));
    project.crun(". -j 1 --backend double,stellar").exits(1).says("2 passed, 1 failed");

    let zero = r#"#{ op: "deposit", double: "zero_amount", stellar: "accepted" }"#;
    declaring(
        zero,
        r#"sim.deposit("bob", "usd", 0)"#,
        r#"sim.withdraw("alice", "usd", 0).accepted"#,
    )
    .crun("p.rhai --backend double,stellar")
    .exits(1)
    .says("disagree on `withdraw`");

    let narrowed = r#"#{ op: "withdraw", only: "zero_amount", double: "missing_proof", stellar: "invalid_proof" }"#;
    declaring(narrowed, "", r#"sim.withdraw("alice", "usd", 1, #{ proof: "missing" }).accepted"#)
        .crun("p.rhai -k s --exact --backend double,stellar")
        .exits(1)
        .says("disagree on `withdraw`");
}

#[test]
fn a_declared_divergence_that_no_longer_occurs_fails() {
    let agrees = r#"let first = sim.merge("alice", "usd"); log(first.accepted);
        sim.deposit("alice", "usd", 1); sim.resubmit(first)"#;
    let project = declaring(EMPTY_MERGE, agrees, "assert(true)");
    for backends in ["double,stellar", "double"] {
        let run = project.crun(&format!("p.rhai --backend {backends}"));
        run.exits(1).says("no longer occurs: on double, `merge` was accepted");
    }
    project.crun("p.rhai --backend solana").exits(0).says("1 skipped");
}

#[test]
fn a_bad_declaration_or_list_is_bad_input() {
    let merge = r#"sim.merge("alice", "usd")"#;
    for (sides, witness, cause) in [
        (&*EMPTY_MERGE.replace("stellar", "steller"), merge, "did you mean `stellar`?"),
        (&EMPTY_MERGE.replace("accepted", "acepted"), merge, "did you mean `accepted`?"),
        (&EMPTY_MERGE.replace("\"merge\"", "\"marge\""), merge, "did you mean `merge`?"),
        (&EMPTY_MERGE.replace("empty_merge", "accepted"), merge, "whose verdicts differ"),
        (&EMPTY_MERGE.replace("op: \"merge\",", ""), merge, "needs an `op`"),
        (&EMPTY_MERGE.replace("\"merge\"", "[\"merge\", \"thaw\"]"), merge, "of each `op`"),
        (&EMPTY_MERGE.replace("stellar", "real"), merge, "write `stellar`"),
        (EMPTY_MERGE, "()", "must return an outcome"),
        (EMPTY_MERGE, "[]", "must return an outcome"),
    ] {
        declaring(sides, witness, "assert(true)")
            .crun("p.rhai")
            .exits(2)
            .says(cause)
            .says("p.rhai:1");
    }
    let project = Project::with_body("assert(true)");
    project.crun("p.rhai --backend stellar,real").exits(2).says("`stellar` is listed twice");
    project.crun("p.rhai --backend double,").exits(2).says("unknown backend");
    project.crun("p.rhai --backend double,testnet").exits(2).says("no run reaches a network");
}

#[test]
fn with_nothing_declared_a_campaign_finds_the_divergences_and_shrinks_them() {
    let project = Project::of(
        r#"import "std/token" as token;
        fuzz("c", || {
            let sim = token::funded("usd", #{ alice: 300_000_000_000, bob: 300_000_000_000 });
            sim.standard_actions();
        });"#,
    );
    let mut found = BTreeSet::new();
    for seed in 0..24 {
        let _ = fs::remove_dir_all(project.path("regressions"));
        project
            .crun(&format!("p.rhai --backend {ALL} --seed {seed} --report json=r.json"))
            .exits(1);
        let result = &project.json("r.json")["scenarios"][0];
        let message = result["failure"]["message"].as_str().unwrap();
        let steps = result["counterexample"].as_array().unwrap();
        let args = &steps[0]["args"];
        if message.contains("self_transfer on double, accepted on stellar") {
            assert!(steps.len() == 1 && args["from"] == args["to"], "{result:#}");
            found.insert("self-transfer");
        } else if message.contains("zero_amount on double, accepted on stellar, accepted on solana")
        {
            assert!(steps.len() == 1 && args["amount"] == 0, "{result:#}");
            found.insert("zero");
        }
    }
    assert_eq!(found.len(), 2, "{found:?}");
}

#[test]
fn with_all_declared_ten_thousand_steps_agree() {
    let project = Project::new();
    let selection = format!("'{REPOSITORY}/packs/fuzz.rhai' -k 'the standard actions' --runs 250");
    project.crun(&format!("{selection} --backend {ALL} --report json=r.json")).exits(0);
    assert_eq!(project.json("r.json")["scenarios"][0]["steps"], 10_000);
}

/// `packs/divergence.rhai` holds each row of the module to each backend.
#[test]
fn the_documented_tables_are_the_stdlibs_divergences() {
    let project = Project::of(
        r#"import "std/divergences" as known;
        scenario("s", || { for each in known::all() { log([each.name, each.sides]); } assert(true) });"#,
    );
    let transcript = project.transcript("p.rhai");
    let lines = transcript.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cell = |verdict: &Value| match verdict.as_str() {
        None => "not reached".into(),
        Some("accepted") => "accepted".into(),
        Some(reason) => format!("`{reason}`"),
    };
    let row = |note: &Value| {
        let ops = note[1]["op"].as_array().cloned().unwrap_or_else(|| vec![note[1]["op"].clone()]);
        let ops: Vec<&str> = ops.iter().map(|op| op.as_str().unwrap()).collect();
        let cells = ["double", "stellar", "solana"].map(|backend| cell(&note[1][backend]));
        format!("| {} | {} | {} |", note[0].as_str().unwrap(), ops.join(", "), cells.join(" | "))
    };
    let rows: Vec<String> = lines.filter_map(|line| line.get("note").map(row)).collect();

    let page = fs::read_to_string(format!("{REPOSITORY}/docs/divergences.md")).unwrap();
    let tables = page.split("| Name | `op` | Double | Stellar | Solana |\n|---|---|---|---|---|\n");
    let documented: Vec<&str> = tables
        .skip(1)
        .flat_map(|table| table.lines().take_while(|line| !line.is_empty()))
        .collect();
    assert!(rows.len() > 20);
    assert_eq!(documented, rows);
}
