//! `secret`, and what a script can do with private text.

use crun_core::private::{Private, PrivateText};
use crun_core::secrets::Echoes;
use crun_core::{Fault, Result};
use rhai::{Dynamic, Engine, ImmutableString, NativeCallContext};

use crate::call::Call;
use crate::host::Host;
use crate::script_fn;
use crate::value::{self, Comparer, Exact, for_each_leaf};

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// A private number, from a number or a string of digits; or private text, from any other
        /// string. What is computed from it or joined to it is private too.
        anywhere "secret"(host, _, value: Dynamic) => secret(host, value),
        /// How many characters it has.
        plain "len"(text: PrivateText) => length(&text),
        /// How many characters it has.
        plain "get$len"(text: &mut PrivateText) => length(text),
        /// As for a string, and the result is private.
        anywhere "to_upper"(_, context, text: PrivateText) => derived(context, &text, ()),
        /// As for a string, and the result is private.
        anywhere "to_lower"(_, context, text: PrivateText) => derived(context, &text, ()),
        /// As for a string, and the result is private.
        anywhere "sub_string"(_, context, text: PrivateText, start: i64) => derived(context, &text, (start,)),
        anywhere "sub_string"(_, context, text: PrivateText, start: i64, length: i64) => {
            derived(context, &text, (start, length))
        },
    }
    for (name, holds) in [
        ("starts_with", (|text, part| text.starts_with(part)) as fn(&str, &str) -> bool),
        ("ends_with", |text, part| text.ends_with(part)),
    ] {
        script_fn! { engine, host;
            /// As for a string.
            anywhere name(host, _, text: PrivateText, part: Dynamic) => {
                both_texts(host, name, text, &part).map(|(text, part)| holds(&text, &part))
            },
        }
    }
}

fn length(text: &PrivateText) -> i64 {
    text.revealed().chars().count() as i64
}

fn both_texts(
    host: &Host,
    function: &str,
    text: PrivateText,
    part: &Dynamic,
) -> Result<(ImmutableString, ImmutableString)> {
    let scene = host.scene.borrow();
    let comparer = Comparer::new(scene.as_deref());
    let texts = comparer.text(&Dynamic::from(text))?.zip(comparer.text(part)?);
    texts.ok_or_else(|| Fault::input(format!("`{function}` takes text")))
}

/// Has Rhai's function of the same name work on the text, and keeps its result private.
fn derived(
    context: &NativeCallContext,
    text: &PrivateText,
    arguments: impl rhai::FuncArgs,
) -> Result<PrivateText> {
    let mut values = vec![Dynamic::from(text.revealed())];
    arguments.parse(&mut values);
    let result = context.call_native_fn::<ImmutableString>(context.fn_name(), values);
    // Rhai's message could quote the text.
    let failed = |_| Fault::input(format!("`{}` failed on private text", context.fn_name()));
    result.map(|text| PrivateText::new(&text)).map_err(failed)
}

fn secret(host: &Host, value: Dynamic) -> Result<Dynamic> {
    // A PIN may begin with a zero, which a number would lose.
    let is_digits = |text: &str| {
        let is_digit = |byte: u8| byte.is_ascii_digit() || byte == b'_';
        text == "0" || text.starts_with(|c| matches!(c, '1'..='9')) && text.bytes().all(is_digit)
    };
    let text = match value.read_lock::<PrivateText>() {
        Some(text) => Some(text.revealed().into()),
        None => value::text(&value)?.filter(|text| !is_digits(text)),
    };
    if let Some(text) = text {
        return Ok(Dynamic::from(host.private_text(&text)));
    }
    let number = Exact::read("secret", &value).map_err(|fault| fault.private(true))?.number;
    match &*host.scene.borrow() {
        Some(scene) => {
            scene.secrets.add_private(&number);
            if let Some(fuzzing) = &scene.fuzzing {
                fuzzing.note_secret(&number);
            }
        }
        None => host.files.borrow().secrets.borrow_mut().extend(number.to_i64()),
    }
    Ok(Dynamic::from(Private(number)))
}

impl Host {
    /// Makes `text` a secret: the running scenario, if there is one, masks it wherever it turns up.
    pub fn private_text(&self, text: &str) -> PrivateText {
        let text = PrivateText::new(text);
        if let Some(scene) = &*self.scene.borrow() {
            scene.secrets.add_private_text(&text);
        }
        text
    }
}

impl Call<'_> {
    /// Tells the runner of the private values in what a script is sending to a program, and returns
    /// them. Their echoes are then masked at any size.
    pub fn note_secrets(&self, value: &Dynamic) -> Result<Echoes> {
        let (secrets, mut echoes) = (&self.scene.secrets, Echoes::default());
        // A map's key is visited just before its value.
        let mut name = None;
        for_each_leaf(value, 0, &mut |leaf| {
            if let Some(Private(number)) = leaf.read_lock::<Private>().as_deref() {
                if let Some(whole) = number.to_i128() {
                    secrets.add_amount(whole.unsigned_abs());
                }
                echoes.add_number(number);
            } else if let Some(text) = leaf.read_lock::<PrivateText>() {
                secrets.add_private_text(&text);
                echoes.add_private_text(&text);
            } else {
                // Text with only the mark of a private value in it must not be sent in its place.
                name = value::text(leaf)?;
                return Ok(());
            }
            if let Some(name) = name.take() {
                echoes.add_name(&name);
            }
            Ok(())
        })?;
        secrets.add_echoes(&echoes);
        Ok(echoes)
    }

    /// Has the scenario mask these too.
    pub fn note_echoes(&self, echoes: &Echoes) {
        self.scene.secrets.add_echoes(echoes);
    }

    /// Whether the operands of a failed check hold a private value. If one is private text, both
    /// are masked whole, because either gives the other away.
    pub(crate) fn shows_private(&self, operands: &[&Dynamic]) -> bool {
        let has_text = operands.iter().any(|operand| operand.is::<PrivateText>());
        let mut found = false;
        for operand in operands {
            let visited = for_each_leaf(operand, 0, &mut |leaf| {
                found |= value::is_private(leaf);
                if leaf.is::<PrivateText>() || has_text && operand.is_string() {
                    self.host.private_text(&value::to_text(leaf, value::Reveal::Yes)?);
                }
                Ok(())
            });
            found |= visited.is_err();
        }
        found
    }
}
