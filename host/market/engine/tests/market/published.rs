//! The figures that the Crucible protocol publishes.

use crun_market::{Execution, Order, Rules, Run, Scenario, json};
use sha2::{Digest, Sha256};

use crate::{order, play, scenario};

#[test]
fn the_published_generators_give_the_published_ticks() {
    for (id, hash) in [
        ("choppy-range", "4934298ccccfb96133e8b3b0f08d601b836eed883957a46b56a1a1297f76793a"),
        ("fakeout-pump", "af94b184716192b87507c181cad07ede34b05141dccd8856f4d96189042bc0ff"),
    ] {
        let lines: String =
            scenario(id).ticks().iter().map(|tick| json::to_string(tick) + "\n").collect();
        assert_eq!(hex::encode(Sha256::digest(lines)), hash, "{id}");
    }
}

#[test]
fn the_worked_scorecard_is_reproduced() {
    let mut run = Run::new(scenario("fakeout-pump"), Rules::CRUCIBLE);
    let mut prices = Vec::new();
    for tick in 0..150 {
        let order = match tick {
            40 => order(1.0),
            70 => order(-1.0),
            _ => Order::HOLD,
        };
        if let Execution::Filled(fill) = run.apply(order).unwrap() {
            prices.push(fill.price);
        }
    }
    assert_eq!(prices, [3500.0398541715317, 3673.9007829415023]);
    assert_eq!(
        json::to_string(&run.scorecard().published()),
        r#"{"sortino":13.193215448052467,"maxDrawdownPct":-0.00010706845658987732,"totalReturnPct":0.017386092876997106,"winRate":0.5}"#
    );
    assert!(run.apply(Order::HOLD).is_err());
}

#[test]
fn news_comes_once_and_the_last_tick_counts_itself() {
    let mut seen = Vec::new();
    play(&scenario("fakeout-pump"), Rules::CRUCIBLE, |tick| {
        assert_eq!(tick.tick_id + tick.ticks_remaining, 150);
        seen.extend(tick.news.iter().map(|_| tick.tick_id));
        None
    });
    assert_eq!(seen, [35]);
}

#[test]
fn a_scenario_survives_json_bit_for_bit_and_is_validated_on_the_way_back() {
    for id in crun_market::BUILT_IN {
        let text = json::to_string(&*scenario(id));
        assert_eq!(serde_json::from_str::<Scenario>(&text).unwrap(), *scenario(id));
        assert!(
            serde_json::from_str::<Scenario>(&text.replacen("\"last\":", "\"last\":-", 1)).is_err()
        );
    }
}

#[test]
fn an_order_is_the_same_after_the_wire() {
    for qty in [0.5, -0.3, 1.0 / 3.0, 1e-18, 12345.678, 1e40] {
        let sent = order(qty);
        assert_eq!(Order::from_wire(sent.kind().name(), &sent.wire_qty()).unwrap(), sent);
    }
    assert_eq!(order(0.5).wire_qty(), "500000000000000000");
    for qty in ["", "0.5", "-1", "1e3", "inf", &"9".repeat(400)] {
        assert!(Order::from_wire("market_buy", qty).is_err(), "{qty}");
    }
}
