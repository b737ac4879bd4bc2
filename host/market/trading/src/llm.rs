//! `llm`: a language model as a pack's agent. Its replies are kept in `replies/` beside the pack.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crun_core::files::{folder_of, read_text};
use crun_core::limits::MIB;
use crun_core::{Fault, Result};
use crun_market::{Refusal, Run};
use crun_model::{DEFAULT_PROMPT, Effort, Model, Provider, Recording, Settings, Trader};
use crun_runner::rhai::{Engine, Map};
use crun_runner::{Call, Host, Options, OutcomeHandle, script_fn, script_type};

use crate::card::Card;
use crate::desk;
use crate::market::Market;

const OPTIONS: &[&str] = &["provider", "model", "prompt", "prompt_file", "max_tokens", "effort"];

/// What the threads of a run have in common, so that they all get one reply to one request.
#[derive(Default)]
pub struct Shared {
    settings: OnceLock<Result<Settings>>,
    recordings: Mutex<HashMap<PathBuf, Arc<Recording>>>,
}

#[derive(Clone)]
struct Llm {
    model: Model,
    prompt: String,
}

pub fn install(engine: &mut Engine, host: &Host, shared: &Arc<Shared>) {
    let shared = shared.clone();
    script_type!(engine, host, "Model", _: Llm);
    script_fn! { engine, host;
        /// A language model as an agent. Its replies are recorded in `replies/` beside the pack.
        scenario "llm"(call, options: Map) => choose(call, &options),
        /// Plays every tick with a language model as the agent.
        scenario "run"(call, market: Market, model: Llm) => shared.play(call, &market, &model),
    }
    host.describe(|catalogue| catalogue.options(&["llm"], "options", OPTIONS));
}

/// There is no option for an address or a key: a script must not say where a key goes.
fn choose(call: &Call, options: &Map) -> Result<Llm> {
    let options = Options::new(options, OPTIONS)?;
    let provider = options.text("provider")?.ok_or_else(|| {
        Fault::input("`llm` needs a `provider`")
            .help(format!("one of {}", Provider::NAMES.join(", ")))
    })?;
    // The user's settings do not choose the model, or a pack would mean something else to each user.
    let model = options.text("model")?;
    let mut model = Settings::default().model(Provider::parse(&provider)?, model.as_deref())?;
    model.max_tokens = options.count("max_tokens")?;
    model.effort = options.text("effort")?.map(|name| Effort::parse(&name)).transpose()?;
    let prompt = match (options.text("prompt")?, options.text("prompt_file")?) {
        (None, None) => DEFAULT_PROMPT.into(),
        (Some(prompt), None) => prompt.into(),
        (None, Some(file)) => read_text(&call.locate(&file)?, MIB)?,
        (Some(_), Some(_)) => return Err(Fault::input("give `prompt` or `prompt_file`, not both")),
    };
    Ok(Llm { model, prompt })
}

impl Shared {
    fn play(&self, call: &Call, market: &Market, Llm { model, prompt }: &Llm) -> Result<Card> {
        let settings = self.settings.get_or_init(Settings::load).as_ref().map_err(Fault::clone)?;
        settings.require_no_key_in(prompt)?;
        let former = model.former_default();
        let trader_of = |model| {
            let name = format!("replies/{}.jsonl", Model::slug(model));
            let recording = self.recording(folder_of(&call.pack_file()).join(name))?;
            Ok::<_, Fault>(Trader::new(model, prompt, recording, settings))
        };
        let mut trader = trader_of(model)?;
        if let Some(former) = former.as_ref().map(trader_of).transpose()?
            && let Some(first) =
                Run::new(market.loaded.scenario.clone(), market.rules).observation()
            && former.has_recorded(&first)
            && !trader.has_recorded(&first)
        {
            trader = former;
        }
        let card = desk::play(call, market, |observation| {
            let decision = trader.decide(&observation);
            call.excuse_time();
            Ok(decision?.order)
        })?;
        // A few refused orders are part of a model's score, as are all after a liquidation.
        let is_mistake = |order: &&OutcomeHandle| {
            order.peek().refusal().is_some_and(|why| why.reason != Refusal::Liquidated.name())
        };
        if !trader.was_mostly_refused(card.refusals.iter().filter(is_mistake).count()) {
            card.read_refusals();
        }
        Ok(Card { unusable: trader.counts().unusable, ..card })
    }

    fn recording(&self, file: PathBuf) -> Result<Arc<Recording>> {
        let mut open = self.recordings.lock().unwrap_or_else(PoisonError::into_inner);
        if !open.contains_key(&file) {
            open.insert(file.clone(), Recording::open(&file)?.into());
        }
        Ok(open[&file].clone())
    }
}
