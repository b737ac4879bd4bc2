//! The tools as an MCP server.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::blocking;
use crate::{Arena, Refusal, tools};

/// Holds the longest prompt even if JSON escapes each of its bytes.
const REQUEST_BYTES: usize = 512 * 1024;
const SESSIONS: usize = 4096;

pub fn routes(arena: Arena) -> Router {
    let mut sessions = LocalSessionManager::default();
    // Clients of the protocol expect one event in a reply.
    sessions.session_config.sse_retry = None;
    // Each call would scan the replies of the last minute. A client that lost one calls again.
    sessions.session_config.completed_cache_ttl = Duration::ZERO;
    let sessions = Arc::new(sessions);
    // The guard checks hosts and origins for every route.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_sse_retry(None)
        .with_max_request_body_bytes(REQUEST_BYTES);
    let service =
        StreamableHttpService::new(move || Ok(Tools(arena.clone())), sessions.clone(), config);
    Router::new()
        .route_service("/v1", service)
        .route_layer(middleware::from_fn_with_state(sessions, limit_sessions))
}

async fn limit_sessions(
    State(manager): State<Arc<LocalSessionManager>>,
    request: Request,
    next: Next,
) -> Response {
    let is_new = !request.headers().contains_key("mcp-session-id");
    if is_new && manager.sessions.read().await.len() >= SESSIONS {
        let why = format!("the arena has reached its limit of {SESSIONS} sessions");
        return (StatusCode::SERVICE_UNAVAILABLE, why).into_response();
    }
    next.run(request).await
}

struct Tools(Arena);

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("crun", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = tools::catalog().map(|(name, description, mut schema)| {
            Tool::new(name, description, std::mem::take(schema.ensure_object()))
        });
        Ok(ListToolsResult::with_all_items(tools.into()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (arena, arguments) = (self.0.clone(), request.arguments.unwrap_or_default());
        let text = blocking(move || arena.call(&request.name, Value::Object(arguments))).await;
        Ok(CallToolResult::success(vec![ContentBlock::text(text.map_err(error)?)]).into())
    }
}

/// Clients of the protocol never look at `isError`, and compare the message with an error's name.
fn error(Refusal { name, detail, observation, .. }: Refusal) -> ErrorData {
    match name {
        Some(name) => {
            let data = json!({ "detail": detail, "observation": observation });
            ErrorData::internal_error(name, Some(data))
        }
        None => ErrorData::internal_error(detail, None),
    }
}
