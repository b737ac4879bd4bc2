//! The only source of randomness. Each consumer takes a child seed, so none shifts another's draws.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};

use crate::hash::Hasher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seed(pub [u8; 32]);

impl Seed {
    pub fn of_scenario(run_seed: u64, name: &str) -> Self {
        Self(Hasher::new("crun/scenario").raw(&run_seed.to_be_bytes()).text(name).finish().0)
    }

    pub fn child(&self, consumer: &str) -> Self {
        Self(Hasher::new("crun/seed").raw(&self.0).text(consumer).finish().0)
    }

    pub fn numbered(&self, number: u64) -> Self {
        Self(Hasher::new("crun/seed/numbered").raw(&self.0).raw(&number.to_be_bytes()).finish().0)
    }

    /// For a program of the user's: small enough for every language's generator.
    pub fn as_number(&self) -> u32 {
        u32::from_be_bytes([self.0[0], self.0[1], self.0[2], self.0[3]])
    }

    pub fn rng(&self) -> Rng {
        Rng(ChaCha8Rng::from_seed(self.0))
    }
}

/// Maps words to ranges itself: stored transcripts must outlive a library's change of method.
#[derive(Clone)]
pub struct Rng(ChaCha8Rng);

impl Rng {
    /// A uniform draw from `0..=most`.
    #[inline]
    pub fn up_to(&mut self, most: u64) -> u64 {
        let mask = u64::MAX.checked_shr(most.leading_zeros()).unwrap_or(0);
        loop {
            let draw = self.0.next_u64() & mask;
            if draw <= most {
                return draw;
            }
        }
    }

    /// A uniform draw from `low..=high`.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low.wrapping_add_unsigned(self.up_to(high.abs_diff(low)))
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.up_to(count - 1) == 0
    }

    /// A uniform index into something that is not empty.
    pub fn index(&mut self, len: usize) -> usize {
        self.up_to(len as u64 - 1) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_cover_the_range_evenly_and_stay_inside_it() {
        let mut rng = Seed::of_scenario(0, "dice").rng();
        let mut counts = [0; 6];
        for _ in 0..6000 {
            counts[(rng.between(-2, 3) + 2) as usize] += 1;
        }
        assert!(counts.iter().all(|count| (850..1150).contains(count)), "{counts:?}");
        assert_eq!(rng.between(7, 7), 7);
        assert_ne!(rng.between(i64::MIN, i64::MAX), rng.between(i64::MIN, i64::MAX));
    }

    #[test]
    fn run_seed_name_and_consumer_each_change_the_seed() {
        let seed = Seed::of_scenario(0, "a");
        assert_ne!(seed, Seed::of_scenario(1, "a"));
        assert_ne!(seed, Seed::of_scenario(0, "b"));
        assert_ne!(seed.child("x"), seed.child("y"));
    }
}
