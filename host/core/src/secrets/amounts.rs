//! The whole numbers that a scenario used as money, or compared with a private value.

use foldhash::HashMap;

/// Past this many, the numbers are indexed, which drops the repeats.
const MOST_UNINDEXED: usize = 1 << 22;

/// Each operation adds numbers and few scenarios ever ask about one, so indexing waits for that.
#[derive(Clone, Default)]
pub(super) struct Amounts {
    unindexed_amounts: Vec<u64>,
    unindexed_others: Vec<u64>,
    /// True for an amount or a balance; false for a number that only met a private value.
    index: HashMap<u128, bool>,
}

impl Amounts {
    #[inline]
    pub fn add(&mut self, number: u128, is_amount: bool) {
        let list = if is_amount { &mut self.unindexed_amounts } else { &mut self.unindexed_others };
        match u64::try_from(number) {
            Ok(number) if list.len() < MOST_UNINDEXED => list.push(number),
            _ => *self.indexed().entry(number).or_default() |= is_amount,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.unindexed_amounts.is_empty()
            && self.unindexed_others.is_empty()
            && self.index.is_empty()
    }

    /// `None` for a stranger, and otherwise whether it was an amount.
    pub fn look_up(&mut self, number: u128) -> Option<bool> {
        self.indexed().get(&number).copied()
    }

    #[cold]
    fn indexed(&mut self) -> &mut HashMap<u128, bool> {
        for (list, is_amount) in
            [(&mut self.unindexed_amounts, true), (&mut self.unindexed_others, false)]
        {
            for number in list.drain(..) {
                *self.index.entry(number.into()).or_default() |= is_amount;
            }
        }
        &mut self.index
    }
}
