//! A scripted moving-average agent on a long file of candles, against backtesting.py.

use std::fmt::Write;
use std::time::{Duration, SystemTime};

use crate::Result;
use crate::bench::{Bench, PEERS, median, numbers, print_ratio, race};

const TICKS: u32 = 200_000;

pub const CROSSOVER: &str = "
    if tick.average(10) > tick.average(30) {
        if tick.position > 0.0 { hold() } else { buy(1) }
    } else if tick.position > 0.0 { sell(1) } else { hold() }";

/// The run counts only if it trades and ends as the peer's did, give or take a last open trade.
fn pack(trips: f64, equity: f64) -> String {
    format!(
        r#"scenario("crossover", || {{
            let card = market("candles.csv").run(|tick| {{ {CROSSOVER} }});
            expect(abs(card.trades - 2 * {trips})).le(2);
            expect(abs(card.final_equity - {equity:?})).lt(1.0);
        }});"#
    )
}

/// A seeded random walk around 100, one candle a minute.
pub fn candles(count: u32) -> Result<String> {
    let mut text = String::from("Time,Open,High,Low,Close,Volume\n");
    let (mut state, mut close) = (1_u32, 100.0_f64);
    for minute in 0..count {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let open = close;
        close += (f64::from(state) / f64::from(u32::MAX) - 0.5) * 0.4 + (100.0 - close) * 1e-4;
        let time =
            SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_040 + 60 * u64::from(minute));
        let (time, high, low) = (humantime::format_rfc3339(time), open.max(close), open.min(close));
        writeln!(text, "{time},{open:.4},{high:.4},{low:.4},{close:.4},1")?;
    }
    Ok(text)
}

pub fn measure(bench: &Bench) -> Result {
    bench.write("candles.csv", &candles(TICKS)?)?;
    let peer = || numbers(&bench.python(&[&format!("{PEERS}/crossover.py"), "candles.csv"])?);
    let [_, trips, equity] = peer()?;
    bench.write("crossover.rhai", &pack(trips, equity))?;

    let mut peer_seconds = Vec::new();
    let [crun, _] = race(
        5,
        [&mut || bench.crun(&["crossover.rhai"]), &mut || {
            peer().map(|[seconds, ..]| peer_seconds.push(seconds))
        }],
    )?;
    let peer = median(peer_seconds);
    let [ours, theirs] = [crun, peer].map(|seconds| f64::from(TICKS) / seconds);
    let measured =
        format!("crun {ours:.0} ticks/s, backtesting.py {theirs:.0}; {trips} round trips");
    print_ratio(
        "A scripted agent on 200,000 candles from a file",
        &measured,
        peer / crun,
        [4.0, 10.0],
    );
    Ok(())
}
