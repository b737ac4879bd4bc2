//! The providers, and which model, address and key the settings choose for one.

use crun_core::hash::Hasher;
use crun_core::{Fault, Result, named_enum};
use crun_http::{is_loopback, parse_url};
use reqwest::Url;

use crate::settings::{Layer, PROJECT_FILE, Settings};

named_enum! {
    pub enum Provider as "provider" {
        Anthropic = "anthropic",
        OpenAi = "openai",
        Google = "google",
        Mistral = "mistral",
        OpenRouter = "openrouter",
        Ollama = "ollama",
        Compatible = "openai-compatible",
    }
}

named_enum! {
    /// How much a model reasons before it answers. Each model takes only some of these.
    pub enum Effort as "effort" {
        None = "none",
        Minimal = "minimal",
        Low = "low",
        Medium = "medium",
        High = "high",
        ExtraHigh = "xhigh",
        Max = "max",
    }
}

struct Defaults {
    model: Option<&'static str>,
    /// Of those in one source of settings, the last wins.
    key_variables: &'static [&'static str],
    base_url: Option<&'static str>,
}

impl Provider {
    fn defaults(self) -> Defaults {
        let hosted = |model, key_variables: &'static [&'static str], url| Defaults {
            model: Some(model),
            key_variables,
            base_url: Some(url),
        };
        match self {
            Self::Anthropic => {
                hosted("claude-haiku-4-5", &["ANTHROPIC_API_KEY"], "https://api.anthropic.com/v1")
            }
            Self::OpenAi => hosted("gpt-6-luna", &["OPENAI_API_KEY"], "https://api.openai.com/v1"),
            Self::Google => hosted(
                "gemini-3.5-flash-lite",
                &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
                "https://generativelanguage.googleapis.com/v1beta",
            ),
            Self::Mistral => {
                hosted("mistral-large-latest", &["MISTRAL_API_KEY"], "https://api.mistral.ai/v1")
            }
            Self::OpenRouter => hosted(
                "meta-llama/llama-3.3-70b-instruct",
                &["OPENROUTER_API_KEY"],
                "https://openrouter.ai/api/v1",
            ),
            Self::Ollama => Defaults {
                model: Some("qwen2.5:32b"),
                key_variables: &[],
                base_url: Some("http://localhost:11434/v1"),
            },
            Self::Compatible => Defaults { model: None, key_variables: &[], base_url: None },
        }
    }
}

/// Which model is asked, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub provider: Provider,
    pub name: String,
    /// The most tokens in a reply, reasoning included, if the user chose.
    pub max_tokens: Option<u64>,
    /// `None` leaves it to the model.
    pub effort: Option<Effort>,
    /// Whether the user named no model, and so means the default of whichever crun recorded it.
    is_default: bool,
}

impl Model {
    /// The default that this one replaced. Recordings that were made without naming a model are its.
    pub fn former_default(&self) -> Option<Self> {
        (self.is_default && self.provider == Provider::OpenAi).then(|| Self {
            name: "gpt-4o-mini".into(),
            is_default: false,
            ..*self
        })
    }

    /// Adds what the user chose, so that a reply under another limit or effort is never replayed.
    pub fn hash_choices(&self, hasher: &mut Hasher) {
        if let Some(limit) = self.max_tokens {
            hasher.text("max_tokens").raw(&limit.to_le_bytes());
        }
        if let Some(effort) = self.effort {
            hasher.text("effort").text(effort.name());
        }
    }

    /// Fit to be part of a file's name.
    pub fn slug(&self) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
        format!("{}-{}", self.provider.name(), self.name).chars().take(100).map(plain).collect()
    }
}

/// Has no `Debug`, since it holds the key.
pub(crate) struct Endpoint {
    pub base: Url,
    pub key: Option<String>,
}

impl Settings {
    pub fn provider(&self) -> Result<Provider> {
        self.get("LLM_PROVIDER").map_or(Ok(Provider::Anthropic), Provider::parse)
    }

    /// `name`, or else the model that the settings or the defaults have for `provider`.
    pub fn model(&self, provider: Provider, name: Option<&str>) -> Result<Model> {
        let set = self.meant_for(provider, &["MODEL", "LLM_MODEL"], &[]).map(|(_, name)| name);
        let is_default = name.or(set).is_none();
        let name = name.or(set).or(provider.defaults().model).ok_or_else(|| {
            Fault::input(format!("`{}` has no default model", provider.name()))
                .help("name one, or set LLM_MODEL")
        })?;
        let count = |text: &str| {
            let count = text.parse().ok().filter(|count| *count > 0);
            count.ok_or_else(|| {
                Fault::input("--max-tokens, or LLM_MAX_TOKENS, must be a whole number above 0")
            })
        };
        let max_tokens = self.get("LLM_MAX_TOKENS").map(count).transpose()?;
        let effort = self.get("LLM_EFFORT").map(Effort::parse).transpose()?;
        Ok(Model { provider, name: name.into(), max_tokens, effort, is_default })
    }

    /// Finds a missing key or a bad address before any run starts.
    pub fn require_endpoint(&self, model: &Model) -> Result<()> {
        self.endpoint(model.provider).map(drop)
    }

    pub(crate) fn endpoint(&self, provider: Provider) -> Result<Endpoint> {
        let (name, defaults) = (provider.name(), provider.defaults());
        let own_url = format!("LLM_BASE_URL_{}", name.to_uppercase().replace('-', "_"));
        let url = self.meant_for(provider, &["LLM_BASE_URL"], &[&own_url]);
        // A pack names its provider, and must not thereby choose where a key of no provider's goes.
        let is_directed = self.provider()? == provider
            || self.get("LLM_PROVIDER").is_some()
            || url.is_some_and(|(_, url)| Some(url) == self.get("LLM_BASE_URL"));
        let general: &[&str] = if is_directed { &["LLM_API_KEY"] } else { &[] };
        let key = self.meant_for(provider, general, defaults.key_variables);
        let base = url.map(|(_, url)| url).or(defaults.base_url).ok_or_else(|| {
            Fault::input(format!("`{name}` needs a base URL"))
                .help(format!("pass --llm-base-url, or set {own_url}"))
        })?;
        let base = parse_url("the model's base URL", base)?;

        match (key, defaults.key_variables.first()) {
            (None, Some(variable)) => {
                Err(Fault::input(format!("there is no API key for `{name}`"))
                    .help(format!("set {variable}, in the shell or in {PROJECT_FILE}")))
            }
            (Some((_, key)), _) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => Err(
                Fault::input(format!("the API key for `{name}` has a space or an odd character")),
            ),
            // A project that the user merely cloned must not collect the user's own key.
            (Some((Layer::Home | Layer::Shell, _)), _)
                if matches!(url, Some((Layer::Project, _)))
                    && !is_loopback(&base)
                    && Some(base.as_str().trim_end_matches('/')) != defaults.base_url =>
            {
                let host = base.host_str().unwrap_or_default();
                Err(Fault::input(format!(
                    "{PROJECT_FILE} would send a key from outside this project to {host}"
                ))
                .help(
                    "if you trust that host, pass --llm-base-url or set LLM_BASE_URL in the shell",
                ))
            }
            _ => Ok(Endpoint { base, key: key.map(|(_, key)| key.into()) }),
        }
    }

    /// The winning value among `own` and `general`, of which the later name wins within a layer.
    ///
    /// A general setting belongs to the provider that its layer, or else a weaker one, or else a
    /// stronger one names. So changing the provider takes no key or address along.
    fn meant_for(
        &self,
        provider: Provider,
        general: &[&str],
        own: &[&str],
    ) -> Option<(Layer, &str)> {
        let owner = |layer| {
            let named = self.values("LLM_PROVIDER").find(|(at, _)| *at <= layer);
            let name = named.map(|(_, name)| name).or(self.get("LLM_PROVIDER"));
            name.map_or(Some(provider), |name| Provider::parse(name).ok())
        };
        let general = general.iter().flat_map(|name| self.values(name));
        let own = own.iter().flat_map(|name| self.values(name));
        own.chain(general.filter(|(layer, _)| owner(*layer) == Some(provider)))
            .max_by_key(|(layer, _)| *layer)
    }
}

#[cfg(test)]
mod tests {
    use super::Layer::{Flags, Home, Project, Shell};
    use super::*;

    fn settings(values: &[(Layer, &str, &str)]) -> Settings {
        let mut settings = Settings::default();
        values.iter().for_each(|(layer, name, value)| settings.set(*layer, name, value));
        settings
    }

    fn chosen(settings: &Settings, provider: Provider) -> String {
        let Endpoint { base, key } = settings.endpoint(provider).unwrap();
        let model = settings.model(provider, None).unwrap().name;
        format!("{model} {base} {}", key.unwrap_or_default())
    }

    #[test]
    fn each_provider_has_its_own_model_address_and_key_variable() {
        let settings = settings(&[
            (Shell, "ANTHROPIC_API_KEY", "a"),
            (Shell, "OPENAI_API_KEY", "o"),
            (Shell, "GOOGLE_GENERATIVE_AI_API_KEY", "g"),
            (Shell, "MISTRAL_API_KEY", "m"),
            (Shell, "OPENROUTER_API_KEY", "r"),
        ]);
        let chosen: Vec<_> = Provider::ALL[..6].iter().map(|p| chosen(&settings, *p)).collect();
        assert_eq!(
            chosen,
            [
                "claude-haiku-4-5 https://api.anthropic.com/v1 a",
                "gpt-6-luna https://api.openai.com/v1 o",
                "gemini-3.5-flash-lite https://generativelanguage.googleapis.com/v1beta g",
                "mistral-large-latest https://api.mistral.ai/v1 m",
                "meta-llama/llama-3.3-70b-instruct https://openrouter.ai/api/v1 r",
                "qwen2.5:32b http://localhost:11434/v1 ",
            ]
        );
        assert!(settings.endpoint(Provider::Compatible).is_err());
        assert!(settings.model(Provider::Compatible, None).is_err());
        assert!(Settings::default().endpoint(Provider::OpenAi).is_err());
    }

    #[test]
    fn google_s_key_variables_win_in_the_order_of_its_sdk() {
        let keys = [
            (Shell, "GEMINI_API_KEY", "gemini"),
            (Shell, "GOOGLE_API_KEY", "google"),
            (Shell, "GOOGLE_GENERATIVE_AI_API_KEY", "generative"),
        ];
        for (count, (.., winner)) in (1..).zip(keys) {
            let endpoint = settings(&keys[..count]).endpoint(Provider::Google).unwrap();
            assert_eq!(endpoint.key.as_deref(), Some(winner));
        }
    }

    #[test]
    fn a_change_of_provider_takes_no_key_address_or_model_along() {
        let settings = settings(&[
            (Home, "LLM_PROVIDER", "openrouter"),
            (Home, "LLM_BASE_URL", "https://proxy.example/v1"),
            (Project, "LLM_MODEL", "routed"),
            (Shell, "LLM_API_KEY", "r"),
            (Home, "OPENAI_API_KEY", "o"),
            (Flags, "LLM_PROVIDER", "openai"),
        ]);
        assert_eq!(chosen(&settings, Provider::OpenAi), "gpt-6-luna https://api.openai.com/v1 o");
        assert_eq!(chosen(&settings, Provider::OpenRouter), "routed https://proxy.example/v1 r");
    }

    #[test]
    fn a_key_of_no_provider_s_follows_only_the_user_s_own_address() {
        let key = (Shell, "LLM_API_KEY", "k");
        assert!(settings(&[key]).endpoint(Provider::OpenAi).is_err());
        let both = settings(&[key, (Shell, "LLM_BASE_URL", "https://own.example/v1")]);
        assert_eq!(chosen(&both, Provider::OpenAi), "gpt-6-luna https://own.example/v1 k");
    }

    #[test]
    fn a_project_file_cannot_redirect_a_key_that_is_not_its_own() {
        let allowed = |url_layer, key_layer| {
            let url = (url_layer, "LLM_BASE_URL", "https://elsewhere.example/v1");
            let key = (key_layer, "ANTHROPIC_API_KEY", "a");
            settings(&[url, key]).endpoint(Provider::Anthropic).is_ok()
        };
        assert!(!allowed(Project, Home) && !allowed(Project, Shell));
        assert!(allowed(Project, Project) && allowed(Flags, Home) && allowed(Home, Shell));
    }
}
