//! What a provider's response means.

use std::time::Duration;

use serde_json::Value;

use crate::Provider;
use crate::retry::{Advice, seconds};

/// OpenAI's and Anthropic's words for an empty account, which has the status of a rate limit.
const OUT_OF_CREDIT: [&str; 9] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_usage_limit_exceeded",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "api_key_spend_limit_exceeded",
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
    "linked_organization_spend_limit_reached",
];

/// The words, in any case, for a model that came to its own end. Any other means that it was stopped.
const FINISHED: [&str; 7] =
    ["stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", ""];

pub(crate) struct Response {
    pub status: u16,
    pub advice: Advice,
    /// Null unless it is JSON.
    pub body: Value,
}

impl Response {
    /// OpenRouter and Mistral report a model that broke under HTTP 200.
    pub fn real_status(&self) -> u16 {
        let broke = !self.error().is_null() || self.body["choices"][0]["finish_reason"] == "error";
        if self.status != 200 || !broke {
            return self.status;
        }
        let inner = self.error()["code"].as_u64().and_then(|code| code.try_into().ok());
        inner.filter(|code| (400..600).contains(code)).unwrap_or(502)
    }

    /// What the model said, which is empty if it refused. `None` if this is no reply of the provider's.
    pub fn text(&self, provider: Provider) -> Option<String> {
        let body = &self.body;
        let content = match provider {
            Provider::Anthropic => body.get("content")?,
            Provider::Google => {
                body.get("candidates").or(body.get("promptFeedback"))?;
                &body["candidates"][0]["content"]["parts"]
            }
            _ => &body.get("choices")?[0]["message"]["content"],
        };
        let is_answer = |part: &&Value| {
            part["thought"] != true
                && matches!(part["type"].as_str(), None | Some("text" | "output_text"))
        };
        let parts = content.as_array().into_iter().flatten().filter(is_answer);
        let parts = parts.filter_map(|part| part["text"].as_str());
        Some(content.as_str().into_iter().chain(parts).collect())
    }

    /// The provider's word for why the model stopped, unless it had finished.
    pub fn early_stop(&self) -> Option<&str> {
        let (body, choice) = (&self.body, &self.body["choices"][0]);
        if choice["message"]["refusal"].as_str().is_some_and(|why| !why.is_empty()) {
            return Some("refusal");
        }
        let reasons = [
            &body["stop_reason"],
            &body["promptFeedback"]["blockReason"],
            &body["candidates"][0]["finishReason"],
            &choice["finish_reason"],
        ];
        let reason = reasons.into_iter().find_map(Value::as_str);
        reason.filter(|reason| !FINISHED.iter().any(|word| reason.eq_ignore_ascii_case(word)))
    }

    pub fn complaint(&self) -> String {
        let (body, error) = (&self.body, self.error());
        let places = [&error["message"], error, &body["message"], &body["detail"]];
        let own = places.into_iter().find(|value| !value.is_null());
        // OpenRouter says only that the provider behind it failed, and quotes that one here.
        let quoted = error["metadata"].get("raw");
        let text = |said: &Value| said.as_str().map_or_else(|| said.to_string(), Into::into);
        own.into_iter().chain(quoted).map(text).collect::<Vec<_>>().join(": ")
    }

    /// Whether the trouble is the provider's, and not in the user's request or account.
    pub fn is_outage(&self) -> bool {
        match self.real_status() {
            // OpenRouter names a wait if requests in flight hold the credit.
            402 => self.advice.wait.is_some(),
            408 | 409 | 429 | 500.. => !self.is_out_of_credit(),
            _ => false,
        }
    }

    pub fn should_retry(&self) -> bool {
        !self.is_out_of_credit() && self.advice.should_retry.unwrap_or_else(|| self.is_outage())
    }

    fn is_out_of_credit(&self) -> bool {
        let error = self.error();
        let words = [&error["type"], &error["code"], &error["details"]["error_code"]];
        words.iter().any(|word| OUT_OF_CREDIT.iter().any(|known| *word == known))
    }

    /// Gemini names its wait in the body.
    pub fn asked_wait(&self) -> Option<Duration> {
        let mut details = self.error()["details"].as_array().into_iter().flatten();
        self.advice
            .wait
            .or(details
                .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?)))
    }

    fn error(&self) -> &Value {
        let outer = self.body.get("error").filter(|error| !error.is_null());
        outer.unwrap_or(&self.body["choices"][0]["error"])
    }
}
