//! Each check can fail: mistakes planted in the session, and a library release with a real bug.

use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crun_core::Fault;
use crun_core::result::{Ending, Status};
use crun_core::seed::Seed;
use crun_runner::{Config, Job, Suite, on_script_stack};
use serde_json::Value;

use crate::SigningDomain;
use crate::names::Engine;
use crate::protocol::{Dkls23Old, Protocol, Share, Step, Task};
use crate::world::Flaw;

/// Runs `body` on a 2-of-3 world `w`, as the only `declaration` of a pack, and returns its fault.
fn fault_of(domain: SigningDomain, declaration: &str, options: &str, body: &str) -> Option<Fault> {
    let folder = tempfile::tempdir().unwrap();
    let pack = folder.path().join("p.rhai");
    let peers = r#"#{ s1: ["signer"], s2: ["signer"], s3: ["signer"], agg: ["aggregator"] }"#;
    let world = format!("let w = world(#{{ threshold: 2, peers: {peers}, {options} }});");
    std::fs::write(&pack, format!("{declaration}(\"s\", || {{ {world}\n{body} }});")).unwrap();
    let (library, budget, campaigns) = (&[], <_>::default(), <_>::default());
    let domains = vec![Box::new(domain) as _];
    let config = Config { domains, library, budget, seed: 0, record: false, campaigns };
    let mut ending = None;
    let run = || {
        let mut suite = Suite::load(config, &[pack.display().to_string()]).unwrap();
        suite.run(&[Job { pack: 0, scenario: 0 }], 1, |_, result, _| {
            ending = Some(result.ending);
            Ok(())
        })
    };
    assert_eq!(on_script_stack(run), Ok(Ok(None)));
    let ending = ending.unwrap();
    assert!([Status::Pass, Status::Fail].contains(&ending.status()), "{ending:#?}");
    match ending {
        Ending::Stopped(failure) => Some(failure.stored),
        _ => None,
    }
}

fn flawed(flaw: Flaw) -> SigningDomain {
    SigningDomain { flaw: Some(flaw), ..SigningDomain::default() }
}

/// The scenario passes as it is, and fails with each of `parts` in its message once `flaw` is planted.
#[track_caller]
fn catches(flaw: Flaw, body: &str, parts: &[&str]) {
    assert_eq!(fault_of(SigningDomain::default(), "scenario", FROST, body), None);
    let message = fault_of(flawed(flaw), "scenario", FROST, body).unwrap().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

const FROST: &str = r#"engine: "frost-ed25519""#;
const SIGN: &str = r#"w.score("sign", #{ message: "m" });"#;

#[test]
fn the_sweep_finds_the_ban_of_an_honest_sender_in_the_old_release_alone() {
    let old = SigningDomain { library: Some(|| &Dkls23Old), ..SigningDomain::default() };
    let (unguarded, sweep) = (r#"engine: "dkls23", guard: false"#, format!("{SIGN} w.sweep();"));
    assert_eq!(fault_of(SigningDomain::default(), "scenario", unguarded, &sweep), None);

    let found = fault_of(old, "scenario", unguarded, &sweep).unwrap();
    assert!(
        found.message.contains("`replay`: in session 1, the honest peer `s1` was blamed"),
        "{found}"
    );

    // The hook that it suggests shows the same.
    let hook = found.help.as_deref().unwrap().split_once(": ").unwrap().1;
    assert!(hook.contains("ssot_round1_recv"), "{hook}");
    let by_hand = format!("w.standard_invariants(); {hook}; {SIGN} w.run(); {SIGN} w.run();");
    let shown = fault_of(old, "scenario", unguarded, &by_hand).unwrap();
    assert!(shown.message.contains("the honest peer `s1` was blamed"), "{shown}");

    // The session's own guard hides the bug.
    let replays = format!(r#"{SIGN} w.sweep(#{{ faults: ["replay"] }});"#);
    assert_eq!(fault_of(old, "scenario", r#"engine: "dkls23""#, &replays), None);
}

#[test]
fn the_sweep_catches_each_planted_flaw() {
    let sweep = format!("{SIGN} w.sweep();");
    catches(Flaw::IgnoresDenial, &sweep, &["`deny`", "published without the gate"]);
    catches(Flaw::ReusesNonces, &sweep, &["`restart`", "used a nonce twice"]);
    catches(Flaw::SkipsVerification, &sweep, &["`equivocate`", "invalid signature was published"]);
}

#[test]
fn the_invariants_see_a_split_key_that_the_library_does_not() {
    let split = r#"w.standard_invariants(); on_egress(#{ from: "s1", to: "s3" }).equivocate("fork");
        w.score("keygen"); w.run(); expect(w.terminal.kind).present();"#;
    catches(Flaw::SkipsVerification, split, &["honest peers hold shares of different keys"]);
}

#[test]
fn a_campaign_finds_a_reused_nonce() {
    let body = "w.standard_actions(); w.standard_invariants();";
    let found = fault_of(flawed(Flaw::ReusesNonces), "fuzz", FROST, body).unwrap();
    assert!(found.message.contains("used a nonce twice"), "{found}");
}

/// FROST, counting the parties that begin. If it is not repeatable, no step of it is kept.
struct Counted {
    begun: AtomicUsize,
    is_repeatable: bool,
}

impl Protocol for Counted {
    fn library(&self) -> &'static str {
        "counted"
    }

    fn deal(&self, threshold: u16, holders: u16, seed: Seed) -> Step<Vec<Share>> {
        Engine::FrostEd25519.protocol().deal(threshold, holders, seed)
    }

    fn begin(&self, task: Rc<Task>) -> Step {
        self.begun.fetch_add(1, Relaxed);
        Engine::FrostEd25519.protocol().begin(task)
    }

    fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    fn verify(&self, key: &Share, payload: &[u8], signature: &[u8]) -> bool {
        Engine::FrostEd25519.protocol().verify(key, payload, signature)
    }

    fn export(&self, share: &Share) -> Step<Value> {
        Engine::FrostEd25519.protocol().export(share)
    }
}

#[test]
fn a_campaign_that_reuses_steps_finds_the_same_with_less_work() {
    static REUSED: Counted = Counted { begun: AtomicUsize::new(0), is_repeatable: true };
    static AFRESH: Counted = Counted { begun: AtomicUsize::new(0), is_repeatable: false };
    let libraries: [fn() -> &'static dyn Protocol; 2] = [|| &REUSED, || &AFRESH];
    // With the guard off, what the library is fed decides whom it blames.
    let [reused, afresh] = libraries.map(|library| {
        let domain = SigningDomain { library: Some(library), ..SigningDomain::default() };
        let body = "w.standard_actions(); w.standard_invariants();";
        fault_of(domain, "fuzz", &format!("{FROST}, guard: false"), body).unwrap().message.clone()
    });
    assert!(reused.contains("was blamed") && reused == afresh, "{reused}\n{afresh}");
    assert!(REUSED.begun.load(Relaxed) * 2 < AFRESH.begun.load(Relaxed));
}

#[test]
#[ignore = "needs Maude"]
fn the_formal_comparison_catches_a_flaw_in_the_native_session() {
    let compared = |hook: &str, axis: &str| {
        let formal =
            format!(r#"w.formal(#{{ family: "frost", mode: "execute", compare: ["{axis}"] }});"#);
        format!("{hook}; {SIGN} w.run(); {formal}")
    };
    let (twice, deny) =
        ("on_ingress(#{ nth: 1 }).duplicate()", r#"on_site("PublishGate").deny("NO")"#);
    for axis in ["accepted-ingress", "evidence-class"] {
        catches(Flaw::AcceptsDuplicates, &compared(twice, axis), &[axis, "step 10"]);
    }
    for axis in ["public-observation", "publication-frontier"] {
        catches(Flaw::IgnoresDenial, &compared(deny, axis), &[axis]);
    }

    // The native session is wrong here, so only the model's verdict can fail the expectation.
    let held = format!(
        r#"{deny}; {SIGN} w.run(); expect(w.publication.state).on("cross").eq("Published");"#
    );
    let fault = fault_of(flawed(Flaw::IgnoresDenial), "scenario", FROST, &held).unwrap();
    assert!(fault.message.contains("on the formal model"), "{fault}");
}
