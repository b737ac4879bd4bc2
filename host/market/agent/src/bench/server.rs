//! An arena on a server.

use std::io::BufReader;
use std::path::Path;

use crun_core::files::json_cause;
use crun_core::{Fault, Result};
use crun_http::blocking_client;
use crun_protocol::{B256, ScenarioInfo, tool};
use crun_trace::Verified;
use reqwest::Url;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::mcp::{CALL_TIMEOUT, Session, unreachable};

pub struct Server(Session);

impl Server {
    pub fn connect(url: Url) -> Result<Self> {
        let help = "start one with `crun serve`; its URL ends in /v1";
        Session::open(url).map(Self).map_err(|fault| fault.help(help))
    }

    pub fn call<T: DeserializeOwned>(
        &self,
        tool: &'static str,
        args: &impl Serialize,
    ) -> Result<T> {
        serde_json::from_str(&self.0.call(tool, json!(args))?).map_err(|error| {
            Fault::harness(format!("the arena's answer to {tool} is wrong: {}", json_cause(&error)))
        })
    }

    pub fn offered(&self) -> Result<Vec<ScenarioInfo>> {
        self.call(tool::LIST_SCENARIOS, &json!({}))
    }

    /// Asks beside the URL that the user named, never at one that the server did.
    pub fn verified_trace(&self, run: B256) -> Result<Verified> {
        let (mut url, name) = (self.0.url.clone(), format!("traces/{run}.jsonl"));
        let (folder, _) =
            self.0.url.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        url.set_path(&format!("{folder}/{name}"));
        let response = blocking_client(&url, CALL_TIMEOUT)?.get(url).send();
        let response = response.map_err(|error| unreachable(&self.0.url, &error.without_url()))?;
        if !response.status().is_success() {
            let message =
                format!("the arena answered HTTP {} for {name}", response.status().as_u16());
            return Err(Fault::harness(message).help("a score is shown only once its trace holds"));
        }
        crun_trace::verify(Path::new(&name), BufReader::new(response))
    }
}
