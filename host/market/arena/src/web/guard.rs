//! Keeps other web sites from reaching the arena through a visitor's browser.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use reqwest::Url;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; \
    connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub async fn check(State(public): State<Option<Url>>, request: Request, next: Next) -> Response {
    let sent = request.headers();
    let read = |name| sent.get(name).map(|value| value.to_str().unwrap_or_default());
    let (host, origin) = (read(header::HOST).unwrap_or_default(), read(header::ORIGIN));
    if !is_our_host(host, public.as_ref()) {
        let why = "the arena does not answer to this host name; see `--public-url`";
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    if origin.is_some_and(|origin| !is_our_origin(origin, host, public.as_ref())) {
        return (StatusCode::FORBIDDEN, "the arena takes no call from another site")
            .into_response();
    }
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// DNS rebinding needs a name of the attacker's, so an address is always safe.
fn is_our_host(host: &str, public: Option<&Url>) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().to_ascii_lowercase();
        name == "localhost"
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || public.and_then(Url::host_str) == Some(&name)
    })
}

fn is_our_origin(origin: &str, host: &str, public: Option<&Url>) -> bool {
    origin.strip_prefix("http://") == Some(host)
        || public.is_some_and(|url| url.origin().ascii_serialization() == origin)
}
