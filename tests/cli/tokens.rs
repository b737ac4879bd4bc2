//! The token's script functions, where the shipped packs cannot go: their errors.

use crate::project::{BACKENDS, FUNDED, Project, judge_on};

#[test]
fn an_inexact_literal_is_refused_before_anything_runs() {
    for literal in [
        "10000000000000000001",
        "0xffffffffffffffff",
        "-0xffff_ffff_ffff_ffff",
        "9_223_372_036_854_775_808",
    ] {
        let project =
            Project::with_body(&format!("{FUNDED}\nsim.deposit(\"bob\", \"usd\", {literal});"));
        project.crun("p.rhai").exits(2).says("does not fit in 64 bits").says("p.rhai:4:");
    }
    Project::with_body("// 0xffffffffffffffff\nassert(-1 < 0x7fff_ffff_ffff_ffff);")
        .crun("p.rhai")
        .exits(0);
}

#[test]
fn an_amount_is_exact_or_refused() {
    for backend in BACKENDS {
        judge_on(
            backend,
            &format!("{FUNDED} let deposit = |amount| sim.deposit(\"bob\", \"usd\", amount);"),
            &[
                (
                    r#"deposit.call("000_123"); expect(sim.inspect_private_pending("bob", "usd")).eq(123)"#,
                    "pass",
                    "",
                ),
                (
                    r#"expect(deposit.call("10000000000000000001")).rejected(); expect(sim.escrow("usd")).eq(900_000)"#,
                    "pass",
                    "",
                ),
                ("deposit.call((1 << 64) + 5)", "error", "does not fit"),
                ("deposit.call(1.0)", "error", "not a float"),
                ("deposit.call(secret(1) - 2)", "error", "cannot be negative"),
                (r#"deposit.call("1e3")"#, "error", "digits alone"),
                (r#"deposit.call("-5")"#, "error", "digits alone"),
                (r#"deposit.call("")"#, "error", "digits alone"),
                (
                    r#"deposit.call("170141183460469231731687303715884105728")"#,
                    "error",
                    "larger than the limit",
                ),
                (
                    r#"deposit.call(secret("170141183460469231731687303715884105727") + 1)"#,
                    "error",
                    "larger than the limit",
                ),
            ],
        );
    }
}

#[test]
fn a_handle_belongs_to_its_simulator_and_its_use() {
    for backend in BACKENDS {
        judge_on(
            backend,
            FUNDED,
            &[
                ("simulator().rollback(sim.snapshot())", "error", "another simulator"),
                (
                    r#"simulator().resubmit(sim.deposit("bob", "usd", 1))"#,
                    "error",
                    "this simulator",
                ),
                (r#"sim.audit(sim.freeze("bob", "usd"))"#, "error", "no amount to audit"),
                (
                    r#"sim.audit(sim.prepare("withdraw", "alice", "usd", 1))"#,
                    "fail",
                    "nothing to audit",
                ),
                (
                    r#"sim.prepare("transfer", "alice", "usd", 1)"#,
                    "error",
                    "takes the arguments of `transfer`",
                ),
                (
                    r#"expect(sim.submit(sim.prepare("merge", "bob", "usd", #{ signer: "alice" }))).rejected("unauthorized")"#,
                    "pass",
                    "",
                ),
                (r#"expect(sim.inspect_private_balance("alice", "eur")).eq(0)"#, "pass", ""),
            ],
        );
    }
}

#[test]
fn the_double_shows_its_inside_and_the_real_engine_does_not() {
    let inside = r#"expect(sim.observe("balance.alice.usd")).eq(900_000); expect(sim.observe("state.register")).eq(2);
        let id = sim.observe("commitments.alice.usd")[0];
        expect([sim.observe(`owner.${id}`), sim.observe(`status.${id}`)]).eq(["alice", "spendable"]);"#;
    judge_on("double", FUNDED, &[(inside, "pass", "")]);
    #[cfg(feature = "stellar")]
    judge_on(
        "real",
        FUNDED,
        &[
            (inside, "error", "unknown observation"),
            (r#"sim.merge("bob", "usd", #{ inputs: [] })"#, "error", "no commitments"),
        ],
    );
}
