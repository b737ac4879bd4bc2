//! A fault as each audience may see it.

use crate::amounts::mask_numbers;
use crate::private::MARKER;
use crate::secrets::Secrets;
use crate::{Fault, FaultKind};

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

/// One fault, made safe for each audience while the scenario's secrets are still known.
#[derive(Clone, Debug)]
pub struct Failure {
    pub console: Sensitive<Fault>,
    /// For files: no source, no amount, no private value.
    pub stored: Fault,
}

impl Failure {
    pub fn new(mut fault: Fault, secrets: &Secrets) -> Self {
        let revealed_output = fault.revealed_output.take();
        let is_known = |number: Option<u128>| number.is_some_and(|number| secrets.contains(number));
        let mut masked = fault.clone();
        // Only a failed check quotes the script's words. Elsewhere a small number is a code or a limit.
        let mask = |text: &str| match fault.kind {
            FaultKind::Failed => secrets.mask(text),
            _ => secrets.mask_distinctive(text),
        };
        masked.help = fault.help.as_deref().map(mask);
        masked.message = mask(&fault.message);
        if fault.private {
            masked.message = mask_numbers(&masked.message, MARKER, is_known);
        }
        masked.output.iter_mut().for_each(|line| *line = secrets.mask(line));
        for source in masked.stack.iter_mut().filter_map(|place| place.source.as_mut()) {
            *source = mask_source(source, secrets, fault.private);
        }

        // One side of a comparison gives the other away, so an amount on either masks both.
        let holds_amount = fault.comparison.as_ref().is_some_and(|sides| {
            [&sides.expected, &sides.actual]
                .iter()
                .any(|side| mask_numbers(side, "", is_known) != **side)
        });
        if secrets.has_echoes() || !holds_amount {
            change_sides(&mut masked, |side| secrets.mask(side));
        }
        let is_echo = secrets.has_echoes() && masked.comparison != fault.comparison;
        let without_numbers = |side: &str| mask_numbers(side, MARKER, |_| true);
        if fault.private || is_echo {
            change_sides(&mut masked, without_numbers);
        }

        let mut stored = masked.clone();
        stored.output.clear();
        stored.stack.iter_mut().for_each(|place| place.source = None);
        if holds_amount {
            change_sides(&mut stored, |side| without_numbers(&secrets.mask(side)));
        }
        if let Some(output) = revealed_output {
            fault.output = output;
        }
        Self { console: Sensitive { revealed: fault, masked }, stored }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::new(fault, &Secrets::default())
    }
}

fn change_sides(fault: &mut Fault, change: impl Fn(&str) -> String) {
    if let Some(sides) = &mut fault.comparison {
        (sides.expected, sides.actual) = (change(&sides.expected), change(&sides.actual));
    }
}

/// Keeps every column where it was, so that the caret under the line still points right.
fn mask_source(source: &str, secrets: &Secrets, hides_numbers: bool) -> String {
    let mut spans = secrets.spans(source);
    // The run may have stopped before this call told it of the secret.
    for (at, opening) in source.match_indices("secret(") {
        let literal = &source[at + opening.len()..];
        let length = match literal.strip_prefix('"') {
            Some(text) => text.find('"').map_or(literal.len(), |end| end + 2),
            None => {
                literal.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'_').count()
            }
        };
        spans.push(at + opening.len()..at + opening.len() + length);
    }
    let shown = |(at, c)| if spans.iter().any(|span| span.contains(&at)) { '#' } else { c };
    let source = String::from_iter(source.char_indices().map(shown));
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    source
        .split_inclusive(|c: char| !in_word(c))
        .map(|piece| {
            let word = piece.trim_end_matches(|c: char| !in_word(c));
            if word.starts_with(|c: char| c.is_ascii_digit()) && hides_numbers {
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
        let secrets = Secrets::default();
        secrets.add_amount(amount);
        let source = Some("expect(b2).eq(0x1f + 482_767);".to_owned());
        let place = Place { source, ..Place::new("p.rhai", 3, 1) };
        let fault = Fault::failed("differs").comparing("482798", "7").private(private).at(place);
        Failure::new(fault, &secrets)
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
