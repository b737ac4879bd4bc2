//! Who plays: scripts and models.

use std::path::{Path, PathBuf};

use crun_core::files::read_text;
use crun_core::limits::MIB;
use crun_core::{Fault, Result};
use crun_market::{Observation, Refusal};
use crun_model::{DEFAULT_PROMPT, Decision, Model, Provider, Recording, Settings, Trader};
use crun_protocol::Labels;
use crun_protocol::limits::PROMPT_BYTES;
use crun_trading::with_script;

use super::Options;
use super::audit::Turn;
use super::play::Play;
use super::replies::Subject;
use super::results::{Replies, Score};

#[derive(Clone, PartialEq)]
pub enum Entrant {
    Script(String),
    Model { model: Model, prompt: String, replies: PathBuf },
}

/// Checks all that can be checked before a run starts.
pub fn choose(options: &Options, settings: &Settings) -> Result<Vec<Entrant>> {
    let mut entrants: Vec<_> = options.scripts.iter().cloned().map(Entrant::Script).collect();
    if !entrants.is_empty() && options.models.is_empty() && options.provider.is_none() {
        return Ok(super::distinct(entrants));
    }
    let (provider, prompt) = (settings.provider()?, prompt(settings)?);
    let replies = options
        .replies
        .clone()
        .map_or_else(|| Ok(options.folder()?.join("replies")), Ok::<_, Fault>)?;
    let named = options.models.iter().map(|name| match name.split_once('=') {
        Some((other, "")) => settings.model(Provider::parse(other)?, None),
        Some((other, name)) => settings.model(Provider::parse(other)?, Some(name)),
        None => settings.model(provider, Some(name)),
    });
    let unnamed = options.models.is_empty().then(|| settings.model(provider, None));
    let models: Vec<Model> = named.chain(unnamed).collect::<Result<_>>()?;
    let has_flags = options.llm_base_url.is_some() || options.llm_api_key.is_some();
    if has_flags && models.iter().all(|model| model.provider != provider) {
        let name = provider.name();
        return Err(Fault::input(format!(
            "the key and the base URL are for `{name}`, which has no model here"
        ))
        .help("say whose they are with --provider"));
    }
    for model in models {
        if !settings.is_offline() {
            settings.require_endpoint(&model)?;
        }
        let entrant = Entrant::Model { model, prompt: prompt.clone(), replies: replies.clone() };
        if entrants.iter().all(|other| other.name() != entrant.name()) {
            entrants.push(entrant);
        }
    }
    Ok(super::distinct(entrants))
}

fn prompt(settings: &Settings) -> Result<String> {
    let Some(file) = settings.prompt_file()? else { return Ok(DEFAULT_PROMPT.into()) };
    let prompt = read_text(Path::new(file), MIB)?;
    if prompt.trim().is_empty() || prompt.len() > PROMPT_BYTES {
        let message = format!("a prompt has 1 to {PROMPT_BYTES} bytes of text");
        return Err(Fault::input(message).in_file(Path::new(file)));
    }
    settings.require_no_key_in(&prompt).map_err(|fault| fault.in_file(Path::new(file)))?;
    Ok(prompt)
}

/// An arena scores a run as it takes the last order, so a run that earns no score ends before that.
fn decide(trader: &mut Trader, seen: &Observation, turns: &[Turn]) -> Result<Decision> {
    let decision = trader.decide(seen)?;
    if seen.ticks_remaining > 1 {
        return Ok(decision);
    }
    let reasons = turns.iter().filter_map(|turn| turn.refused.as_deref());
    let reasons: Vec<_> = reasons.filter(|why| *why != Refusal::Liquidated.name()).collect();
    let Some(last) = reasons.last() else { return Ok(decision) };
    // The arena has yet to judge this tick's order, which cannot save a run with no fill.
    let has_no_fill = turns.iter().all(|turn| turn.filled_at.is_none());
    if has_no_fill || trader.was_mostly_refused(reasons.len()) {
        let count = reasons.len();
        let message =
            format!("the arena refused {count} of the model's orders, so the run gets no score");
        return Err(Fault::failed(message).help(format!(
            "the last reason was `{last}`; the prompt must say how large an order may be, \
             and that `qty` is units times 10^18"
        )));
    }
    Ok(decision)
}

impl Entrant {
    pub fn name(&self) -> String {
        match self {
            Self::Script(file) => file.clone(),
            Self::Model { model, .. } => format!("{}={}", model.provider.name(), model.name),
        }
    }

    /// Who plays this run. Offline, a default model with no recording gives way to the former one.
    pub fn for_run(&self, play: &Play, options: &Options, settings: &Settings) -> Self {
        if let Self::Model { model, prompt, replies } = self
            && let Some(former) = model.former_default().filter(|_| settings.is_offline())
            && Subject::of(&former, prompt, play, options).is_recorded_in(replies)
            && !Subject::of(model, prompt, play, options).is_recorded_in(replies)
        {
            return Self::Model { model: former, prompt: prompt.clone(), replies: replies.clone() };
        }
        self.clone()
    }

    /// The run's score, and what a model replied even if there is none.
    pub fn play(
        &self,
        play: &Play,
        options: &Options,
        settings: &Settings,
    ) -> (Result<Score>, Option<Replies>) {
        let labels = |provider: &str, model: &str, prompt: &str| Labels {
            provider: provider.into(),
            model: model.into(),
            system_prompt: prompt.into(),
            framework: options.framework.clone(),
            agent_version: options.agent_version.clone(),
        };
        let mut replies = None;
        let mut run = || match self {
            Self::Script(file) => {
                let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
                let labels = labels("script", &name, "");
                with_script(file, options.budget()?, |decide| {
                    play.run(labels, &mut |seen, _| decide(seen))
                })
            }
            Self::Model { model, prompt, replies: folder } => {
                let subject = Subject::of(model, prompt, play, options);
                let mut file = if settings.is_offline() {
                    subject.scored_in(folder)
                } else {
                    subject.begin_in(folder)?
                };
                let recording = Recording::open(&file.path)?.into();
                let mut trader = Trader::new(model, prompt, recording, settings);
                let labels = labels(model.provider.name(), &model.name, prompt);
                let score = play.run(labels, &mut |seen, turns| decide(&mut trader, seen, turns));
                file.close(score.as_ref().err().map(|fault| fault.kind))?;
                let file = file.path.display().to_string();
                replies = Some(Replies { counts: trader.counts().clone(), file });
                score
            }
        };
        (run(), replies)
    }
}
