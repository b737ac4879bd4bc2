//! The part of an MCP client that an agent needs: a session over Streamable HTTP, and tool calls.

use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crun_core::limits::MIB;
use crun_core::{Fault, Result};
use crun_http::{blocking_client, root_cause};
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use reqwest::{StatusCode, Url};
use serde_json::{Value, json};

const VERSION: &str = "2025-11-25";
const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
const REPLY_BYTES: usize = 64 * MIB;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The last tick waits up to 300 s for the score to be published.
const CALL_TIMEOUT: Duration = Duration::from_secs(330);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Session {
    http: Client,
    pub url: Url,
    /// The session's id and version, which go with each request.
    headers: Mutex<HeaderMap>,
    requests: AtomicU64,
}

impl Session {
    pub fn open(url: Url) -> Result<Self> {
        let http = blocking_client(&url, CALL_TIMEOUT)?;
        let session = Self { http, url, headers: Mutex::default(), requests: AtomicU64::new(0) };
        session.initialize().map(|()| session)
    }

    fn initialize(&self) -> Result<()> {
        let client = json!({ "name": "crun", "version": env!("CARGO_PKG_VERSION") });
        let offer = json!({ "protocolVersion": VERSION, "capabilities": {}, "clientInfo": client });
        let request = self.request("initialize", offer);
        let response = self.send(self.post(&request).timeout(CONNECT_TIMEOUT))?;
        let mut headers = HeaderMap::new();
        if let Some(id) = response.headers().get(SESSION_HEADER) {
            headers.insert(SESSION_HEADER, id.clone());
        }
        let answer = self.answer(&request, response)?;
        let version = answer["result"]["protocolVersion"].as_str().and_then(|v| v.parse().ok());
        headers.insert(
            VERSION_HEADER,
            version.ok_or_else(|| self.broken("it agreed on no version of MCP"))?,
        );
        let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        self.send(self.post(&ready).headers(headers.clone()).timeout(CONNECT_TIMEOUT))?;
        *self.headers() = headers;
        Ok(())
    }

    /// The text that the tool answers with.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<String> {
        let request = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        let send = || {
            let headers = self.headers().clone();
            self.send(self.post(&request).headers(headers))
        };
        let mut response = send()?;
        // The session has expired, as it may while a model thinks. The run outlives it.
        if response.status() == StatusCode::NOT_FOUND {
            self.initialize()?;
            response = send()?;
        }
        let answer = self.answer(&request, response)?;
        let (result, error) = (&answer["result"], &answer["error"]);
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        if error.is_null() && result["isError"] != true {
            return Ok(text.into());
        }
        let why = error["message"].as_str().unwrap_or(text);
        Err(Fault::input(format!("the arena refused {tool}: {why}")))
    }

    /// Fetches a file from the session's server.
    pub fn get(&self, url: Url) -> Result<Response> {
        self.send(self.http.get(url))
    }

    fn request(&self, method: &str, params: Value) -> Value {
        let id = self.requests.fetch_add(1, Ordering::Relaxed);
        json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
    }

    fn post(&self, message: &Value) -> RequestBuilder {
        let post = self.http.post(self.url.clone());
        post.header(ACCEPT, "application/json, text/event-stream").json(message)
    }

    fn send(&self, request: RequestBuilder) -> Result<Response> {
        request.send().map_err(|error| self.broken(&root_cause(&error.without_url())))
    }

    /// The message that answers `request`, which is the whole body or one of its events.
    fn answer(&self, request: &Value, response: Response) -> Result<Value> {
        let (status, kind) = (response.status(), response.headers().get(CONTENT_TYPE));
        let is_stream = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let mut body = String::new();
        let read = response.take(REPLY_BYTES as u64 + 1).read_to_string(&mut body);
        if read.map_err(|error| self.broken(&root_cause(&error)))? > REPLY_BYTES {
            return Err(self.broken("its reply passes the limit of 64 MiB"));
        }
        let texts = if is_stream { event_data(&body) } else { vec![body] };
        let mut messages = texts.iter().filter_map(|text| serde_json::from_str(text).ok());
        let answers = |said: &Value| said["id"] == request["id"] && said.get("method").is_none();
        messages
            .find(answers)
            .ok_or_else(|| self.broken(&format!("HTTP {status}, without an MCP reply")))
    }

    /// The rest of a URL may hold a key, so a message has the origin alone.
    fn broken(&self, cause: &str) -> Fault {
        let origin = self.url.origin().ascii_serialization();
        Fault::harness(format!("no answer from the arena at {origin}: {cause}"))
    }

    fn headers(&self) -> MutexGuard<'_, HeaderMap> {
        self.headers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let headers = self.headers().clone();
        if headers.contains_key(SESSION_HEADER) {
            // A server drops an abandoned session by itself, only later.
            let _ =
                self.http.delete(self.url.clone()).headers(headers).timeout(CLOSE_TIMEOUT).send();
        }
    }
}

/// The data of each server-sent event. It is JSON, so the space that may lead a line can stay.
fn event_data(stream: &str) -> Vec<String> {
    let lines: Vec<&str> = stream.lines().collect();
    let data =
        |event: &[&str]| event.iter().filter_map(|line| line.strip_prefix("data:")).collect();
    lines.split(|line| line.is_empty()).map(data).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_may_have_several_lines_among_comments_and_other_fields() {
        let stream = ": ping\n\nid: 1\ndata: [1,\ndata:2]\r\n\r\nevent: message\ndata: 3";
        assert_eq!(event_data(stream), ["", " [1,2]", " 3"]);
    }
}
