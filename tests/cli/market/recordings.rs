//! Recorded replies: none is lost, and those of released versions replay.

use std::fs::{self, File};

use super::mock::{Answer, BUY, HOLD, KEY, Mock, say};
use super::project;
use super::providers::{bench, openai};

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

#[test]
fn no_later_run_replaces_a_recording() {
    let project = project();
    let hold = |why| say(&HOLD.replace("wait", why));
    openai(&project, [hold("first-scored")]).0.exits(0);
    openai(&project, [say("first-failed"), say("?")]).0.exits(1);
    openai(&project, [hold("second-scored")]).0.exits(0);
    openai(&project, [say("second-failed"), say("?")]).0.exits(1);
    let (run, mock) = openai(&project, [say(BUY)]);
    run.exits(0);
    let files = fs::read_dir(project.path("home/.crucible/arena/replies")).unwrap();
    let kept: String =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    for reply in ["first-scored", "first-failed", "second-scored", "second-failed"] {
        assert!(kept.contains(reply), "{reply}");
    }
    bench(&project, "openai", &mock, "--offline").exits(0).says("1 filled");
}

#[test]
fn a_run_leaves_alone_the_replies_that_another_process_is_recording() {
    let project = project();
    openai(&project, [say(BUY), Answer::Fail(403, "suspended")]).0.exits(2);
    let report = project.json("r.json");
    let partial = project.path(report["runs"][0]["replies"]["file"].as_str().unwrap());
    let lock = File::create(partial.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    openai(&project, []).0.exits(0).says("0 replayed");
    lock.unlock().unwrap();
    openai(&project, []).0.exits(0).says("1 replayed").says("1 filled");
}

#[test]
fn a_report_replaces_no_recording_key_or_registry() {
    let project = project();
    let bench = "bench -s three.csv --agent swing.rhai --data data";
    project.write("kept.jsonl", RELEASED).crun(bench).exits(0);
    for file in ["kept.jsonl", "data/arena.key", "data/registry.sqlite"] {
        let before = fs::read(project.path(file)).unwrap();
        project.crun(&format!("{bench} --report json={file}")).exits(2).says("would replace a");
        assert_eq!(fs::read(project.path(file)).unwrap(), before);
    }
}
