//! Joining text. What is joined to a private value is private, and two numbers are never joined.

use std::any::TypeId;
use std::fmt::Write;

use crun_core::number::Number;
use crun_core::private::{MARKER, Piece, Private, PrivateText};
use crun_core::{Fault, Result};
use rhai::{Dynamic, Engine, ImmutableString, NativeCallContext};

use super::arithmetic::EXACT_TYPES;
use super::register_form;
use crate::host::{Host, ScriptResult};
use crate::value::{Big, Dec, is_number};

pub(super) fn install(engine: &mut Engine, host: &Host) {
    // Where Rhai itself needs a string and is given private text, it writes the type's name.
    engine.register_type_with_name::<PrivateText>(MARKER);
    for name in ["to_string", "to_debug"] {
        engine
            .register_fn(name, |number: Private| PrivateText::from_iter([Piece::Number(number.0)]));
        engine.register_fn(name, |text: PrivateText| text);
        engine.register_fn(name, |number: Big| number.0.to_string());
        engine.register_fn(name, |number: Dec| number.0.to_string());
    }
    for name in ["print", "debug"] {
        engine.register_fn(name, |_: Private| MARKER);
        engine.register_fn(name, |text: PrivateText| text.to_string());
        engine.register_fn(name, |number: Big| number.0.to_string());
        engine.register_fn(name, |number: Dec| number.0.to_string());
    }

    let (text, private) = (TypeId::of::<ImmutableString>(), TypeId::of::<PrivateText>());
    let plain = [TypeId::of::<i64>(), TypeId::of::<f64>()];
    let mut pairs = vec![[private, TypeId::of::<Dynamic>()], [text, private]];
    for number in plain.into_iter().chain(EXACT_TYPES) {
        pairs.extend([[text, number], [number, text], [number, private]]);
    }
    for types in pairs {
        let h = host.clone();
        engine.register_raw_fn("+", types, move |context, it| {
            add(&h, &context, it[0].clone(), it[1].clone())
        });
        if types[0] == text {
            let h = host.clone();
            engine.register_raw_fn("+=", types, move |context, it| {
                // Taken, so that a long text grows in place.
                *it[0] = add(&h, &context, it[0].take(), it[1].clone())?;
                Ok(())
            });
        }
    }
    register_form(engine, host, "==", &[private, private], |it| {
        let revealed = |text: &Dynamic| text.clone_cast::<PrivateText>().revealed();
        Ok((revealed(it[0]) == revealed(it[1])).into())
    });
}

fn add(host: &Host, context: &NativeCallContext, a: Dynamic, b: Dynamic) -> ScriptResult<Dynamic> {
    host.guard(context, refuse_numbers("+", &a, &b))?;
    let mut joined = Joined::default();
    for part in [a, b] {
        joined.push(part, |other| context.call_native_fn_raw("to_string", true, &mut [other]))?;
    }
    Ok(joined.finish())
}

/// Whether `text` is written as an amount is. Padding such as `000` is made to be joined.
pub(super) fn is_numeral(text: &str) -> bool {
    let is_padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9' | b'x', ..]);
    !is_padded && Number::is_spelt_by(text)
}

/// `"100" + "20"` would give `"10020"`, and `"100" - "1"` would give `"00"`.
pub(super) fn refuse_numbers(operator: &str, a: &Dynamic, b: &Dynamic) -> Result<()> {
    let is_numeral = |value: &Dynamic| match value.read_lock::<ImmutableString>() {
        Some(text) => is_numeral(&text),
        None => value.read_lock::<PrivateText>().is_some_and(|text| is_numeral(&text.revealed())),
    };

    let (a_is_text, b_is_text) = (is_numeral(a), is_numeral(b));
    if a_is_text && (b_is_text || is_number(b)) || b_is_text && is_number(a) {
        return Err(Fault::input(format!("`{operator}` would treat a number as text")).help(
            "read the text with `dec(text)` or `big(text)`; to join digits, write `${a}${b}`",
        ));
    }
    Ok(())
}

/// Text under construction, which turns private at its first private part.
#[derive(Default)]
pub(super) struct Joined {
    pieces: Vec<Piece>,
    /// What follows the pieces.
    plain: ImmutableString,
}

impl Joined {
    /// `to_string` is Rhai's, for a value that is no text.
    #[inline]
    pub fn push(
        &mut self,
        mut part: Dynamic,
        to_string: impl FnOnce(&mut Dynamic) -> ScriptResult<Dynamic>,
    ) -> ScriptResult<()> {
        if let Ok(integer) = part.as_int() {
            _ = write!(self.plain.make_mut(), "{integer}");
            return Ok(());
        }
        if !part.is_string() {
            part = to_string(&mut part)?;
        }
        match part.try_cast_result::<ImmutableString>() {
            Ok(text) if self.plain.is_empty() => self.plain = text,
            Ok(text) => self.plain += text,
            Err(other) => match other.try_cast_result::<PrivateText>() {
                Ok(private) => {
                    self.close_plain();
                    self.pieces.extend_from_slice(private.pieces());
                }
                Err(other) => self.plain += other.to_string(),
            },
        }
        Ok(())
    }

    fn close_plain(&mut self) {
        if !self.plain.is_empty() {
            self.pieces.push(Piece::Plain(std::mem::take(&mut self.plain).as_str().into()));
        }
    }

    #[inline]
    pub fn finish(mut self) -> Dynamic {
        if self.pieces.is_empty() {
            return self.plain.into();
        }
        self.close_plain();
        Dynamic::from(PrivateText::from_iter(self.pieces))
    }
}
