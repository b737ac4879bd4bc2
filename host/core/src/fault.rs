//! Why a scenario or a run stopped. A fault is never an outcome, so it cannot satisfy `.rejected()`.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Fault> = std::result::Result<T, E>;

const STDERR_LINES: usize = 20;

/// Ordered by precedence: a run exits with the code of its gravest fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// The user stopped the run.
    Interrupted,
    /// A check did not hold, or a transcript differs.
    Failed,
    /// A script, fixture, transcript or option is wrong, or passes a limit.
    Input,
    /// The harness or a backend broke.
    Harness,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: String,
    /// Counts from 1; 0 when unknown.
    pub line: usize,
    /// Counts characters from 1; 0 when unknown.
    pub column: usize,
    pub function: Option<String>,
    /// The text of the line, for the console alone.
    pub source: Option<String>,
}

impl Place {
    pub fn new(file: impl fmt::Display, line: usize, column: usize) -> Self {
        Self { file: file.to_string(), line, column, function: None, source: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.column) {
            (0, _) => write!(f, "{}", self.file),
            (line, 0) => write!(f, "{}:{line}", self.file),
            (line, column) => write!(f, "{}:{line}:{column}", self.file),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Details {
    pub kind: FaultKind,
    pub message: String,
    pub help: Option<String>,
    pub comparison: Option<Comparison>,
    /// The transcript lines that lead up to a difference.
    pub context: Vec<String>,
    /// What a program of the user's printed, for the console alone.
    pub output: Vec<String>,
    /// The same with its secrets, if any were masked at the source.
    pub revealed_output: Option<Vec<String>>,
    /// The comparison and the source lines may hold private numbers.
    pub private: bool,
    /// The call stack, innermost first.
    pub stack: Vec<Place>,
}

/// Boxed, so that a `Result` stays small on the path that does not fail.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault(Box<Details>);

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            help: None,
            comparison: None,
            context: Vec::new(),
            output: Vec::new(),
            revealed_output: None,
            private: false,
            stack: Vec::new(),
        }))
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Failed, message)
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Input, message)
    }

    pub fn harness(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Harness, message)
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn comparing(mut self, expected: impl Into<String>, actual: impl Into<String>) -> Self {
        self.comparison = Some(Comparison { expected: expected.into(), actual: actual.into() });
        self
    }

    /// Adds the last lines of a program's standard error.
    pub fn with_stderr(mut self, stderr: &[u8]) -> Self {
        let stderr = String::from_utf8_lossy(stderr);
        let lines = stderr.lines().skip(stderr.lines().count().saturating_sub(STDERR_LINES));
        self.output.extend(lines.map(|line| format!("stderr:   {line}")));
        self
    }

    pub fn private(mut self, private: bool) -> Self {
        self.private |= private;
        self
    }

    /// Adds the next place outward on the call stack.
    pub fn at(mut self, place: Place) -> Self {
        self.stack.push(place);
        self
    }

    /// Blames a file as a whole.
    pub fn in_file(self, file: &Path) -> Self {
        self.at(Place::new(file.display(), 0, 0))
    }
}

impl Deref for Fault {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Fault {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stack.first() {
            Some(place) => write!(f, "{place}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Fault {}
