//! What a line at the prompt means.

use crun_runner::debugging::Resume;

pub const HELP: &str = "\
step, s            go to the next operation, frame or action
next, n            go on to the scenario's next statement, or the counterexample's next action
continue, c        go to a breakpoint or a failure
break SELECTOR     stop at what it selects, such as: break on_call(#{ kind: \"transfer\" })
breakpoints        list them
delete N           delete one
where              show the source lines of the calls that the script is in
variables, vars    list the variables
last               show the last outcome; in script it is the variable `last`
help, quit, q
Anything else is script, run in the paused scenario. Write `(n)` for a variable named as a command.";

pub enum Command<'a> {
    Nothing,
    Resume(Resume),
    Break(&'a str),
    Breakpoints,
    Delete(&'a str),
    Where,
    Variables,
    Last,
    Help,
    Script(&'a str),
}

impl<'a> Command<'a> {
    pub fn parse(line: &'a str) -> Self {
        let line = line.trim();
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match (word, rest.trim_start()) {
            ("", _) => Self::Nothing,
            ("step" | "s", "") => Self::Resume(Resume::Step),
            ("next" | "n", "") => Self::Resume(Resume::Next),
            ("continue" | "c", "") => Self::Resume(Resume::Continue),
            ("quit" | "q" | "exit", "") => Self::Resume(Resume::Quit),
            ("break" | "breakpoints", "") => Self::Breakpoints,
            ("break", selector) => Self::Break(selector),
            ("delete", number) => Self::Delete(number),
            ("where", "") => Self::Where,
            ("variables" | "vars", "") => Self::Variables,
            ("last", "") => Self::Last,
            ("help" | "?", "") => Self::Help,
            _ => Self::Script(line),
        }
    }
}
