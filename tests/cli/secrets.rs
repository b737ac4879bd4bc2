//! Secrets and credentials reach the program, and no output.

use std::fs;

use crate::campaigns::campaign;
use crate::project::{Project, Run, judge};
use crate::replier::with_replies;

const OUTPUTS: &str = "-j 1 --transcript t.jsonl --report json=r.json --report junit=r.xml \
                       --report markdown=r.md --report html=r.html";

/// The run, with all that it wrote to files after its own text.
fn everything(project: &Project, options: &str) -> Run {
    let mut run = project.crun(&format!("p.rhai {OUTPUTS} {options}"));
    for file in ["t.jsonl", "r.json", "r.xml", "r.md", "r.html", "regressions/p.json"] {
        run.text += &fs::read_to_string(project.path(file)).unwrap_or_default();
    }
    run
}

fn scenario(body: &str, replies: &[(&str, &str)]) -> Project {
    with_replies(Project::with_body(&format!("let api = service(\"api\");\n{body}")), replies)
}

#[test]
fn private_text_can_be_joined_and_compared_and_stays_private() {
    judge(
        r#"let key = secret("k-7Hq9");"#,
        &[
            (
                r#"expect("Bearer " + key).eq("Bearer k-7Hq9").eq(`Bearer ${key}`).ne(key)"#,
                "pass",
                "",
            ),
            (r#"let text = "a"; text += key; text += 1; expect(text).eq("ak-7Hq91")"#, "pass", ""),
            (
                r#"expect(key).contains("7H").present(); assert(key in "a k-7Hq9" && key.len() == 6)"#,
                "pass",
                "",
            ),
            (
                r#"assert(key.starts_with("k-") && key.to_upper().sub_string(2, 3) == "7HQ")"#,
                "pass",
                "",
            ),
            (r#"expect(secret("0042")).eq("0042"); expect(secret("42")).eq(42)"#, "pass", ""),
            (
                r#"expect(secret(dec("1.50")).to_string()).eq("1.50"); expect(dec(secret("1.5"))).eq(1.5)"#,
                "pass",
                "",
            ),
            (
                r#"assert(false, `was ${key.to_lower()} and ` + secret(12))"#,
                "fail",
                "was <private> and <private>",
            ),
            (r#"simulator().register(key, "usd")"#, "error", "private text"),
        ],
    );
    let project = Project::with_body(
        r#"let key = secret("pq"); log("x" + key); print(key); expect("x" + key).eq("other-text");"#,
    );
    everything(&project, "")
        .exits(1)
        .says("x<private>")
        .omits("xpq")
        .omits("\"pq")
        .omits("other-text");
    project.crun("p.rhai --reveal").says("\"xpq\"").says("\"other-text\"");
}

#[test]
fn credentials_are_masked_wherever_they_turn_up_and_the_script_sees_them() {
    let session =
        r#"{"access_token": "at-first-1", "token": "usd", "token_type": "bearer", "user": "ann",
        "headers": {"Set-Cookie": "sid=c00kie-value; Path=/"}, "has_password": true}"#
            .replace('\n', "");
    let project = scenario(
        r#"log("about to use hunter-two");
        let session = api.request("login", #{ user: "ann", password: "hunter-two", pin: 73196 }).value;
        expect(session.access_token.len()).eq(10);
        api.request("echo", #{ who: "as " + session.access_token, jar: "c00kie-value", apiKey: "ak-third" });
        api.request("echo", #{ url: "db://ann:url-pass@db/x?api_key=in-query" });
        api.request("echo", #{ headers: [["X-Api-Key", "in-pair"], #{ name: "Authorization", value: "Token 9944b091" }] });
        let me = `me/${session.access_token}`;
        on_call(#{ op: me }).deny("no");
        expect(api.request(me)).rejected();
        expect(session).eq(#{ password: "never-sent" });"#,
        &[("login", &session)],
    );
    let run = everything(&project, "");
    run.exits(1)
        .says(r#""token":"usd","token_type":"bearer","user":"ann""#)
        .says(r#""has_password":true"#);
    for secret in [
        "hunter-two",
        "73196",
        "at-first-1",
        "c00kie",
        "ak-third",
        "url-pass",
        "in-query",
        "in-pair",
        "9944b0",
        "never-sent",
    ] {
        run.omits(secret);
    }
    project.crun("p.rhai --reveal").says("at-first-1");
}

#[test]
fn an_echo_of_any_size_is_masked_and_a_status_or_a_count_is_not() {
    let receipt = r#"{"status": 200, "count": 3, "paid": 200, "fee": 3, "text": "sent $9,417.23", "id": "tx_3"}"#;
    let project = scenario(
        r#"let receipt = api.request("pay", #{ amount: secret(200), fee: secret(3), rest: secret(dec("9417.23")) }).value;
        log(`paid ${receipt.paid}`);
        expect(api.request("echo", #{ code: secret(77) }).value.code).eq(77);"#,
        &[("pay", receipt)],
    );
    let transcript = project.transcript("p.rhai");
    for line in [
        r#""value":{"count":3,"fee":"<private>","id":"tx_3","paid":"<private>","status":200,"text":"sent $<private>"}"#,
        r#"{"note":"paid <private>"}"#,
        r#""value":{"code":"<private>"}"#,
    ] {
        assert!(transcript.contains(line), "{transcript}");
    }
}

const TWO: &str = r#"
scenario("first", || {
    let api = service("api");
    expect(api.request("login", #{ password: "hunter-two", amount: secret(7000 + 391) })).accepted();
});
scenario("second", || { expect(service("api").request("echo", #{ n: 7000 + 391, word: "hunter-two" })).accepted(); });
scenario("third", || { service("api").request("crash"); });"#;

#[test]
fn a_log_is_masked_in_later_scenarios_and_their_transcripts_depend_on_themselves_alone() {
    let project = with_replies(Project::of(TWO), &[("login", r#""tok-5f2a9c11""#)]);
    project
        .crun("p.rhai -j 1")
        .exits(3)
        .says(r#""amount":<private>"#)
        .omits("7391")
        .omits("hunter-two");
    project.crun("p.rhai -j 1 --reveal").says(r#""amount":7391"#);

    project.crun("p.rhai -j 1 --transcript all.jsonl");
    let (all, alone) = (project.read("all.jsonl"), project.transcript("p.rhai -k second"));
    let line = alone.lines().find(|line| line.contains(r#""n":7391"#)).unwrap();
    assert!(all.contains(line) && !all.contains("tok-5f2a9c11"), "{all}");
}

#[test]
fn a_command_s_credentials_stay_out_of_the_rerun_line_and_the_log() {
    let project = scenario(r#"api.request("crash");"#, &[]);
    let run = everything(
        &project,
        "--service 'api=sh api.sh --mode strict --api-key K3y-one --token=t0k-two'",
    );
    run.exits(3).says("api=sh api.sh --mode strict --api-key <private> --token=<private>");
    run.says("started with --mode strict").omits("K3y-one").omits("t0k-two");
    for words in [
        r#"-c "sh api.sh --password K3y-one""#,
        "api.sh -u ann:K3y-one",
        "api.sh scheme://node/v3/K3y-one-0123456789",
    ] {
        project.crun(&format!("p.rhai --service 'api=sh {words}'")).exits(3).omits("K3y-one");
    }
    everything(&project, "--service 'api=API_KEY=K3y-one sh api.sh'").exits(3).omits("K3y-one");
    Project::with_body("assert(false);")
        .crun("p.rhai --backend 'exec:sh b.sh --password K3y-one'")
        .says("exec:sh b.sh --password <private>");
}

#[test]
fn env_reads_only_what_is_listed_and_set_and_no_transcript_depends_on_its_value() {
    let source = r#"const KEY = env("API_TOKEN");
        scenario("s", || {
            let header = `Token ${KEY}`;
            expect(service("api").request("echo", #{ header: header }).value.header).eq(header);
        });
        scenario("inherited", || { expect(service("api").request("whoami")).accepted(); });
        fuzz("c", #{ runs: 2, depth: 3 }, || {
            let api = service("api");
            action("a", || { expect(api.request("echo", #{ key: KEY })).accepted(); });
        });"#;
    let mut project = with_replies(Project::of(source), &[]);
    project
        .set("API_TOKEN", "")
        .crun("p.rhai")
        .exits(2)
        .says("`API_TOKEN` is not set")
        .says("p.rhai:1:");
    project.set("API_TOKEN", "first-value");
    everything(&project, "--bless").exits(0).says("Token <private>").omits("first-value");
    project.set("API_TOKEN", "another value").crun("p.rhai --check").exits(0);

    project
        .edit("p.rhai", "API_TOKEN", "PATH")
        .crun("p.rhai")
        .exits(2)
        .says(r#"add `env = ["PATH"]`"#);
    project.write("crun.toml", "[services]\napi = 'sh api.sh'\nenv = ['PATH']");
    project.crun("p.rhai").exits(2).says("above `[services]`");
}

#[test]
fn a_mark_is_never_sent_in_place_of_a_secret() {
    scenario(r#"api.request("echo", #{ body: #{ pin: secret(12) }.to_json() });"#, &[])
        .crun("p.rhai")
        .exits(2)
        .says("holds a private value");
}

#[test]
fn hides_and_exposes_take_a_secret_that_was_sent() {
    let set_up = r#"let key = secret("k-7Hq9"); let sum = secret(dec("123.450"));"#;
    let sent = r#"let echoed = api.request("echo", #{ a: key, b: sum }).value;"#;
    let run = |checks: &str| scenario(&format!("{set_up} {checks}"), &[]).crun("p.rhai");
    run(&format!(r#"{sent} expect(echoed).exposes(key).exposes(sum); expect(["k"]).hides(key);"#))
        .exits(0);
    run(&format!("{sent} expect(echoed).hides(key);")).exits(1).says("the value is public");
    let paid =
        r#"api.request("echo", #{ n: secret(417_233) }); expect("paid $4,172.33").hides(417_233);"#;
    run(paid).exits(1).says("the value is public");
    run(r#"expect(["k"]).hides(key);"#).exits(1).says("never sent");
}

#[track_caller]
fn is_masked_and_replays(set_up: &str, secret: &str) -> Project {
    let project = campaign("", set_up);
    everything(&project, "").exits(1).says(": <private>").says("shrunk").omits(secret);
    everything(&project, "").exits(1).says("saved earlier").omits(secret);
    project.crun("p.rhai --reveal").exits(1).says("saved earlier").says(secret);
    project
}

#[test]
fn a_counterexample_names_a_secret_by_reference_and_still_replays() {
    let near = r#"let limit = secret(611_000 + 427);
        action("pay", #{ n: 0..=10_000_000 }, |a| assert(a.n <= limit));"#;
    let project = is_masked_and_replays(near, "611428");
    project
        .edit("p.rhai", "427", "900")
        .crun("p.rhai --reveal")
        .says("saved earlier")
        .says("611901");
    project.edit("p.rhai", "let limit", "let other = secret(5); let limit");
    project.crun("p.rhai").exits(2).says("can no longer be replayed");

    is_masked_and_replays(
        r#"action("pay", #{ n: 0..=10_000_000 }, |a| assert(secret(a.n) * 3 < 2_000_000));"#,
        "666667",
    );
    for choices in
        [r#"password: ["a", "sw" + "ordfish"]"#, r#"word: [secret("a"), secret("sw" + "ordfish")]"#]
    {
        let set_up =
            format!(r#"action("try", #{{ {choices} }}, |a| assert(a.values()[0].len() < 2));"#);
        let project = is_masked_and_replays(&set_up, "swordfish");
        let first = if choices.starts_with("word") { r#"secret("a")"# } else { r#""a""# };
        project.edit("p.rhai", &format!("[{first}, "), "[").edit(
            "p.rhai",
            "] }",
            &format!(", {first}] }}"),
        );
        project.crun("p.rhai").exits(1).says("saved earlier");
    }
}
