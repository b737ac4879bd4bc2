//! What a scenario must keep out of its outputs, and the masking of text and data.

mod amounts;
pub mod credentials;
mod echoes;
mod fields;
mod numerals;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

pub use echoes::Echoes;
pub use fields::Field;
pub(crate) use numerals::holds_number;
use serde_json::Value;

use self::amounts::Amounts;
use self::echoes::{Scope, is_large};
use crate::number::Number;
use crate::private::{MARKER, PrivateText};

/// The amounts, private values and credentials that one scenario has met.
///
/// An amount is masked if it has five digits or more, because a smaller one is mostly equalled by
/// chance. A secret that a program may repeat is masked at any size.
#[derive(Clone, Default)]
pub struct Secrets {
    amounts: RefCell<Amounts>,
    echoes: RefCell<Echoes>,
    /// The echoes that a program is known to have.
    exchanged: RefCell<Echoes>,
    has_private_text: Cell<bool>,
    /// Those of the set-up that a campaign's run starts from.
    earlier: Option<Rc<Secrets>>,
}

impl Secrets {
    pub fn after(earlier: Rc<Self>) -> Self {
        Self { earlier: Some(earlier), ..Self::default() }
    }

    #[inline]
    pub fn add_amount(&self, amount: u128) {
        self.amounts.borrow_mut().add(amount, true);
    }

    /// For a private number, or one that was compared with it.
    #[inline]
    pub fn add_private(&self, number: &Number) {
        match number.to_i128() {
            Some(whole) => self.amounts.borrow_mut().add(whole.unsigned_abs(), false),
            None if numerals::forms(number).any(|form| is_large(&form)) => {
                self.echoes.borrow_mut().add_number(number);
            }
            None => {}
        }
    }

    pub fn add_private_text(&self, text: &PrivateText) {
        self.has_private_text.set(true);
        self.echoes.borrow_mut().add_private_text(text);
    }

    /// For what went to a program or came from one.
    pub fn add_echoes(&self, echoes: &Echoes) {
        self.echoes.borrow_mut().extend(echoes);
        self.exchanged.borrow_mut().extend(echoes);
    }

    /// Without the amounts, and with `numbers` masked at any size.
    pub fn with_echoes_alone(&self, numbers: &[i64]) -> Self {
        let mut echoes = Echoes::default();
        self.layers().for_each(|layer| echoes.extend(&layer.echoes.borrow()));
        numbers.iter().for_each(|number| echoes.add_number(&(*number).into()));
        Self { echoes: echoes.into(), ..Self::default() }
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |secrets| secrets.earlier.as_deref())
    }

    pub fn has_amounts(&self) -> bool {
        self.layers().any(|layer| !layer.amounts.borrow().is_empty())
    }

    #[inline]
    pub fn has_echoes(&self) -> bool {
        self.layers().any(|layer| !layer.echoes.borrow().is_empty())
    }

    #[inline]
    pub fn has_private_text(&self) -> bool {
        self.layers().any(|layer| layer.has_private_text.get())
    }

    pub fn was_amount(&self, number: u128) -> bool {
        self.layers().any(|layer| layer.amounts.borrow_mut().look_up(number) == Some(true))
    }

    /// Whether a program was told this text or number, or told it to the script.
    pub fn was_sent(&self, text: &str) -> bool {
        self.layers().any(|layer| layer.exchanged.borrow().mask(text) != text)
    }

    /// Whether the number was an amount, or private, or compared with a private one.
    pub fn contains(&self, number: u128) -> bool {
        self.layers().any(|layer| layer.amounts.borrow_mut().look_up(number).is_some())
    }

    /// Masks each secret, and the usual credentials, in text of a script's or a program's.
    pub fn mask(&self, text: &str) -> String {
        masked_spans(text, self.spans(text))
    }

    /// For text in which a small number or a word is a status or a count.
    pub fn mask_distinctive(&self, text: &str) -> String {
        masked_spans(text, self.find(text, Scope::Distinctive))
    }

    /// Where [`Self::mask`] would mask. The spans are in no order, and may overlap.
    pub fn spans(&self, text: &str) -> Vec<Range<usize>> {
        [credentials::in_text(text), self.find(text, Scope::All)].concat()
    }

    /// Masks the secrets in `value`, which stands in `field`.
    pub fn mask_data(&self, value: &mut Value, field: Field) {
        let is_status = matches!(field, Field::Status | Field::MaybeCredential | Field::Session);
        let scope = if is_status { Scope::Distinctive } else { Scope::All };
        match value {
            Value::String(text) => {
                // A status with a space in it is a message.
                let scope = if text.contains(' ') { Scope::All } else { scope };
                *text = masked_spans(text, self.find(text, scope));
            }
            Value::Number(number) if !self.find(number.as_str(), scope).is_empty() => {
                *value = MARKER.into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_data(item, field)),
            Value::Object(entries) => {
                for (name, mut item) in std::mem::take(entries) {
                    let was_private = self.layers().any(|it| it.echoes.borrow().has_name(&name));
                    let field = if was_private { Field::Other } else { Field::of(&name) };
                    self.mask_data(&mut item, field);
                    // Two names that are masked alike must not become one entry.
                    let mut name = self.mask_distinctive(&name);
                    while entries.contains_key(&name) {
                        name.push('\'');
                    }
                    entries.insert(name, item);
                }
            }
            _ => {}
        }
    }

    fn find(&self, text: &str, scope: Scope) -> Vec<Range<usize>> {
        let mut spans = numerals::find(text, |form, is_alone| {
            let takes_small = is_alone && scope == Scope::All;
            is_large(form) && form.parse().is_ok_and(|number| self.contains(number))
                || self.layers().any(|layer| layer.echoes.borrow().has_number(form, takes_small))
        });
        spans.extend(self.layers().flat_map(|layer| layer.echoes.borrow().find_texts(text, scope)));
        spans
    }
}

/// `text` with [`MARKER`] for each span, and one for spans that overlap.
fn masked_spans(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for span in spans {
        // A secret may be the word in the marker.
        let is_marker =
            text[..span.start].ends_with('<') && text[span.start..].starts_with(&MARKER[1..]);
        if span.start >= copied && !span.is_empty() && !is_marker {
            masked.extend([&text[copied..span.start], MARKER]);
            copied = span.end;
        } else if span.start < copied {
            copied = copied.max(span.end);
        }
    }
    masked + &text[copied..]
}
