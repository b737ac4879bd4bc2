//! The page stays small, and says what it left out.

use super::{HTML, read};
use crate::project::Project;

#[test]
fn a_long_scenario_keeps_its_first_steps_and_those_before_its_failure() {
    let project = Project::with_body(
        r#"invariant("calm", || assert(true));
        let sim = simulator();
        for i in 1..=5000 { sim.register(`actor-${i}.`, "usd"); }
        assert(false);"#,
    );
    project.crun(&format!("p.rhai {HTML}")).exits(1);
    project
        .page()
        .says("actor-100. token usd events [register] 4701 steps left out")
        .says("actor-4802.")
        .says("actor-5000. token usd events [register] check assert failed invariant held calm")
        .omits("actor-101.");
    assert!(project.html().len() < 100_000 && project.html().contains("data-times=\"5000\""));
}

#[test]
fn passes_do_not_crowd_out_the_steps_of_a_failure() {
    let project = Project::of(
        r#"for n in 0..100 { scenario(`pass ${n}`, || {
            let note = ""; note.pad(300, "x");
            for i in 0..200 { log(note); } assert(true);
        }); }
        scenario("last", || { log("the cause"); assert(false); });"#,
    );
    project.crun(&format!("p.rhai -q {HTML}")).exits(1);
    let left_out = project.html().matches("Its steps are left out").count();
    assert!(left_out > 50 && project.html().len() < 2_500_000);
    project.page().says(&format!("leaves out the steps of {left_out} scenarios"));
    read(&project.entry(">last<")).says("note the cause");
}

#[test]
fn a_vast_run_lists_its_failure_and_says_how_many_passes_it_does_not() {
    let project = Project::of("for n in 0..20_005 { scenario(`n${n}`, || assert(n < 20_004)); }");
    project.crun(&format!("p.rhai -q {HTML}")).exits(1);
    let html = project.html();
    assert_eq!(html.matches("<details").count(), 20_001);
    assert!(
        html.contains("first 20000 of 20004 scenarios that passed") && html.contains(">n20004<")
    );
}
