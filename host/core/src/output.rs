//! Writes text for people to the standard streams, where no part of it may act on a CI runner.

use std::borrow::Cow;
use std::io::{self, Write};

/// The caller may drop the error: a closed pipe must not change a verdict.
pub fn to_stdout(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(inert(text).as_bytes()).and_then(|()| stdout.flush())
}

pub fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(inert(text).as_bytes());
}

/// GitHub's runner obeys a line that begins with `::`, and `##[` anywhere in one. A backslash
/// breaks either, everywhere: a container in a workflow is not told where its output goes.
fn inert(text: &str) -> Cow<'_, str> {
    let (mut safe, mut copied) = (String::new(), 0);
    for at in memchr::memchr2_iter(b':', b'[', text.as_bytes()) {
        // The runner's comparison passes over characters of no width, so only ASCII counts.
        let line_so_far = text[..at].bytes().rev().take_while(|byte| !b"\r\n".contains(byte));
        let mut before = line_so_far.filter(u8::is_ascii_graphic);
        let opening =
            if text.as_bytes()[at] == b':' { [Some(b':'), None] } else { [Some(b'#'), Some(b'#')] };
        if [before.next(), before.next()] == opening {
            safe.extend([&text[copied..at], "\\"]);
            copied = at;
        }
    }
    if safe.is_empty() { text.into() } else { (safe + &text[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn both_forms_of_a_workflow_command_are_broken_and_other_text_is_kept() {
        assert_eq!(inert("a\n \t::error::b"), "a\n \t:\\:error::b");
        assert_eq!(inert("\u{200b}:\u{200b}:x::"), "\u{200b}:\u{200b}\\:x::");
        assert_eq!(inert("log: ##[error]b"), "log: ##\\[error]b");
        let plain = "at p.rhai:3:4, token::pay #[1]\n:\n:";
        assert_eq!(inert(plain), plain);
    }
}
