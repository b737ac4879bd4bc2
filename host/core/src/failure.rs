//! A fault as each audience may see it.

use crate::Fault;
use crate::amounts::{Amounts, mask_numbers};
use crate::private::MARKER;

/// The console's two views of one thing.
#[derive(Clone, Debug)]
pub struct Sensitive<T> {
    pub revealed: T,
    pub masked: T,
}

impl<T> Sensitive<T> {
    pub fn view(&self, reveal: bool) -> &T {
        if reveal { &self.revealed } else { &self.masked }
    }
}

/// One fault, made safe for each audience while the scenario's amounts are still known.
#[derive(Clone, Debug)]
pub struct Failure {
    pub console: Sensitive<Fault>,
    /// For files: no source, no amount, no private value.
    pub stored: Fault,
}

impl Failure {
    pub fn new(fault: Fault, amounts: &Amounts) -> Self {
        let is_known = |number: Option<u128>| number.is_some_and(|number| amounts.contains(number));
        let mut masked = fault.clone();
        masked.message = match fault.private {
            true => mask_numbers(&fault.message, MARKER, is_known),
            false => amounts.mask(&fault.message),
        };
        masked.output.iter_mut().for_each(|line| *line = amounts.mask(line));
        masked.help = fault.help.as_deref().map(|help| amounts.mask(help));
        for source in masked.stack.iter_mut().filter_map(|place| place.source.as_mut()) {
            *source =
                mask_literals(source, |literal| fault.private || amounts.mask(literal) != literal);
        }
        if fault.private {
            mask_comparison(&mut masked);
        }

        let mut stored = masked.clone();
        stored.output.clear();
        stored.stack.iter_mut().for_each(|place| place.source = None);
        // One side of a comparison gives the other away, so an amount on either masks both.
        let holds_amount = |text: &str| mask_numbers(text, "", is_known) != text;
        let sides = stored.comparison.as_ref();
        if sides.is_some_and(|sides| holds_amount(&sides.expected) || holds_amount(&sides.actual)) {
            mask_comparison(&mut stored);
            if amounts.may_be_echoed.get() {
                mask_comparison(&mut masked);
            }
        }
        Self { console: Sensitive { revealed: fault, masked }, stored }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::new(fault, &Amounts::default())
    }
}

fn mask_comparison(fault: &mut Fault) {
    if let Some(sides) = &mut fault.comparison {
        for side in [&mut sides.expected, &mut sides.actual] {
            *side = mask_numbers(side, MARKER, |_| true);
        }
    }
}

/// Keeps every column where it was, so that the caret under the line still points right.
fn mask_literals(source: &str, hide: impl Fn(&str) -> bool) -> String {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    source
        .split_inclusive(|c: char| !in_word(c))
        .map(|piece| {
            let word = piece.trim_end_matches(|c: char| !in_word(c));
            if word.starts_with(|c: char| c.is_ascii_digit()) && hide(word) {
                "#".repeat(word.len()) + &piece[word.len()..]
            } else {
                piece.to_owned()
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Place;

    fn failure(private: bool, amount: u128) -> Failure {
        let amounts = Amounts::default();
        amounts.add_amount(amount);
        let source = Some("expect(b2).eq(0x1f + 482_767);".to_owned());
        let place = Place { source, ..Place::new("p.rhai", 3, 1) };
        let fault = Fault::failed("differs").comparing("482798", "7").private(private).at(place);
        Failure::new(fault, &amounts)
    }

    #[test]
    fn a_private_check_shows_digits_only_when_revealed() {
        let failure = failure(true, 1);
        assert_eq!(failure.console.revealed.comparison.as_ref().unwrap().actual, "7");
        assert_eq!(failure.console.masked.comparison.as_ref().unwrap().actual, MARKER);
        let source = failure.console.masked.stack[0].source.as_deref();
        assert_eq!(source, Some("expect(b2).eq(#### + #######);"));
        assert_eq!(failure.stored.stack[0].source, None);
    }

    #[test]
    fn a_plain_amount_stays_on_the_console_and_out_of_files() {
        let with_amount = failure(false, 7);
        assert_eq!(with_amount.console.masked.comparison.as_ref().unwrap().actual, "7");
        assert_eq!(with_amount.stored.comparison.as_ref().unwrap().expected, MARKER);
        assert_eq!(failure(false, 8).stored.comparison.as_ref().unwrap().expected, "482798");
    }
}
