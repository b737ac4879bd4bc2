//! No amount or private value reaches a file, or a console that is not revealing.

use crate::project::{BACKENDS, FUNDED, Project, judge};

const FILES: &str = "--transcript t --report json=j --report junit=x --report markdown=m";

/// Alice then has 482,767.
const SPENT: &str = r#"sim.transfer("alice", "bob", "usd", 417_233);
    let balance = sim.inspect_private_balance("alice", "usd");"#;

fn digits_of(text: &str) -> String {
    text.replace('_', "")
}

#[test]
fn a_failed_private_check_leaks_nowhere_unless_revealed() {
    for check in [
        "expect(balance).eq(555_111);",
        "expect(555_111).lt(balance);",
        "expect([555_111, balance]).eq([1]);",
        "expect(#{ a: balance, b: 555_111 }).absent();",
        "assert(balance == 555_111);",
        "expect(balance == 555_110 + 1).eq(true);",
        "invariant(`left ${482_767}`, || true); on_call().deny(`over ${417_233}`); sim.merge(\"bob\", \"usd\"); assert(true);",
        "assert(balance == 555_111, `${balance} is not ${555_111} after ${417_233}`);",
        "invariant(\"i\", || balance == 555_111);",
        "expect(sim).exposes(482_767);",
        "expect(sim).hides(555_111);",
        "sim.withdraw(\"alice\", \"usd\", 555_111); assert(true);",
        "expect(sim.withdraw(\"alice\", \"usd\", 555_111)).accepted();",
        "log(balance); log(`sent ${417_233}`); throw [balance, 417_233];",
        "expect(balance).eq(\"555111\");",
    ] {
        let project = Project::with_body(&format!("{FUNDED}\n{SPENT}\n{check}"));
        let run = project.crun(&format!("p.rhai {FILES}"));
        run.exits(1);
        let mut outputs = vec![run.text];
        project.crun(&format!("p.rhai {FILES} --reveal")).exits(1);
        outputs.extend(["t", "j", "x", "m"].map(|file| project.read(file)));
        for (output, secret) in outputs
            .iter()
            .flat_map(|output| ["482767", "417233", "555111", "900000"].map(|s| (output, s)))
        {
            assert!(!digits_of(output).contains(secret), "{check} leaked {secret}:\n{output}");
        }
        assert!(outputs[1..].iter().all(|file| !file.contains("(balance")), "a file quotes source");
    }
    let project = Project::with_body(&format!(
        "{FUNDED}\n{SPENT}\nlog(balance + 1); expect(balance).eq(555_111);"
    ));
    project
        .crun("p.rhai --reveal")
        .says("actual:   482767")
        .says("eq(555_111)")
        .says("log: 482768");
}

#[test]
fn public_funds_show_on_the_console_and_stay_out_of_files() {
    let project = Project::with_body(&format!("{FUNDED}\nexpect(sim.escrow(\"usd\")).eq(900001);"));
    project.crun(&format!("p.rhai {FILES}")).exits(1).says("actual:   900000");
    assert!(["j", "x", "m"].iter().all(|file| !project.read(file).contains("90000")));
}

#[test]
fn a_transcript_is_the_same_whatever_the_amounts_are() {
    for backend in BACKENDS {
        let transcript = |amount: u32| {
            let project = Project::with_body(&format!(
                r#"let amount = {amount}; log(`about to send ${{amount}}`); log(#{{ amount: amount }}); {FUNDED}
                expect(sim.audit(sim.transfer("alice", "bob", "usd", amount))).eq(amount);
                expect(sim).hides(amount);
                log(sim.inspect_private_balance("alice", "usd"));"#
            ));
            project.transcript(&format!("p.rhai --backend {backend}"))
        };
        assert_eq!(transcript(417_233), transcript(10_001));
        assert!(transcript(417_233).contains(r#"{"note":"about to send <private>"}"#));
    }
}

#[test]
fn text_with_only_the_mark_of_a_private_value_cannot_be_checked() {
    let bodies = [
        "expect(`${[secret(1)]}`).eq(`${[secret(2)]}`)",
        r#"expect("is " + [secret(1)]).present()"#,
        r#"expect("a").ne([secret(1)].to_string())"#,
        "expect([`${[secret(1)]}`]).present()",
        r#"assert("417" !in #{ a: secret(417) }.to_json())"#,
    ];
    judge("", &bodies.map(|body| (body, "error", "holds a private value")));
    judge("", &[("secret(1).to_int()", "error", "no form of `to_int`")]);
}
