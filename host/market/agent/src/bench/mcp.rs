//! An MCP session whose calls block.

use std::error::Error;
use std::time::Duration;

use crun_core::{Fault, Result};
use crun_http::{http_client, root_cause, without_secrets_of};
use reqwest::Url;
use rmcp::model::{CallToolRequestParams, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::{RoleClient, ServiceError, ServiceExt};
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::time::timeout;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The last tick waits up to 300 s for the score to be published.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(330);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

type HttpError = StreamableHttpError<reqwest::Error>;

pub struct Session {
    session: RunningService<RoleClient, ClientConfig>,
    runtime: Runtime,
    pub url: Url,
}

/// The rest of a URL may hold a key, so a message has the origin alone.
pub fn unreachable(url: &Url, mut error: &(dyn Error + 'static)) -> Fault {
    // rmcp's own errors do not name their sources, and quote the whole URL.
    if let Some(ClientInitializeError::TransportError { error: inner, .. }) = error.downcast_ref() {
        error = inner;
    }
    let mut causes = std::iter::successors(Some(error), |error| (*error).source());
    let cause = match causes.find_map(|cause| cause.downcast_ref::<HttpError>()) {
        Some(HttpError::Client(inner)) => root_cause(inner),
        _ => root_cause(error),
    };
    let cause = without_secrets_of(url, cause.split(['<', '\n']).next().unwrap_or_default());
    let cause: String = cause.chars().take(200).collect();
    let origin = url.origin().ascii_serialization();
    Fault::harness(format!(
        "no answer from the arena at {origin}: {}",
        cause.trim_end_matches([':', ' '])
    ))
}

impl Session {
    pub fn open(url: Url) -> Result<Self> {
        let broken = |error: &(dyn Error + 'static)| unreachable(&url, error);
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| broken(&error))?;
        let http = http_client(&url).build().map_err(|error| broken(&error))?;
        let client = Implementation::new("crun", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(Default::default(), client)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let session = runtime.block_on(async {
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            let transport = StreamableHttpClientTransport::with_client(http, config);
            timeout(CONNECT_TIMEOUT, client.serve(transport)).await
        });
        let session = session.map_err(|error| broken(&error))?.map_err(|error| broken(&error))?;
        Ok(Self { session, runtime, url })
    }

    /// The JSON text that the tool answers with.
    pub fn call(&self, tool: &'static str, arguments: Value) -> Result<String> {
        let Value::Object(arguments) = arguments else {
            return Err(Fault::harness("a tool's arguments must be an object"));
        };
        let request = CallToolRequestParams::new(tool).with_arguments(arguments);
        let called = async { timeout(CALL_TIMEOUT, self.session.call_tool(request)).await };
        let refused = |why: &str| {
            Fault::input(format!(
                "the arena refused {tool}: {}",
                without_secrets_of(&self.url, why)
            ))
        };
        match self.runtime.block_on(called) {
            Ok(Ok(result)) => {
                let text = result.content.first().and_then(|content| content.as_text());
                let text = text.map(|content| content.text.clone()).unwrap_or_default();
                if result.is_error == Some(true) { Err(refused(&text)) } else { Ok(text) }
            }
            Ok(Err(ServiceError::McpError(error))) => Err(refused(&error.message)),
            Ok(Err(error)) => Err(unreachable(&self.url, &error)),
            Err(late) => Err(unreachable(&self.url, &late)),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // A server drops an abandoned session by itself, only later.
        let _ = self.runtime.block_on(self.session.close_with_timeout(CLOSE_TIMEOUT));
    }
}
