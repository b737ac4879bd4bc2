//! JSON as the Crucible protocol has it: floats are written as ECMAScript does.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

struct EcmaScript;

impl Formatter for EcmaScript {
    fn write_f64<W: ?Sized + Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        writer.write_all(ryu_js::Buffer::new().format_finite(value).as_bytes())
    }
}

pub(crate) fn write(writer: impl Write, value: &impl Serialize) {
    value
        .serialize(&mut Serializer::with_formatter(writer, EcmaScript))
        .expect("plain data serialises into memory");
}

/// Compact, with `10000` for `10000.0`.
pub fn to_string(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes, value);
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// Whether [`to_string`] gives `text`, without a second copy of a long one.
pub fn is_text_of(text: &str, value: &impl Serialize) -> bool {
    struct Unmatched<'a>(Option<&'a [u8]>);

    impl Write for Unmatched<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.and_then(|rest| rest.strip_prefix(bytes));
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut rest = Unmatched(Some(text.as_bytes()));
    write(&mut rest, value);
    rest.0.is_some_and(<[u8]>::is_empty)
}
