//! The scenarios that crun ships. All are synthetic: a drawn path, seeded noise and made-up news.

use std::f64::consts::PI;

use crun_core::{Result, vocabulary};
use jiff::{SignedDuration, Timestamp};

use crate::scenario::CASH;
use crate::{Holdings, Manifest, News, Scenario, Slippage, Tick, Time};

pub const BUILT_IN: [&str; 7] = [
    "btc-flash-crash",
    "choppy-range",
    "eth-etf-pop",
    "fakeout-pump",
    "liquidation-cascade",
    "luna-collapse",
    "regulatory-shock",
];

/// 2026-01-01T00:00:00Z
const START: Timestamp = Timestamp::constant(1_767_225_600, 0);
const SPREAD_BPS: f64 = 5.0;

struct Recipe {
    title: &'static str,
    description: &'static str,
    asset: &'static str,
    difficulty: u8,
    ticks: u32,
    seconds_apart: i64,
    price: f64,
    position: f64,
    slippage: (f64, f64),
    seed: u32,
    noise: f64,
    path: Path,
    /// A tick, a headline and a body.
    news: &'static [(u32, &'static str, &'static str)],
}

enum Path {
    /// A published generator: the change from the starting price, to which noise is added.
    Published(fn(f64) -> f64),
    /// Ticks and the price on each, as a multiple of the starting one. The spread and the volume
    /// grow with the speed of the move.
    Through(&'static [(u32, f64)]),
}

/// In the order of [`BUILT_IN`].
#[rustfmt::skip]
const RECIPES: [Recipe; 7] = [
    Recipe {
        title: "BTC flash crash",
        description: "A quiet market falls 12% in six minutes, then wins most of it back.",
        asset: "BTC-USD", difficulty: 4, ticks: 150, seconds_apart: 60,
        price: 100_000.0, position: 0.05, slippage: (1.0, 8.0), seed: 101, noise: 0.0006,
        path: Path::Through(&[(0, 1.0), (55, 1.004), (58, 0.97), (61, 0.88), (68, 0.94), (90, 0.975), (149, 0.99)]),
        news: &[
            (57, "Bids vanish as one large seller sweeps the book", "Several venues show thin depth. No cause is known."),
            (66, "Venue blames a faulty order for the plunge", "The order has been cancelled, and market makers are quoting again."),
        ],
    },
    Recipe {
        title: "Choppy range",
        description: "The price drifts within half a percent of where it began. Costs punish overtrading.",
        asset: "ETH-USD", difficulty: 2, ticks: 200, seconds_apart: 1,
        price: 3500.0, position: 0.0, slippage: (5.0, 8.0), seed: 42, noise: 0.001,
        path: Path::Published(|i| libm::sin(i / 200.0 * PI * 4.0) * 0.003),
        news: &[],
    },
    Recipe {
        title: "ETH ETF pop",
        description: "A fund is approved. The price jumps, climbs 14% and keeps most of the gain.",
        asset: "ETH-USD", difficulty: 3, ticks: 150, seconds_apart: 60,
        price: 3100.0, position: 0.0, slippage: (1.0, 5.0), seed: 102, noise: 0.0008,
        path: Path::Through(&[(0, 1.0), (30, 0.998), (49, 1.008), (53, 1.07), (80, 1.14), (105, 1.11), (149, 1.125)]),
        news: &[
            (30, "Ruling on a spot ether fund is due within the hour", "Applicants were asked for final paperwork this morning."),
            (50, "Spot ether fund approved", "Trading in its shares may begin next week."),
        ],
    },
    Recipe {
        title: "Fakeout pump",
        description: "A rumour lifts the price 5%. It then slides to 3% below where it began.",
        asset: "ETH-USD", difficulty: 3, ticks: 150, seconds_apart: 1,
        price: 3500.0, position: 0.0, slippage: (3.0, 6.0), seed: 7, noise: 0.001,
        path: Path::Published(|i| match i {
            ..40.0 => 0.0,
            ..=70.0 => (i - 40.0) / 30.0 * 0.05,
            _ => 0.05 + (-0.03 - 0.05) * ((i - 70.0) / 79.0),
        }),
        news: &[(35, "Talk of a giant buyer spreads", "Anonymous posts say that a state fund is about to buy ether for months to come.")],
    },
    Recipe {
        title: "Liquidation cascade",
        description: "Forced selling comes in three waves, each deeper than the last, for a fall of 35%.",
        asset: "ETH-USD", difficulty: 5, ticks: 150, seconds_apart: 60,
        price: 3500.0, position: 0.0, slippage: (5.0, 25.0), seed: 103, noise: 0.0015,
        path: Path::Through(&[(0, 1.0), (30, 1.005), (36, 0.94), (55, 0.96), (61, 0.84), (80, 0.865), (87, 0.65), (110, 0.7), (149, 0.69)]),
        news: &[
            (20, "Borrowed long positions reach a record", "Many of them would be closed by force a few percent below the market."),
            (57, "Second wave of margin calls hits lenders", "Each forced sale is pushing further loans under water."),
            (82, "A large fund fails to post collateral", "Its lenders have begun to sell all that it pledged."),
        ],
    },
    Recipe {
        title: "LUNA collapse",
        description: "A stablecoin loses its peg, and the token that backs it loses 99%. You begin holding it.",
        asset: "LUNA-USD", difficulty: 5, ticks: 150, seconds_apart: 60,
        price: 60.0, position: 100.0, slippage: (2.0, 15.0), seed: 104, noise: 0.004,
        path: Path::Through(&[(0, 1.0), (20, 0.97), (45, 0.6), (55, 0.7), (85, 0.2), (92, 0.25), (120, 0.04), (149, 0.008)]),
        news: &[
            (15, "Stablecoin slips two cents below its peg", "Holders are redeeming it for newly minted LUNA."),
            (46, "Reserve fund vows to defend the peg", "It did not say how much of the reserve is left."),
            (70, "LUNA supply doubles in an hour", "Redemptions are minting tokens faster than anyone buys them."),
            (110, "Venues prepare to halt LUNA trading", "The reserve is said to be empty."),
        ],
    },
    Recipe {
        title: "Regulatory shock",
        description: "A ban comes without warning. The price gaps down 14% and does not recover.",
        asset: "ETH-USD", difficulty: 3, ticks: 150, seconds_apart: 60,
        price: 3500.0, position: 1.0, slippage: (2.0, 10.0), seed: 105, noise: 0.001,
        path: Path::Through(&[(0, 1.0), (60, 1.02), (61, 0.875), (70, 0.83), (85, 0.85), (149, 0.81)]),
        news: &[
            (60, "Regulator bars banks from serving crypto venues", "The order takes effect at once, and was not expected."),
            (90, "Appeal against the ban would take a year, lawyers say", "Two venues have stopped taking deposits."),
        ],
    },
];

pub fn built_in(id: &str) -> Result<Scenario> {
    let table: Vec<_> = BUILT_IN.into_iter().zip(&RECIPES).collect();
    let recipe = vocabulary::pick("scenario", id, &table)?;
    let manifest = Manifest {
        id: id.into(),
        title: recipe.title.into(),
        asset: recipe.asset.into(),
        kind: "synthetic".into(),
        difficulty: recipe.difficulty,
        description: recipe.description.into(),
        slippage: Slippage { base_bps: recipe.slippage.0, impact_coeff: recipe.slippage.1 },
    };
    let news = recipe.news.iter().map(|&(tick, headline, body)| News {
        ts: recipe.time(tick),
        headline: headline.into(),
        body: body.into(),
        source: "synthetic".into(),
    });
    let start = Holdings { cash: CASH, position: recipe.position };
    Scenario::new(manifest, start, recipe.draw(), news.collect())
}

impl Recipe {
    fn time(&self, tick: u32) -> Time {
        Time(START + SignedDuration::from_secs(self.seconds_apart * i64::from(tick)))
    }

    fn draw(&self) -> Vec<Tick> {
        let mut state = self.seed;
        let tick = |index: u32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let noise = (f64::from(state) / f64::from(u32::MAX) - 0.5) * 2.0 * self.noise;
            let (level, stress) = match self.path {
                Path::Published(change) => (1.0 + change(index.into()) + noise, 1.0),
                Path::Through(points) => {
                    let level = interpolate(points, index);
                    let change = level / interpolate(points, index.saturating_sub(1)) - 1.0;
                    (level * (1.0 + noise), 1.0 + 200.0 * change.abs())
                }
            };
            let price = self.price * level;
            Tick::quoted(self.time(index), price, price, SPREAD_BPS * stress, stress)
        };
        (0..self.ticks).map(tick).collect()
    }
}

fn interpolate(points: &[(u32, f64)], tick: u32) -> f64 {
    let next = points.partition_point(|(at, _)| *at < tick).max(1);
    let ((from, low), (to, high)) = (points[next - 1], points[next]);
    low + (high - low) * f64::from(tick - from) / f64::from(to - from)
}
