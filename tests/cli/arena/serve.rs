use super::Server;
use crate::project::{Project, REPOSITORY};

const JSON: &str =
    "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n";
const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{
    "protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}"#;

#[test]
fn by_default_it_is_on_loopback_lets_nobody_in_and_keeps_its_key_private() {
    let project = Project::new();
    let server = Server::start(&project, &[]);
    assert!(server.address.starts_with("127.0.0.1:"));
    assert!(server.banner.contains("authorised   nobody"), "{}", server.banner);
    assert!(server.get("/healthz").1.contains(r#"{"ok":true"#));
    assert_eq!(project.read("data/.gitignore"), "*.key\n");
    let key = project.read("data/arena.key");
    assert!(!(server.get("/").1 + &server.banner).contains(&key.trim()[2..]));
    for path in ["/traces/..%2Farena.key", "/traces/../arena.key", "/arena.key", "/runs/1'--"] {
        assert_eq!(server.get(path).0, 404, "{path}");
    }
    #[cfg(unix)]
    for (name, mode) in [("data", 0o700), ("data/arena.key", 0o600)] {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(project.path(name).metadata().unwrap().mode() & 0o777, mode);
    }
    let port = server.address.rsplit(':').next().unwrap();
    project.crun(&format!("serve --data data --port {port}")).exits(2).says("cannot listen on");
}

#[test]
fn foreign_hosts_foreign_origins_and_large_requests_are_refused() {
    let project = Project::new();
    let server = Server::start(&project, &["--public-url", "https://arena.example"]);
    let cases = [
        ("Host: localhost:1\r\n", 200),
        ("Host: [::1]:1\r\nOrigin: http://[::1]:1\r\n", 200),
        ("Host: arena.example\r\nOrigin: https://arena.example\r\n", 200),
        ("", 403),
        ("Host: rebound.example\r\nOrigin: http://rebound.example\r\n", 403),
        ("Host: localhost.rebound.example\r\n", 403),
        ("Host: localhost:1\r\nOrigin: http://other.example\r\n", 403),
        ("Host: localhost:1\r\nOrigin: http://localhost:2\r\n", 403),
        ("Host: localhost:1\r\nOrigin: null\r\n", 403),
    ];
    for (headers, status) in cases {
        assert_eq!(server.send("GET /", headers, "").0, status, "{headers}");
        let (answered, text) = server.send("POST /v1", &format!("{headers}{JSON}"), INITIALIZE);
        assert_eq!(answered, status, "{headers}{text}");
    }
    let large = format!("{INITIALIZE}{}", " ".repeat(512 * 1024));
    assert_eq!(server.send("POST /v1", &format!("Host: localhost\r\n{JSON}"), &large).0, 413);
    assert!(server.get("/").1.contains("content-security-policy: default-src 'none'"));
}

#[test]
fn sessions_are_limited() {
    let project = Project::new();
    let (server, headers) = (Server::start(&project, &[]), format!("Host: localhost\r\n{JSON}"));
    assert!((0..4096).all(|_| server.send("POST /v1", &headers, INITIALIZE).0 == 200));
    let (status, text) = server.send("POST /v1", &headers, INITIALIZE);
    assert!(status == 503 && text.contains("limit of 4096 sessions"), "{text}");
}

#[test]
fn bad_options_are_explained() {
    let project = Project::new();
    let key = "0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf";
    project.write("broken/registry.sqlite", "not a database, though long enough to look like one");
    for (options, expected) in [
        (format!("--allow {key}"), "a token id, a colon and an address"),
        ("--allow 1:0xsecret".into(), "40 hex digits"),
        (format!("--allow 1:{}", key.replace("7E5F", "7E6F")), "checksum"),
        (format!("--allow 1:{key} --registry {key}"), "cannot be used with"),
        (format!("--registry {key} --rpc-url node/secret"), "must be a URL with `http://`"),
        ("--rules crucibel".into(), "did you mean `crucible`?"),
        ("--public-url https://arena.example/path".into(), "without a path"),
        ("--scenario missing/".into(), "cannot read"),
        (String::new(), "cannot open the registry"),
    ] {
        let run = project.crun(&format!("serve --port 0 --data broken {options}"));
        run.exits(2).says(expected).omits("secret");
    }
}

#[test]
fn the_released_registry_opens_and_gives_the_released_trace() {
    let project = Project::new();
    let stored = |name| std::fs::read(format!("{REPOSITORY}/tests/stored/{name}")).unwrap();
    project.write("data/registry.sqlite", stored("registry-v1.sqlite"));
    project.write("trace.jsonl", stored("trace-v1.jsonl"));
    let trace = project.read("trace.jsonl");
    let header: serde_json::Value = serde_json::from_str(trace.lines().next().unwrap()).unwrap();
    let run = header["runId"].as_str().unwrap();

    let server = Server::start(&project, &[]);
    assert!(server.get(&format!("/traces/{run}.jsonl")).1.ends_with(&trace));
    assert!(server.get(&format!("/runs/{run}")).1.contains("12 of 12 ticks"));
    let leaderboard = server.get("/").1;
    assert!(leaderboard.contains(run) && leaderboard.contains("In progress"), "{leaderboard}");
}

#[cfg(all(target_os = "linux", feature = "market"))]
#[test]
fn a_server_that_cannot_store_says_so_until_it_can_again() {
    use std::process::Command;

    let project = crate::market::project();
    let made = project.crun("bench --credentials");
    let allowed = format!("1:{}", &made.text[made.text.find(":0x").unwrap() + 1..][..42]);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -S -f 2000; exec "$0" "$@" 2>log"#, env!("CARGO_BIN_EXE_crun")]);
    let server = Server::start_with(limited, &project, &["--allow", &allowed]);
    assert_eq!(server.get("/healthz").0, 200);

    let bench =
        format!("bench --mcp-url http://{}/v1 -s choppy-range --agent swing.rhai", server.address);
    assert_ne!(project.crun(&bench).says("registry failed").code, 0);
    let (status, health) = server.get("/healthz");
    assert!(status == 503 && health.contains(r#""ok":false"#), "{health}");
    let log = project.read("log");
    assert!(log.contains("ulimit -f") && log.lines().count() == 1, "{log}");

    project.shell(&format!("prlimit --pid {} --fsize=unlimited", server.process.id())).exits(0);
    assert_eq!(server.get("/healthz").0, 200);
    project.crun(&bench).exits(0);
    assert!(project.read("log").contains("can be written again"));
}

#[cfg(feature = "market")]
#[test]
fn no_error_repeats_a_key_from_an_option_or_from_a_chain_s_url() {
    use crate::market::mock::answering;

    let (project, key) = (Project::new(), "5ec2e7".repeat(11));
    for line in ["verify t.jsonl --arena", "verify t.jsonl --registry", "serve --registry"] {
        project.crun(&format!("{line} 0x{key:.64}")).exits(2).says("40 hex digits").omits("5ec2e7");
    }
    let chain =
        answering(serde_json::json!({ "error": { "message": format!("no project {key}") } }));
    let options = format!("--data data --registry 0x{:040} --rpc-url {chain}/{key}", 1);
    project.crun(&format!("serve --port 0 {options}")).exits(3).says("no project <key>");
}
