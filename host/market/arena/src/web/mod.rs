//! The arena over HTTP: the tools, the spectator feed and the pages.

mod guard;
mod mcp;
mod site;
mod spectate;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use crun_core::{Fault, Result};
use crun_protocol::B256;
use reqwest::Url;
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

pub use site::Site;

use crate::registry::{Entry, Status};
use crate::{Arena, pages};

const SPECTATORS: u32 = 256;
/// How long a server that stops lets its spectators fetch the result.
const FAREWELL: Duration = Duration::from_secs(2);
const HEALTH: &str = r#"{"ok":true,"service":"crucible-mcp","version":"2.0.0"}"#;

#[derive(Clone)]
struct Shared {
    arena: Arena,
    seats: Arc<Semaphore>,
}

/// A server, which runs until this is dropped.
pub struct Pages {
    runtime: Option<Runtime>,
    seats: Arc<Semaphore>,
    site: Site,
}

pub fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    TcpListener::bind(address)
        .and_then(|listener| listener.local_addr().map(|bound| (listener, bound)))
        .map_err(|error| {
            Fault::input(format!("cannot listen on {address}: {error}"))
                .help("choose another `--port`; 0 takes a free one")
        })
}

impl Pages {
    pub(crate) fn watch(arena: Arena) -> Result<Self> {
        let (listener, address) = listen((Ipv4Addr::LOCALHOST, 0).into())?;
        let site = Site::served(&format!("http://{address}"));
        Self::start(arena, listener, site, Router::new(), None)
    }

    pub(crate) fn serve(arena: Arena, listener: TcpListener, public: Option<Url>) -> Result<Self> {
        let (site, tools) = (arena.0.site.clone(), mcp::routes(arena.clone()));
        Self::start(arena, listener, site, tools, public)
    }

    fn start(
        arena: Arena,
        listener: TcpListener,
        site: Site,
        tools: Router,
        public: Option<Url>,
    ) -> Result<Self> {
        let seats = Arc::new(Semaphore::new(SPECTATORS as usize));
        let routes = Router::new()
            .route("/", get(leaderboard))
            .route("/runs/{id}", get(run))
            .route("/runs/live/{id}", get(run))
            .route("/traces/{file}", get(trace))
            .route("/spectate/{id}", get(spectate::upgrade))
            .route("/live.js", get(([(header::CONTENT_TYPE, "text/javascript")], pages::SCRIPT)))
            .route("/healthz", get(health))
            .with_state(Shared { arena, seats: seats.clone() })
            .merge(tools)
            .layer(axum::middleware::from_fn_with_state(public, guard::check));
        let launch = || -> std::io::Result<Runtime> {
            let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
            listener.set_nonblocking(true)?;
            let listener =
                runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
            // A reply is two small writes, and the second must not wait for an acknowledgement.
            let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
            runtime.spawn(axum::serve(listener, routes).into_future());
            Ok(runtime)
        };
        let runtime = launch()
            .map_err(|error| Fault::harness(format!("cannot start the server: {error}")))?;
        Ok(Self { runtime: Some(runtime), seats, site })
    }

    pub fn live_url(&self, run: B256) -> String {
        self.site.live_url(run).unwrap_or_default()
    }

    pub fn leaderboard_url(&self) -> String {
        self.site.leaderboard_url()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            let left = self.seats.acquire_many(SPECTATORS);
            runtime.block_on(async { drop(tokio::time::timeout(FAREWELL, left).await) });
            runtime.shutdown_background();
        }
    }
}

/// Runs a call of the arena's off the threads that serve connections.
async fn blocking<T, E>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
where
    T: Send + 'static,
    E: From<Fault> + Send + 'static,
{
    let ended = tokio::task::spawn_blocking(work).await;
    ended.unwrap_or_else(|_| Err(Fault::harness("the arena broke during the call").into()))
}

fn find(arena: &Arena, id: &str) -> Result<Option<Entry>> {
    id.parse().map_or(Ok(None), |id| arena.0.registry.entry(id))
}

async fn respond<T: IntoResponse + Send + 'static>(
    make: impl FnOnce(&Site) -> Result<Option<T>> + Send + 'static,
) -> Response {
    let site = Site::served("");
    let missing = pages::missing(&site);
    match blocking(move || make(&site)).await {
        Ok(Some(found)) => found.into_response(),
        Ok(None) => (StatusCode::NOT_FOUND, Html(missing)).into_response(),
        Err(fault) => (StatusCode::INTERNAL_SERVER_ERROR, fault.to_string()).into_response(),
    }
}

async fn health(State(Shared { arena, .. }): State<Shared>) -> Response {
    let (status, body) = match blocking(move || arena.0.registry.check_health()).await {
        Ok(()) => (StatusCode::OK, HEALTH.into()),
        Err(fault) => {
            let body = json!({ "ok": false, "error": fault.to_string() });
            (StatusCode::SERVICE_UNAVAILABLE, body.to_string())
        }
    };
    (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
}

async fn leaderboard(State(Shared { arena, .. }): State<Shared>) -> Response {
    respond(move |site| Ok(Some(Html(pages::leaderboard(&arena, site)?)))).await
}

async fn run(State(Shared { arena, .. }): State<Shared>, Path(id): Path<String>) -> Response {
    respond(move |site| {
        find(&arena, &id)?.map(|entry| pages::run(&arena, site, &entry).map(Html)).transpose()
    })
    .await
}

/// A trace holds every price of its scenario, so an open run has none.
async fn trace(State(Shared { arena, .. }): State<Shared>, Path(file): Path<String>) -> Response {
    respond(move |_| {
        let entry = find(&arena, file.trim_end_matches(".jsonl"))?;
        let Some(entry) = entry.filter(|entry| entry.status == Status::Completed) else {
            return Ok(None);
        };
        let mut text = String::new();
        arena.0.registry.trace(&entry, |line| {
            text.extend([line, "\n"]);
            Ok(())
        })?;
        Ok(Some(text))
    })
    .await
}
