//! The beginning and the end of a list of any length.

use std::collections::VecDeque;

/// A scenario stops at its failure, so what led to that is always in the tail.
#[derive(Clone, Debug)]
pub struct Excerpt<T, const HEAD: usize = 100, const TAIL: usize = 200> {
    pub head: Vec<T>,
    /// How many items came between the head and the tail.
    pub left_out: usize,
    pub tail: VecDeque<T>,
}

impl<T, const HEAD: usize, const TAIL: usize> Excerpt<T, HEAD, TAIL> {
    /// Returns the item that no longer fits.
    pub fn push(&mut self, item: T) -> Option<T> {
        if self.head.len() < HEAD {
            self.head.push(item);
            return None;
        }
        self.tail.push_back(item);
        (self.tail.len() > TAIL).then(|| {
            self.left_out += 1;
            self.tail.pop_front()
        })?
    }

    pub fn is_empty(&self) -> bool {
        self.head.is_empty()
    }

    /// Counts what was left out, too.
    pub fn len(&self) -> usize {
        self.head.len() + self.left_out + self.tail.len()
    }

    /// The items, with `None` where some were left out.
    pub fn with_gap(&self) -> impl Iterator<Item = Option<&T>> {
        let gap = (self.left_out > 0).then_some(None);
        self.head.iter().map(Some).chain(gap).chain(self.tail.iter().map(Some))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.head.iter_mut().chain(&mut self.tail)
    }
}

impl<T, const HEAD: usize, const TAIL: usize> Default for Excerpt<T, HEAD, TAIL> {
    fn default() -> Self {
        Self { head: Vec::new(), left_out: 0, tail: VecDeque::new() }
    }
}

impl<T, const HEAD: usize, const TAIL: usize> FromIterator<T> for Excerpt<T, HEAD, TAIL> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut excerpt = Self::default();
        items.into_iter().for_each(|item| drop(excerpt.push(item)));
        excerpt
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_opens_only_when_the_items_do_not_fit() {
        let shown = |count: u8| {
            let excerpt = Excerpt::<u8, 1, 2>::from_iter(0..count);
            assert_eq!(excerpt.len(), usize::from(count));
            Vec::from_iter(excerpt.with_gap().map(|item| item.copied()))
        };
        assert_eq!(shown(3), [Some(0), Some(1), Some(2)]);
        assert_eq!(shown(9), [Some(0), None, Some(7), Some(8)]);
    }
}
