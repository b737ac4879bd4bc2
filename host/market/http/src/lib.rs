//! The HTTP client for an address that a user named, which may hold a key or be sent one.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use crun_core::{Fault, Result};
use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, Url, blocking};

/// The error does not quote the text, which may hold a password.
pub fn parse_url(what: &str, text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Fault::input(format!("{what} must be a URL with `http://` or `https://`")))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// What a server said, without the parts of its `url` that may be a key. Servers quote a wrong one.
pub fn without_secrets_of(url: &Url, said: &str) -> String {
    // Shorter parts are ordinary words, such as `v1` and `completions`.
    let values = url.query().into_iter().flat_map(|query| query.split('&'));
    let values = values.map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
    let values = values.chain(url.password()).chain([url.username()]).filter(|it| it.len() >= 8);
    let folders = url.path().split('/').filter(|folder| folder.len() >= 16);
    values.chain(folders).fold(said.into(), |said, secret| said.replace(secret, "<key>"))
}

/// A client for `url` alone. It follows no redirect, which would carry a key somewhere else.
pub fn http_client(url: &Url) -> ClientBuilder {
    let builder = ClientBuilder::new().redirect(Policy::none());
    let builder = if is_loopback(url) { builder.no_proxy() } else { builder };
    // Plain HTTP must work on a machine that has no root certificates.
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

/// As [`http_client`]. `timeout` is for each wait.
pub fn blocking_client(url: &Url, timeout: Duration) -> Result<blocking::Client> {
    let client = blocking::ClientBuilder::from(http_client(url)).timeout(timeout).build();
    client.map_err(|error| Fault::harness(format!("cannot set up HTTP: {}", root_cause(&error))))
}

/// The innermost cause says most, and holds no URL.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_handshake_offers_a_post_quantum_key() {
        /// The group X25519MLKEM768, and the length of its key.
        const KEY_SHARE: [u8; 4] = [0x11, 0xec, 0x04, 0xc0];
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = parse_url("it", &format!("https://{}", listener.local_addr().unwrap())).unwrap();
        let client = blocking::ClientBuilder::from(http_client(&url).tls_certs_only([]));
        let client = client.build().unwrap();
        std::thread::spawn(move || client.get(url).send());
        let mut hello = [0; 1216];
        listener.accept().unwrap().0.read_exact(&mut hello).unwrap();
        assert!(hello.windows(4).any(|bytes| bytes == KEY_SHARE));
    }
}
