//! What surrounds the entries: the head with its policy, and the filter.

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};

/// The colours, and the rules for charts. The arena's pages use them too.
pub const THEME: &str = include_str!("assets/theme.css");
const STYLE: &str = concat!(include_str!("assets/theme.css"), include_str!("assets/report.css"));
const SCRIPT: &str = include_str!("assets/filter.js");

// A browser uses only the style sheet and the script with these hashes. A test keeps them right.
const STYLE_HASH: &str = "sha256-ZdLvk4MiC94sgT2CjozjIbDEBQ6PxCnj0RqhQ5+35dc=";
const SCRIPT_HASH: &str = "sha256-cLzO9q+XSVivA/g17L6ChTALXwWIiZXHi1whxPqQAxc=";

pub(super) fn write<W: Write>(
    out: &mut W,
    title: &str,
    summary: Markup,
    entries: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    let policy = format!(
        "default-src 'none'; style-src '{STYLE_HASH}'; script-src '{SCRIPT_HASH}'; \
         base-uri 'none'; form-action 'none'"
    );
    let head = html! { head {
        meta charset="utf-8";
        meta http-equiv="Content-Security-Policy" content=(policy);
        meta name="viewport" content="width=device-width, initial-scale=1";
        title { "crun · " (title) }
        style { (PreEscaped(STYLE)) }
    } };
    writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">{}<body>", head.0)?;
    writeln!(out, "{}{}<main>", summary.0, filter().0)?;
    entries(out)?;
    writeln!(out, "</main><script type=\"module\">{SCRIPT}</script></body></html>")
}

/// The script fills in the choices, and shows it.
fn filter() -> Markup {
    html! { form #filter role="search" hidden {
        input #text type="search" placeholder="Filter by name, file or message  ( / )"
            aria-label="Filter by name, file or message" autocomplete="off";
        select #status aria-label="Status" { option value="" { "Any status" } }
        select #tag aria-label="Tag" { option value="" { "Any tag" } }
        button #open type="button" { "Open all" }
        button #close type="button" { "Close all" }
        output #shown {}
    } }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn the_policy_names_the_style_sheet_and_the_script() {
        // An HTML parser drops the carriage returns of a Windows checkout.
        let digest = |source: &str| Sha256::digest(source.replace('\r', ""));
        let hash = |source| format!("sha256-{}", BASE64_STANDARD.encode(digest(source)));
        assert_eq!([hash(STYLE), hash(SCRIPT)], [STYLE_HASH, SCRIPT_HASH]);
    }
}
