//! Refuses a `/*` that is never closed. Rhai would drop the rest of the file, scenarios and all.

use crun_core::limits::EXPRESSION_DEPTH;
use crun_core::{Fault, Place, Result};
use memchr::{memchr_iter, memmem};
use rhai::Engine;

pub(crate) fn refuse_open_comment(file: &str, source: &str) -> Result<()> {
    let Some(opening) = unmatched_opening(source.as_bytes()) else { return Ok(()) };
    // That may be in a string. A stray brace is a syntax error unless a comment swallows it.
    let mut parser = Engine::new_raw();
    parser.set_max_expr_depths(EXPRESSION_DEPTH, EXPRESSION_DEPTH);
    if parser.compile(format!("{source}\n}}")).is_err() || parser.compile(source).is_err() {
        return Ok(());
    }
    let line = memchr_iter(b'\n', &source.as_bytes()[..opening]).count() + 1;
    Err(Fault::input("syntax error: the comment is never closed")
        .help("comments nest, so each `/*` needs a `*/` of its own")
        .at(Place::new(file, line, 0)))
}

/// The last `/*` that no later `*/` matches.
fn unmatched_opening(source: &[u8]) -> Option<usize> {
    let (mut open, mut at) = (Vec::new(), memmem::find(source, b"/*")?);
    while let Some(pair) = source.get(at..at + 2) {
        match pair {
            b"/*" => open.push(at),
            b"*/" if open.pop().is_some() => {}
            _ => {
                at += 1;
                continue;
            }
        }
        at += 2;
    }
    open.pop()
}
