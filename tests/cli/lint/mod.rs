//! `crun lint`

mod findings;
#[cfg(all(feature = "market", feature = "signing"))]
mod shipped;
mod valid;

use crate::project::Project;

#[test]
fn all_findings_come_at_once_in_order_with_their_lines() {
    let project = Project::new();
    project
        .write(
            "packs/a.rhai",
            "import \"./lib/m\" as m;\nlet total = 1;\nlog(totl);\nm::helper(1, 2);",
        )
        .write("packs/b.rhai", "import \"./lib/m\" as m;\nlet x = ;")
        .write("packs/lib/m.rhai", "fn helper(x) {\n    expcet(x).eq(1)\n}");
    let run = project.crun("lint");
    run.exits(2).says("4 problems in 3 files").says("expcet(x).eq(1)");
    let places = ["a.rhai:3:5", "a.rhai:4:4", "m.rhai:2:5", "b.rhai:2:9"];
    assert!(places.map(|place| run.text.find(place).expect(place)).is_sorted(), "{}", run.text);

    project.crun("lint packs/a.rhai").exits(2).says("3 problems in 2 files");
}

#[test]
fn a_finding_is_annotated_on_github() {
    let mut project = Project::of("\n  typo");
    let run = project.set("GITHUB_ACTIONS", "true").crun("lint p.rhai");
    run.exits(2).says("::error ").says("file=p.rhai,line=2,col=3");
}

#[test]
fn nothing_runs_and_nothing_starts() {
    let project = Project::of(
        r#"import "./m" as m; log("the top level ran"); loop {}
        scenario("s", || expect(service("vault").request("open")).accepted());"#,
    );
    project.write("m.rhai", "throw 1;").write("crun.toml", "[services]\nvault = \"touch started\"");
    project.crun("lint .").exits(0).says("no problem in 2 files").omits("ran");
    assert!(!project.path("started").exists());
}

#[test]
fn with_no_file_there_is_no_pass() {
    let project = Project::new();
    project.write("packs/notes.txt", "").crun("lint").exits(4).says("nothing was checked");
    project.crun("lint gone.rhai").exits(2).says("gone.rhai");
    project.write("p.rhai", b"// caf\xe9").crun("lint p.rhai").exits(2).says("not UTF-8");
}

#[test]
fn imports_are_held_to_the_rules_of_a_run() {
    let project =
        Project::of("import \"./a\" as a;\nimport \"./gone\" as g;\nimport \"/m\" as m;\ng::f();");
    project.write("a.rhai", "import \"./b\" as b;").write("b.rhai", "import \"./a\" as a;");
    let run = project.crun("lint p.rhai");
    run.exits(2).says("a.rhai -> b.rhai -> a.rhai").says("p.rhai:2:8").says("is an absolute path");
    run.says("3 problems");
}

#[test]
fn a_large_pack_is_read_to_its_end() {
    let scenario =
        |n| format!("fn f{n}() {{ f{}() }} scenario(\"{n}\", || expect(f{n}()).eq(1));\n", n + 1);
    let run = Project::of(&String::from_iter((0..10_000).map(scenario))).crun("lint p.rhai");
    run.exits(2).says("unknown function `f10000`").says("p.rhai:10000:").says("1 problem in");
}
