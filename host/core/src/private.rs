//! Numbers and text that must not reach a transcript or a report.

use std::fmt;
use std::rc::Rc;

use crate::number::Number;

/// What stands for a private value in any text.
pub const MARKER: &str = "<private>";

/// A private number. It prints as [`MARKER`], also in debug output.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Private(pub Number);

impl fmt::Display for Private {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MARKER)
    }
}

impl fmt::Debug for Private {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MARKER)
    }
}

/// Text with a secret in it, such as a header made of `Bearer ` and a key.
#[derive(Clone)]
pub struct PrivateText(Rc<[Piece]>);

/// A part of a [`PrivateText`].
#[derive(Clone)]
pub enum Piece {
    Plain(Rc<str>),
    Text(Rc<str>),
    Number(Number),
}

impl PrivateText {
    /// All of `text` is secret.
    pub fn new(text: &str) -> Self {
        Self::from_iter([Piece::Text(text.into())])
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    pub fn revealed(&self) -> String {
        let mut text = String::new();
        for piece in self.pieces() {
            match piece {
                Piece::Plain(part) | Piece::Text(part) => text.push_str(part),
                Piece::Number(number) => text.push_str(&number.to_string()),
            }
        }
        text
    }
}

impl FromIterator<Piece> for PrivateText {
    fn from_iter<I: IntoIterator<Item = Piece>>(pieces: I) -> Self {
        Self(pieces.into_iter().collect())
    }
}

/// With [`MARKER`] for each secret.
impl fmt::Display for PrivateText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces().iter().try_for_each(|piece| match piece {
            Piece::Plain(text) => f.write_str(text),
            Piece::Text(_) | Piece::Number(_) => f.write_str(MARKER),
        })
    }
}
