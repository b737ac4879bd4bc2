//! Sequence diagrams and equity curves.

use super::{ESCAPED, HTML, MARKUP, read};
use crate::project::{FUNDED, Project};

const SIGNING: &str = include_str!("packs/signing.rhai");

/// The figures of the entry that has this text.
fn figures(project: &Project, text: &str) -> String {
    let entry = project.entry(text);
    entry[entry.find("<figure").unwrap()..entry.rfind("</figure>").unwrap()].into()
}

#[test]
fn a_diagram_marks_each_fault_and_how_each_session_ended() {
    let project = Project::of(SIGNING);
    project.crun(&format!("p.rhai {HTML}")).exits(0);
    let marked = |scenario, class: &str| {
        let (figure, class) = (figures(&project, scenario), format!("class=\"{class}\"><title>"));
        let titles = figure.split(&class).skip(1).flat_map(|rest| rest.split(['<', '\n']).next());
        Vec::from_iter(titles.map(String::from))
    };
    assert_eq!(
        marked("bad network", "injected"),
        [
            "round 1: duplicate",
            "round 1: restart phone",
            "restart",
            "round 1: waits for phone",
            "round 2: waits for phone",
            "result: delay 250 ms"
        ]
    );
    assert_eq!(marked("bad network", "refusal"), ["round 1: rejected as duplicate"]);
    assert_eq!(marked("bad network", "success"), ["reconnect", "session 1 is Published"]);
    assert_eq!(
        marked("a lie", "injected"),
        ["#1 round 2: equivocate flip-bit", "disconnect", "#2 round 1: drop"]
    );
    read(&figures(&project, "a lie")).says("session 1 is Aborted").says("session 2 is TimedOut");
}

#[test]
fn a_diagram_keeps_names_as_text_and_amounts_out() {
    let project = Project::with_body(&format!(
        r#"{FUNDED} let peers = #{{ s1: ["signer"] }}; peers[{MARKUP}] = ["signer"];
        let w = world(#{{ engine: "frost-ed25519", threshold: 2, peers: peers }});
        on_call(#{{ kind: "publish-gate" }}).deny("OVER 900000");
        w.score("sign", #{{ message: "a confidence" }}); w.run();
        assert(false);"#
    ));
    project.crun(&format!("p.rhai --reveal {HTML}")).exits(1);
    let figure = figures(&project, "Signing with");
    assert!(figure.contains(ESCAPED) && !figure.contains("<img"), "{figure}");
    read(&figure).says("publish-gate: deny OVER <private>");
    project.page().omits("900000").omits("a confidence");
}

#[test]
fn a_long_curve_keeps_its_spike_and_shows_no_amount() {
    let price = |tick| if tick == 17_777 { 108_642 } else { 54_321 };
    let rows = (0..30_000).map(|tick| format!("{},{}\n", 1_700_000_000 + tick * 60, price(tick)));
    let project =
        Project::with_body(r#"expect(market("prices.csv").buy_and_hold().max_drawdown).gt(0.49);"#);
    project.write("prices.csv", format!("time,close\n{}", rows.collect::<String>()));
    project.crun(&format!("p.rhai {HTML}")).exits(0);
    let figure = figures(&project, "Equity on");
    read(&figure).says("thinned from 30000 ticks").says("100%").says("buy (1)").omits("54321");
    assert!(figure.len() < 30_000);
}

#[test]
fn a_run_that_a_fault_cuts_short_is_drawn_and_many_runs_are_capped() {
    let project = Project::with_body(
        r#"let range = market("choppy-range");
        for i in 0..20 { range.buy_and_hold(); }
        range.run(|tick| { assert(tick.index < 31); hold() });"#,
    );
    project.crun(&format!("p.rhai {HTML}")).exits(1);
    project.page().says("9 figures left out").says("stopped at tick 31");
}

#[test]
fn a_merged_page_has_the_world_in_place_of_the_diagram() {
    let project = Project::of(SIGNING);
    project.crun("p.rhai --shard 1/1 --report json=1.json").exits(0);
    project.crun(&format!("merge 1.json {HTML}")).exits(0);
    read(&project.entry("bad network")).says("World world engine: frost-ed25519");
}

#[test]
#[ignore = "needs Node.js and Chromium"]
fn the_page_works_in_a_browser() {
    crate::arena::clients::passes("report", 5);
}
