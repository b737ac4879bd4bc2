//! A double of each provider's API on loopback. It refuses what the provider's documents refuse.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

pub const KEY: &str = "sk-test-0123456789abcdef";
pub const BUY: &str = r#"{"kind":"market_buy","qty":"2000000000000000000","reasoning":"up"}"#;
pub const HOLD: &str = r#"{"kind":"noop","qty":"0","reasoning":"wait"}"#;

pub enum Answer {
    Say(String),
    /// An error in the provider's own form, which asks for no wait.
    Fail(u16, &'static str),
    /// A status, header lines and a body.
    Raw(u16, String, Value),
    HangUp,
}

pub fn say(text: &str) -> Answer {
    Answer::Say(text.into())
}

pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Mock {
    pub url: String,
    pub requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// Gives `answers` to well-formed requests, and holds after the last.
    pub fn start(provider: &'static str, answers: impl IntoIterator<Item = Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (requests, mut answers) =
            (Arc::new(Mutex::new(Vec::new())), VecDeque::from_iter(answers));
        let seen = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request = read(&stream);
                let answer = objection(provider, &request).or_else(|| answers.pop_front());
                seen.lock().unwrap().push(request);
                let (status, headers, body) = match answer.unwrap_or_else(|| say(HOLD)) {
                    Answer::Say(text) => (200, String::new(), reply(provider, &text)),
                    Answer::Fail(status, why) => error(provider, status, why),
                    Answer::Raw(status, headers, body) => (status, headers, body),
                    Answer::HangUp => continue,
                };
                let head = format!("HTTP/1.1 {status} X\r\n{headers}connection: close\r\n");
                let _ = stream.write_all(format!("{head}\r\n{body}").as_bytes());
            }
        });
        Self { url, requests }
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    pub fn body(&self, index: usize) -> Value {
        self.requests.lock().unwrap()[index].body.clone()
    }
}

/// The URL of a server that gives `body` to every request.
pub fn answering(body: Value) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            read(&stream);
            let _ = write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}");
        }
    });
    url
}

fn read(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let pairs = head.iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        pairs.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let body = serde_json::from_reader(reader.take(headers["content-length"].parse().unwrap()));
    Request { path: head[0].split(' ').nth(1).unwrap().into(), headers, body: body.unwrap() }
}

pub fn schema_of<'a>(provider: &str, body: &'a Value) -> &'a Value {
    match provider {
        "anthropic" => &body["output_config"]["format"]["schema"],
        "google" => &body["generationConfig"]["responseSchema"],
        _ => &body["response_format"]["json_schema"]["schema"],
    }
}

fn objection(provider: &str, Request { path, headers, body }: &Request) -> Option<Answer> {
    let header = |name: &str| headers.get(name).map_or("", String::as_str);
    let bearer = header("authorization").strip_prefix("Bearer ").unwrap_or_default();
    let (at, key, fields) = match provider {
        "anthropic" => {
            ("/messages", header("x-api-key"), "model max_tokens system messages output_config")
        }
        "google" => (
            ":generateContent",
            header("x-goog-api-key"),
            "systemInstruction contents generationConfig",
        ),
        "openai" => (
            "/chat/completions",
            bearer,
            "model messages max_completion_tokens response_format reasoning_effort",
        ),
        "openrouter" => {
            ("/chat/completions", bearer, "model messages max_tokens response_format reasoning")
        }
        _ => (
            "/chat/completions",
            bearer,
            "model messages max_tokens response_format reasoning_effort",
        ),
    };
    let schema = schema_of(provider, body);
    let is_closed = schema.is_null() || schema["additionalProperties"] == false;
    let is_sound = match provider {
        "anthropic" => {
            header("anthropic-version") == "2023-06-01"
                && body["max_tokens"].is_u64()
                && body["messages"][0]["role"] == "user"
                && is_closed
                && !schema.to_string().contains("maxLength")
        }
        "google" => {
            body["contents"][0]["parts"][0]["text"].is_string()
                && schema["additionalProperties"].is_null()
                && (schema.is_null()
                    || body["generationConfig"]["responseMimeType"] == "application/json")
        }
        _ => body["model"].is_string() && body["messages"][1]["content"].is_string() && is_closed,
    };
    let is_known = |name: &String| fields.split(' ').any(|field| field == name);
    let folder = path.strip_suffix(at).unwrap_or_default();
    if folder != "/v1" && !(provider == "google" && folder.starts_with("/v1/models/")) {
        Some(Answer::Fail(404, "no such route"))
    } else if key != KEY && provider != "ollama" {
        Some(Answer::Fail(if provider == "google" { 400 } else { 401 }, "API key not valid"))
    } else {
        let is_accepted = is_sound && body.as_object()?.keys().all(is_known);
        (!is_accepted).then_some(Answer::Fail(400, "the request is malformed"))
    }
}

fn reply(provider: &str, text: &str) -> Value {
    match provider {
        "anthropic" => json!({ "type": "message", "role": "assistant", "stop_reason": "end_turn",
            "content": [{ "type": "thinking", "thinking": "{" }, { "type": "text", "text": text }] }),
        "google" => json!({ "candidates": [{ "finishReason": "STOP", "content": { "role": "model",
            "parts": [{ "thought": true, "text": "{" }, { "text": text }] } }] }),
        _ => {
            json!({ "object": "chat.completion", "choices": [{ "index": 0, "finish_reason": "stop",
            "message": { "role": "assistant", "content": text } }] })
        }
    }
}

fn error(provider: &str, status: u16, message: &str) -> (u16, String, Value) {
    let body = match provider {
        "anthropic" => {
            json!({ "type": "error", "error": { "type": "api_error", "message": message } })
        }
        "google" => {
            let wait =
                json!({ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0s" });
            let error = json!({ "code": status, "message": message, "details": [wait] });
            return (status, String::new(), json!({ "error": error }));
        }
        "mistral" => json!({ "object": "error", "message": message, "param": null, "code": null }),
        "openrouter" => json!({ "error": { "code": status, "message": message } }),
        _ => {
            json!({ "error": { "message": message, "type": "api_error", "param": null, "code": null } })
        }
    };
    // OpenRouter has begun its response by the time the model behind it fails.
    let status = if provider == "openrouter" && status >= 500 { 200 } else { status };
    (status, "retry-after: 0\r\n".into(), body)
}
