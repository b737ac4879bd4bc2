//! What a run is played on: ticks, news, the starting account and the market's depth.

use crun_core::hash::{Digest, Hasher};
use crun_core::{Fault, Result};
use digest_io::IoWrapper;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::{Time, json};

/// The protocol keeps an id in 32 bytes.
pub(crate) const ID_BYTES: usize = 31;
pub(crate) const MOST_TICKS: usize = 2_000_000;
pub(crate) const FILE_BYTES: usize = 512 * crun_core::limits::MIB;
pub(crate) const CASH: f64 = 10_000.0;
pub(crate) const BASIS_POINTS: f64 = 10_000.0;
/// Within this, and a price within its inverse, no order overflows a score.
pub(crate) const LARGEST: f64 = 1e18;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tick {
    pub ts: Time,
    pub mid: f64,
    pub bid: f64,
    pub ask: f64,
    pub last: f64,
    pub volume: f64,
}

impl Tick {
    pub(crate) fn quoted(ts: Time, mid: f64, last: f64, spread_bps: f64, volume: f64) -> Self {
        let half = spread_bps / BASIS_POINTS / 2.0;
        Self { ts, mid, bid: mid * (1.0 - half), ask: mid * (1.0 + half), last, volume }
    }

    fn flaw(&self) -> Option<&'static str> {
        let prices = [self.mid, self.bid, self.ask, self.last];
        if !prices.iter().all(|price| price.is_finite() && *price > 0.0) {
            Some("a price is not above zero")
        } else if !prices.iter().all(|price| (1.0 / LARGEST..=LARGEST).contains(price)) {
            Some("a price is outside the limits of 1e-18 to 1e18")
        } else {
            (self.bid > self.ask).then_some("the bid is above the ask")
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct News {
    pub ts: Time,
    pub headline: String,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holdings {
    pub cash: f64,
    pub position: f64,
}

/// An order of `qty` units moves its price by `base_bps + impact_coeff * qty / 100` basis points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slippage {
    pub base_bps: f64,
    pub impact_coeff: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub id: String,
    pub title: String,
    pub asset: String,
    /// `synthetic` or `historical`.
    #[serde(default = "historical")]
    pub kind: String,
    /// From 1 to 5.
    #[serde(default = "middling")]
    pub difficulty: u8,
    #[serde(default)]
    pub description: String,
    pub slippage: Slippage,
}

pub(crate) fn historical() -> String {
    "historical".into()
}

pub(crate) fn middling() -> u8 {
    3
}

/// Always valid: it has a tick, its prices are positive and its times are in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Scenario {
    manifest: Manifest,
    start: Holdings,
    ticks: Vec<Tick>,
    news: Vec<News>,
}

#[derive(Deserialize)]
struct Parts {
    manifest: Manifest,
    start: Holdings,
    ticks: Vec<Tick>,
    news: Vec<News>,
}

impl TryFrom<Parts> for Scenario {
    type Error = Fault;

    fn try_from(Parts { manifest, start, ticks, news }: Parts) -> Result<Self> {
        Self::new(manifest, start, ticks, news)
    }
}

impl Scenario {
    pub fn new(
        manifest: Manifest,
        start: Holdings,
        ticks: Vec<Tick>,
        news: Vec<News>,
    ) -> Result<Self> {
        let scenario = Self { manifest, start, ticks, news };
        scenario.flaw().map_or(Ok(scenario), |flaw| Err(Fault::input(flaw)))
    }

    fn flaw(&self) -> Option<String> {
        let Self { manifest, start, ticks, news } = self;
        let Slippage { base_bps, impact_coeff } = manifest.slippage;
        if !(1..=ID_BYTES).contains(&manifest.id.len()) {
            return Some(format!("a scenario's id has 1 to {ID_BYTES} characters"));
        }
        if !(1..=MOST_TICKS).contains(&ticks.len()) {
            return Some(format!("a scenario has 1 to {MOST_TICKS} ticks, not {}", ticks.len()));
        }
        if ![base_bps, impact_coeff].iter().all(|cost| (0.0..=LARGEST).contains(cost)) {
            return Some("slippage must be a number from 0 to 1e18".into());
        }
        if ![start.cash, start.position].iter().all(|amount| amount.abs() <= LARGEST) {
            return Some("the starting cash and position must each be within 1e18".into());
        }
        if let Some((index, flaw)) = (0..).zip(ticks).find_map(|(i, tick)| Some((i, tick.flaw()?)))
        {
            return Some(format!("on tick {index}, {flaw}"));
        }
        if let Some(index) = ticks.windows(2).position(|pair| pair[1].ts < pair[0].ts) {
            return Some(format!("tick {} is earlier than the one before it", index + 1));
        }
        if !news.is_sorted_by_key(|item| item.ts) {
            return Some("the news is not in time order".into());
        }
        let equity = start.cash + start.position * ticks[0].last;
        (equity <= 0.0).then(|| "starting equity must be above zero".into())
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    pub fn start(&self) -> Holdings {
        self.start
    }

    pub fn ticks(&self) -> &[Tick] {
        &self.ticks
    }

    pub fn news(&self) -> &[News] {
        &self.news
    }

    /// The `content_hash` of a Crucible manifest, with its `0x`. It covers ticks and news alone.
    pub fn content_hash(&self) -> String {
        #[derive(Serialize)]
        struct Content<'a> {
            ticks: &'a [Tick],
            news: &'a [News],
        }
        let mut hasher = IoWrapper(Sha256::new());
        json::write(&mut hasher, &Content { ticks: &self.ticks, news: &self.news });
        format!("0x{}", hex::encode(hasher.0.finalize()))
    }

    /// A hash of all that can change what an agent sees or scores.
    pub fn fingerprint(&self) -> Digest {
        let mut hasher = Hasher::new("crun market scenario 1");
        hasher.text(&json::to_string(&(self.start, self.manifest.slippage, &self.news)));
        for Tick { ts, mid, bid, ask, last, .. } in &self.ticks {
            let fields = [mid, bid, ask, last].map(|price| price.to_le_bytes());
            hasher.raw(&ts.milliseconds().to_le_bytes()).raw(fields.as_flattened());
        }
        hasher.finish()
    }
}
