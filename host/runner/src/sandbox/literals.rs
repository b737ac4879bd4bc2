//! Refuses the literals that Rhai would silently round or wrap.

use std::cell::RefCell;

use crun_core::number::Number;
use foldhash::HashSet;
use rhai::{LexError, Position, Token};

const TOO_WIDE: &str = "the integer does not fit in 64 bits; write a large one as `big(\"...\")`";
const TOO_FINE: &str = "a float would round this number; write it as `dec(\"...\")`";

/// Whether `text` spells a number that is not the shortest decimal of any float.
pub(crate) fn loses_digits(text: &str) -> bool {
    let is_short = text.len() <= f64::DIGITS as usize && !text.contains(['e', 'E']);
    !is_short
        && Number::is_spelt_by(text)
        && Number::parse(text).ok().and_then(|number| number.exact_float()).is_none()
}

#[derive(Default)]
pub(crate) struct Literals {
    /// The line and wrapped value of what looks like a full-width literal in the current source.
    /// A token keeps no text, and the text alone may be a comment; the two together tell.
    wrapping: RefCell<HashSet<(usize, i64)>>,
}

impl Literals {
    pub fn prepare(&self, source: &str) {
        let mut wrapping = self.wrapping.borrow_mut();
        wrapping.clear();
        let (mut line, mut counted) = (1, 0);
        for start in memchr::memchr_iter(b'0', source.as_bytes()) {
            let radix = match source.as_bytes().get(start + 1) {
                Some(b'x' | b'X') => 16,
                Some(b'o' | b'O') => 8,
                Some(b'b' | b'B') => 2,
                _ => continue,
            };
            let digits = source[start + 2..].chars().take_while(|c| c.is_digit(radix) || *c == '_');
            let digits: String = digits.filter(|c| *c != '_').take(128).collect();
            if let Ok(value @ 0x8000_0000_0000_0000..) = u64::from_str_radix(&digits, radix) {
                line += memchr::memchr_iter(b'\n', &source.as_bytes()[counted..start]).count();
                counted = start;
                let line = line.min(u16::MAX.into());
                wrapping.extend([(line, value as i64), (line, (value as i64).wrapping_neg())]);
            }
        }
    }

    #[inline]
    pub fn refuse_inexact(&self, token: Token, position: Position) -> Token {
        let wraps = |value: &i64| {
            let wrapping = self.wrapping.borrow();
            !wrapping.is_empty() && wrapping.contains(&(position.line().unwrap_or(0), *value))
        };
        let message = match &token {
            Token::FloatConstant(float) if !float.1.contains(['.', 'e', 'E']) => TOO_WIDE,
            Token::FloatConstant(float) if loses_digits(&float.1) => TOO_FINE,
            Token::IntegerConstant(value) if wraps(value) => TOO_WIDE,
            _ => return token,
        };
        Token::LexError(Box::new(LexError::ImproperSymbol(String::new(), message.into())))
    }
}
