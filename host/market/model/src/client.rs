//! Asks a provider over HTTP, and asks again when the failure may pass.

use std::io::Read;
use std::thread;
use std::time::{Duration, Instant};

use crun_core::limits::MIB;
use crun_core::{Fault, Result, interrupt};
use crun_http::{blocking_client, root_cause, without_secrets_of};
use reqwest::blocking;

use crate::Model;
use crate::dialect::{self, Response};
use crate::provider::Endpoint;
use crate::recording::Reply;
use crate::retry::{Advice, Setback};

const TIMEOUT: Duration = Duration::from_secs(600);
/// Reasoning counts towards the limit. Anthropic's SDK expects this many within the timeout.
const DEFAULT_TOKENS: u64 = 16_384;
const FEWEST_TOKENS: u64 = 2048;
/// How a provider says that a model, or an account's credit, has no room for so many.
const LIMIT_WORDS: [&str; 6] = [
    "max_tokens",
    "max_completion_tokens",
    "max_new_tokens",
    "maxoutputtokens",
    "context length",
    "context size",
];
const REPLY_BYTES: usize = MIB;
/// A shorter key is a placeholder, such as `x`, and masking it would garble the text.
const SHORTEST_KEY: usize = 8;

pub(crate) struct Client {
    model: Model,
    endpoint: Endpoint,
    http: blocking::Client,
    /// Until the provider refuses the schema.
    structured: bool,
    /// The default is halved each time that the provider refuses it.
    max_tokens: u64,
    has_connected: bool,
}

enum Miss {
    Passing(Setback),
    SchemaRefused,
    LimitRefused,
    Lasting(Fault),
}

impl Client {
    pub fn new(model: Model, endpoint: Endpoint) -> Result<Self> {
        let http = blocking_client(&endpoint.base, TIMEOUT)?;
        let max_tokens = model.max_tokens.unwrap_or(DEFAULT_TOKENS);
        Ok(Self { model, endpoint, http, structured: true, max_tokens, has_connected: false })
    }

    pub fn ask(&mut self, system: &str, user: &str) -> Result<Reply> {
        let mut failures = 0;
        loop {
            match self.attempt([system, user]) {
                Ok(reply) => return Ok(reply),
                Err(Miss::Lasting(fault)) => return Err(fault),
                Err(Miss::SchemaRefused) => self.structured = false,
                Err(Miss::LimitRefused) => self.max_tokens /= 2,
                Err(Miss::Passing(setback)) => {
                    failures += 1;
                    sleep(setback.wait_after(failures)?)?;
                }
            }
        }
    }

    fn attempt(&mut self, messages: [&str; 2]) -> Result<Reply, Miss> {
        let response = self.post(messages)?;
        let (who, status) = (self.who(), response.real_status());
        if status == 200 {
            let text = response.text(self.model.provider).ok_or_else(|| {
                let fault =
                    Fault::harness(format!("{who} sent something that is not a model's reply"));
                Miss::Lasting(fault.help("check the base URL"))
            })?;
            let stopped = response.early_stop().map(|reason| self.masked(reason));
            return Ok(Reply { text: self.masked(&text), stopped });
        }
        let complaint =
            without_secrets_of(&self.endpoint.base, &self.masked(&response.complaint()));
        let said: String = complaint.chars().take(400).collect();
        let message = format!("{who} answered HTTP {status}: {said}");
        let message = message.trim_end_matches([':', ' ']);
        let names =
            |words: &[&str]| words.iter().any(|word| complaint.to_lowercase().contains(word));
        let names_schema = names(&["schema", "format", "json mode", "output_config"]);
        let may_lower_limit = self.model.max_tokens.is_none() && self.max_tokens > FEWEST_TOKENS;
        Err(match status {
            // What a provider says of a wrong key quotes a part of it.
            401 => Miss::Lasting(Fault::input(format!("{who} refused the API key (HTTP 401)"))),
            400 | 402 | 422 if may_lower_limit && names(&LIMIT_WORDS) => Miss::LimitRefused,
            400 | 422 if self.structured && names_schema => Miss::SchemaRefused,
            _ if response.should_retry() => Miss::Passing(Setback {
                fault: Fault::harness(message),
                asked_wait: response.asked_wait(),
                is_rate_limit: status == 429,
            }),
            _ if response.is_outage() => Miss::Lasting(Fault::harness(message)),
            300..400 => Miss::Lasting(Fault::input(message).help("crun follows no redirect")),
            _ => Miss::Lasting(Fault::input(message)),
        })
    }

    fn post(&mut self, messages: [&str; 2]) -> Result<Response, Miss> {
        let Endpoint { base, key } = &self.endpoint;
        let request = dialect::request(
            &self.model,
            key.as_deref(),
            messages,
            self.structured,
            self.max_tokens,
        );
        let mut url = base.clone();
        url.set_path(&format!("{}/{}", base.path().trim_end_matches('/'), request.path));
        let mut post = self.http.post(url).json(&request.body);
        for (name, value) in request.headers {
            post = post.header(name, value);
        }
        let who = self.who();
        let broken = |cause| Fault::harness(format!("no answer from {who}: {cause}"));
        let response = post.send().map_err(|error| {
            let is_absent = error.is_connect() && !self.has_connected;
            let fault = broken(root_cause(&error.without_url()));
            if is_absent { Miss::Lasting(fault) } else { Miss::Passing(fault.into()) }
        })?;
        self.has_connected = true;

        let status = response.status().as_u16();
        let advice = Advice::from_headers(response.headers());
        let mut body = Vec::new();
        let read = response.take(REPLY_BYTES as u64 + 1).read_to_end(&mut body);
        if read.map_err(|error| Miss::Passing(broken(root_cause(&error)).into()))? > REPLY_BYTES {
            return Err(Miss::Lasting(broken("the reply passes the limit of 1 MiB".into())));
        }
        Ok(Response { status, advice, body: serde_json::from_slice(&body).unwrap_or_default() })
    }

    fn who(&self) -> String {
        let origin = self.endpoint.base.origin().ascii_serialization();
        format!("`{}` at {origin}", self.model.provider.name())
    }

    fn masked(&self, text: &str) -> String {
        let key = self.endpoint.key.as_ref().filter(|key| key.len() >= SHORTEST_KEY);
        key.map_or_else(|| text.into(), |key| text.replace(key, "<key>"))
    }
}

fn sleep(wait: Duration) -> Result<()> {
    let started = Instant::now();
    while started.elapsed() < wait && !interrupt::is_requested() {
        thread::sleep(Duration::from_millis(20));
    }
    if interrupt::is_requested() { Err(interrupt::fault()) } else { Ok(()) }
}
