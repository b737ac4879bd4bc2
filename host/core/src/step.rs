//! One operation of a scenario, as a transcript shows it.

use serde_json::Value;
use smallvec::SmallVec;

use crate::Name;

#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    Text(&'a str),
    Names(&'a [Name]),
    Count(u64),
    /// Whatever a script sent to a system that crun knows nothing of.
    Data(&'a Value),
}

#[derive(Clone, Debug)]
pub struct Step<'a> {
    pub name: &'a str,
    pub arguments: SmallVec<(&'static str, Argument<'a>), 4>,
    /// The step never holds the amount itself, so no writer can leak it.
    pub has_amount: bool,
}

impl<'a> Step<'a> {
    #[inline]
    pub fn new(name: &'a str) -> Self {
        Self { name, arguments: SmallVec::new(), has_amount: false }
    }

    #[inline]
    pub fn add(&mut self, key: &'static str, argument: Argument<'a>) {
        self.arguments.push((key, argument));
    }
}
