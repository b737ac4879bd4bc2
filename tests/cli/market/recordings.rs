//! Recorded replies: none is lost, and those of released versions replay.

use super::mock::{KEY, Mock};
use super::project;
use super::providers::bench;

/// What version 0.2.0 recorded of its default OpenAI model on `three.csv`: a buy and two holds.
const RELEASED: &str = include_str!("released-replies.jsonl");

#[test]
fn a_released_recording_of_the_former_default_model_replays_in_bench() {
    // The second name has no hash of the prices.
    for hash in ["bb115695192d", "990a5326dd52"] {
        let (project, mock) = (project(), Mock::start("openai", []));
        project.write(&format!("kept/openai-gpt-4o-mini-{hash}.jsonl"), RELEASED);
        let run = |more: &str| bench(&project, "openai", &mock, &format!("--replies kept {more}"));
        for model in ["--offline", "--offline -m gpt-4o-mini"] {
            run(model).exits(0).says("openai=gpt-4o-mini").says("3 replayed").says("1 filled");
        }
        run("--offline -m gpt-6-luna").exits(2).says("no reply for tick 0");
        run(&format!("--llm-api-key {KEY}")).exits(0).says("openai=gpt-6-luna");
        run("--offline").exits(0).says("openai=gpt-6-luna").says("0 filled");
    }
}

#[test]
fn a_released_recording_of_the_former_default_model_replays_in_a_pack() {
    let (mut project, mock) = (project(), Mock::start("openai", []));
    let pack = r#"scenario("s", || {
        expect(market("three.csv").run(llm(#{ provider: "openai" })).trades).eq(1);
    });"#;
    project.set("LLM_BASE_URL_OPENAI", &mock.url).set("OPENAI_API_KEY", KEY);
    project.write("p.rhai", pack).write("replies/openai-gpt-4o-mini.jsonl", RELEASED);
    project.crun("p.rhai").exits(0);
    assert_eq!(mock.count(), 0);
    project.edit("p.rhai", r#""openai""#, r#""openai", prompt: "new""#).crun("p.rhai").exits(1);
    assert_eq!(mock.body(0)["model"], "gpt-6-luna");
}
