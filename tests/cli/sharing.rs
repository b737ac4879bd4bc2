//! `reuse: true` spares scenarios their set-up, and lets nothing else pass between them.

use crate::project::{BACKENDS, Project, judge};

/// The notes of a run's transcript, which must be the same on one thread as on several.
fn notes(project: &Project, options: &str) -> Vec<String> {
    let transcript = project.transcript(&format!("p.rhai -j 1 {options}"));
    assert_eq!(transcript, project.transcript(&format!("p.rhai -j 4 {options}")));
    transcript.lines().filter(|line| line.starts_with(r#"{"note":"#)).map(Into::into).collect()
}

#[test]
fn each_scenario_starts_from_the_fixture_as_declared() {
    let project = Project::of(
        r#"for row in [[0, "a", true], [1, "b", true], [2, "a", true], [3, "a", false], [4, "a", false]] {
            scenario(`case ${row[0]}`, || {
                let sim = simulator(#{ fixture: `${row[1]}.json`, reuse: row[2] });
                log(sim.observe("state.root"));
                expect(sim.events()).absent();
                expect(sim.inspect_private_balance("alice", "usd")).eq(if row[1] == "a" { 750_123 } else { 9 });
                expect(sim.register("bob", "usd")).accepted();
                expect(sim.transfer("alice", "bob", "usd", row[0] + 1)).accepted();
                if supports("real") && row[1] == "a" { expect(sim).exposes(750_123); }
            });
        }"#,
    );
    for (file, funds) in [("a.json", 750_123), ("b.json", 9)] {
        let account = format!(r#"{{"actor": "alice", "token": "usd", "spendable": {funds}}}"#);
        project.write(file, format!(r#"{{"version": 1, "accounts": [{account}]}}"#));
    }
    for backend in BACKENDS.iter().copied().chain([&*BACKENDS.join(",")]) {
        let roots = notes(&project, &format!("--backend {backend}"));
        assert_eq!(roots[0], roots[2]);
        assert_eq!(std::collections::BTreeSet::from_iter(&roots).len(), 4);
        assert_eq!(notes(&project, &format!("--backend {backend} -k 'case 2'")), roots[2..3]);
    }
}

#[test]
fn the_option_is_true_or_false() {
    judge("", &[(r#"simulator(#{ reuse: "yes" });"#, "error", "must be true or false")]);
}

#[cfg(feature = "signing")]
#[test]
fn like_worlds_share_a_key_and_no_nonce() {
    let project = Project::of(
        r#"import "std/signing" as signing;
        let all = [#{}, #{}, #{ threshold: 3 }, #{ key: "cold" }, #{ setup: "dkg" }, #{ reuse: false },
            #{ engine: "frost-secp256k1" }, #{ peers: #{ a: ["signer"], b: ["signer"] } }];
        for (options, index) in all {
            scenario(`case ${index}`, || {
                let w = signing::servers("frost-ed25519", #{ reuse: true } + options);
                let session = signing::sign(w, "m");
                signing::published(session);
                log(w.public_key);
                log(session.artifact("SignaturePublic").signature);
            });
        }"#,
    );
    let all = notes(&project, "");
    assert_eq!(all[0], all[2]);
    assert_ne!(all[1], all[3]);
    for case in 1..8 {
        assert_eq!(notes(&project, &format!("-k 'case {case}'")), all[2 * case..][..2]);
    }
    assert!([3, 4, 5, 6].iter().all(|case| all[2 * case] != all[0]));
}

#[test]
fn the_first_scenario_does_not_pay_for_what_is_kept_for_the_others() {
    let project = Project::of(
        r#"for n in 0..2 {
            scenario(`${n}`, || expect(simulator(#{ fixture: "f.json", reuse: true }).merge("x", "usd")).rejected());
        }"#,
    );
    let account = |n| format!(r#"{{"actor": "a{n}", "token": "usd"}}"#);
    let accounts = Vec::from_iter((0..20_000).map(account)).join(",");
    project.write("f.json", format!(r#"{{"version": 1, "accounts": [{accounts}]}}"#));
    project.crun("p.rhai -j 1 --limit memory=2").exits(0);
    project.edit("p.rhai", "true", "false").crun("p.rhai -j 1 --limit memory=2").says("2 failed");
}
