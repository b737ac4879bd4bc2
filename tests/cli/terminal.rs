//! Colour, pipes, terminals and completions.

use std::io;

use crate::project::Project;

const ESCAPE: &str = "\x1b[";

/// Each prints something that can have colour.
const COLOURFUL: [&str; 7] =
    ["p.rhai", "debug p.rhai", "list absent", "lint absent", "diff a b", "--help", "init --bogus"];

#[test]
fn the_option_outranks_no_color_which_outranks_clicolor_force() {
    for (variables, option, has_colour) in [
        (&[][..], "", false),
        (&[("CLICOLOR_FORCE", "1")], "", true),
        (&[("CLICOLOR_FORCE", "0")], "", false),
        (&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "")], "", true),
        (&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")], "", false),
        (&[("CLICOLOR_FORCE", "1")], "--color never", false),
        (&[("NO_COLOR", "1"), ("TERM", "dumb")], "--color=always", true),
    ] {
        let mut project = Project::with_body("assert(false)");
        variables.iter().for_each(|(name, value)| _ = project.set(name, value));
        for line in COLOURFUL {
            let text = project.crun(&format!("{line} {option}")).text;
            assert_eq!(text.contains(ESCAPE), has_colour, "{line} {option} {variables:?}: {text}");
        }
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let project = Project::of(
        "print(1); scenario(\"good\", || assert(true)); scenario(\"bad\", || assert(false));",
    );
    for (line, code) in [
        ("p.rhai", 1),
        ("p.rhai -k good --transcript t", 0),
        ("diff t t", 0),
        ("list p.rhai", 0),
        ("ir p.rhai", 1),
        ("debug p.rhai -k bad", 1),
        ("p.rhai --watch", 130),
        ("completions bash", 0),
        ("init new", 0),
        ("--help", 0),
        ("--bogus", 2),
        ("absent", 2),
    ] {
        let (_, closed) = io::pipe().unwrap();
        let mut command = project.command(line);
        let output = command.stdout(closed.try_clone().unwrap()).stderr(closed).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}");
    }
}

#[test]
fn bash_completes_commands_backends_provers_and_paths() {
    let project = Project::of("");
    for (words, expected) in [
        ("deb", "debug"),
        ("--backend d", "double"),
        ("list --prover r", "real"),
        ("init --domain s", "signing service"),
        ("--transcript p.", "p.rhai"),
    ] {
        let script = format!(
            r#"source <(crun completions bash); set +e
            COMP_WORDS=(crun {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _crun crun "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}" 2>/dev/null
            echo "${{COMPREPLY[@]}}""#
        );
        assert_eq!(project.bash(&script).text.trim(), expected, "{words}");
    }
    for shell in ["zsh", "fish"] {
        project.crun(&format!("completions {shell}")).exits(0).says("double").says("forbid-skips");
    }
    project.crun("completions tcsh").exits(2).says("powershell");
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_gets_colour_progress_and_a_prompt_unless_it_is_dumb() {
    let project = Project::of(
        r#"fuzz("c", || { action("a", || assert(true)); }); scenario("s", || { let n = secret(417_233); assert(n < 0) });"#,
    );
    let on_terminal = |variables: &str, command: &str, input: &str| {
        project
            .bash(&format!("printf '{input}' | {variables} script -qec 'crun {command}' /dev/null"))
    };
    let campaign = "p.rhai -k c -j 1 --time 1300ms";
    on_terminal("TERM=xterm", campaign, "").exits(0).says("steps/s").says("\x1b[32m");
    on_terminal("TERM=xterm NO_COLOR=1", "p.rhai", "").exits(1).omits("\x1b[3");
    on_terminal("TERM=dumb", campaign, "").exits(0).omits("steps/s").omits(ESCAPE);
    on_terminal("TERM=xterm", "debug p.rhai -k s", "n + 1\\nquit\\n").exits(1).says("417234");
    on_terminal("TERM=dumb CI=1", "debug p.rhai -k s", "n + 1\\nquit\\n")
        .says("<private>")
        .omits("417");
}
