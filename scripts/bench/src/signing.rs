//! A signing session against the same library calls made straight from Rust, and the sweep against
//! replaying each of its cases from the start.

use std::collections::BTreeMap;

use dkls23_core::protocols::re_key::re_key;
use dkls23_core::protocols::signing::SignData;
use dkls23_core::protocols::{Abort, Parameters, PartyIndex};
use frost_ed25519 as frost;
use k256::ecdsa::signature::hazmat::PrehashVerifier;
use k256::ecdsa::{Signature, VerifyingKey};
use k256::{Scalar, Secp256k1};
use rand_chacha_03::ChaCha20Rng;
use rand_chacha_03::rand_core::SeedableRng;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::bench::{Bench, print_ratio, race};

const SESSIONS: &str = r#"let w = signing::servers(ENGINE);
    for index in 0..COUNT {
        expect(signing::sign(w, `message ${index}`).lifecycle.state).eq("Published");
    }"#;

const SHARING: &str = r#"import "std/signing" as signing;
for index in 0..COUNT {
    scenario(`session ${index}`, || {
        let w = signing::servers(ENGINE, #{ reuse: true });
        expect(signing::sign(w, `message ${index}`).lifecycle.state).eq("Published");
    });
}"#;

const SWEEP: &str = r#"let w = signing::servers("dkls23");
    w.score("sign", #{ message: "m" });
    for each in w.sweep() { log(each); }"#;

/// One case as a script would run it: the same fault by a hook, in a session of its own. It is spared
/// the dealer, and the earlier session that a replay needs.
const REPLAYS: &str = r#"let w = signing::servers("dkls23");
    w.standard_invariants();
    for c in CASES {
        let filters = #{ kind: c.kind, nth: 1 };
        for key in ["peer", "from", "to", "phase"] {
            if c[key] != () { filters[key] = c[key]; }
        }
        let on = switch c["type"] { "ingress" => on_ingress(filters), "egress" => on_egress(filters), _ => on_call(filters) };
        let f = c.fault;
        switch f.name {
            "drop" => on.drop(), "drop_reply" => on.drop_reply(), "duplicate" => on.duplicate(),
            "replay" => on.replay(), "deny" => on.deny(f.code), "delay" => on.delay(f.ms),
            "equivocate" => on.equivocate(f.variant), "disconnect" => on.disconnect(f.peer),
            "restart" => on.restart(f.peer, f.preserve),
        };
        expect(signing::sign(w, "m").lifecycle.state).eq(c.state);
        if !w.peer(c.peer).reachable { w.reconnect(c.peer); w.run(); }
        if !w.peer("s1").has_keyshare || !w.peer("s2").has_keyshare { w = signing::servers("dkls23"); }
    }"#;

fn write_pack(bench: &Bench, file: &str, body: &str) -> Result {
    bench.write(
        file,
        &format!("import \"std/signing\" as signing;\nscenario(\"s\", || {{ {body} }});"),
    )
}

/// Parties on two machines exchange bytes, so the bare library pays for that too.
fn sent<T: Serialize + DeserializeOwned>(message: &T) -> Result<T> {
    let bytes = postcard::to_allocvec(message).map_err(|error| error.to_string())?;
    Ok(postcard::from_bytes(&bytes).map_err(|error| error.to_string())?)
}

fn bare_dkls23(sessions: usize) -> Result {
    let refused = |abort: Abort| abort.description();
    let (parameters, secret) = (Parameters::new(2, 3)?, Scalar::from(0x5ec2e7_u64));
    let (parties, _) = re_key::<Secp256k1>(&parameters, &[1; 32], &secret, None, |_| String::new());
    let (a, b) = (&parties[0], &parties[1]);
    for session in 0..sessions {
        let data = |other: PartyIndex| SignData {
            sign_id: session.to_be_bytes().into(),
            counterparties: vec![other],
            message_hash: [7; 32],
        };
        let (for_a, for_b) = (data(b.party_index), data(a.party_index));
        let (a1, b1) =
            (a.sign_phase1(&for_a).map_err(refused)?, b.sign_phase1(&for_b).map_err(refused)?);
        let a2 = a.sign_phase2(&for_a, a1.0, a1.1, &sent(&b1.2)?).map_err(refused)?;
        let b2 = b.sign_phase2(&for_b, b1.0, b1.1, &sent(&a1.2)?).map_err(refused)?;
        let (r, a3) = a.sign_phase3(&for_a, a2.0, a2.1, &sent(&b2.2)?).map_err(refused)?;
        let (_, b3) = b.sign_phase3(&for_b, b2.0, b2.1, &sent(&a2.2)?).map_err(refused)?;
        b.sign_phase4(&for_b, &r, &[sent(&a3)?, b3.clone()], true).map_err(refused)?;
        let (s, _) = a.sign_phase4(&for_a, &r, &[sent(&b3)?, a3], true).map_err(refused)?;
        let signature = Signature::from_slice(&hex::decode(r + &s)?)?;
        VerifyingKey::from_affine(a.pk)?.verify_prehash(&[7; 32], &signature)?;
    }
    Ok(())
}

fn bare_frost(sessions: usize) -> Result {
    let rng = &mut ChaCha20Rng::seed_from_u64(0);
    let (shares, public) =
        frost::keys::generate_with_dealer(3, 2, frost::keys::IdentifierList::Default, &mut *rng)?;
    let mut keys: Vec<frost::keys::KeyPackage> = Vec::new();
    for share in shares.into_values().take(2) {
        keys.push(share.try_into()?);
    }
    for session in 0..sessions {
        let message = session.to_be_bytes();
        let (mut nonces, mut commitments, mut shares) =
            (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for key in &keys {
            let (secret, commitment) = frost::round1::commit(key.signing_share(), rng);
            nonces.push(secret);
            commitments.insert(*key.identifier(), sent(&commitment)?);
        }
        let package = frost::SigningPackage::new(commitments, &message);
        for (key, nonces) in keys.iter().zip(&nonces) {
            shares.insert(*key.identifier(), sent(&frost::round2::sign(&package, nonces, key)?)?);
        }
        // A session aggregates once for all its signers, and the coordinator verifies what it is sent.
        let signature = frost::aggregate(&package, &shares, &public)?;
        public.verifying_key().verify(&message, &sent(&signature)?)?;
    }
    Ok(())
}

/// Many sessions on one key, and then scenarios of one session, for each of which the bare library
/// deals a key.
fn sessions(bench: &Bench, engine: &str, count: usize, bare: fn(usize) -> Result) -> Result {
    let fill = |text: &str| {
        text.replace("ENGINE", &format!("{engine:?}")).replace("COUNT", &count.to_string())
    };
    write_pack(bench, "sessions.rhai", &fill(SESSIONS))?;
    bench.write("sharing.rhai", &fill(SHARING))?;
    for (work, pack, keys) in [
        ("A 2-of-3 signing session", "sessions.rhai", 1),
        ("Scenarios of one session that share a key", "sharing.rhai", count),
    ] {
        let mut peer = || (0..keys).try_for_each(|_| bare(count / keys));
        let times = race(5, [&mut || bench.crun(&[pack]), &mut peer])?;
        let [crun, bare] = times.map(|seconds| count as f64 / seconds);
        let measured = format!("crun {crun:.0} sessions/s, the bare library {bare:.0} sessions/s");
        print_ratio(&format!("{work} on {engine}"), &measured, crun / bare, [0.85, 2.0]);
    }
    Ok(())
}

fn sweep(bench: &Bench) -> Result {
    write_pack(bench, "sweep.rhai", SWEEP)?;
    bench.crun(&["sweep.rhai"])?;
    let transcript = std::fs::read_to_string(bench.path("out.jsonl"))?;
    let notes =
        transcript.lines().filter_map(|line| line.strip_prefix(r#"{"note":"#)?.strip_suffix('}'));
    let cases = Vec::from_iter(notes.map(|json| json.replace('{', "#{").replace("null", "()")));
    write_pack(
        bench,
        "replays.rhai",
        &REPLAYS.replace("CASES", &format!("[{}]", cases.join(",\n"))),
    )?;
    let [sweep, replays] =
        race(3, [&mut || bench.crun(&["sweep.rhai"]), &mut || bench.crun(&["replays.rhai"])])?;
    let measured = format!(
        "{} cases: the sweep {sweep:.2} s, each from the start {replays:.2} s",
        cases.len()
    );
    print_ratio(
        "The single-fault sweep of a dkls23 session",
        &measured,
        replays / sweep,
        [2.0, 4.0],
    );
    Ok(())
}

pub fn measure(bench: &Bench) -> Result {
    sessions(bench, "dkls23", 100, bare_dkls23)?;
    sessions(bench, "frost-ed25519", 1000, bare_frost)?;
    sweep(bench)
}
