//! A pack on each real engine, against the same calls made straight from Rust.

use std::path::Path;

use crun_core::seed::Seed;
use crun_solana::Solana;
use crun_stellar::Stellar;
use crun_token::{Backend, Fixture, Kind, Ledger, Operation};

use crate::Result;
use crate::bench::{Bench, print_ratio, race};
use crate::operations::PACK;
use crate::scenarios::numbered;

const SCENARIOS: usize = 100;
const ROUNDS: u128 = 5;

const POSTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../packs/fixtures/postures.json");

/// One round on a shipped fixture, which takes twelve calls to set up.
const SHARING: &str = r#"
scenario("round NUMBER", || {
    let sim = simulator(#{ fixture: "postures.json", reuse: true });
    expect(sim.deposit("alice", "usd", NUMBER + 1000)).accepted();
    expect(sim.merge("alice", "usd")).accepted();
    expect(sim.transfer("alice", "bob", "usd", NUMBER + 1)).accepted();
    expect(sim.withdraw("alice", "usd", 500)).accepted();
});
"#;

/// Drives a backend with no script, hooks, checks or transcript.
pub struct Direct {
    pub ledger: Box<dyn Ledger>,
    nonce: u64,
}

impl Direct {
    pub fn new(backend: &dyn Backend, seed: Seed) -> Result<Self> {
        Ok(Self { ledger: backend.start(seed, &Fixture::default())?, nonce: 0 })
    }

    pub fn perform(&mut self, operation: &Operation) -> Result {
        self.nonce += 1;
        let answer = self.ledger.perform(operation, self.nonce)?;
        answer.map(drop).map_err(|refusal| format!("refused: {refusal:?}").into())
    }

    pub fn call(&mut self, kind: Kind, actor: &str, amount: u128) -> Result {
        self.perform(&Operation::new(kind, actor, "usd", amount))
    }

    fn round(&mut self, number: u128) -> Result {
        self.call(Kind::Deposit, "alice", number + 1000)?;
        self.call(Kind::Merge, "alice", 0)?;
        self.perform(&Operation::transfer("alice", "bob", "usd", number + 1))?;
        self.call(Kind::Withdraw, "alice", 500)
    }
}

fn direct_calls(backend: &dyn Backend) -> Result {
    for scenario in 0..SCENARIOS {
        let mut direct = Direct::new(backend, Seed::of_scenario(0, &scenario.to_string()))?;
        direct.call(Kind::Register, "alice", 0)?;
        direct.call(Kind::Register, "bob", 0)?;
        (0..ROUNDS).try_for_each(|number| direct.round(number))?;
    }
    Ok(())
}

/// Sets the fixture up for each scenario.
fn direct_fixtures(backend: &dyn Backend) -> Result {
    let fixture = Fixture::load(Path::new(POSTURES))?;
    (0..SCENARIOS as u128).try_for_each(|number| {
        Direct { ledger: backend.start(Seed::default(), &fixture)?, nonce: 0 }.round(number)
    })
}

pub fn measure(bench: &Bench) -> Result {
    bench
        .write("engine.rhai", &numbered(&PACK.replace("ROUNDS", &ROUNDS.to_string()), SCENARIOS))?;
    bench.write("sharing.rhai", &numbered(SHARING, SCENARIOS))?;
    bench.write("postures.json", &std::fs::read_to_string(POSTURES)?)?;
    let engines: [(_, &dyn Backend); 2] =
        [("stellar", &Stellar::default()), ("solana", &Solana::default())];
    for (name, backend) in engines {
        sharing_nothing(bench, name, backend)?;
        sharing_a_fixture(bench, name, backend)?;
    }
    Ok(())
}

fn sharing_a_fixture(bench: &Bench, name: &str, backend: &dyn Backend) -> Result {
    let arguments = ["--backend", name, "sharing.rhai"];
    let times = race(7, [&mut || bench.crun(&arguments), &mut || direct_fixtures(backend)])?;
    let [crun, direct] = times.map(|seconds| SCENARIOS as f64 / seconds);
    let measured =
        format!("crun {crun:.0} scenarios/s, straight from Rust {direct:.0} scenarios/s");
    print_ratio(
        &format!("A pack on {name} that shares a fixture"),
        &measured,
        crun / direct,
        [0.85, 2.0],
    );
    Ok(())
}

fn sharing_nothing(bench: &Bench, name: &str, backend: &dyn Backend) -> Result {
    let arguments = ["--backend", name, "engine.rhai"];
    let [crun, direct, two_threads] = race(
        7,
        [&mut || bench.crun(&arguments), &mut || direct_calls(backend), &mut || {
            bench.crun_on(2, &arguments)
        }],
    )?;
    let calls = SCENARIOS as f64 * (2.0 + 4.0 * ROUNDS as f64);
    let measured = format!(
        "crun {:.0} calls/s, straight from Rust {:.0} calls/s",
        calls / crun,
        calls / direct
    );
    print_ratio(
        &format!("A pack on {name} that shares nothing"),
        &measured,
        direct / crun,
        [0.85, 2.0],
    );
    let measured = format!("two threads {:.0} calls/s", calls / two_threads);
    print_ratio("The same pack on two threads", &measured, crun / two_threads, [1.7, 1.95]);
    Ok(())
}
