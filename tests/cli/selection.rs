//! Which scenarios run, `crun list`, and the exit codes.

use crate::project::Project;

fn project() -> Project {
    let project = Project::new();
    project
        .write("packs/helpers.rhai", "fn f() {}")
        .write("packs/.hidden/x.rhai", "not a script")
        .write(
            "packs/p.rhai",
            r#"scenario("pay", #{ tags: ["fast"] }, || assert(true));
        scenario("pay twice", #{ tags: ["slow"] }, || assert(true));
        scenario("on chain", #{ needs: ["real", "solana"] }, || assert(false));"#,
        );
    project
}

#[test]
#[cfg(unix)]
fn a_dangling_link_is_a_missing_pack_unless_it_is_hidden() {
    let project = project();
    project.shell("ln -s gone 'packs/.#p.rhai' && crun").exits(0);
    project.shell("ln -s gone packs/q.rhai && crun").exits(2).says("q.rhai");
}

#[test]
fn filters_choose_scenarios() {
    for (line, totals) in [
        ("", "2 passed, 0 failed, 1 skipped"),
        ("packs packs/p.rhai", "2 passed, 0 failed, 1 skipped"),
        ("-k pay", "2 passed, 0 failed, 0 skipped"),
        ("-k pay --exact", "1 passed, 0 failed, 0 skipped"),
        ("-k twice -k chain", "1 passed, 0 failed, 1 skipped"),
        ("--tag fast --tag slow -k twice", "1 passed, 0 failed, 0 skipped"),
        ("--shard 1/2", "1 passed, 0 failed, 1 skipped"),
        ("--shard 2/2", "1 passed, 0 failed, 0 skipped"),
    ] {
        project().crun(line).exits(0).says(totals);
    }
}

#[test]
fn when_nothing_runs_the_exit_code_is_4_and_says_why() {
    let project = project();
    project.write("empty/readme.txt", "");
    for (line, why) in [
        ("packs/helpers.rhai", "packs/helpers.rhai declares no scenario"),
        ("empty", "no `.rhai` file was found"),
        ("-k pay -k nope", "no scenario's name matches `nope`"),
        ("--tag fats", "did you mean `fast`?"),
        ("--tag fast -k twice", "both `-k` and `--tag`"),
        ("--shard 4/4", "shard 4 is empty"),
        ("-k chain", "every scenario was skipped"),
        ("list -k nope", "no scenario's name matches"),
    ] {
        project.crun(line).exits(4).says(why);
    }
}

#[test]
fn a_skip_says_what_is_lacking_and_can_be_forbidden() {
    project().crun("").says("on chain (the backend lacks real, solana)");
    project().crun("--forbid-skips").exits(1).says("allows no scenario to be skipped");
}

#[test]
fn a_capability_that_no_backend_has_is_an_error() {
    for declaration in ["scenario", "fuzz"] {
        let project = Project::of(&format!(
            r#"scenario("ok", || assert(true)); {declaration}("s", #{{ needs: ["postgres"] }}, || 1);"#
        ));
        for options in ["", "--bless", "-k ok"] {
            let run = project.crun(&format!("p.rhai {options}"));
            run.exits(2).says("unknown capability `postgres`").says("p.rhai:1").says("stellar");
        }
    }
}

#[test]
fn a_run_of_skips_alone_is_not_blessed_and_passes_no_check() {
    let project = project();
    project.crun("--bless -k chain").exits(4).says("nothing was blessed, because no scenario ran");
    assert!(!project.path("packs/transcripts").exists());
    project.crun("--bless").exits(0);
    project.crun("--check -k chain").exits(4).says("every scenario was skipped").omits("match");
}

#[test]
fn list_runs_no_scenario() {
    let project = project();
    project.edit("packs/p.rhai", "assert(true)", "assert(false)");
    project
        .crun("list")
        .exits(0)
        .says("packs/p.rhai:2: pay twice [tags: slow]")
        .says("3 scenarios");
    project.crun("list --tag fast").exits(0).omits("twice");
}

#[test]
fn the_gravest_fault_gives_the_exit_code() {
    let project = Project::of(
        r#"scenario("a", || assert(false)); scenario("b", || nope()); scenario("c", || assert(true));"#,
    );
    project.crun("p.rhai").exits(2).says("1 passed, 2 failed");
    #[cfg(target_os = "linux")]
    project.crun("p.rhai --report json=/dev/full").exits(3).says("No space left");
}
