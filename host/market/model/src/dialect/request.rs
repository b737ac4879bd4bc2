//! What each provider is sent.

use crun_market::Kind;
use serde_json::{Value, json};

use crate::{Effort, Model, Provider};

pub(crate) struct Request {
    /// Follows the base URL.
    pub path: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

fn schema(provider: Provider) -> Value {
    let mut schema = json!({
        "type": "object",
        "properties": {
            "kind": { "type": "string", "enum": Kind::NAMES },
            "qty": { "type": "string", "pattern": "^[0-9]{1,30}$" },
            "reasoning": { "type": "string" },
        },
        "required": ["kind", "qty", "reasoning"],
    });
    // Gemini refuses this keyword, and the others demand it.
    if provider != Provider::Google {
        schema["additionalProperties"] = false.into();
    }
    // A small local model rambles without a bound, which the hosted ones do not all take.
    if matches!(provider, Provider::Ollama | Provider::Compatible) {
        schema["properties"]["reasoning"]["maxLength"] = 200.into();
    }
    schema
}

pub(crate) fn request(
    Model { provider, name, effort, .. }: &Model,
    key: Option<&str>,
    [system, user]: [&str; 2],
    structured: bool,
    max_tokens: u64,
) -> Request {
    let schema = structured.then(|| schema(*provider));
    let keyed =
        |header, prefix: &str| Vec::from_iter(key.map(|key| (header, [prefix, key].concat())));
    match provider {
        Provider::Anthropic => {
            let mut body = json!({
                "model": name,
                "max_tokens": max_tokens,
                "system": system,
                "messages": [{ "role": "user", "content": user }],
            });
            if let Some(schema) = schema {
                body["output_config"]["format"] =
                    json!({ "type": "json_schema", "schema": schema });
            }
            if let Some(effort) = effort {
                body["output_config"]["effort"] = effort.name().into();
            }
            let mut headers = keyed("x-api-key", "");
            headers.push(("anthropic-version", "2023-06-01".into()));
            Request { path: "messages".into(), headers, body }
        }
        Provider::Google => {
            let mut body = json!({
                "systemInstruction": { "parts": [{ "text": system }] },
                "contents": [{ "role": "user", "parts": [{ "text": user }] }],
                "generationConfig": { "maxOutputTokens": max_tokens },
            });
            if let Some(schema) = schema {
                body["generationConfig"]["responseMimeType"] = "application/json".into();
                body["generationConfig"]["responseSchema"] = schema;
            }
            if let Some(effort) = effort {
                body["generationConfig"]["thinkingConfig"] = match effort {
                    Effort::None => json!({ "thinkingBudget": 0 }),
                    level => json!({ "thinkingLevel": level.name().to_uppercase() }),
                };
            }
            let path = format!("models/{}:generateContent", name.trim_start_matches("models/"));
            Request { path, headers: keyed("x-goog-api-key", ""), body }
        }
        _ => {
            let messages = json!([{ "role": "system", "content": system }, { "role": "user", "content": user }]);
            // OpenAI's newer models refuse the old name, and Mistral the new.
            let limit = match provider {
                Provider::OpenAi => "max_completion_tokens",
                _ => "max_tokens",
            };
            let mut body = json!({ "model": name, "messages": messages, limit: max_tokens });
            if let Some(schema) = schema {
                body["response_format"] = json!({
                    "type": "json_schema",
                    "json_schema": { "name": "order", "strict": true, "schema": schema },
                });
            }
            match (effort, provider) {
                (None, _) => {}
                (Some(effort), Provider::OpenRouter) => {
                    body["reasoning"] = json!({ "effort": effort.name() });
                }
                (Some(effort), _) => body["reasoning_effort"] = effort.name().into(),
            }
            let headers = keyed("authorization", "Bearer ");
            Request { path: "chat/completions".into(), headers, body }
        }
    }
}
