//! Which of a model's replies are decisions, and which runs get a score.

use serde_json::json;

use super::mock::{Answer, BUY, HOLD, KEY, Mock, say};
use super::project;
use super::providers::{bench, openai};
use crate::project::Project;

fn cut_order() -> Answer {
    let choice = json!({ "finish_reason": "length", "message": { "content": BUY } });
    Answer::Raw(200, String::new(), json!({ "choices": [choice] }))
}

/// Its `three.csv` has a tick for each price.
fn project_with(prices: &[u32]) -> Project {
    let rows = (1..).zip(prices).map(|(day, price)| format!("2026-01-{day:02},{price}\n"));
    let project = project();
    project.write("three.csv", format!("date,close\n{}", rows.collect::<String>()));
    project
}

#[test]
fn an_order_in_a_reply_that_was_stopped_is_no_decision_live_or_replayed() {
    let chat =
        |why| json!({ "choices": [{ "finish_reason": why, "message": { "content": BUY } }] });
    let claude = |why| json!({ "content": [{ "type": "text", "text": BUY }], "stop_reason": why });
    let gemini = |why| json!({ "candidates": [{ "finishReason": why, "content": { "parts": [{ "text": BUY }] } }] });
    for (provider, body, said) in [
        ("openai", chat("length"), "1 because it was cut at the token limit"),
        ("openai", chat("content_filter"), "stopped it with `content_filter`"),
        ("anthropic", claude("max_tokens"), "cut at the token limit"),
        ("anthropic", claude("refusal"), "stopped it with `refusal`"),
        ("google", gemini("MAX_TOKENS"), "cut at the token limit"),
        ("google", gemini("SAFETY"), "stopped it with `SAFETY`"),
    ] {
        let (project, mock) =
            (project(), Mock::start(provider, [Answer::Raw(200, String::new(), body)]));
        for options in [&format!("--llm-api-key {KEY}"), "--offline"] {
            bench(&project, provider, &mock, options).exits(0).says("0 filled").says(said);
        }
    }
    openai(&project(), [Answer::Raw(200, String::new(), chat("eos"))]).0.says("1 filled");
}

#[test]
fn a_run_ends_unscored_once_most_of_its_ticks_are_unusable() {
    let project = project_with(&[100; 10]);
    let answers = |cut| [say(BUY)].into_iter().chain((0..cut).map(|_| cut_order()));
    let (run, mock) = openai(&project, answers(9));
    run.exits(1).says("6 unusable replies and 1 usable").says("--max-tokens").omits("Sortino");
    assert_eq!(mock.count(), 7);
    let report = project.json("r.json");
    assert_eq!(
        report["runs"][0]["replies"]["causes"],
        json!({ "it was cut at the token limit (`length`)": 6 })
    );
    assert!(!project.path("home/.crucible/arena/leaderboard.html").exists());
    openai(&project, answers(5)).0.exits(0).says("5 usable, 5 unusable");
}

#[test]
fn a_run_whose_orders_are_mostly_refused_gets_no_score_and_a_liquidated_one_does() {
    let (dust, heavy) = (BUY.replace("2000000000000000000", "2"), BUY.replace("2000", "290000"));
    let run = |prices: [u32; 6], answers: &[&str]| {
        openai(&project_with(&prices), answers.iter().map(|text| say(text))).0
    };
    run([100; 6], &[&dust]).exits(1).says("refused 1 of").says("order_too_small");
    run([100; 6], &[BUY, &dust, &dust, &dust, "hm"]).exits(1).says("refused 3 of");
    run([100; 6], &[BUY, &dust, &dust]).exits(0).says("1 filled, 2 refused");
    run([100, 50, 50, 50, 50, 50], &[&heavy, BUY, BUY, BUY, BUY, BUY]).exits(0).says("liquidated");
}

#[test]
fn a_pack_fails_on_a_mostly_lost_run_and_can_give_its_model_more_room() {
    let project = project_with(&[100; 5]);
    let run = |options: &str, answers: Vec<Answer>| {
        let mock = Mock::start("ollama", answers);
        let card = format!(r#"market("three.csv").run(llm(#{{ provider: "ollama", {options} }}))"#);
        project
            .write("p.rhai", format!(r#"scenario("s", || expect({card}.max_drawdown).le(0.5));"#));
        (project.write("crucible.env", format!("LLM_BASE_URL={}", mock.url)).crun("p.rhai"), mock)
    };
    let answers = vec![say(HOLD), cut_order(), cut_order(), cut_order()];
    run("", answers).0.exits(1).says("token limit").says("`max_tokens`");
    let (more, mock) = run(r#"max_tokens: 30000, effort: "low""#, Vec::new());
    more.exits(0);
    assert_eq!(mock.body(0)["max_tokens"], 30_000);
    assert_eq!(mock.body(0)["reasoning_effort"], "low");

    let huge = BUY.replace("2000", "2000000000");
    let answers = [BUY, &huge, &huge, &huge].map(say).into();
    run(r#"prompt: "Be bold.""#, answers).0.exits(1).says("leverage_cap");
}
