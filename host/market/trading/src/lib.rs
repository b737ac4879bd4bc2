//! The market in scripts: `market` and `llm` in packs, and agents in files of their own.

mod card;
mod curve;
mod desk;
mod llm;
mod market;
mod orders;
mod script;
mod tick;

use std::sync::Arc;

use crun_market::Refusal;
use crun_runner::rhai::Engine;
use crun_runner::{Domain, Filter, Host, Vocabulary};

pub use script::with_script;

#[derive(Default)]
pub struct MarketDomain {
    models: Arc<llm::Shared>,
}

impl Domain for MarketDomain {
    fn install(&self, engine: &mut Engine, host: &Host) {
        host.describe(|catalogue| catalogue.chapter("Markets"));
        market::install(engine, host);
        llm::install(engine, host, &self.models);
        orders::install(engine, host);
        tick::install(engine, host);
        card::install(engine, host);
    }

    fn vocabulary(&self) -> Vocabulary {
        let kind = Filter { key: "kind", values: Some(vec![desk::BUY, desk::SELL]) };
        Vocabulary {
            reasons: Refusal::NAMES.into(),
            filters: vec![kind],
            makers: vec![desk::BUY, desk::SELL],
            ..Vocabulary::default()
        }
    }
}
