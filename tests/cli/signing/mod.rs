//! Threshold signing.

mod coverage;
mod documents;
mod false_pass;
mod outside;
mod session;
mod sweep;

use std::path::Path;

use crate::project::{Project, REPOSITORY, crun_in};

/// A 2-of-3 FROST world in which `phone` and `s1` sign.
const WORLD: &str =
    r#"import "std/signing" as signing; let w = signing::mobile_quorum("frost-ed25519");"#;
const SIGN: &str = r#"w.score("sign", #{ message: "m" });"#;

#[test]
fn the_packs_match_their_golden_transcripts() {
    let arguments = ["packs/signing.rhai", "packs/mobile.rhai", "--check", "--forbid-skips"];
    crun_in(Path::new(REPOSITORY), &arguments).exits(0);
}

#[test]
fn the_packs_use_every_action_and_every_engine() {
    let golden = |pack| {
        std::fs::read_to_string(format!(
            "{REPOSITORY}/packs/transcripts/{pack}.double.fixture.jsonl"
        ))
    };
    let text = golden("signing").unwrap() + &golden("mobile").unwrap();
    let actions =
        "deny drop drop_reply duplicate replay delay equivocate disconnect reconnect restart then";
    for action in actions.split(' ') {
        assert!(text.contains(&format!(r#"{{"hook":"{action}""#)), "{action}");
    }
    for engine in ["dkls23", "frost-secp256k1", "frost-ed25519", "cggmp24"] {
        assert!(text.contains(&format!(r#""engine":"{engine}""#)), "{engine}");
    }
}

#[test]
fn signatures_depend_on_the_seed_and_not_on_the_thread() {
    let project = Project::of(
        r#"import "std/signing" as signing;
        for engine in ["dkls23", "frost-secp256k1", "frost-ed25519"] { for copy in 0..3 {
            scenario(`${engine} ${copy}`, || {
                let session = signing::sign(signing::servers(engine), "m");
                signing::published(session);
                log(session.artifact("SignaturePublic").signature);
            });
        } }"#,
    );
    let signatures = |options: &str| {
        let transcript = project.transcript(&format!("p.rhai {options}"));
        Vec::from_iter(transcript.lines().filter(|line| line.contains("note")).map(str::to_owned))
    };
    let (first, reseeded) = (signatures("-j 1"), signatures("--seed 1"));
    assert_eq!((first.len(), &first), (9, &signatures("-j 4")));
    assert!(first.iter().all(|signature| !reseeded.contains(signature)));
}
