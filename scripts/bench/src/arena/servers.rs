//! What the trading commands are timed against, on loopback.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::json;

use crate::Result;
use crate::bench::{Bench, race};
use crate::table::Cost;

/// The key whose number is 1, and the grant that lets it play.
pub const SETTINGS: &str =
    "AGENT_PRIVATE_KEY=0x0000000000000000000000000000000000000000000000000000000000000001";
const GRANT: &str = "1:0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf";

/// `crun serve`, until it is dropped.
pub struct Arena {
    process: Child,
    address: String,
}

impl Arena {
    pub fn start(bench: &Bench, folder: &str) -> Result<Self> {
        let mut command = Command::new(&bench.crun);
        command.args(["serve", "--port", "0", "--allow", GRANT, "--data", folder]);
        command.args(["3.csv", "10.csv", "1000.csv"].map(|file| format!("--scenario={file}")));
        let process = command.current_dir(bench.path("")).stdout(Stdio::piped()).spawn()?;
        let mut arena = Self { process, address: String::new() };
        let banner = BufReader::new(arena.process.stdout.as_mut().ok_or("no output")?).lines();
        let address =
            |line: String| Some(line.strip_prefix("listening    http://")?.replace("/v1", ""));
        arena.address =
            banner.map_while(io::Result::ok).find_map(address).ok_or("no arena started")?;
        Ok(arena)
    }

    /// The start of a command line that plays here.
    pub fn bench(&self) -> String {
        format!("bench --mcp-url http://{}/v1", self.address)
    }

    /// One request's time, and the server's peak memory so far where the system tells it.
    pub fn page(&self, path: &str) -> Result<Cost> {
        let mut get = || {
            let (mut stream, mut response) = (TcpStream::connect(&self.address)?, String::new());
            stream
                .write_all(format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").as_bytes())?;
            stream.read_to_string(&mut response)?;
            if response.starts_with("HTTP/1.0 200") { Ok(()) } else { Err(response.into()) }
        };
        let [seconds] = race(9, [&mut get])?;
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()));
        let peak_kib = status.ok().and_then(|status| {
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
        });
        Ok(Cost { seconds, peak_mib: peak_kib.unwrap_or(f64::NAN) / 1024.0 })
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The base URL of a model that answers at once, and always holds.
pub fn provider_double() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(answer(&stream))));
    Ok(url)
}

/// Ends when the client hangs up.
fn answer(mut stream: &TcpStream) -> Result {
    let body =
        json!({ "choices": [{ "message": { "content": r#"{"kind":"noop"}"# } }] }).to_string();
    let response = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    let mut reader = BufReader::new(stream);
    loop {
        let head = reader.by_ref().lines().map_while(io::Result::ok).take_while(|l| !l.is_empty());
        let lengths = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let Some(length) = lengths.last() else { return Ok(()) };
        io::copy(&mut reader.by_ref().take(length), &mut io::sink())?;
        stream.write_all(response.as_bytes())?;
    }
}
