//! Finds mistakes in scripts without running them. Whatever may be right is left alone.

mod calls;
mod facts;
mod forms;
mod literals;
mod modules;
mod program;
mod scope;
mod walk;

use crun_core::{Fault, vocabulary};
use rhai::Position;

use self::program::Program;
use self::walk::Walker;
use crate::Api;
use crate::host::place;

/// A search for the nearest name reads them all, so a flood of findings goes without.
const MOST_SUGGESTIONS: usize = 1000;

/// How much of a line past the finding's column is kept.
const EXCERPT_CHARS: usize = 200;

pub struct Linted {
    /// In the order of the files, and of the places in each.
    pub findings: Vec<Fault>,
    /// How many were read, the imported ones included.
    pub files: usize,
}

impl Api {
    /// Call it inside [`on_script_stack`](crate::on_script_stack).
    pub fn lint(&self, files: &[String]) -> Linted {
        let mut findings = Findings::default();
        let program = Program::load(self, files, &mut findings);
        Walker::new(self, &program, &mut findings).walk_all();
        Linted { findings: findings.quote(self, &program), files: program.files.len() }
    }
}

#[derive(Default)]
struct Findings(Vec<(usize, Position, Fault)>);

impl Findings {
    fn add(&mut self, file: usize, position: Position, fault: Fault) {
        self.0.push((file, position, fault));
    }

    /// Like [`vocabulary::unknown`].
    fn unknown<'a>(&self, what: &str, name: &str, choices: impl Iterator<Item = &'a str>) -> Fault {
        let most = if self.0.len() < MOST_SUGGESTIONS { usize::MAX } else { 0 };
        vocabulary::unknown(what, name, choices.take(most))
    }

    fn quote(mut self, api: &Api, program: &Program) -> Vec<Fault> {
        self.0.sort_by_key(|(file, position, _)| (*file, *position));
        self.0.dedup_by(|later, earlier| later == earlier && !later.1.is_none());
        let mut faults = Vec::with_capacity(self.0.len());
        for of_file in self.0.chunk_by(|a, b| a.0 == b.0) {
            let name = &program.files[of_file[0].0].name;
            let source = api.host.shared.sources.get(name).unwrap_or_default();
            let lines = Vec::from_iter(source.lines());
            for (_, position, fault) in of_file {
                let mut fault = fault.clone();
                let mut place = fault.stack.pop().unwrap_or_else(|| place(name, *position));
                let line = place.line.checked_sub(1).and_then(|index| lines.get(index));
                place.source =
                    line.map(|line| line.chars().take(place.column + EXCERPT_CHARS).collect());
                faults.push(fault.at(place));
            }
        }
        faults
    }
}
