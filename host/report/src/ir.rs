//! A scenario's IR as a reviewer would skim it.

use serde_json::Value;

use crate::phrase::phrase;
use crate::text::printable;

/// The parts of the document, each with the word for one of its items.
const PARTS: [(&str, &str); 6] = [
    ("world", "world"),
    ("scores", "score"),
    ("hooks", "hook"),
    ("directives", "run"),
    ("expectations", "expect"),
    ("formal", "formal"),
];

pub(crate) fn outline(document: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for (part, word) in PARTS {
        let items =
            document[part].as_array().map_or(std::slice::from_ref(&document[part]), |all| all);
        let items = items.iter().filter(|item| !item.is_null());
        lines.extend(items.map(|item| format!("{word:<7}{}", printable(&phrase(item)))));
    }
    lines.extend(document["other_worlds"].as_array().into_iter().flatten().flat_map(outline));
    lines
}
