//! The HTML report. scripts/arena/tests/report.js opens it in a browser.

mod differences;
#[cfg(all(feature = "market", feature = "signing"))]
mod figures;
mod size;

use crate::project::{FUNDED, Project, Run};

const HTML: &str = "--report html=r.html";
const PAYMENTS: &str = include_str!("packs/payments.rhai");

/// As a Rhai literal, and as a page must spell it.
const MARKUP: &str = r#""</script></title><img src=x onerror=\"a()\">&amp;\u202e""#;
const ESCAPED: &str =
    r"&lt;/script&gt;&lt;/title&gt;&lt;img src=x onerror=&quot;a()&quot;&gt;&amp;amp;\u{202e}";

/// What a reader sees of some HTML, with single spaces between its parts.
fn read(html: &str) -> Run {
    let parts = html.split('<').flat_map(|part| part.split_once('>')).map(|(_, text)| text);
    let text = Vec::from_iter(parts.flat_map(str::split_whitespace)).join(" ");
    Run { code: 0, text: text.replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">") }
}

impl Project {
    /// The report's body, without its script.
    fn html(&self) -> String {
        let html = self.read("r.html");
        html[html.find("<body>").unwrap()..html.rfind("<script").unwrap()].into()
    }

    fn page(&self) -> Run {
        read(&self.html())
    }

    /// The markup of the first entry that has this text.
    #[track_caller]
    fn entry(&self, text: &str) -> String {
        let html = self.html();
        let found = html.split("<details").skip(1).find(|entry| entry.contains(text));
        format!("<details{}", found.unwrap_or_else(|| panic!("no `{text}` in {html}")))
    }
}

#[test]
fn the_page_has_the_summary_then_the_failures_then_the_rest() {
    let project = Project::of(PAYMENTS);
    project.crun(&format!("p.rhai --seed 7 {HTML}")).exits(1);
    let page = project.page();
    page.says("The run failed 2 passed 2 failed 1 skipped")
        .says("Backend double Engine test double")
        .says("Prover fixture Seed 7")
        .says("p.rhai 2 passed, 1 skipped, 2 failed above")
        .says("Skipped: the backend lacks real");
    assert!(page.text.find("sent twice") < page.text.find("hides its amount"));

    let (failed, passed) = (project.entry("sent twice"), project.entry("hides its amount"));
    assert!(failed.contains(" open>") && !passed.contains(" open>"));
    read(&failed)
        .says("network")
        .says("expected rejected")
        .says("at p.rhai:26")
        .says("note the gateway retries hook duplicate kind transfer")
        .says("check rejected failed");
    read(&passed).says("transfer accepted actor alice to bob token usd").says("check hides held");

    read(&project.entry("running total"))
        .says("counterexample from run")
        .says("deposit(#{ amount: 1 });");
    read(&project.entry("keeps its invariants"))
        .says("16 runs, 640 steps")
        .says("Action Accepted Rejected Discarded sim.deposit");
}

#[test]
fn a_run_that_fails_outside_any_scenario_leaves_no_green_page() {
    for (source, options, said) in [
        ("scenario(", "", "The run met bad input"),
        ("", "", "Nothing ran"),
        ("scenario(\"s\", || assert(true));", "--check", "has no golden transcript"),
    ] {
        let project = Project::with_body("assert(true);");
        project.crun(&format!("p.rhai {HTML}")).exits(0);
        project.page().says("The run passed");
        project.write("p.rhai", source).crun(&format!("p.rhai {HTML} {options}"));
        project.page().says(said).says("1 problem").omits("The run passed");
    }
}

#[test]
fn a_users_text_stays_text() {
    let project = Project::new();
    project.write(
        "<i>'.rhai",
        format!(
            r#"const T = {MARKUP};
            scenario(T, #{{ tags: [T] }}, || {{
                let fields = #{{}}; fields[T] = T; log(fields);
                invariant(T, || assert(true));
                on_call(#{{}}).deny(T);
                expect(simulator().register(T, "usd").code).eq(T + "!");
            }});
            fuzz("f", || {{ action(T, #{{ a: [T] }}, |a| assert(false, T)); }});"#
        ),
    );
    project.crun(&format!(". {HTML}")).exits(1);
    let html = project.html();
    assert!(html.matches(ESCAPED).count() >= 12 && html.contains("&lt;i&gt;'.rhai"), "{html}");
    for raw in ["<img", "</script", "</title", "\u{202e}", "<i>'"] {
        assert!(!html.contains(raw), "{raw}");
    }
}

#[test]
fn nothing_private_is_in_the_page_even_when_revealed() {
    let project = Project::of(&format!(
        r#"scenario("private", || {{ {FUNDED}
            on_call(#{{ kind: "withdraw" }}).deny("OVER 417233");
            sim.transfer("alice", "bob", "usd", 417_233);
            expect(sim.withdraw("alice", "usd", 5)).rejected();
            log(sim.inspect_private_balance("alice", "usd")); log("sent 417233"); log(secret(77_123));
            expect(sim.inspect_private_balance("alice", "usd")).eq(482_768); // a remark
        }});
        scenario("plain", || {{ {FUNDED} expect(sim.escrow("usd")).eq(900_001); }});"#
    ));
    project.crun(&format!("p.rhai --reveal {HTML}")).exits(1).says("482767").says("a remark");
    let page = project.page();
    page.says("note sent <private>").says("code OVER <private>").says("actual <private>");
    for hidden in ["417233", "48276", "482_76", "90000", "900_00", "77123", "a remark", "expect("] {
        page.omits(hidden);
    }
}

#[test]
fn asking_for_the_page_changes_no_transcript() {
    let project = Project::with_body(
        r#"for i in 0..30_000 { log(`a note that is long enough to spill to disk: ${i}`); } assert(true);"#,
    );
    assert!(project.transcript("p.rhai") == project.transcript(&format!("p.rhai {HTML}")));
    project.page().says("to disk: 29999");
}

#[test]
fn a_merged_page_shows_what_the_shards_hold_and_says_what_they_lack() {
    let project = Project::of(PAYMENTS);
    for shard in [1, 2] {
        let files = format!("--transcript {shard}.jsonl --report json={shard}.json");
        project.crun(&format!("p.rhai --shard {shard}/2 {files} {HTML}")).exits(1);
        project.page().says(&format!("This is shard {shard} of 2"));
    }
    let (step, reason) = ("note the gateway retries", "at p.rhai:26");
    let merged = |files: &str| {
        project.crun(&format!("merge {files} {HTML}")).exits(1);
        project.page().says("2 passed 2 failed 1 skipped").says("hold no sequence diagram");
        project.page().says("16 runs, 640 steps").says("counterexample from run");
        read(&project.entry("sent twice"))
    };
    merged("2.json 1.jsonl 1.json 2.jsonl").says(step).says(reason);
    project.page().omits("It has no");
    merged("1.json 2.json").omits(step).says(reason);
    project.page().says("no transcripts were merged");
    merged("1.jsonl 2.jsonl").says(step).omits(reason);
    project.page().says("no JSON reports were merged");
}
