//! Looks for a secret in public bytes.

use memchr::memmem::Finder;

use crate::number::Number;
use crate::secrets::holds_number;

/// Smaller numbers turn up by chance, as lengths, counters and error codes.
pub const SMALLEST_JUDGED: u128 = 10_000;

/// Narrower patterns would match by chance in ciphertext.
const NARROWEST_INTEGER: usize = 4;

/// A secret in each form that a system might publish it in.
pub struct Needle {
    text: Finder<'static>,
    integers: Vec<Integer>,
}

struct Integer {
    form: &'static str,
    bytes: Finder<'static>,
    /// Chance hardly ever gives these bytes.
    is_distinctive: bool,
}

/// What a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sighting {
    Nowhere,
    /// Bytes that match, as a tag between zeros or the middle of a longer number may.
    Doubtful,
    /// In this form.
    Certain(&'static str),
}

fn finder(bytes: &[u8]) -> Finder<'static> {
    Finder::new(bytes).into_owned()
}

impl Needle {
    /// An integer of any greater width holds the narrowest one, in either byte order.
    pub fn new(number: u128) -> Self {
        let narrowest = (16 - number.leading_zeros() as usize / 8).max(NARROWEST_INTEGER);
        let busy = number.to_le_bytes().iter().filter(|byte| (1..0xff).contains(*byte)).count();
        // Encodings are full of zeros, so two busy bytes tell only in a longer run of them.
        let widths = [(narrowest.max(8), true), (narrowest, busy > 2)];
        let widths = widths.into_iter().skip(usize::from(busy != 2));
        let integers = widths.flat_map(|(width, is_distinctive)| {
            [
                ("a big-endian integer", finder(&number.to_be_bytes()[16 - width..])),
                ("a little-endian integer", finder(&number.to_le_bytes()[..width])),
            ]
            .map(|(form, bytes)| Integer { form, bytes, is_distinctive })
        });
        Self { integers: integers.collect(), ..Self::of_text(&number.to_string()) }
    }

    pub fn of_text(text: &str) -> Self {
        Self { text: finder(text.as_bytes()), integers: Vec::new() }
    }

    /// Also finds a number as people read it, such as `417,233`. That is slower.
    pub fn find_formatted(&self, bytes: &[u8]) -> Sighting {
        let sighting = self.find(bytes);
        let number =
            str::from_utf8(self.text.needle()).ok().and_then(|text| Number::parse(text).ok());
        match (sighting, number, str::from_utf8(bytes)) {
            (Sighting::Certain(_), ..) => sighting,
            (_, Some(number), Ok(text)) if holds_number(text, &number) => Sighting::Certain("text"),
            _ => sighting,
        }
    }

    pub fn find(&self, bytes: &[u8]) -> Sighting {
        let (text, mut sighting) = (self.text.needle(), Sighting::Nowhere);
        let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
        // So many digits are the secret even inside a longer number, as when it is scaled.
        let is_plain = text.iter().all(u8::is_ascii_digit)
            && text.iter().filter(|it| **it != b'0').count() < 5;
        for start in self.text.find_iter(bytes) {
            if !is_plain || !(is_digit(start.wrapping_sub(1)) || is_digit(start + text.len())) {
                return Sighting::Certain("text");
            }
            sighting = Sighting::Doubtful;
        }
        match self.integers.iter().find(|integer| integer.bytes.find(bytes).is_some()) {
            Some(integer) if integer.is_distinctive => Sighting::Certain(integer.form),
            Some(_) => Sighting::Doubtful,
            None => sighting,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Sighting::*;
    use super::*;

    #[test]
    fn a_number_is_found_as_text_and_at_every_width_in_either_order() {
        let needle = Needle::new(417_233);
        assert_eq!(needle.find(b"paid 417233."), Certain("text"));
        assert_eq!(needle.find(&417_233_u32.to_be_bytes()), Certain("a big-endian integer"));
        assert_eq!(needle.find(&417_233_u128.to_be_bytes()), Certain("a big-endian integer"));
        assert_eq!(needle.find(&417_233_u64.to_le_bytes()), Certain("a little-endian integer"));
        assert_eq!(needle.find(&417_234_u64.to_le_bytes()), Nowhere);
        let wide: u128 = 0x1234_5678 << 90;
        assert_eq!(Needle::new(wide).find(&wide.to_le_bytes()), Certain("a little-endian integer"));
    }

    #[test]
    fn a_match_that_chance_could_give_is_doubtful() {
        assert_eq!(Needle::new(65_536).find(&[0, 0, 0, 0, 0, 1, 0, 0, 0]), Doubtful);
        assert_eq!(Needle::new(65_536).find(b"paid 65536"), Certain("text"));
        let round = Needle::new(20_000);
        assert_eq!(round.find(&20_000_u32.to_be_bytes()), Doubtful);
        assert_eq!(round.find(&20_000_u64.to_be_bytes()), Certain("a big-endian integer"));
        assert_eq!(round.find(b"a limit of 200000"), Doubtful);
    }
}
