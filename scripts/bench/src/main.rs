//! Measures crun side by side with its peers. Run it through scripts/bench.sh.

mod arena;
mod bench;
mod bugs;
mod campaigns;
mod engine;
mod growth;
mod interfaces;
mod market;
mod operations;
mod proofs;
mod scenarios;
mod signing;
mod standard;
mod table;

use std::error::Error;

use bench::Bench;

/// The allocator that crun has, so that the peers in this process get it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

type Part = fn(&Bench) -> Result;

const PARTS: [(&str, Part); 12] = [
    ("scenarios", scenarios::measure),
    ("operations", operations::measure),
    ("engine", engine::measure),
    ("proofs", proofs::measure),
    ("growth", growth::measure),
    ("campaigns", campaigns::measure),
    ("standard", standard::measure),
    ("bugs", bugs::measure),
    ("signing", signing::measure),
    ("market", market::measure),
    ("arena", arena::measure),
    ("interfaces", interfaces::measure),
];

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [first, program, rest @ ..] = &arguments[..]
        && first == table::LAUNCH
    {
        return table::launch(program, rest);
    }
    let [crun, tools, chosen @ ..] = &arguments[..] else {
        return Err("usage: crun-bench CRUN TOOLS [PART]...".into());
    };
    let parts = chosen.iter().map(|name| crun_core::vocabulary::pick("part", name, &PARTS));
    let parts: Vec<Part> = match chosen {
        [] => PARTS.map(|(_, part)| part).into(),
        _ => parts.collect::<crun_core::Result<_>>()?,
    };
    let bench = Bench::new(crun, tools)?;
    parts.iter().try_for_each(|part| part(&bench))
}
