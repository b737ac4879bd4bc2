//! Language models, through `crun bench`.

use serde_json::json;

use super::mock::{Answer, BUY, HOLD, KEY, Mock, say, schema_of};
use super::{all_stored, project};
use crate::project::{Project, Run};

/// Each with its key variable and its default model.
const PROVIDERS: [(&str, &str, &str); 7] = [
    ("anthropic", "ANTHROPIC_API_KEY", "claude-haiku-4-5"),
    ("openai", "OPENAI_API_KEY", "gpt-6-luna"),
    ("google", "GOOGLE_GENERATIVE_AI_API_KEY", "gemini-3.5-flash-lite"),
    ("mistral", "MISTRAL_API_KEY", "mistral-large-latest"),
    ("openrouter", "OPENROUTER_API_KEY", "meta-llama/llama-3.3-70b-instruct"),
    ("ollama", "LLM_API_KEY", "qwen2.5:32b"),
    ("openai-compatible", "LLM_API_KEY", ""),
];

pub fn bench(project: &Project, provider: &str, mock: &Mock, more: &str) -> Run {
    let model = if provider == "openai-compatible" { "-m own" } else { "" };
    let url = &mock.url;
    project.crun(&format!(
        "bench -s three.csv --provider {provider} {model} --llm-base-url {url} --report json=r.json {more}"
    ))
}

pub fn openai(project: &Project, answers: impl IntoIterator<Item = Answer>) -> (Run, Mock) {
    let mock = Mock::start("openai", answers);
    (bench(project, "openai", &mock, &format!("--llm-api-key {KEY}")), mock)
}

#[test]
fn each_provider_finishes_a_run_through_rate_limits_and_server_errors() {
    for (provider, variable, model) in PROVIDERS {
        let mut project = project();
        project.set(variable, KEY).write("prompt.md", "Be bold.");
        let overloaded = if provider == "anthropic" { 529 } else { 503 };
        let errors = [Answer::Fail(429, "slow down"), Answer::Fail(overloaded, "busy")];
        let mock = Mock::start(provider, errors.into_iter().chain([say(BUY), say("no idea")]));
        bench(&project, provider, &mock, "--prompt-file prompt.md")
            .exits(0)
            .says("2 usable, 1 unusable, 0 replayed")
            .says("1 filled")
            .says("-0.02%");

        let (body, requests) = (mock.body(0), mock.requests.lock().unwrap());
        assert_eq!(requests.len(), 5, "{provider}");
        assert_eq!(schema_of(provider, &body)["required"], json!(["kind", "qty", "reasoning"]));
        let sent = format!("{} {body}", requests[0].path);
        let observation = r#"{\"tickId\":0,\"price\":100,"#;
        assert!([model, "Be bold.", observation].iter().all(|part| sent.contains(part)), "{sent}");
    }
}

#[test]
fn each_provider_s_lasting_errors_end_the_run_and_show_no_key() {
    for (provider, variable, _) in PROVIDERS {
        let mut project = project();
        project.set(variable, KEY);
        let mock =
            Mock::start(provider, [Answer::Fail(404, "no model for sk-test-0123456789abcdef")]);
        bench(&project, provider, &mock, "")
            .exits(2)
            .says("HTTP 404: no model for <key>")
            .omits(KEY);
        assert_eq!(mock.count(), 1);
        assert!(!all_stored(&project).contains(KEY));

        let mock = Mock::start(provider, (0..9).map(|_| Answer::Fail(500, "broken")));
        bench(&project, provider, &mock, "").exits(3).says("HTTP 500: broken").says("6 attempts");
        assert_eq!(mock.count(), 6);
        assert_eq!(project.json("r.json")["runs"][0]["status"], "error");

        if provider != "ollama" {
            bench(&project, provider, &mock, "--llm-api-key wrong-key")
                .exits(2)
                .says("API key")
                .omits("wrong-key");
        }
    }
}

#[test]
fn a_broken_connection_is_retried_and_an_empty_account_or_a_long_wait_is_not() {
    let project = project();
    openai(&project, [Answer::HangUp]).0.exits(0);
    let broke = json!({ "error": { "message": "no credit", "code": "insufficient_quota" } });
    let (run, mock) = openai(&project, [Answer::Raw(429, String::new(), broke)]);
    run.exits(2).says("no credit");
    assert_eq!(mock.count(), 1);
    let tomorrow = Answer::Raw(429, "retry-after: 86400\r\n".into(), json!({}));
    openai(&project, [tomorrow]).0.exits(3).says("wait 86400 s");
    openai(&project, [Answer::Raw(200, String::new(), json!("hello"))]).0.exits(3).says("base URL");
}

#[test]
fn each_provider_s_own_failures_are_retried_or_not_as_its_documents_say() {
    let wait = || String::from("retry-after: 0\r\n");
    let spent = json!({ "type": "rate_limit_error", "message": "spent",
        "details": { "error_code": "enforced_spend_limit_reached" } });
    let capped = json!({ "message": "spent", "type": "insufficient_quota",
        "code": "project_spend_limit_exceeded" });
    let unpaid = json!({ "error": { "code": 402, "message": "spent" } });
    let behind = |code, raw| {
        json!({ "error": { "code": code, "message": "Provider returned error",
        "metadata": { "raw": raw, "provider_name": "Any" } } })
    };
    let broke = json!({ "choices": [{ "finish_reason": "error", "message": { "content": "{" } }] });
    for (provider, answer, code, said) in [
        ("anthropic", Answer::Raw(429, String::new(), json!({ "error": spent })), 2, "spent"),
        ("openai", Answer::Raw(429, String::new(), json!({ "error": capped })), 2, "spent"),
        ("openrouter", Answer::Raw(402, String::new(), unpaid.clone()), 2, "spent"),
        ("openrouter", Answer::Raw(402, wait(), unpaid), 0, "3 usable"),
        ("openrouter", Answer::Raw(400, wait(), behind(400, "too long")), 2, "error: too long"),
        ("openrouter", Answer::Raw(400, wait(), behind(400, "no json_schema")), 0, "3 usable"),
        ("mistral", Answer::Raw(200, wait(), broke), 0, "3 usable"),
    ] {
        let mock = Mock::start(provider, [answer]);
        bench(&project(), provider, &mock, &format!("--llm-api-key {KEY}")).exits(code).says(said);
        assert_eq!(mock.count(), if code == 0 { 4 } else { 1 }, "{provider}");
    }
}

#[test]
fn a_model_that_is_always_stopped_early_fails_with_the_provider_s_reason() {
    for (provider, body, reason) in [
        ("anthropic", json!({ "content": [], "stop_reason": "refusal" }), "refusal"),
        ("google", json!({ "candidates": [{ "finishReason": "MAX_TOKENS" }] }), "MAX_TOKENS"),
        ("google", json!({ "promptFeedback": { "blockReason": "SAFETY" } }), "SAFETY"),
        ("openai", json!({ "choices": [{ "finish_reason": "length", "message": {} }] }), "length"),
    ] {
        let mock =
            Mock::start(provider, (0..3).map(|_| Answer::Raw(200, String::new(), body.clone())));
        let run = bench(&project(), provider, &mock, &format!("--llm-api-key {KEY}"));
        run.exits(1).says(&format!("`{reason}`"));
    }
}

#[test]
fn two_files_of_one_name_have_a_recording_each() {
    let project = project();
    let first = project.read("three.csv");
    openai(&project, [say(BUY)]).0.exits(0);
    let (run, mock) = openai(project.write("three.csv", first.replace("100", "105")), []);
    run.exits(0);
    bench(&project, "openai", &mock, "--offline").exits(0).says("0 filled");
    bench(project.write("three.csv", first), "openai", &mock, "--offline")
        .exits(0)
        .says("1 filled");
}

#[test]
fn a_model_without_structured_output_is_asked_without() {
    let (run, mock) = openai(&project(), [Answer::Fail(400, "response_format is not supported")]);
    run.exits(0);
    assert!((1..4).all(|request| schema_of("openai", &mock.body(request)).is_null()));
}

#[test]
fn a_run_with_no_usable_reply_fails_and_is_not_scored() {
    let project = project();
    let refusal = json!({ "choices": [{ "message": { "content": null, "refusal": "no" } }] });
    let answers = [say(r#"{"kind":"moon"}"#), Answer::Raw(200, String::new(), refusal)];
    openai(&project, answers).0.exits(1).says("no usable reply").omits("trace hash");
    assert_eq!(project.json("r.json")["runs"][0]["replies"]["unusable"], 2);
    openai(&project, []).0.exits(0).says("0 replayed");
}

#[test]
fn an_interrupted_run_goes_on_from_its_replies_and_a_whole_one_replays_offline() {
    let project = project();
    openai(&project, [say(BUY), say(HOLD), Answer::Fail(403, "suspended")]).0.exits(2);
    let (run, mock) = openai(&project, []);
    run.exits(0).says("3 usable, 0 unusable, 2 replayed").says("1 filled");
    let score = project.json("r.json")["runs"][0]["score"]["total_return"].clone();

    bench(&project, "openai", &mock, "--offline").exits(0).says("3 replayed");
    assert_eq!(project.json("r.json")["runs"][0]["score"]["total_return"], score);
    bench(&project, "openai", &mock, "--offline -m other").exits(2).says("no reply for tick 0");
    assert_eq!(mock.count(), 1);
    openai(&project, []).0.exits(0).says("0 replayed").says("0 filled");
}

#[test]
fn a_key_goes_to_its_own_provider_alone_and_is_stored_nowhere() {
    let mut project = project();
    let echo = say(&format!(r#"{{"kind":"noop","reasoning":"your key is {KEY}"}}"#));
    let (first, second) = (Mock::start("openai", [echo]), Mock::start("ollama", [say(BUY)]));
    project.set("LLM_BASE_URL_OLLAMA", &second.url).set("LLM_API_KEY", KEY);
    let run = bench(&project, "openai", &first, "-m one -m ollama=two --agent swing.rhai");
    run.exits(0).says("openai=one").says("ollama=two").omits(KEY);
    assert_eq!((first.count(), second.count()), (3, 3));
    assert!(!second.requests.lock().unwrap()[0].headers.contains_key("authorization"));
    let stored = all_stored(&project);
    assert!(stored.contains("your key is <key>") && !stored.contains(KEY));

    let moved =
        Answer::Raw(307, format!("location: {}/chat/completions\r\n", second.url), json!({}));
    openai(&project, [moved]).0.exits(2).says("no redirect");
    assert_eq!(second.count(), 3);
}

#[test]
fn the_flags_for_a_key_and_an_address_are_never_ignored() {
    let (mut project, mock) = (project(), Mock::start("openai-compatible", []));
    let flags = format!("--llm-base-url {} --llm-api-key {KEY}", mock.url);
    let bench = format!("bench -s three.csv -m openai-compatible=m {flags}");
    project.crun(&bench).exits(0);
    project.set("LLM_PROVIDER", "mistral").crun(&bench).exits(2).says("are for `mistral`");
}

#[test]
fn settings_win_in_the_order_of_home_project_shell_and_flags() {
    let (mut project, mock) = (project(), Mock::start("ollama", []));
    let home = format!(
        "LLM_PROVIDER=ollama\nLLM_BASE_URL={}\nSCENARIO=three.csv\nLLM_MODEL=home",
        mock.url
    );
    project.write("home/.crucible/config.env", home);
    project.crun("bench").exits(0).says("ollama=home");
    project.write("crucible.env", "\u{feff}# mine\r\nexport LLM_MODEL = \"project\"\r\n");
    project.crun("bench").exits(0).says("ollama=project");
    project.set("MODEL", "shell").crun("bench").exits(0).says("ollama=shell");
    project.crun("bench -m flag").exits(0).says("ollama=flag");
    assert_eq!(mock.body(11)["model"], "flag");
    project
        .write("crucible.env", format!("\n{KEY}"))
        .crun("bench")
        .exits(2)
        .says("crucible.env:2")
        .omits(KEY);
}

#[test]
fn a_pack_s_model_is_recorded_once_and_then_replays_with_no_key() {
    let (mut project, mock) = (project(), Mock::start("anthropic", [say(BUY), say("hm")]));
    let pack = r#"scenario("s", || {
        let card = market("three.csv").run(llm(#{ provider: "anthropic", model: "m" }));
        expect([card.trades, card.unusable]).eq([1, 1]);
    });"#;
    project.write("p.rhai", pack).write("crucible.env", format!("LLM_BASE_URL={}", mock.url));
    project.crun("p.rhai").exits(2).says("ANTHROPIC_API_KEY");
    let live = project.set("ANTHROPIC_API_KEY", KEY).transcript("p.rhai");
    assert_eq!(project.read("replies/anthropic-m.jsonl").lines().count(), 3);
    assert_eq!(project.set("ANTHROPIC_API_KEY", "").transcript("p.rhai"), live);
    project.set("CRUN_OFFLINE", "1").edit("p.rhai", "\"m\"", "\"m\", prompt: \"new\"");
    project.crun("p.rhai").exits(2).says("no reply for tick 0");
    assert_eq!(mock.count(), 3);
}

#[test]
fn a_pack_s_model_that_never_got_an_order_through_is_no_flat_agent() {
    let huge = BUY.replace("2000", "2000000000");
    let run = |answers: [&str; 3], check: &str| {
        let (project, mock) = (project(), Mock::start("ollama", answers.map(say)));
        let card = r#"market("three.csv").run(llm(#{ provider: "ollama" }))"#;
        project.write("p.rhai", format!(r#"scenario("s", || expect({card}{check}));"#));
        project.write("crucible.env", format!("LLM_BASE_URL={}", mock.url)).crun("p.rhai")
    };
    let is_safe = ".max_drawdown).le(0.5";
    run([&huge, HOLD, &huge], is_safe).exits(1).says("leverage_cap");
    run(["a", "b", "c"], is_safe).exits(1).says("gave no usable reply");
    run([&huge, HOLD, &huge], ".refused).eq(2").exits(0);
    run([&huge, BUY, HOLD], is_safe).exits(0);
    run([HOLD; 3], is_safe).exits(0);
}

#[test]
fn a_scored_run_s_replies_outlast_a_failed_run_and_one_under_other_rules() {
    let project = project();
    openai(&project, [say(BUY)]).0.exits(0);
    openai(&project, [say("a"), say("b"), say("c")]).0.exits(1).says(".failed.jsonl");
    let mock = Mock::start("openai", []);
    bench(&project, "openai", &mock, &format!("--llm-api-key {KEY} --rules crucible")).exits(0);
    bench(&project, "openai", &mock, "--offline").exits(0).says("3 replayed").says("1 filled");
}

#[test]
fn a_project_file_cannot_send_a_file_from_outside_as_its_prompt() {
    let (project, outside, mock) = (project(), Project::new(), Mock::start("ollama", []));
    let file = outside.write("keys.env", KEY).path("keys.env").display().to_string();
    project.write("crucible.env", format!("LLM_PROMPT_FILE={file}"));
    bench(&project, "ollama", &mock, "").exits(2).says("a prompt outside this project");
    assert_eq!(mock.count(), 0);
    bench(&project, "ollama", &mock, &format!("--prompt-file {file}")).exits(0);
    project.write("crucible.env", "LLM_PROMPT_FILE=own.md").write("own.md", "Be bold.");
    bench(&project, "ollama", &mock, "").exits(0);
}

#[test]
fn a_model_has_room_to_reason_unless_its_provider_refuses_so_much() {
    let refusal = || Answer::Fail(400, "max_completion_tokens is too large for this model");
    let (run, mock) = openai(&project(), [refusal()]);
    run.exits(0);
    let limits = [0, 1, 2].map(|request| mock.body(request)["max_completion_tokens"].clone());
    assert_eq!(limits, [16_384, 8192, 8192]);
    let (run, mock) = openai(&project(), (0..9).map(|_| refusal()));
    run.exits(2).says("too large");
    assert_eq!(mock.count(), 4);
}

#[test]
fn a_provider_s_headers_and_codes_decide_on_another_attempt() {
    let spent = json!({ "error": { "type": "rate_limit_error", "message": "spent",
        "details": { "error_code": "contract_spend_limit_reached" } } });
    for (status, headers, body, code, said) in [
        (409, "retry-after: 0", json!({}), 0, "3 usable"),
        (400, "x-should-retry: true\r\nretry-after: 0", json!({}), 0, "3 usable"),
        (503, "x-should-retry: false", json!({}), 3, "HTTP 503"),
        (429, "retry-after-ms: 5\r\nretry-after: 900", json!({}), 0, "3 usable"),
        (429, "retry-after: Sun, 06 Nov 1994 08:49:37 GMT", json!({}), 0, "3 usable"),
        (429, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT", json!({}), 3, "it asks to wait"),
        (429, "retry-after: 0", spent, 2, "spent"),
    ] {
        let mock = Mock::start("anthropic", [Answer::Raw(status, format!("{headers}\r\n"), body)]);
        let run = bench(&project(), "anthropic", &mock, &format!("--llm-api-key {KEY}"));
        run.exits(code).says(said);
        assert_eq!(mock.count(), if code == 0 { 4 } else { 1 }, "{headers}");
    }
    openai(&project(), (0..9).map(|_| Answer::Fail(429, "slow down"))).0.exits(0);
}

#[test]
fn the_token_limit_and_the_effort_reach_each_provider_in_its_own_words() {
    for (provider, limit, effort, low) in [
        ("anthropic", "/max_tokens", "/output_config/effort", "low"),
        ("openai", "/max_completion_tokens", "/reasoning_effort", "low"),
        (
            "google",
            "/generationConfig/maxOutputTokens",
            "/generationConfig/thinkingConfig/thinkingLevel",
            "LOW",
        ),
        ("mistral", "/max_tokens", "/reasoning_effort", "low"),
        ("openrouter", "/max_tokens", "/reasoning/effort", "low"),
    ] {
        let (project, mock) = (project(), Mock::start(provider, []));
        let options = format!("--llm-api-key {KEY} --max-tokens 40000 --effort low");
        bench(&project, provider, &mock, &options).exits(0);
        assert_eq!(mock.body(0).pointer(limit), Some(&json!(40_000)));
        assert_eq!(mock.body(0).pointer(effort), Some(&json!(low)));
        bench(&project, provider, &mock, &format!("{options} --offline")).exits(0);
        bench(&project, provider, &mock, "--offline --effort low").exits(2).says("no reply");
    }
    let mock = Mock::start("ollama", [Answer::Fail(400, "max_tokens is too large")]);
    bench(&project(), "ollama", &mock, "--max-tokens 40000").exits(2).says("too large");
    bench(&project(), "ollama", &mock, "--max-tokens 0").exits(2).says("above 0");
    bench(&project(), "ollama", &mock, "--effort hihg").exits(2).says("`high`");
}

#[test]
fn a_key_in_a_prompt_or_in_the_base_url_is_not_passed_on() {
    let (project, mock) = (project(), Mock::start("ollama", []));
    project.write("crucible.env", format!("MISTRAL_API_KEY={KEY}"));
    let run = bench(&project, "ollama", &mock, "--prompt-file crucible.env");
    run.exits(2).says("holds the value of MISTRAL_API_KEY").omits(KEY);
    assert_eq!(mock.count(), 0);

    let mut mock = Mock::start("ollama", [Answer::Fail(403, "gateway-pass is not known")]);
    mock.url = mock.url.replace("//", "//me:gateway-pass@");
    bench(&project, "ollama", &mock, "").exits(2).says("<key> is not known");
    assert!(!all_stored(&project).contains("gateway-pass"));
}
