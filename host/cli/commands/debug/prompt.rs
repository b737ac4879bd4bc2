//! Says where a scenario has paused, and does what the user types until it is to go on.

use std::cell::Cell;
use std::rc::Rc;

use crun_core::Result;
use crun_core::result::Sensitive;
use crun_report::{Console, count, step_as_script};
use crun_runner::debugging::{Pause, Reason, Resume};

use super::command::{Command, HELP};
use super::input::{Input, PROMPT};

pub struct Prompt {
    console: Console,
    input: Input,
    /// How many steps had finished when an outcome was last shown.
    shown_steps: u64,
    has_shown_failure: Rc<Cell<bool>>,
}

impl Prompt {
    pub fn new(console: Console, has_shown_failure: Rc<Cell<bool>>) -> Result<Self> {
        Ok(Self { console, input: Input::open()?, shown_steps: 0, has_shown_failure })
    }

    pub fn converse(&mut self, pause: &Pause) -> Resume {
        self.introduce(pause);
        let resume = loop {
            self.console.flush();
            match self.input.read().map(|line| self.obey(pause, &line)) {
                Ok(Some(resume)) | Err(resume) => break resume,
                Ok(None) => self.notes(pause),
            }
        };
        self.console.flush();
        resume
    }

    fn introduce(&mut self, pause: &Pause) {
        self.notes(pause);
        if let Some((steps, outcome)) =
            pause.last_outcome().filter(|last| last.0 > self.shown_steps)
        {
            self.shown_steps = steps;
            self.say("done: ", &outcome);
        }
        match &pause.reason {
            Reason::Before { what, breakpoint: None } => self.say("next: ", what),
            Reason::Before { what, breakpoint: Some(number) } => {
                self.say(&format!("breakpoint {number}: "), what)
            }
            Reason::Action { number, of, step } => {
                self.console.line(&format!("action {number} of {of}: {}", step_as_script(step)))
            }
            Reason::Failed(failure) => {
                self.has_shown_failure.set(true);
                self.console.failure(failure);
                return self.console.line("stopped at the failure; look around, then `quit`");
            }
            Reason::Ended => self.console.line("the script has ended with no failure"),
        }
        let stack = pause.stack();
        let stack = stack.view(self.console.reveals());
        // Inside the stdlib, the line that called it says more.
        let own = stack.iter().find(|place| !place.file.starts_with("std/")).or(stack.first());
        own.into_iter().for_each(|place| self.console.place(place));
    }

    fn obey(&mut self, pause: &Pause, line: &str) -> Option<Resume> {
        if let Input::Pipe = self.input {
            self.say(PROMPT, &pause.mask(line.trim_end()));
        }
        match Command::parse(line) {
            Command::Nothing => {}
            Command::Resume(resume) => return Some(resume),
            Command::Break(selector) => match pause.add_breakpoint(selector) {
                Ok(number) => self.console.line(&format!("breakpoint {number} is set")),
                Err(failure) => self.console.failure(&failure),
            },
            Command::Breakpoints => self.breakpoints(pause),
            Command::Delete(number) => {
                let is_gone = number.parse().is_ok_and(|number| pause.delete_breakpoint(number));
                self.console.line(&match is_gone {
                    true => format!("breakpoint {number} is deleted"),
                    false => {
                        format!("no breakpoint has the number `{number}`; `breakpoints` lists them")
                    }
                });
            }
            Command::Where => match pause.stack().view(self.console.reveals()).as_slice() {
                [] => self.console.line("no line of script is running"),
                stack => stack.iter().for_each(|place| self.console.place(place)),
            },
            Command::Variables => match pause.variables().as_slice() {
                [] => self.console.line("there is no variable yet"),
                all => all.iter().for_each(|(name, value)| self.say(&format!("{name} = "), value)),
            },
            Command::Last => match pause.last_outcome() {
                Some((_, outcome)) => self.say("", &outcome),
                None => self.console.line("no operation has finished yet"),
            },
            Command::Help => HELP.lines().for_each(|line| self.console.line(line)),
            Command::Script(script) => match pause.evaluate(script) {
                Ok(value) => value.iter().for_each(|value| self.say("", value)),
                Err(failure) => self.console.failure(&failure),
            },
        }
        None
    }

    fn breakpoints(&mut self, pause: &Pause) {
        let all = pause.breakpoints();
        if all.is_empty() {
            self.console.line("there is no breakpoint");
        }
        for each in all {
            let hits = count(each.hits as usize, "hit");
            self.console.line(&format!("{}: {} ({hits})", each.number, each.text));
        }
    }

    fn notes(&mut self, pause: &Pause) {
        pause.take_notes().iter().for_each(|note| self.say("log: ", note));
    }

    fn say(&mut self, label: &str, text: &Sensitive<String>) {
        self.console.line(&format!("{label}{}", text.view(self.console.reveals())));
    }
}
