//! Collects what is found, and gives each finding its place and its line of source.

use crun_core::{Fault, Place, vocabulary};
use rhai::Position;

use super::program::Program;
use crate::Api;
use crate::host::place;

/// A search for the nearest name reads them all, so a flood of findings goes without.
const MOST_SUGGESTIONS: usize = 1000;

/// How much of a line past the finding's column is kept.
const EXCERPT_CHARS: usize = 200;

/// How far into a map its entry is looked for.
const MAP_LINES: usize = 100;

struct Finding {
    file: usize,
    position: Position,
    /// If `position` is a map's, the text in it that is meant. Rhai keeps no place for an entry
    /// whose value is a literal.
    part: Option<String>,
    fault: Fault,
}

#[derive(Default)]
pub(super) struct Findings(Vec<Finding>);

impl Findings {
    pub fn add(&mut self, file: usize, position: Position, fault: Fault) {
        self.0.push(Finding { file, position, part: None, fault });
    }

    pub fn add_in_map(&mut self, file: usize, position: Position, part: String, fault: Fault) {
        self.0.push(Finding { file, position, part: Some(part), fault });
    }

    /// Like [`vocabulary::unknown`].
    pub fn unknown<'a>(
        &self,
        what: &str,
        name: &str,
        choices: impl Iterator<Item = &'a str>,
    ) -> Fault {
        let most = if self.0.len() < MOST_SUGGESTIONS { usize::MAX } else { 0 };
        vocabulary::unknown(what, name, choices.take(most))
    }

    pub fn quote(mut self, api: &Api, program: &Program) -> Vec<Fault> {
        self.0.sort_by_key(|finding| finding.file);
        let mut faults = Vec::with_capacity(self.0.len());
        for of_file in self.0.chunk_by(|a, b| a.file == b.file) {
            let name = &program.files[of_file[0].file].name;
            let source = api.host.shared.sources.get(name).unwrap_or_default();
            let lines = Vec::from_iter(source.lines());
            let mut placed = Vec::from_iter(of_file.iter().map(|it| it.placed(name, &lines)));
            placed.sort_by_key(|(place, _)| (place.line, place.column));
            // Rhai's walk visits the arm of several cases once for each.
            placed.dedup_by(|later, earlier| later == earlier && later.0.line > 0);
            faults.extend(placed.into_iter().map(|(place, fault)| fault.at(place)));
        }
        faults
    }
}

impl Finding {
    fn placed(&self, file: &str, lines: &[&str]) -> (Place, Fault) {
        let mut fault = self.fault.clone();
        let mut place = fault.stack.pop().unwrap_or_else(|| place(file, self.position));
        if let Some(found) = self.part.as_ref().and_then(|part| seek(part, &place, lines)) {
            (place.line, place.column) = found;
        }
        let line = place.line.checked_sub(1).and_then(|index| lines.get(index));
        place.source = line.map(|line| line.chars().take(place.column + EXCERPT_CHARS).collect());
        (place, fault)
    }
}

/// The line and column at which `part` first stands by itself, from `start` on.
fn seek(part: &str, start: &Place, lines: &[&str]) -> Option<(usize, usize)> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let lines = lines.get(start.line.checked_sub(1).filter(|_| start.column > 0)?..)?;
    (start.line..).zip(lines).take(MAP_LINES).find_map(|(number, line)| {
        let skipped = if number == start.line { start.column } else { 0 };
        let rest = &line[line.char_indices().nth(skipped)?.0..];
        let (at, _) = rest.match_indices(part).find(|(at, _)| {
            !rest[..*at].ends_with(is_in_name) && !rest[at + part.len()..].starts_with(is_in_name)
        })?;
        Some((number, skipped + rest[..at].chars().count() + 1))
    })
}
