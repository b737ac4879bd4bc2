//! The trading commands, each on a small input and on one 100 times larger.

mod servers;

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::Result;
use crate::bench::Bench;
use crate::market::{CROSSOVER, candles};
use crate::table::Table;
use servers::{Arena, SETTINGS, provider_double};

/// With `--rules`, a server in the user's own settings is refused, and never played on.
const EMBEDDED: &str = "bench --rules standard";

pub fn measure(bench: &Bench) -> Result {
    for count in [3, 10, 30, 1000, 2000, 3000, 200_000] {
        bench.write(&format!("{count}.csv"), &candles(count)?)?;
    }
    for agent in 0..1000 {
        bench.write(&format!("{agent}.rhai"), &format!("fn decide(tick) {{ {CROSSOVER} }}"))?;
    }
    bench.write("crucible.env", SETTINGS)?;
    let mut table = Table::new(bench, "Trading. Each job names its small size.");
    embedded(bench, &mut table)?;
    served(bench, &mut table)?;
    crowded(bench, &mut table)
}

/// Times the command line that `line` gives for `small`, and for 100 times that.
fn row(table: &mut Table, job: &str, small: u32, line: impl Fn(u32) -> Result<String>) -> Result {
    let lines = [line(small)?, line(100 * small)?];
    let [small, large] = lines.each_ref().map(|line| Vec::from_iter(line.split(' ')));
    table.row(job, [&small, &large])
}

/// The first run's score, from a `crun bench` that is not timed.
fn score(bench: &Bench, line: &str) -> Result<Value> {
    bench.output(
        Command::new(&bench.crun).args(line.split(' ')).args(["--report", "json=r.json"]),
    )?;
    let mut report: Value = serde_json::from_slice(&fs::read(bench.path("r.json"))?)?;
    Ok(report["runs"][0]["score"].take())
}

fn field(score: &Value, name: &str) -> Result<String> {
    Ok(score[name].as_str().ok_or(format!("the score has no {name}"))?.into())
}

fn agents(count: u32) -> String {
    (0..count).map(|agent| format!(" --agent {agent}.rhai")).collect()
}

fn embedded(bench: &Bench, table: &mut Table) -> Result {
    row(table, "A pack on a price file of 2,000 ticks", 2000, |ticks| {
        let run = format!(r#"market("{ticks}.csv").run(|tick| {{ {CROSSOVER} }})"#);
        let pack = format!("on-{ticks}.rhai");
        bench.write(&pack, &format!(r#"scenario("s", || expect({run}.trades).gt(0));"#))?;
        Ok(pack)
    })?;
    let script = |ticks| format!("{EMBEDDED} --data own -s {ticks}.csv --agent 0.rhai");
    row(table, "`bench`, a script, 30 ticks", 30, |ticks| Ok(script(ticks)))?;
    let provider = format!("--provider ollama --llm-base-url {}", provider_double()?);
    let model = |ticks| format!("{EMBEDDED} --data own -s {ticks}.csv {provider}");
    row(table, "`bench`, a double of a provider, 30 ticks", 30, |ticks| Ok(model(ticks)))?;
    row(table, "`bench --offline`, 30 ticks", 30, |ticks| Ok(model(ticks) + " --offline"))?;
    row(table, "`verify`, 30 ticks", 30, |ticks| {
        Ok(format!("verify --data own {}", field(&score(bench, &script(ticks))?, "trace")?))
    })
}

fn served(bench: &Bench, table: &mut Table) -> Result {
    let arena = Arena::start(bench, "served")?;
    let play = |ticks, count| format!("{} -s {ticks}.csv -j 50{}", arena.bench(), agents(count));
    row(table, "`bench --mcp-url`, 10 ticks", 10, |ticks| Ok(play(ticks, 1)))?;
    row(table, "`serve`, 1 agent of 10 ticks; up to 50 at once", 1, |count| Ok(play(10, count)))?;
    let page = |ticks| {
        let run = field(&score(bench, &play(ticks, 1))?, "run_id")?;
        arena.page(&format!("/runs/{run}"))
    };
    table.print("`serve`, the page of a run of 10 ticks", [page(10)?, page(1000)?]);
    Ok(())
}

fn crowded(bench: &Bench, table: &mut Table) -> Result {
    let leaderboard = |runs| {
        let arena = Arena::start(bench, &format!("runs-{runs}"))?;
        score(bench, &format!("{} -s 3.csv -j 50{}", arena.bench(), agents(runs)))?;
        arena.page("/")
    };
    table.print("`serve`, the leaderboard of 10 runs", [leaderboard(10)?, leaderboard(1000)?]);
    row(table, "`bench`, 30 ticks, in a folder of 10 runs", 10, |runs| {
        Ok(format!("{EMBEDDED} --data runs-{runs} -s 30.csv --agent 0.rhai"))
    })
}
