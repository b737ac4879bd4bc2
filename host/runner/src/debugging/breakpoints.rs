//! Selectors that pause a scenario. Unlike hooks, they take a call from nobody.

use crun_core::hooks::{Passage, Selector};

#[derive(Clone)]
pub struct Breakpoint {
    pub number: usize,
    /// As it was typed.
    pub text: String,
    pub hits: u64,
    selector: Selector,
    /// For `nth`: how many calls have passed the filters.
    passed: u64,
}

#[derive(Default)]
pub(super) struct Breakpoints {
    pub list: Vec<Breakpoint>,
    made: usize,
}

impl Breakpoints {
    pub fn add(&mut self, text: &str, selector: Selector) -> usize {
        self.made += 1;
        let number = self.made;
        self.list.push(Breakpoint { number, text: text.into(), hits: 0, selector, passed: 0 });
        number
    }

    /// Every breakpoint counts the call, as every hook does.
    pub fn first_hit(&mut self, passage: &Passage) -> Option<usize> {
        let mut first = None;
        for each in self.list.iter_mut().filter(|each| each.selector.matches(passage)) {
            each.passed += 1;
            if each.selector.nth.is_none_or(|nth| nth == each.passed) {
                each.hits += 1;
                first.get_or_insert(each.number);
            }
        }
        first
    }
}
