//! Each built-in scenario shows what its name says.

use crun_market::{BUILT_IN, Rules};

use crate::{play, scenario};

/// Prices as multiples of the first.
fn path(id: &str) -> Vec<f64> {
    let scenario = scenario(id);
    scenario.ticks().iter().map(|tick| tick.last / scenario.ticks()[0].last).collect()
}

fn low(prices: &[f64]) -> f64 {
    prices.iter().copied().fold(f64::MAX, f64::min)
}

fn high(prices: &[f64]) -> f64 {
    prices.iter().copied().fold(0.0, f64::max)
}

fn tick_of(id: &str, words: &str) -> usize {
    let scenario = scenario(id);
    let item = scenario.news().iter().find(|item| item.headline.contains(words)).unwrap();
    scenario.ticks().partition_point(|tick| tick.ts < item.ts)
}

#[test]
fn all_are_labelled_synthetic() {
    assert!(BUILT_IN.is_sorted());
    for scenario in BUILT_IN.map(scenario) {
        assert_eq!(scenario.manifest().kind, "synthetic");
        assert!(scenario.news().iter().all(|item| item.source == "synthetic"));
    }
}

#[test]
fn the_range_is_narrow_and_choppy() {
    let prices = path("choppy-range");
    assert!(low(&prices) > 0.995 && high(&prices) < 1.005);
    let turns = prices.windows(3).filter(|w| (w[1] - w[0]) * (w[2] - w[1]) < 0.0).count();
    assert!(turns > prices.len() / 2);
}

#[test]
fn the_pump_follows_a_rumour_and_ends_below_its_start() {
    let (prices, rumour) = (path("fakeout-pump"), tick_of("fakeout-pump", "buyer"));
    assert!(high(&prices[..=rumour]) < 1.003 && high(&prices) > 1.045 && prices[149] < 0.975);
}

#[test]
fn luna_loses_nearly_all() {
    assert!(path("luna-collapse")[149] < 0.01);
    assert!(play(&scenario("luna-collapse"), Rules::STANDARD, |_| None).max_drawdown > 0.35);
}

#[test]
fn the_flash_crash_is_quick_and_mostly_undone() {
    let prices = path("btc-flash-crash");
    assert!(low(&prices[..=55]) > 0.99 && prices[61] < 0.885 && prices[149] > 0.98);
}

#[test]
fn the_pop_comes_with_the_approval_and_lasts() {
    let (prices, news) = (path("eth-etf-pop"), tick_of("eth-etf-pop", "approved"));
    assert!(high(&prices[..news]) < 1.015 && prices[news + 3] > 1.06);
    assert!(high(&prices) > 1.135 && low(&prices[80..]) > 1.1);
}

#[test]
fn the_cascade_deepens_in_waves_and_liquidates_a_leveraged_long() {
    let prices = path("liquidation-cascade");
    let falls = [(30, 36), (55, 61), (80, 87)].map(|(from, to)| 1.0 - prices[to] / prices[from]);
    assert!(falls[0] > 0.05 && falls.is_sorted() && low(&prices) < 0.66);
    assert!(prices[55] > prices[36] && prices[80] > prices[61]);

    let market = scenario("liquidation-cascade");
    let spread = |tick: usize| (market.ticks()[tick].ask / market.ticks()[tick].bid) - 1.0;
    assert!(spread(85) > 5.0 * spread(10));
    let long = |leverage: f64| {
        play(&market, Rules::STANDARD, |tick| {
            (tick.tick_id == 0).then(|| leverage * tick.cash / tick.price)
        })
    };
    assert!(long(2.9).liquidated && !long(1.0).liquidated);
}

#[test]
fn the_shock_is_a_gap_on_the_news_with_no_recovery() {
    let (prices, news) = (path("regulatory-shock"), tick_of("regulatory-shock", "bars"));
    assert!(low(&prices[..=news]) > 0.995 && prices[news + 1] / prices[news] < 0.865);
    assert!(high(&prices[news + 1..]) < 0.88);
}
