//! `crun serve` and `crun verify`.

pub mod clients;
mod serve;
mod verify;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use crate::project::Project;

/// `crun serve` on a free port, with its data in the project's `data`.
pub struct Server {
    process: Child,
    pub address: String,
    /// What it printed as it started.
    banner: String,
}

impl Server {
    pub fn start(project: &Project, options: &[&str]) -> Self {
        Self::start_with(Command::new(env!("CARGO_BIN_EXE_crun")), project, options)
    }

    fn start_with(mut crun: Command, project: &Project, options: &[&str]) -> Self {
        let mut process = crun
            .current_dir(project.path(""))
            .args(["serve", "--port", "0", "--data", "data"])
            .args(options)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut server = Self { process, address: String::new(), banner: String::new() };
        while server.address.is_empty() {
            let line = lines.next().expect("the server ended").unwrap();
            let address = line.strip_prefix("listening    http://").unwrap_or_default();
            server.address = address.trim_end_matches("/v1").into();
            server.banner += &format!("{line}\n");
        }
        server
    }

    /// The status and the rest of the response. `headers` end with CRLF.
    fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let length = body.len();
        write!(stream, "{request} HTTP/1.0\r\n{headers}Content-Length: {length}\r\n\r\n").unwrap();
        // A server that refuses a request may close before it has read all of it.
        let _ = stream.write_all(body.as_bytes());
        let mut response = Vec::new();
        let _ = stream.read_to_end(&mut response);
        let response = String::from_utf8(response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    fn get(&self, path: &str) -> (u16, String) {
        self.send(&format!("GET {path}"), "Host: localhost\r\n", "")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
